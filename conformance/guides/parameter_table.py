"""The parameter table for two APIs, from their declarations and their signatures."""

import ast
import contextlib
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from conformance.adapters.api import Api
from conformance.adapters.call import literal
from conformance.adapters.framework import Framework
from conformance.adapters.parameters import Choice, Draft, Flag, NotInvolved, PerAxis
from conformance.adapters.parameters import Parameter as Kind
from conformance.adapters.widths import Widths
from conformance.core.errors import InvalidCase
from conformance.core.operation import Operation
from conformance.core.param import REQUIRED
from conformance.guides import wording
from conformance.operators import PARAMS
from conformance.programs.sampling import natural_rank
from conformance.report import text
from conformance.report.omissions import FLAG_EFFECTS
from conformance.results.records import MappingRecord, ParameterRecord, Row

# Results files store these words. A row lists them in this order.
DIFFERENCES = (
    "renamed",
    "default_differs",
    "required_in_source",
    "required_in_target",
    "form_differs",
    "inverted",
    "position_differs",
    "keyword_only",
    "source_only",
    "target_only",
    "not_involved",
)


@dataclass(frozen=True)
class Side:
    framework: Framework
    api: Api
    signature: Sequence[ParameterRecord]
    """Of the function, or of a layer's constructor."""
    live: bool
    """Whether an installed version has the API."""

    @cached_property
    def parameters(self) -> dict[str, ParameterRecord]:
        """A layer's input comes first, as it does in a function, and the options of its call come last."""
        applied = (self.api.applied or {}).items()
        inputs = [ParameterRecord(name, origin="documented") for name, kind in applied if kind.default is REQUIRED]
        options = [
            ParameterRecord(name, default=literal(kind.default), origin="documented")
            for name, kind in applied
            if kind.default is not REQUIRED and kind.means
        ]
        return {parameter.name: parameter for parameter in (*inputs, *self.signature, *options)}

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

    def default_in_words(self, name: str) -> str:
        """The default as code, or what it means where it does not speak for itself."""
        kind = self.kind(name)
        if name not in self.parameters:
            return f"`{literal(kind.default if kind else None)}`"
        return (kind.explain(self.default(name)) if kind else "") or f"`{self.parameters[name].default}`"

    def labels(self, other: "Side") -> tuple[str, str]:
        """What sentences call this side and the other."""
        if self.framework is not other.framework:
            return self.framework.label, other.framework.label
        short = [wording.short_name(side.api.name) for side in (self, other)]
        first, second = (self.api.name, other.api.name) if short[0] == short[1] else short
        return f"`{first}`", f"`{second}`"

    def effect(self, names: Sequence[str]) -> list[object]:
        """What leaving these parameters out means, in terms that compare across frameworks."""
        rank = natural_rank(self.api)
        draft = Draft((8,) * rank, "float32", rank, self.api.spatial or max(rank - 2, 0), dict(self.api.fixed))
        for name in names:
            if not (kind := self.kind(name)) or not kind.means:
                return [self.default(name)]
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


def table(
    source: Side,
    target: Side,
    agreed: Callable[[set[str]], bool],
    notes: Callable[[set[str]], list[str]] = lambda meant: [],
    *,
    ran: bool = False,
    refused: Collection[str] = (),
) -> MappingRecord:
    """Both functions take a row's neutral names: whether runs showed them to agree, and what else the runs showed.

    If the calls `ran`, the notes hold every default that made a difference. `refused` are the neutral names whose
    argument the target does not take here, by name or otherwise.
    """
    rows, by_name = [], why_by_name(source, target, refused)
    for left, right in _paired(source, target):
        pairing = _Pairing(source, target, left, right, ran, by_name.get(left[0], "") if left else "")
        rows.append(pairing.row(agreed(pairing.meant), notes(pairing.meant)))
    labels = [source.framework.label, target.framework.label]
    return MappingRecord(
        source=source.api.name,
        target=target.api.name,
        rows=rows,
        frameworks=labels,
        verified=source.live and target.live,
    )


def why_by_name(source: Side, target: Side, refused: Collection[str] = ()) -> dict[str, str]:
    """The source's arguments that have to be passed by name, in their order, each with why."""
    theirs, others = source.labels(target)[1], displaced(source, target, refused)
    found = {}
    for name in (name for name in source.parameters if source.position(name) is not None):
        if name in others:
            found[name] = f"{theirs} has `{others[name]}` in this place"
        elif _is_keyword_only(source, target, name) and not source.means(name) & set(refused):
            found[name] = f"it is keyword-only in {theirs}"
    return found


def _is_keyword_only(source: Side, target: Side, name: str) -> bool:
    """Whether the target takes an argument only by name, where the source takes it by position too."""
    counterparts = [one for one in target.signature if target.means(one.name) & source.means(name)]
    is_involved = not isinstance(source.kind(name), NotInvolved) and source.position(name) is not None
    return is_involved and bool(counterparts) and all(one.keyword_only for one in counterparts)


