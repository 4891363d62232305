"""An API's declaration, and the two things that it is read for: what a call means, and how to spell a meaning."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any

from conformance.adapters.call import Arguments, Call, X, literal
from conformance.adapters.parameters import REQUIRED, Draft, Parameter, widen
from conformance.adapters.widths import Widths
from conformance.core.dtypes import Shape
from conformance.core.errors import InvalidCase, suggestion
from conformance.core.operation import FIRST, PARAMETERS, Operation, resolve

Rule = Callable[[Mapping[str, Any], Operation], str | None]
"""Given every argument (defaults too) and their meaning, says why the API does not define that combination."""

# Written even where they equal the default: a version that changes one should not change a neutral case.
_ALWAYS_WRITTEN = {"op", "kernel", "stride", "output_size", "count_include_pad", "p", "pads"}


class Unspellable(Exception):
    """The API cannot express the operation."""


@dataclass(frozen=True, eq=False)
class Api:
    name: str
    op: str | tuple[str, ...]
    """Several where an argument chooses."""
    parameters: Mapping[str, Parameter]
    """In the framework's order. For a layer, those of its constructor."""
    _: KW_ONLY
    applied: Mapping[str, Parameter] | None = None
    """Makes it a layer: the parameters of the second call, usually `{"x": Input()}`."""
    spatial: int | None = None
    """How many axes it pools or pads; None where that follows the input."""
    ranks: Collection[int] | None = None
    """Input ranks that it takes, if not just `spatial + 2`. A pooling input of a lower rank is unbatched."""
    fixed: Mapping[str, Any] = field(default_factory=dict)
    """Neutral settings that no argument decides, such as `layout` or `count_include_pad`."""
    rules: Sequence[Rule] = ()
    replaced_by: tuple[str, ...] = ()
    """For a removed API, those that took its place."""
    modes: Collection[str] | None = None
    """The only target modes that have it."""

    @cached_property
    def ops(self) -> tuple[str, ...]:
        return (self.op,) if isinstance(self.op, str) else self.op

    @cached_property
    def all_parameters(self) -> dict[str, Parameter]:
        return {**(self.applied or {}), **self.parameters}

    @cached_property
    def decides(self) -> set[str]:
        """The neutral names that some argument has a say in."""
        return {name for kind in self.all_parameters.values() for name in kind.means}

    @cached_property
    def _reading_order(self) -> list[tuple[str, Parameter]]:
        def turn(item: tuple[str, Parameter]) -> int:
            return 0 if {"op", "layout"} & set(item[1].means) else 2 if isinstance(item[1], Widths) else 1

        return sorted(self.all_parameters.items(), key=turn)

    def takes_rank(self, rank: int) -> bool:
        if self.ranks is not None:
            return rank in self.ranks
        return rank == self.spatial + 2 if self.spatial else self.op == "pad" or 3 <= rank <= 5

    def serves_rank(self, rank: int) -> bool:
        """Whether it computes operations of this rank, which an unbatched input of that many axes is not."""
        return rank == self.spatial + 2 if self.spatial and self.op != "pad" else self.takes_rank(rank)

    def bind(self, call: Call) -> dict[str, Any]:
        """The arguments that the call gives, by name."""
        if (call.applied is None) != (self.applied is None):
            raise InvalidCase(f"{self.name} is written {self.name}(...){'' if self.applied is None else '(x)'}")
        applied = self._bind(call.applied, self.applied or {}) if call.applied else {}
        return applied | self._bind(call.arguments, self.parameters)

    def _bind(self, arguments: Arguments, declared: Mapping[str, Parameter]) -> dict[str, Any]:
        by_position = [name for name, kind in declared.items() if not kind.keyword_only]
        if len(arguments.positional) > len(by_position):
            raise InvalidCase(f"{self.name} takes at most {len(by_position)} positional arguments")
        bound = dict(zip(by_position, arguments.positional, strict=False))
        for keyword, value in arguments.keywords:
            name = next((name for name, kind in declared.items() if keyword in kind.aliases), keyword)
            if name not in declared:
                raise InvalidCase(f'{self.name} has no parameter "{name}".{suggestion(name, declared)}')
            if name in bound:
                raise InvalidCase(f"{self.name} is given {name} twice")
            bound[name] = value
        return bound

    def call(self, values: Mapping[str, Any]) -> Call:
        """The call with exactly these arguments: a leading input by position, the others by keyword."""

        def arguments(declared: Mapping[str, Parameter]) -> Arguments:
            given = [(name, values[name]) for name in declared if name in values]
            first = next(iter(declared), "")
            leads = values.get(first) == X and not declared[first].keyword_only
            return Arguments((X,), tuple(given[1:])) if leads else Arguments((), tuple(given))

        return Call(self.name, arguments(self.parameters), None if self.applied is None else arguments(self.applied))

    def lift(self, call: Call, shape: Shape, dtype: str) -> Operation:
        """What the call means on such an input. Raises `InvalidCase` if the API does not define it."""
        given, draft = self.bind(call), self._draft(shape, dtype)
        values = {name: given.get(name, kind.default) for name, kind in self._reading_order}
        for name, kind in self._reading_order:
            if values[name] is REQUIRED:
                raise InvalidCase(f"{self.name} needs {name}")
            try:
                kind.lift(values[name], draft)
            except InvalidCase as error:
                raise InvalidCase(f"{self.name}: {name} {error}, not {literal(values[name])}") from None
        return self._finished(draft, values)

    def _draft(self, shape: Shape, dtype: str) -> Draft:
        if not self.takes_rank(len(shape)):
            raise InvalidCase(f"{self.name} does not take an input of {len(shape)} axes")
        rank = len(shape) if self.op == "pad" else self.spatial + 2 if self.spatial else max(len(shape), 3)
        return Draft(shape, dtype, rank, self.spatial or max(rank - 2, 0), {"op": self.ops[0], **self.fixed})

    def _finished(self, draft: Draft, values: Mapping[str, Any]) -> Operation:
        operation = _resolved(draft)
        for rule in self.rules:
            if reason := rule(values, operation):
                raise InvalidCase(f"{self.name}: {reason}")
        return operation

    def lower(self, operation: Operation, shape: Shape, dtype: str) -> Call:
        """A call that means exactly this operation. Raises `Unspellable` with the reason if there is none."""
        given, values = {}, {}
        try:
            draft = self._draft(shape, dtype)
            for name, kind in self._reading_order:
                value = kind.default if kind.removed else kind.lower(operation, draft)
                if value is REQUIRED:
                    raise Unspellable(_lacks(operation, kind.means))
                always = value is not None and not kind.removed and _ALWAYS_WRITTEN.intersection(kind.means)
                if always or value != kind.default:
                    given[name] = value
                values[name] = given.get(name, kind.default)
                try:
                    kind.lift(values[name], draft)
                except InvalidCase as error:
                    raise Unspellable(f"{_lacks(operation, kind.means)}: {name} {error}") from None
            meaning, wanted = _comparable(self._finished(draft, values)), _comparable(operation)
        except InvalidCase as error:
            raise Unspellable(str(error)) from None
        if meaning != wanted:
            lost = [name for name in Operation.__slots__ if getattr(meaning, name) != getattr(wanted, name)]
            raise Unspellable(_lacks(operation, lost))
        return self.call(given)


