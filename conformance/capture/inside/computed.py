"""Whether a program works out a call's arguments from a tensor's size. Its source is parsed, and never run."""

from __future__ import annotations

import ast
import linecache
import warnings
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple, Union

from .places import Place

_SIZES = {"shape", "size", "get_shape"}
_RECEIVERS = {"self", "cls", "ctx"}
"""Names of a first parameter that a call does not spell out."""
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_Function = Union[ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda]
_Scopes = tuple[_Function, ...]
"""The functions around a piece of code, the outermost first."""


class _Call(NamedTuple):
    node: ast.Call
    module: ast.Module
    scopes: _Scopes


class _Sources(NamedTuple):
    """What a value is computed from."""

    has_size: bool = False
    parameters: frozenset[tuple[_Function, str]] = frozenset()


class Verdict(NamedTuple):
    follows_size: bool
    depth: int
    """How many callers were read. The same call from other callers may have another verdict."""


def reads_a_size(stack: Iterator[Place], api: str, signature: Mapping[str, Any]) -> Verdict:
    """Whether an argument reads a size: itself, through assignments, or through parameters that callers fill.

    `stack` starts at the call to the API, and goes on through its callers.
    """
    first = next(stack, None)
    calls = _named(_calls_on(first.file, first.line), api) if first else []
    if any(_sources_of(call, call.node.args[1:]).has_size for call in calls):
        return Verdict(True, 0)
    found, depth = _joined(_sources_of(call, _settings(call.node, signature)) for call in calls), 0
    while found.parameters and not found.has_size and (caller := next(stack, None)):
        running = {function for call in calls for function in call.scopes[-1:]}
        calls = _calls_to(running, caller)
        # A parameter of an enclosing function waits until the stack reaches that function's caller.
        wanted = {one for one in found.parameters if one[0] in running}
        given = [_sources_of(call, _given_for(call.node, *parameter)) for call in calls for parameter in wanted]
        found = _joined([_Sources(parameters=found.parameters - wanted), *given])
        depth = caller.depth if wanted else depth
    return Verdict(found.has_size, depth)


def is_written_out(file: str, line: int, api: str) -> bool:
    """Whether the source has the call, with nothing but literals after its input."""
    calls = [call.node for call in _named(_calls_on(file, line), api)]
    arguments = (value for call in calls for value in (*call.args[1:], *(one.value for one in call.keywords)))
    return bool(calls) and not any(isinstance(node, ast.Name) for value in arguments for node in ast.walk(value))


def _settings(call: ast.Call, signature: Mapping[str, Any]) -> list[ast.expr]:
    """The arguments of a call to an API that are no tensors."""
    settings = signature["settings"]
    positional = zip(signature["positional"], call.args)
    return [
        *(value for name, value in positional if name in settings or isinstance(value, ast.Starred)),
        *(keyword.value for keyword in call.keywords if keyword.arg is None or keyword.arg in settings),
    ]


def _given_for(call: ast.Call, function: _Function, parameter: str) -> list[ast.expr]:
    """The arguments of a call to the function that may fill its parameter."""
    declared, values = function.args, call.args
    if values and _last_name(values[0]) == getattr(function, "name", None):
        values = values[1:]  # As in `checkpoint(function, x, width)`.
    names = [one.arg for one in (*declared.posonlyargs, *declared.args)]
    if names and names[0] in _RECEIVERS and not (values and _last_name(values[0]) == names[0]):
        names = names[1:]
    if declared.kwarg and parameter == declared.kwarg.arg:
        return [keyword.value for keyword in call.keywords if keyword.arg not in names]
    unpacked = next((place for place, value in enumerate(values) if isinstance(value, ast.Starred)), len(values))
    if declared.vararg and parameter == declared.vararg.arg:
        return values[min(len(names), unpacked) :]
    if parameter in names[:unpacked]:
        return [values[names.index(parameter)]]
    by_name = [keyword.value for keyword in call.keywords if keyword.arg == parameter]
    return by_name or [*values[unpacked:], *(keyword.value for keyword in call.keywords if keyword.arg is None)]


def _calls_to(functions: Iterable[_Function], place: Place) -> list[_Call]:
    """The call that is running there. Where its columns are not known and no name tells, all those on the line."""
    calls = _calls_on(place.file, place.line)
    exact = [call for call in calls if (call.node.end_lineno, call.node.end_col_offset) == place.end]
    return exact or [call for one in functions if hasattr(one, "name") for call in _named(calls, one.name)] or calls


def _named(calls: Iterable[_Call], name: str) -> list[_Call]:
    return [call for call in calls if _last_name(call.node.func) == name.rpartition(".")[2]]


def _last_name(node: ast.AST) -> str:
    return str(getattr(node, "attr", getattr(node, "id", "")))


