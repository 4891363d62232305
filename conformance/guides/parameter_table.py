"""The parameter table for two APIs, from their declarations and their signatures."""

import ast
import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from conformance.adapters.api import Api
from conformance.adapters.framework import Framework
from conformance.adapters.parameters import Choice, Draft, Flag, NotInvolved
from conformance.adapters.parameters import Parameter as Kind
from conformance.core.errors import InvalidCase
from conformance.core.operation import Operation
from conformance.core.param import REQUIRED
from conformance.lowering.sampling import natural_rank
from conformance.operators import OPERATORS, PARAMS
from conformance.results.records import Mapping, Parameter, Row

# The contract's vocabulary, in the order in which a row lists it.
DIFFERENCES = (
    "renamed",
    "default_differs",
    "required_in_source",
    "required_in_target",
    "form_differs",
    "inverted",
    "position_differs",
    "source_only",
    "target_only",
    "not_involved",
)


@dataclass(frozen=True)
class Side:
    framework: Framework
    api: Api
    signature: Sequence[Parameter]
    """Of the function, or of a layer's constructor."""
    live: bool
    """Whether an installed version has the API."""

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """A layer's input comes first, as it does in a function."""
        applied = [
            Parameter(name, origin="documented")
            for name, kind in (self.api.applied or {}).items()
            if kind.default is REQUIRED
        ]
        return {parameter.name: parameter for parameter in (*applied, *self.signature)}

    def kind(self, name: str) -> Kind | None:
        return self.api.all_parameters.get(name)

    def means(self, name: str) -> set[str]:
        """A parameter with no neutral meaning pairs only with one of its own name."""
        kind = self.kind(name)
        return set(kind.means) if kind and kind.means else {f"named {name}"}

    def position(self, name: str) -> int | None:
        """Among the arguments that can be given by position, the input aside."""
        names = [p.name for p in self.signature if not p.keyword_only and self.means(p.name) != {"input"}]
        return names.index(name) if name in names else None

    def default(self, name: str) -> object:
        source, kind = self.parameters[name].default, self.kind(name)
        with contextlib.suppress(ValueError, SyntaxError):
            return REQUIRED if source is None else ast.literal_eval(source)
        return kind.default if kind else source

    def default_meaning(self, name: str) -> str:
        """The default as source, with what it means where that is not plain."""
        kind, value = self.kind(name), self.default(name)
        meaning = kind.explain(value) if kind else ""
        return f"{self.parameters[name].default}{meaning and f' ({meaning})'}"

    def effect(self, names: Sequence[str]) -> object:
        """What leaving these parameters out means, in terms that compare across frameworks."""
        rank = natural_rank(self.api)
        draft = Draft((8,) * rank, "float32", rank, self.api.spatial or max(rank - 2, 0), dict(self.api.fixed))
        for name in names:
            if not (kind := self.kind(name)) or not kind.means:
                return self.default(name)
            with contextlib.suppress(InvalidCase):
                kind.lift(self.default(name), draft)
        meant = sorted({neutral for name in names for neutral in self.means(name)})
        return [_uniform(draft.neutral.get(neutral, _unset(neutral))) or None for neutral in meant]


def _unset(neutral: str) -> object:
    """What holds where no argument decides it."""
    param = PARAMS.get(neutral)
    return _uniform(param.read(param.default, 1)) if param and param.has_default else getattr(Operation, neutral, None)


def _uniform(value: object) -> object:
    return value[0] if isinstance(value, list | tuple) and len(set(map(repr, value))) == 1 else value


def table(source: Side, target: Side, agreed: Callable[[set[str]], bool]) -> Mapping:
    """`agreed` says whether runs have shown parameters of those neutral meanings to do the same on both sides."""
    rows = [_row(source, target, left, right, agreed) for left, right in _paired(source, target)]
    labels = [source.framework.label, target.framework.label]
    return Mapping(source.api.name, target.api.name, rows, labels, source.live and target.live)


def _paired(source: Side, target: Side) -> Iterator[tuple[list[str], list[str]]]:
    """Parameters that share a neutral meaning share a row. Rows follow the source's order, then the target's."""
    left, right = list(source.parameters), list(target.parameters)
    while left or right:
        meant = source.means(left[0]) if left else target.means(right[0])
        ours = [name for name in left if source.means(name) & meant]
        theirs = [name for name in right if target.means(name) & meant]
        if not (ours and theirs):
            ours, theirs = ours[:1], theirs[:1]
        yield ours, theirs
        left, right = [name for name in left if name not in ours], [name for name in right if name not in theirs]


