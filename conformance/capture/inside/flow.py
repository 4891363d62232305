"""Follows a value backwards through the program's source, to see whether a tensor's size goes into it.

Attributes and functions are matched by their names, and all assignments to a name count, whatever their order. So it
can find a size that does not arrive, which only narrows what a port claims.
"""

from __future__ import annotations

import ast
import builtins
import types
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .places import Place
from .source import FUNCTIONS, Call, Index, Scope, Value, index_of, last_name, words_of

_SIZES = {"shape", "size", "get_shape", "numel", "nelement"}
_SAME_AT_ALL_SIZES = {"dtype", "device", "dim", "ndim", "rank", "isinstance", "hasattr", "type", "is_tensor"}
_RECEIVERS = {"self", "cls", "ctx"}
"""Names of a first parameter that a call does not spell out."""
_CALLED_BY_FRAMEWORKS = {"forward", "call", "construct", "__call__"}
_MOST_STEPS = 50_000
_EVERY_FUNCTION = object()


class Step(NamedTuple):
    """A piece of source whose value may go into the argument."""

    node: Any
    """As in `Value`."""
    scope: Scope
    closed: Any = None
    """The function whose parameters are not followed, because the arguments of its call are. Or `_EVERY_FUNCTION`."""


class MayBeASize(Exception):
    """Ends a search: it has met a size, or something that it cannot follow."""