def displaced(source: Side, target: Side, refused: Collection[str] = ()) -> dict[str, str]:
    """The source's arguments that are unsafe by position, each with what the target has in its place.

    These are flags that meet another flag, and the optional argument at which two signatures that began alike part.
    """
    found, in_step = {}, True
    ours, theirs = ({side.position(name): name for name in side.parameters} for side in (source, target))
    for place in sorted(ours.keys() & theirs.keys() - {None}, key=lambda place: place or 0):
        old, new = ours[place], theirs[place]
        kinds = source.kind(old), target.kind(new)
        if source.means(old) & target.means(new) or not all(kind and kind.means for kind in kinds):
            continue
        if source.means(old) & set(refused):
            continue
        has_a_place = any(source.means(old) & target.means(name) for name in target.parameters)
        parts_here = in_step and place and has_a_place and source.default(old) is not REQUIRED
        if parts_here or all(isinstance(kind, Flag) for kind in kinds):
            found[old] = new
        in_step = False
    return found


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


@dataclass(frozen=True)
class _Pairing:
    """The parameters of one row. One side may have none."""

    source: Side
    target: Side
    left: list[str]
    right: list[str]
    ran: bool
    why_by_name: str

    @property
    def sides(self) -> tuple[tuple[Side, list[str]], tuple[Side, list[str]]]:
        return (self.source, self.left), (self.target, self.right)

    @property
    def meant(self) -> set[str]:
        return {neutral for side, names in self.sides for name in names for neutral in side.means(name)}

    def row(self, agreed: bool, notes: list[str]) -> Row:
        defaults = {
            label: {name: default for name in names if (default := side.parameters[name].default) is not None}
            for label, (side, names) in zip(("source", "target"), self.sides, strict=True)
        }
        if all(isinstance(side.kind(name), NotInvolved) for side, names in self.sides for name in names):
            found, words = ["not_involved"], "Not involved"
        elif self.left and self.right:
            found = sorted(self._differences(), key=DIFFERENCES.index)
            words = self._two_sided(found, agreed, notes)
        else:
            found, words = ["source_only" if self.left else "target_only"], self._one_sided(notes)
        return Row(source=self.left, target=self.right, defaults=defaults, differences=found, text=words)

    def _differences(self) -> Iterator[str]:
        source, target, left, right = self.source, self.target, self.left, self.right
        if left != right:
            yield "renamed"
        required = [any(side.default(name) is REQUIRED for name in names) for side, names in self.sides]
        if required[0] != required[1]:
            yield "required_in_source" if required[0] else "required_in_target"
        elif not required[0] and source.effect(left) != target.effect(right):
            yield "default_differs"
        one, other = source.kind(left[0]), target.kind(right[0])
        if isinstance(one, Flag) and isinstance(other, Flag) and one.inverted != other.inverted:
            yield "inverted"
        if _form(source, left) != _form(target, right):
            yield "form_differs"
        here, there = source.position(left[0]), target.position(right[0])
        if here is not None and there is not None and here != there:
            yield "position_differs"
        if _is_keyword_only(source, target, left[0]):
            yield "keyword_only"

    def _two_sided(self, found: list[str], agreed: bool, notes: list[str]) -> str:
        ours, theirs = self.source.labels(self.target)
        opposite = "opposite meanings" if "inverted" in found else ""
        renamed = [] if set(self.left) & set(self.right) else ["different parameter names"]
        # Where nothing goes by position, as in ONNX, the signature and the page's first line say it for all rows.
        takes_positions = any(self.target.position(name) is not None for name in self.target.parameters)
        by_name = f"pass it by name, as {self.why_by_name}" if self.why_by_name and takes_positions else ""
        if notes:
            return wording.cell([opposite, *notes, by_name])
        if opposite:
            return "Opposite meanings" + (", so the defaults disagree" if "default_differs" in found else "")
        clauses = [self._defaults() if "default_differs" in found else "", *self._forms()]
        if by_name:
            return wording.cell([clauses[0], by_name, *renamed])
        if "required_in_target" in found:
            clauses.append(f"{theirs} has no default")
        # Which lists an API takes for a window is a detail beside the names.
        are_sizes = all(isinstance(side.kind(names[0]), PerAxis) for side, names in self.sides)
        if any(clauses) and (clauses[0] or not are_sizes):
            return wording.cell(clauses, most=2)
        # Only runs can show the same function. Declarations show the same meaning.
        parts = ["Same function" if agreed else "Same meaning"]
        parts += renamed
        parts += [f"no default values for {ours}"] if "required_in_source" in found and not any(clauses) else []
        if len(parts) == 1 and any(clauses):
            return wording.cell(clauses, most=2)
        return (
            wording.NO_DIFFERENCE if parts == ["Same function"] else wording.cell([", ".join(parts), *clauses], most=2)
        )

    def _defaults(self) -> str:
        labels = self.source.labels(self.target)
        if neutral := next(iter(self.meant & FLAG_EFFECTS.keys()), None):
            set_here, set_there = (any(side.effect(names)) for side, names in self.sides)
            if set_here != set_there:
                return wording.flag_defaults(neutral, *(labels if set_here else labels[::-1]))
        old, new = self.left[0], self.right[0]
        values = self.source.default_in_words(old), self.target.default_in_words(new)
        if values[0] == values[1]:
            return f"{values[0]} is the default of both, and means something else in each"
        return wording.defaults((old, new), values, labels)

    def _forms(self) -> Iterator[str]:
        """Only what someone who ports a call would notice: other words, and what one side takes alone."""
        ours, theirs = self.source.labels(self.target)
        kinds = [side.kind(names[0]) for side, names in self.sides]
        if kinds[0] and kinds[1] and isinstance(kinds[0], PerAxis) != isinstance(kinds[1], PerAxis):
            yield from (
                f"`{names[0]}` is {kind.form}"
                for kind, (_, names) in zip(kinds, self.sides, strict=True)
                if kind and kind.form and not isinstance(kind, PerAxis | Widths | Choice)
            )
            return
        old, new = (_values(side, names) for side, names in self.sides)
        for meaning in old.keys() & new.keys() if len(old) > 1 else ():
            if old[meaning].lower() != new[meaning].lower():
                yield ", ".join(f"{old[one]} is {new[one]}" for one in old if new.get(one, old[one]) != old[one])
                break
        orders = [_orders(side, names) for side, names in self.sides]
        if orders[0] and orders[1] and not set(orders[0]) & set(orders[1]):
            yield f"{theirs} takes {orders[1][0]}"
        if lost := [spelt for meaning, spelt in old.items() if meaning not in new]:
            yield f"only {ours} takes {text.listed(lost)}"
        if gained := [spelt for meaning, spelt in new.items() if meaning not in old]:
            yield f"{theirs} also takes {text.listed(gained)}"

    def _one_sided(self, notes: list[str]) -> str:
        side, other = (self.source, self.target) if self.left else (self.target, self.source)
        (name,), (label, other_label) = self.left or self.right, side.labels(other)
        if (kind := side.kind(name)) is None:
            notes = ["what it does is not declared"]
        elif not notes and side.default(name) is REQUIRED:
            notes = ["it has no default"] if self.right else []
        elif not notes and self.meant == {"layout"} and other.api.has_channels and not other.api.any_layout:
            same = side.effect([name]) == [other.api.fixed.get("layout", _unset("layout"))]
            notes = [f"the default is {'' if same else 'not '}{other_label}'s layout"]
        elif not notes and (flag := next(iter(self.meant & FLAG_EFFECTS.keys() & other.api.fixed.keys()), "")):
            if (is_set := any(side.effect([name]))) != bool(other.api.fixed[flag]) and not self.ran:
                notes = [wording.flag_defaults(flag, *((label, other_label) if is_set else (other_label, label)))]
        elif not notes and not self.meant & {*PARAMS, "layout"} and (means := kind.explain(side.default(name))):
            notes = [f"by default {means}"]
        return wording.cell([f"{label} only", *notes])