def _resolved(draft: Draft) -> Operation:
    op, neutral = draft.neutral["op"], draft.neutral
    params = {name: neutral[name] for name in PARAMETERS[op] if name in neutral}
    per_axis = [name for name in ("kernel", "stride", "dilation", "padding") if params.get(name) is not None]
    per_axis = [name for name in per_axis if not isinstance(params[name], str)]
    if any(isinstance(params[name], list | tuple) and len(params[name]) == draft.rank for name in per_axis):
        for name in per_axis:
            entries = params[name] if isinstance(params[name], list | tuple) else [params[name]] * (draft.rank - 2)
            params[name] = widen(entries, draft.rank, draft.layout, 0 if name == "padding" else 1)
    operation = resolve(op, params, draft.rank, draft.layout)
    if draft.rank == len(draft.shape) and neutral.get("keepdims", True):
        return operation
    return replace(operation, missing_axes=draft.rank - len(draft.shape), keepdims=neutral.get("keepdims", True))


def _comparable(operation: Operation) -> Operation:
    if operation.op == "pad":
        value = "nan" if operation.value != operation.value else operation.value
        return replace(operation, layout=FIRST, value=value)  # type: ignore[arg-type]
    unpadded = not isinstance(operation.padding, str) and not any(map(any, operation.padding))
    return replace(operation, padding="valid") if unpadded else operation


def _lacks(operation: Operation, names: Sequence[str]) -> str:
    spelt = operation.params()
    wanted = [f"{name}={spelt.get(name, getattr(operation, name, None))}" for name in names]
    return f"cannot spell {', '.join(wanted)}"