class Search:
    """One question, about the calls that are running."""

    def __init__(self, stack: Sequence[Place], files: Mapping[str, str], layer_settings: Collection[str]) -> None:
        """`files` is as `Places.users_files`. `layer_settings` are the attributes that a framework's layers set."""
        self.stack, self._files, self._layer_settings = stack, files, layer_settings
        self.depth = 0
        """How many callers were read. The same call from other callers may have another answer."""

    def follow(self, steps: Iterable[Step]) -> None:
        """Raises `MayBeASize`."""
        pending, seen = list(steps), set()
        while pending:
            if (step := pending.pop()) not in seen:
                seen.add(step)
                pending += self._sources(step)
            if len(seen) > _MOST_STEPS:
                raise MayBeASize

    def running(self, place: Place, name: str = "") -> list[Call]:
        """The call that is running there. Where its columns are not known, those of that name or all on the line."""
        calls = index_of(place.file).calls_on(place.line)
        exact = [call for call in calls if (call.node.end_lineno, call.node.end_col_offset) == place.end]
        return exact or [call for call in calls if name and last_name(call.node.func) == name] or calls

    def check_source(self, place: Place) -> None:
        """Code without source, as under `python -c`, is trusted only if nothing in it is named like a size."""
        if not index_of(place.file).has_source:
            frames = (one.frame for one in self.stack if one.file == place.file)
            self.depth = max(self.depth, place.depth)
            if any(frame is None or not {*_SIZES, "len"}.isdisjoint(_names_in(frame.f_code)) for frame in frames):
                raise MayBeASize

    def calls_named(self, name: str, near: str) -> list[Call]:
        indexes = self._indexes(name, near)
        return [call for index in indexes for call in (*index.calls.get(name, ()), *index.partials.get(name, ()))]

    def attributes_named(self, name: str, near: str) -> list[Value]:
        return [value for index in self._indexes(name, near) for value in index.attributes.get(name, ())]

    def _indexes(self, word: str, near: str) -> list[Index]:
        """Those with the word, of the user's project and of the installed packages of this file and of the call."""
        packages = {"", self._files.get(near), self._files.get(self.stack[0].file)}
        files = [near, *(file for file, package in self._files.items() if package in packages and file != near)]
        return [index_of(file) for file in files if word in words_of(file)]

    def _sources(self, step: Step) -> Iterable[Step]:
        node, scope, closed = step
        if isinstance(node, Scope):
            return steps_of(node.results, closed if closed is _EVERY_FUNCTION else node)
        if isinstance(node, ast.Lambda):
            return [step._replace(node=index_of(scope.file).lambdas[node])]
        if isinstance(node, ast.Name):
            return self._of_variable(node.id, step)
        if isinstance(node, ast.Attribute):
            return self._of_attribute(node.value, node.attr, step)
        if isinstance(node, ast.Call):
            return self._of_call(node, step)
        if isinstance(node, ast.arg):
            return () if closed in (scope, _EVERY_FUNCTION) else self._of_parameter(node.arg, scope)
        if isinstance(node, ast.alias):
            return self._of_global(node.name, scope) if self._is_searched(node, scope) else ()
        if isinstance(node, ast.AnnAssign):
            return self._of_field(node, scope)
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], (ast.Is, ast.IsNot)):
            return ()
        return [step._replace(node=child) for child in ast.iter_child_nodes(node)]

    def _of_variable(self, name: str, step: Step) -> Iterable[Step]:
        if holder := step.scope.holder_of(name):
            return steps_of(holder.variables[name], step.closed)
        return () if hasattr(builtins, name) else self._of_global(name, step.scope)  # Such as another cell's.

    def _of_global(self, name: str, scope: Scope) -> Iterable[Step]:
        values = self.attributes_named(name, scope.file)
        return steps_of([one for one in values if one.owner is None and not one.scope.is_class])

    def _is_searched(self, alias: ast.alias, scope: Scope) -> bool:
        """Whether the import is of the user's project, or of the package that has the import."""
        package = index_of(scope.file).imports[alias]
        paths = (file for file, home in self._files.items() if home in ("", self._files.get(scope.file)))
        return not package or any(package in path.removesuffix(".py").replace("\\", "/").split("/") for path in paths)

    def _is_foreign(self, node: ast.expr, scope: Scope) -> bool:
        """Whether it is a module such as `torch.nn`, whose attributes are not the user's of the same names."""
        while isinstance(node, ast.Attribute):
            node = node.value
        holder = scope.holder_of(node.id) if isinstance(node, ast.Name) else None
        values = holder.variables[last_name(node)] if holder else []
        return any(isinstance(one.node, ast.alias) and not self._is_searched(one.node, scope) for one in values)

    def _of_attribute(self, owner: ast.expr, name: str, step: Step) -> Iterator[Step]:
        scope = step.scope
        if is_a_size(owner, name):
            raise MayBeASize
        if name in _SAME_AT_ALL_SIZES or self._is_foreign(owner, scope):
            return
        values = self.attributes_named(name, scope.file)
        if not (_is_receiver(owner) and (kind := scope.enclosing_class())):
            # Such as a named tuple. To follow a whole object to its callers would reach most of the program.
            yield from [*steps_of(values), Step(owner, scope, _EVERY_FUNCTION)]
            return
        family = [*self._relatives(kind, upwards=True), *self._relatives(kind, upwards=False)]
        inside = (one for one in values if one.scope.enclosing_class() in family)
        own = [one for one in inside if one.owner is None or _is_receiver(one.owner)]
        from_outside = [one for one in values if self._may_be_of_any_class(one)]
        yield from steps_of([*own, *from_outside] if own else values)
        if name in self._layer_settings and not own:  # The framework's constructor may have kept it.
            constructors = (call for one in family for call in self._constructions(one))
            for call in (*constructors, *self._calls_to_bases(family)):
                keywords = (one for one in call.node.keywords if one.arg in (None, name))
                yield from (Step(value, call.scope) for value in (*call.node.args, *keywords))

    def _may_be_of_any_class(self, attribute: Value) -> bool:
        """False for another class's own attribute, and for one of an object that is plainly a framework's layer."""
        owner, scope = attribute.owner, attribute.scope
        if owner is None or _is_receiver(owner):
            return False
        holder = scope.holder_of(owner.id) if isinstance(owner, ast.Name) else None
        values = holder.variables[last_name(owner)] if holder else self.attributes_named(last_name(owner), scope.file)

        def is_layer(value: Value) -> bool:
            maker = value.node.func if isinstance(value.node, ast.Call) else None
            return maker is not None and last_name(maker)[:1].isupper() and self._is_foreign(maker, value.scope)

        return not (values and all(map(is_layer, values)))

    def _of_call(self, node: ast.Call, step: Step) -> Iterator[Step]:
        name, arguments = last_name(node.func), [*node.args, *(keyword.value for keyword in node.keywords)]
        is_plain = isinstance(node.func, ast.Name)
        if name in _SAME_AT_ALL_SIZES or (name == "len" and arguments and last_name(arguments[0]) == "shape"):
            return
        # A function that is handed a tensor and gives an argument has most likely measured it.
        may_measure = name == "len" or not (is_plain and hasattr(builtins, name))
        if may_measure and any(self._is_tensor(one, step, is_measured=name == "len") for one in arguments):
            raise MayBeASize
        if name == "getattr" and len(arguments) > 1 and isinstance(key := arguments[1], ast.Constant):
            yield from self._of_attribute(arguments[0], str(key.value), step)
        elif isinstance(node.func, ast.Attribute):
            arguments.append(node.func.value)
        yield from (step._replace(node=one) for one in (node.func, *arguments))

    def _is_tensor(self, node: ast.expr, step: Step, *, is_measured: bool) -> bool:
        """A running function's variables tell. In any other, a parameter is taken for one where that is likely."""
        while isinstance(node, ast.Subscript):
            node = node.value
        if not isinstance(node, ast.Name) or not (holder := step.scope.holder_of(node.id)):
            return False
        if frames := [place.frame for place in self.stack if place.frame and self._is_in(place, holder)]:
            kinds = (type(frame.f_locals.get(node.id)) for frame in frames)
            return any(hasattr(kind, "shape") and hasattr(kind, "__len__") for kind in kinds)
        if _positional(holder)[:1] != [node.id] or step.closed in (holder, _EVERY_FUNCTION):
            return False
        return holder.name in _CALLED_BY_FRAMEWORKS or (is_measured and holder.name != "__init__")

    def _is_in(self, place: Place, scope: Scope) -> bool:
        return place.file == scope.file and any(call.scope is scope for call in self.running(place))

    def _of_parameter(self, name: str, function: Scope) -> Iterator[Step]:
        if name in _RECEIVERS:
            return
        if function.name == "build" and "shape" in name:
            raise MayBeASize  # Keras gives it the input's.
        for call in self._callers(function):
            yield from (Step(value, call.scope) for value in _given_for(call.node, function, name))

    def _callers(self, function: Scope) -> list[Call]:
        """The call that is running, or else all that name the function."""
        found = []
        places = [caller for place, caller in zip(self.stack, self.stack[1:]) if self._is_in(place, function)]
        for place in places:
            self.depth = max(self.depth, place.depth)
            self.check_source(place)
            found += self.running(place, function.name)
        if places:
            is_named = all(last_name(call.node.func) == function.name for call in found)
            indexes = [] if is_named else self._indexes(function.name, function.file)
            return [*found, *(call for index in indexes for call in index.partials.get(function.name, ()))]
        if function.name in _CALLED_BY_FRAMEWORKS:
            raise MayBeASize
        if function.name != "__init__" or not function.parent:
            return self.calls_named(function.name, function.file)
        heirs = self._relatives(function.parent, upwards=False)
        inheriting = [one for one in heirs if one is function.parent or "__init__" not in one.variables]
        calls = [call for one in inheriting for call in self._constructions(one)]
        return [*calls, *self._calls_to_bases(heirs[1:])]

    def _of_field(self, field: ast.AnnAssign, kind: Scope) -> Iterator[Step]:
        """As of a dataclass or a Flax module. The fields of a base come first, and push this one back."""
        place = [one for one in kind.node.body if isinstance(one, ast.AnnAssign)].index(field)
        stop = place + 1 if len(self._relatives(kind, upwards=True)) == 1 else None
        for call in (call for one in self._relatives(kind, upwards=False) for call in self._constructions(one)):
            unpacked = (one for one in call.node.args[:place] if isinstance(one, ast.Starred))
            keywords = (one for one in call.node.keywords if one.arg in (None, last_name(field.target)))
            yield from (Step(value, call.scope) for value in (*unpacked, *call.node.args[place:stop], *keywords))

    def _constructions(self, kind: Scope) -> list[Call]:
        """By its name, or through a variable, as in `block(width)`."""
        every = (call for index in self._indexes(kind.name, kind.file) for own in index.calls.values() for call in own)
        indirect = (call for call in every if self._may_hold(call.node.func, call.scope, kind.name, set()))
        return list(dict.fromkeys([*self.calls_named(kind.name, kind.file), *indirect]))

    def _may_hold(self, node: Any, scope: Scope, name: str, seen: set[Any]) -> bool:
        """Whether what has that name can get there by way of variables, parameters and containers."""
        if node in seen:
            return False
        seen.add(node)
        sources: list[tuple[Any, Scope]] = []
        if isinstance(node, (ast.Name, ast.Attribute)) and last_name(node) == name:
            return True
        if isinstance(node, ast.Name) and (holder := scope.holder_of(node.id)):
            sources = [(one.node, one.scope) for one in holder.variables[node.id]]
        elif isinstance(node, ast.Attribute) and _is_receiver(node.value):
            sources = [(one.node, one.scope) for one in index_of(scope.file).attributes.get(node.attr, ())]
        elif isinstance(node, ast.arg):
            callee = scope.parent if scope.name == "__init__" and scope.parent else scope
            calls = self.calls_named(callee.name, scope.file)
            sources = [(value, call.scope) for call in calls for value in _given_for(call.node, scope, node.arg)]
        elif isinstance(node, (ast.Subscript, ast.IfExp, ast.BoolOp, ast.Dict, ast.List, ast.Tuple)):
            sources = [(child, scope) for child in ast.iter_child_nodes(node)]
        return any(self._may_hold(*source, name, seen) for source in sources)

    def _calls_to_bases(self, kinds: Collection[Scope]) -> list[Call]:
        """Each `super().__init__(...)` of these classes."""
        calls = (call for file in {one.file for one in kinds} for call in index_of(file).calls.get("__init__", ()))
        return [call for call in calls if call.scope.enclosing_class() in kinds]

    def _relatives(self, kind: Scope, *, upwards: bool) -> list[Scope]:
        """The class, and then those of the user's that it inherits from, or that inherit from it."""
        found = [kind]
        for one in found:
            if upwards:
                named = (value for base in one.node.bases for value in self.attributes_named(last_name(base), one.file))
                near = [value.node for value in named if isinstance(value.node, Scope) and value.node.is_class]
            else:
                near = [
                    sub for index in self._indexes(one.name, one.file) for sub in index.subclasses.get(one.name, ())
                ]
            found += [other for other in dict.fromkeys(near) if other not in found]
        return found