def _form(side: Side, names: list[str]) -> list[object]:
    kinds = [side.kind(name) for name in names]
    # Two choices may offer the same words for different things.
    return [dict(kind.options) if isinstance(kind, Choice) else kind and kind.form for kind in kinds]


def _values(side: Side, names: list[str]) -> dict[object, str]:
    """The words and unusual forms that the parameters take, by what each means."""
    found: dict[object, str] = {}
    for kind in map(side.kind, names):
        if isinstance(kind, Choice):
            for word, settings in kind.options.items():
                if settings and not isinstance(word, bool | None):
                    found.setdefault(tuple(settings.items()), f"`{literal(word)}`")
        elif isinstance(kind, Widths):
            for word, meaning in kind.words.items():
                found.setdefault(((kind.neutral, meaning),), f"`{word!r}`")
            if kind.neutral == "padding":
                found["widths"] = "widths"
            if any(spelling.order not in ("int", "symmetric") for spelling in kind.spellings):
                found["uneven"] = "uneven widths"
        elif isinstance(kind, PerAxis):
            if {"spatial", "full"} & set(kind.forms) and side.api.spatial != 1:
                found["list"] = "a list"
            if "full" in kind.forms:
                found["full"] = "a list over every axis"
    return found


def _orders(side: Side, names: list[str]) -> list[str]:
    """The ways in which the parameters list uneven widths."""
    spellings = (one for name in names for one in getattr(side.kind(name), "spellings", ()))
    return [wording.widths_form(one) for one in spellings if one.order not in ("int", "symmetric")]