def _row(source: Side, target: Side, left: list[str], right: list[str], agreed: Callable[[set[str]], bool]) -> Row:
    sides = {"source": (source, left), "target": (target, right)}
    defaults = {
        label: {name: default for name in names if (default := side.parameters[name].default) is not None}
        for label, (side, names) in sides.items()
    }
    if all(isinstance(side.kind(name), NotInvolved) for side, names in sides.values() for name in names):
        return Row(left, right, defaults, ["not_involved"], "Not involved")
    if not (left and right):
        (side, (name,)), other = (sides["source"], target) if left else (sides["target"], source)
        return Row(left, right, defaults, ["source_only" if left else "target_only"], _one_sided(side, name, other))
    found = dict(_differences(source, target, left, right))
    words = [found[name] for name in DIFFERENCES if name in found]
    claim = "Same function" if agreed(source.means(left[0])) else "Same purpose (results not shown to agree)"
    text = f"{claim}, {'; '.join(words)}" if words else "-" if claim == "Same function" else claim
    return Row(
        left, right, defaults, [name for name in DIFFERENCES if name in found], text.replace("names; no", "names, no")
    )


def _labels(source: Side, target: Side) -> tuple[str, str]:
    same = source.framework is target.framework
    return (source.api.name, target.api.name) if same else (source.framework.label, target.framework.label)


def _differences(source: Side, target: Side, left: list[str], right: list[str]) -> Iterator[tuple[str, str]]:
    ours, theirs = _labels(source, target)

    def defaults(side: Side, names: list[str]) -> str:
        return ", ".join((f"{name}=" if len(names) > 1 else "") + side.default_meaning(name) for name in names)

    def forms(side: Side, names: list[str]) -> str:
        kinds = [(name, kind) for name in names if (kind := side.kind(name))]
        return ", and ".join(f"{kind.form} in {name}" if len(names) > 1 else kind.form for name, kind in kinds)

    if left != right:
        yield "renamed", "different parameter names"
    required = [
        any(side.default(name) is REQUIRED for name in names) for side, names in ((source, left), (target, right))
    ]
    if required == [True, False]:
        yield "required_in_source", f"no default values for {ours}; {theirs} defaults to {defaults(target, right)}"
    elif required == [False, True]:
        yield "required_in_target", f"no default values for {theirs}; {ours} defaults to {defaults(source, left)}"
    elif required == [False, False] and source.effect(left) != target.effect(right):
        yield (
            "default_differs",
            f"different default values: {defaults(source, left)} in {ours}, {defaults(target, right)} in {theirs}",
        )
    one, other = source.kind(left[0]), target.kind(right[0])
    if isinstance(one, Flag) and isinstance(other, Flag) and one.inverted != other.inverted:
        yield "inverted", f"opposite meanings: {right[0]} is not {left[0]}"
    if _form(source, left) != _form(target, right):
        yield (
            "form_differs",
            f"different forms: {ours} takes {forms(source, left)}, {theirs} takes {forms(target, right)}",
        )
    here, there = source.position(left[0]), target.position(right[0])
    if here is not None and there is not None and here != there:
        yield "position_differs", "different positions"


def _form(side: Side, names: list[str]) -> list[object]:
    kinds = [side.kind(name) for name in names]
    # Two choices may offer the same words for different things.
    return [dict(kind.options) if isinstance(kind, Choice) else kind and kind.form for kind in kinds]


def _one_sided(side: Side, name: str, other: Side) -> str:
    kind, (label, other_label) = side.kind(name), _labels(side, other)
    default = "required" if side.default(name) is REQUIRED else f"default {side.default_meaning(name)}"
    if kind is None:
        return f"Only {label} has it ({default}), and what it does is not declared"
    params = OPERATORS[other.api.ops[0]].parameters.parameters.values()
    implied, optional = [], {"layout", *(param.name for param in params if param.default is not REQUIRED)}
    for neutral in kind.means:
        if neutral == "op":
            implied.append(f"computes {other.api.ops[0]}")
        elif neutral in other.api.fixed or neutral in optional:
            value = other.api.fixed.get(neutral, "the kernel size" if neutral == "stride" else _unset(neutral))
            implied.append(f"behaves as {neutral}={value}")
    always = f"; it always {' and '.join(implied)}" if implied else ""
    return f"{other_label} does not have this parameter{always}. In {label}: {default}"