def steps_of(values: Sequence[Value], closed: Any = None) -> list[Step]:
    """Where a name has several values, the tests that choose among them count too."""
    chosen_by = [(test, one.scope) for one in values for test in one.conditions] if len(values) > 1 else []
    return [Step(node, scope, closed) for node, scope in (*((one.node, one.scope) for one in values), *chosen_by)]


def is_a_size(owner: ast.expr, attribute: str) -> bool:
    """A layer's `self.size` is a setting, and the shape of its `weight` does not depend on the input."""
    is_weight = isinstance(owner, ast.Attribute) and owner.attr == "weight"
    return attribute in _SIZES and not is_weight and not _is_receiver(owner)


def _is_receiver(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) and node.id in _RECEIVERS


def without_receiver(arguments: list[ast.expr]) -> list[ast.expr]:
    """As in `Base.__init__(self, 3)`."""
    return arguments[1:] if arguments and _is_receiver(arguments[0]) else arguments


def _positional(function: Scope) -> list[str]:
    if not isinstance(function.node, FUNCTIONS):
        return []
    names = [one.arg for one in (*function.node.args.posonlyargs, *function.node.args.args)]
    return names[1:] if names and names[0] in _RECEIVERS else names


def _given_for(call: ast.Call, function: Scope, parameter: str) -> list[ast.expr]:
    """The arguments of a call to the function that may fill its parameter."""
    declared, values, names = function.node.args, call.args, _positional(function)
    if values and function.name and last_name(values[0]) == function.name:
        values = values[1:]  # As in `checkpoint(function, x, width)`.
    if len(names) < len(declared.posonlyargs) + len(declared.args):
        values = without_receiver(values)
    if declared.kwarg and parameter == declared.kwarg.arg:
        return [keyword.value for keyword in call.keywords if keyword.arg not in names]
    unpacked = next((place for place, value in enumerate(values) if isinstance(value, ast.Starred)), len(values))
    if declared.vararg and parameter == declared.vararg.arg:
        return values[min(len(names), unpacked) :]
    if parameter in names[:unpacked]:
        return [values[names.index(parameter)]]
    by_name = [keyword.value for keyword in call.keywords if keyword.arg == parameter]
    return by_name or [*values[unpacked:], *(keyword.value for keyword in call.keywords if keyword.arg is None)]


def _names_in(code: types.CodeType) -> set[str]:
    inner = (one for one in code.co_consts if isinstance(one, types.CodeType))
    return set(code.co_names).union(*map(_names_in, inner))
