"""An API's declaration: its parameters, and how a call binds to them."""

import itertools
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any

from conformance.adapters.call import Arguments, Call, Symbol, X
from conformance.adapters.meaning import Meaning
from conformance.adapters.operands import Loading
from conformance.adapters.parameters import Draft, Parameter
from conformance.core.dtypes import Shape
from conformance.core.errors import InvalidCase, suggestion
from conformance.core.param import REQUIRED
from conformance.operators import OPERANDS, OPERATORS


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
    rules: Sequence[Callable[[Mapping[str, Any], Meaning], str | None]] = ()
    """Given every argument (defaults too) and their meaning, each says why the API does not define them, or None."""
    beyond: Sequence[Callable[[Mapping[str, Any], Shape, str], str | None]] = ()
    """Given the arguments and the input's shape and dtype, each names what the API defines and no operator can express.

    Such a call is `unsupported`. The arguments have not been checked, and include undeclared keywords.
    """
    limits: Sequence[Callable[[Mapping[str, Any], Meaning, Shape], str | None]] = ()
    """Like `rules`, also given the input's shape, for calls that have a meaning and are documented to be refused.

    They are never written, so that another spelling can serve. One that a user writes is tried.
    """
    loading: Loading | None = None
    """For a layer that holds weights."""
    imports: str = ""
    """What it needs beyond the dialect's imports, where it comes from a package that may be missing."""
    replaced_by: tuple[str, ...] = ()
    """For a removed API, those that took its place."""
    defaults_before: Mapping[int, Mapping[str, Any]] = field(default_factory=dict)
    """By an opset: keywords that say what a call which leaves them out meant at earlier ones."""
    modes: Collection[str] | None = None
    """The only target modes that have it."""
    any_layout: bool = False
    """Its lists cover every axis, so that only the window tells which axis holds the channels."""
    applied_by_position: bool = False
    """A layer whose second call takes no keywords."""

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
    def has_channels(self) -> bool:
        return OPERATORS[self.ops[0]].parameters.has_channels

    def takes_rank(self, rank: int) -> bool:
        if self.ranks is not None:
            return rank in self.ranks
        if self.spatial:
            return rank == self.spatial + 2
        return not self.has_channels or 3 <= rank <= 5

    def serves_rank(self, rank: int) -> bool:
        """Whether it computes operations of this rank, which an unbatched input of that many axes is not."""
        return rank == self.spatial + 2 if self.spatial and self.has_channels else self.takes_rank(rank)

    def bind(self, call: Call) -> dict[str, Any]:
        """The arguments that the call gives, by name."""
        if (call.applied is None) != (self.applied is None):
            raise InvalidCase(f"{self.name} is written {self.name}(...){'' if self.applied is None else '(x)'}")
        applied = self._bind(call.applied, self.applied or {}) if call.applied else {}
        return applied | self._bind(call.arguments, self.parameters)

    def why_unsupported(self, call: Call, shape: Shape, dtype: str) -> str | None:
        if not self.beyond:
            return None
        keywords = dict(call.arguments.keywords)
        declared = tuple((name, value) for name, value in keywords.items() if name in self.parameters)
        try:
            given = self.bind(replace(call, arguments=replace(call.arguments, keywords=declared)))
        except InvalidCase:
            return None
        arguments = {name: kind.default for name, kind in self.all_parameters.items()} | keywords | given
        found = next(filter(None, (rule(arguments, shape, dtype) for rule in self.beyond)), None)
        return found and f"{self.name} takes {found}, but that is out of scope: no operator of ours expresses it"

    def as_at_opset(self, call: Call, opset: int | None) -> Call:
        """A call of that opset, spelt so that it means the same at every other."""
        older = (defaults for first, defaults in self.defaults_before.items() if opset and opset < first)
        given = dict(call.arguments.keywords)
        added = tuple(item for defaults in older for item in defaults.items() if item[0] not in given)
        return replace(call, arguments=replace(call.arguments, keywords=call.arguments.keywords + added))

    def has_bias(self, call: Call) -> bool:
        given, draft = self.bind(call), Draft((), "", 0, 0)
        for name, kind in self.parameters.items():
            if "bias" in kind.means:
                kind.lift(given.get(name, kind.default), draft)
        return bool(draft.neutral.get("bias"))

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
        """The call with exactly these arguments: the leading operands by position, the others by keyword."""

        def arguments(declared: Mapping[str, Parameter]) -> Arguments:
            def leads(name: str) -> bool:
                is_operand = isinstance(value := values.get(name), Symbol) and (value == X or value.name in OPERANDS)
                return is_operand and not declared[name].keyword_only

            given = [(name, values[name]) for name in declared if name in values]
            count = len(list(itertools.takewhile(leads, declared)))
            return Arguments(tuple(value for _, value in given[:count]), tuple(given[count:]))

        applied = None if self.applied is None else arguments(self.applied)
        if self.applied_by_position:
            declared = list((self.applied or {}).items())
            while declared and declared[-1][0] not in values:
                declared.pop()
            filled = (values.get(name, kind.default) for name, kind in declared)
            applied = Arguments(tuple(value for value in filled if value is not REQUIRED))
        return Call(self.name, arguments(self.parameters), applied)


@dataclass(frozen=True, eq=False)
class Composite:
    """A layer that equals several of its framework's other layers, one after another. It is never run itself."""

    api: Api
    parts: Callable[[Mapping[str, Any]], Mapping[str, Call]]
    """From the arguments that it is given to those calls, each under a name."""

    def calls(self, call: Call) -> list[Call]:
        return list(self.parts(self.api.bind(call)).values())
