"""An index of the program's source: what each name is given, and where each function is called. Nothing is run."""

from __future__ import annotations

import ast
import builtins
import linecache
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_CONTAINERS = (ast.List, ast.Dict)
_ADDING = {"append", "appendleft", "extend", "insert", "update", "setdefault", "add", "put"}
"""Methods that put their arguments into a container."""
_SETTING = {"setattr", "__setattr__", "register_buffer"}
"""Functions that take an attribute's name as text, and then its value."""
_SETTING_KEYWORDS = {"SimpleNamespace", "Namespace", "replace", "_replace"}
"""Functions whose keywords become attributes."""
_Conditions = tuple[ast.expr, ...]


class Scope:
    """A module, a class or a function."""

    def __init__(self, node: Any, parent: Scope | None, file: str) -> None:
        self.node, self.parent, self.file = node, parent, file
        self.name: str = getattr(node, "name", "")
        self.variables: dict[str, list[Value]] = {}
        self.results: list[Value] = []
        """What it returns or yields."""
        self.shared: set[str] = set()
        """The names that it declares `global` or `nonlocal`."""

    @property
    def is_class(self) -> bool:
        return isinstance(self.node, ast.ClassDef)

    def outwards(self) -> Iterator[Scope]:
        yield self
        if self.parent:
            yield from self.parent.outwards()

    def holder_of(self, name: str) -> Scope | None:
        """The scope whose variable this one reads under that name."""
        visible = (one for one in self.outwards() if one is self or not one.is_class)
        return next((one for one in visible if name in one.variables), None)

    def enclosing_class(self) -> Scope | None:
        return next((one for one in self.outwards() if one.is_class), None)


class Value(NamedTuple):
    """Something that a variable or an attribute is given, or that a function returns."""

    node: Any
    """An expression, a parameter, an import's alias, a field's annotation, or the `Scope` of a definition."""
    scope: Scope
    conditions: _Conditions = ()
    """The tests of the branches around it."""
    owner: ast.expr | None = None
    """For an attribute: the expression before the dot. None where a class or a module defines it."""


class Call(NamedTuple):
    node: ast.Call
    scope: Scope