@lru_cache(maxsize=1024)
def _calls_on(file: str, line: int) -> list[_Call]:
    module, calls = _parsed(file), []
    pending: list[tuple[ast.AST, _Scopes]] = [(module, ())]
    while pending:
        node, scopes = pending.pop()
        if isinstance(node, ast.Call) and _spans(node, line):
            calls.append(_Call(node, module, scopes))
        if isinstance(node, _FUNCTIONS):
            scopes = (*scopes, node)
        pending += [(child, scopes) for child in ast.iter_child_nodes(node) if _spans(child, line)]
    return calls


@cache
def _parsed(file: str) -> ast.Module:
    """Kept for good, as functions are told apart by their nodes."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Python has already warned the program of its own source.
            return ast.parse("".join(linecache.getlines(file)))
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])


def _spans(node: ast.AST, line: int) -> bool:
    """True of a node that has no lines of its own, such as a comprehension's clause."""
    return getattr(node, "lineno", line) <= line <= getattr(node, "end_lineno", line)


def _sources_of(call: _Call, arguments: Iterable[ast.expr]) -> _Sources:
    return _joined(_sources(value, _variables(call.module, call.scopes)) for value in arguments)


@lru_cache(maxsize=1024)
def _variables(module: ast.Module, scopes: _Scopes) -> Mapping[str, _Sources]:
    """The sources of each name that the innermost scope can read."""
    assignments = sorted(_assignments(scopes[-1] if scopes else module), key=lambda one: one[1].lineno)
    variables: dict[str, _Sources] = {}
    if scopes:
        function = scopes[-1]
        own = {name.id for name, _ in assignments if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store)}
        own -= _shared_names(function)
        variables = {name: found for name, found in _variables(module, scopes[:-1]).items() if name not in own}
        for name in (node.arg for node in ast.iter_child_nodes(function.args) if isinstance(node, ast.arg)):
            variables[name] = _Sources(parameters=frozenset([] if name in _RECEIVERS else [(function, name)]))
    for target, value in assignments:
        name, found = ast.unparse(target), _sources(value, variables)
        found = found._replace(has_size=found.has_size and not _gives_a_tensor(value))
        variables[name] = _joined([variables.get(name, _Sources()), found])
    return variables


def _assignments(scope: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Each variable or attribute that is assigned, with its value. An inner function has variables of its own."""
    pending = list(ast.iter_child_nodes(scope))
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Assign):
            yield from ((one, node.value) for target in node.targets for one in _assigned(target))
        elif isinstance(node, (ast.AugAssign, ast.AnnAssign, ast.NamedExpr)) and node.value:
            yield from ((one, node.value) for one in _assigned(node.target))
        elif isinstance(node, (ast.For, ast.comprehension)):
            yield from ((one, node.iter) for one in _assigned(node.target))
        if not isinstance(node, _FUNCTIONS) or _shared_names(node):
            pending += ast.iter_child_nodes(node)


def _assigned(target: ast.expr) -> list[ast.expr]:
    if isinstance(target, (ast.Tuple, ast.List)):
        return [one for part in target.elts for one in _assigned(part)]
    return _assigned(target.value) if isinstance(target, (ast.Subscript, ast.Starred)) else [target]


def _shared_names(function: _Function) -> set[str]:
    statements = (node for node in ast.iter_child_nodes(function) if isinstance(node, (ast.Global, ast.Nonlocal)))
    return {name for statement in statements for name in statement.names}


def _gives_a_tensor(value: ast.expr) -> bool:
    """A tensor that a sized call returns is no size, so only arithmetic and plain functions pass that on."""
    if not isinstance(value, ast.Call) or not isinstance(value.func, ast.Attribute):
        return False
    return value.func.attr not in (*_SIZES, "ceil", "floor", "maximum", "as_list")


def _sources(value: ast.expr, variables: Mapping[str, _Sources]) -> _Sources:
    read = [node for node in ast.walk(value) if isinstance(node, (ast.Name, ast.Attribute))]
    known = [variables[name] for name in map(ast.unparse, read) if name in variables]
    return _joined([_Sources(has_size=any(map(_is_a_size, read))), *known])


def _is_a_size(node: ast.expr) -> bool:
    """A layer's `self.size` is a setting, and the shape of its `weight` does not depend on the input."""
    return isinstance(node, ast.Attribute) and node.attr in _SIZES and not _is_a_layers(node.value)


def _is_a_layers(owner: ast.expr) -> bool:
    return _last_name(owner) == ("weight" if isinstance(owner, ast.Attribute) else "self")


def _joined(each: Iterable[_Sources]) -> _Sources:
    every = list(each)
    return _Sources(any(one.has_size for one in every), frozenset(name for one in every for name in one.parameters))