class Index:
    """Of one file. It is empty if the source cannot be had."""

    def __init__(self, file: str) -> None:
        self.calls: dict[str, list[Call]] = defaultdict(list)
        """By the last name of what they call."""
        self.partials: dict[str, list[Call]] = defaultdict(list)
        """Each `partial(f, ...)`, as a call of `f`."""
        self.attributes: dict[str, list[Value]] = defaultdict(list)
        self.subclasses: dict[str, list[Scope]] = defaultdict(list)
        """By the last name of a base."""
        self.imports: dict[ast.alias, str] = {}
        """The top-level package of each. Empty for a relative one."""
        self.lambdas: dict[ast.Lambda, Scope] = {}
        self._on_line: dict[int, list[Call]] = defaultdict(list)
        self._shared: list[tuple[str, Value]] = []
        self._statements: list[Call] = []
        """The calls whose results are dropped."""
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # Python has already warned the program of its own source.
                tree = ast.parse("".join(linecache.getlines(file)))
        except (SyntaxError, ValueError, RecursionError):
            tree = ast.Module([], [])
        self.has_source, module = bool(tree.body), Scope(tree, None, file)
        pending: list[tuple[Any, Scope, _Conditions]] = [(tree, module, ())]
        while pending:
            pending += reversed(list(self._visit(*pending.pop())))
        for name, value in self._shared:
            self._bind(value.scope.holder_of(name) or module, name, value)
        for statement in self._statements:
            self._note_filling(statement)

    def calls_on(self, line: int) -> list[Call]:
        return self._on_line.get(line, [])

    def _visit(self, node: Any, scope: Scope, conditions: _Conditions) -> Iterator[tuple[Any, Scope, _Conditions]]:
        """Notes what this node itself does, and yields those inside it."""
        inner = scope
        if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            inner, conditions = self._define(node, scope), ()
        elif isinstance(node, (ast.If, ast.While)):
            conditions = (*conditions, node.test)
        elif type(node).__name__ == "Match":  # Python 3.9 has none.
            conditions = (*conditions, node.subject)
        elif isinstance(node, ast.Call):
            self._note_call(node, scope, conditions)
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            self._statements.append(Call(node.value, scope))
        elif isinstance(node, (ast.Return, ast.Yield, ast.YieldFrom)) and node.value:
            scope.results.append(Value(node.value, scope, conditions))
        elif isinstance(node, (ast.Global, ast.Nonlocal)):
            scope.shared.update(node.names)
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            for alias in node.names:
                path = "" if getattr(node, "level", 0) else getattr(node, "module", alias.name)
                self.imports[alias] = path.partition(".")[0]
                self._bind(scope, alias.asname or alias.name.partition(".")[0], Value(alias, scope))
        for target, value in _assignments(node, scope):
            self._assign(target, Value(value, scope, conditions))
        return ((child, inner, conditions) for child in ast.iter_child_nodes(node))

    def _define(self, node: Any, parent: Scope) -> Scope:
        scope = Scope(node, parent, parent.file)
        if isinstance(node, ast.Lambda):
            self.lambdas[node] = scope
            scope.results.append(Value(node.body, scope))
        else:
            self._bind(parent, node.name, Value(scope, parent))
        if isinstance(node, ast.ClassDef):
            for base in node.bases:
                self.subclasses[last_name(base)].append(scope)
            return scope
        declared = node.args
        for parameter in (one for one in ast.iter_child_nodes(declared) if isinstance(one, ast.arg)):
            scope.variables[parameter.arg] = [Value(parameter, scope)]
        positional = zip(reversed([*declared.posonlyargs, *declared.args]), reversed(declared.defaults))
        for parameter, default in (*positional, *zip(declared.kwonlyargs, declared.kw_defaults)):
            scope.variables[parameter.arg] += [Value(default, parent)] if default else []
        return scope

    def _note_call(self, node: ast.Call, scope: Scope, conditions: _Conditions) -> None:
        call, name = Call(node, scope), last_name(node.func)
        self.calls[name].append(call)
        for line in range(node.lineno, (node.end_lineno or node.lineno) + 1):
            self._on_line[line].append(call)
        if name in ("partial", "Partial") and node.args:
            function, *values = node.args
            self.partials[last_name(function)].append(Call(ast.Call(function, values, node.keywords), scope))
        elif name in _ADDING and isinstance(node.func, ast.Attribute):
            for value in (*node.args, *node.keywords):
                self._assign(node.func.value, Value(value, scope, conditions), is_part=True)
        elif name in _SETTING:
            owners = [getattr(node.func, "value", node), *node.args]
            for owner, key, given in zip(owners, node.args, node.args[1:]):
                if isinstance(key, ast.Constant):
                    self.attributes[str(key.value)].append(Value(given, scope, conditions, owner))
        elif name in _SETTING_KEYWORDS:
            for keyword in node.keywords:
                self.attributes[str(keyword.arg)].append(Value(keyword, scope, conditions, node))

    def _note_filling(self, statement: Call) -> None:
        """A list or a dictionary that is handed to a function may come back with whatever else that was handed."""
        node, scope = statement
        if isinstance(node.func, ast.Name) and hasattr(builtins, node.func.id):
            return
        for given in (*node.args, *(keyword.value for keyword in node.keywords)):
            holder = scope.holder_of(given.id) if isinstance(given, ast.Name) else None
            if holder and any(isinstance(one.node, _CONTAINERS) for one in holder.variables[last_name(given)]):
                self._bind(holder, last_name(given), Value(node, scope))

    def _assign(self, target: ast.expr, value: Value, *, is_part: bool = False) -> None:
        """What is put into a part of a container counts for all of it."""
        if isinstance(target, (ast.Tuple, ast.List)):
            each = getattr(value.node, "elts", [])
            is_paired = len(each) == len(target.elts) and not any(isinstance(one, ast.Starred) for one in each)
            for place, part in enumerate(target.elts):
                self._assign(part, value._replace(node=each[place]) if is_paired else value)
        elif isinstance(target, (ast.Subscript, ast.Starred)):
            self._assign(target.value, value, is_part=isinstance(target, ast.Subscript))
        elif isinstance(target, ast.Attribute):
            self.attributes[target.attr].append(value._replace(owner=target.value))
        elif isinstance(target, ast.Name) and (is_part or target.id in value.scope.shared):
            self._shared.append((target.id, value))  # Its holder is known only once the whole file is read.
        elif isinstance(target, ast.Name):
            self._bind(value.scope, target.id, value)

    def _bind(self, holder: Scope, name: str, value: Value) -> None:
        holder.variables.setdefault(name, []).append(value)
        if not isinstance(holder.node, FUNCTIONS):
            self.attributes[name].append(value)


def _assignments(node: Any, scope: Scope) -> list[tuple[ast.expr, ast.AST]]:
    """The targets of a statement, each with its value. That of a class's field is its annotated statement."""
    if isinstance(node, ast.Assign):
        return [(target, node.value) for target in node.targets]
    if isinstance(node, ast.AnnAssign) and scope.is_class:
        return [(node.target, value) for value in (node, node.value) if value]
    if isinstance(node, (ast.AugAssign, ast.AnnAssign, ast.NamedExpr)) and node.value:
        return [(node.target, node.value)]
    if isinstance(node, (ast.For, ast.comprehension)):
        counters = (one for one in getattr(node, "body", ()) if isinstance(one, ast.AugAssign))
        return [(one.target, node.iter) for one in (node, *counters)]
    return []


@cache
def index_of(file: str) -> Index:
    """Kept for good, as scopes are told apart by their identity."""
    return Index(file)


@cache
def words_of(file: str) -> frozenset[str]:
    """Much quicker than `index_of`, so that only the files which have a name are parsed."""
    return frozenset(re.findall(r"\w+", "".join(linecache.getlines(file))))


def last_name(node: ast.AST | None) -> str:
    """`pad` for `F.pad`, and `pools` for `self.pools[0]`."""
    if isinstance(node, ast.Subscript):
        return last_name(node.value)
    return str(getattr(node, "attr", getattr(node, "id", "")))
