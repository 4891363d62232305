"""Why the target's call is not the source's call under another name."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from conformance.adapters.call import Symbol, literal
from conformance.adapters.parameters import Draft, Flag, Parameter
from conformance.adapters.widths import Spelling, Widths
from conformance.casefile.case import Case
from conformance.core.param import REQUIRED
from conformance.core.problem import Output
from conformance.guides import calls, wording
from conformance.guides.comparison import Comparison, Pair, inner_shape
from conformance.guides.measured_api import MeasuredApi
from conformance.guides.runs import Failure
from conformance.guides.spelling import flattened, is_essential, meaning_of, without, written
from conformance.lowering.plan import Plan
from conformance.operators import PARAMS
from conformance.operators.causes import sentence

Harm = Literal["silent", "error", "none"]
"""What becomes of someone who does not know: other numbers, an error, or nothing that could be missed."""

LAYOUT = "the layout"


@dataclass(frozen=True, kw_only=True)
class Reason:
    topic: str
    """The same wherever the difference shows."""
    title: str = ""
    """Heads its example, where the topic is too long for that."""
    sentence: str
    names: tuple[str, ...]
    """The neutral parameters whose row of the table it belongs in."""
    harm: Harm
    cure: str = ""
    """Such as "add `exclusive=False`". Empty where it takes more than an argument."""
    beside: str = ""
    """The argument with which the cure goes, if only with one."""
    when: str = ""
    """Reads on from "The same arguments give other numbers"."""
    mistake: Plan | None = None
    """What one would write without knowing."""


def reasons(pair: Pair, comparison: Comparison, others: Sequence[Comparison]) -> list[Reason]:
    """The weightiest first. What the `others` of the page have and this call lacks shows what is to blame."""
    if comparison.literal is None:
        return [_unspellable(pair, comparison, others), *_beside_an_equivalent(pair, comparison, others)]
    found = [*_glue(pair, comparison), *_arguments(pair, comparison, others)]
    return [departure(pair, comparison, others), *found] if comparison.failing else found


def features(case: Case) -> list[tuple[str, str]]:
    """Each argument with the kind of its value: enough to tell calls that a reader would look up separately."""
    kinds = calls.api_of(case).all_parameters
    return [(name, _kind_of(case, kinds[name], value)) for name, value in calls.given(case).items()]


def _kind_of(case: Case, kind: Parameter, value: Any) -> str:
    """A word or a flag is its own kind. Plain numbers have none."""
    assert case.operation
    if isinstance(value, str | bool | Symbol):
        return f"`{literal(value)}`"
    if not isinstance(kind, Widths):
        return "`None`" if None in flattened(value) else ""
    widths = case.operation.widths(case.input.shape)
    if min(flattened(widths), default=0) < 0 and not kind.crops:
        return "negative widths"
    if len(widths) > 2 and len(widths) == case.operation.rank and any(widths[0]):
        return "widths on every axis"
    return "uneven widths" if any(begin != end for begin, end in widths) else ""


def departure(pair: Pair, comparison: Comparison, others: Sequence[Comparison]) -> Reason:
    """For a call of the same meaning that does not give the source's answer."""
    case, plan, (ours, theirs) = comparison.failing[0], comparison.literal, pair.labels
    assert plan
    fine = [one for other in others for one in other.cases if not any(one is bad for bad in other.failing)]
    name, what = _blamed(case, fine)
    names, answer = _neutral(pair.source, name), pair.target.runs.answer(plan, case)
    takes_layout = any(other.literal and pair.names_a_layout(other.literal) and not other.failing for other in others)
    if isinstance(answer, Failure) and answer.is_refusal and pair.names_a_layout(plan) and not takes_layout:
        names, what = ("layout",), _refused_layout(pair, case)
    if isinstance(answer, Failure):
        words = f"{theirs} {'refuses' if answer.is_refusal else f'{answer.does} with'} {what or 'this call'}"
    else:
        words = conventions(pair, plan, case) or f"{theirs} gives other numbers than {ours} {what and 'with'} {what}"
    return Reason(
        topic=words.rstrip(),
        title=what or "the plainest call",
        sentence=words.rstrip(),
        names=names,
        harm=_harm(answer),
        when=what and f"{'in some calls ' if _is_sometimes_fine(case, name, fine) else ''}with {what}",
        mistake=plan,
    )


def _is_sometimes_fine(case: Case, name: str, fine: Sequence[Case]) -> bool:
    feature = name, dict(features(case))[name]
    return not _new_trait(case, fine) and any(feature in features(other) for other in fine)


def _refused_layout(pair: Pair, case: Case) -> str:
    device = wording.device(pair.target.runs.session.options.device)
    return f"{wording.layout_name(case.input.layout, len(case.input.shape))} on the {device}"


def conventions(pair: Pair, plan: Plan, case: Case) -> str:
    """What each side does that the other does not, where experiments can name it."""
    assert case.call
    own = Plan.of(case.call, case.operation)
    ours = pair.source.runs.judged(own, case).causes if pair.source.is_installed else ()
    theirs = pair.target.runs.judged(plan, replace(case, operation=plan.meaning)).causes
    sides = ((pair.labels[0], pair.source, ours, theirs), (pair.labels[1], pair.target, theirs, ours))
    # Where one cause follows from another, as an empty window's NaN does, the judge names the root first.
    apart = ((label, side, [one for one in causes if one not in shared]) for label, side, causes, shared in sides)
    return ", while ".join(f"{label} {_cause(side, causes[0])}" for label, side, causes in apart if causes)


def _cause(side: MeasuredApi, cause: str) -> str:
    """In the API's own words, also where the cause names a neutral parameter."""
    if not cause.startswith("as_if "):
        return sentence([cause])
    neutral, _, value = cause.removeprefix("as_if ").partition("=")
    if neutral in wording.FLAG_EFFECTS and value in ("true", "false"):
        return f"{'always' if value == 'true' else 'never'} {wording.FLAG_EFFECTS[neutral]} here"
    names = _speaking_of(side, neutral)
    return f"does not apply `{names[-1]}` as documented" if names else "does not follow its documentation"


def _unspellable(pair: Pair, comparison: Comparison, others: Sequence[Comparison]) -> Reason:
    case = comparison.case
    name, what = _blamed(case, [other.case for other in others if other.literal])
    names = _neutral(pair.source, name)
    if not what:
        words = "has no call of the same meaning"
    elif what.startswith("`") and (
        isinstance(calls.given(case)[name], str) or not set(names) & pair.target.api.decides
    ):
        words = f"has nothing like {what}"
    else:
        words = f"cannot express {'this use of ' if what.startswith('`') else ''}{what}"
    words = f"{pair.target_name} {words}"
    return Reason(
        topic=words,
        title=what,
        sentence=words,
        names=names,
        harm="error",
        when=what and f"with {what}",
        mistake=_left_out(pair, comparison, name),
    )


def _left_out(pair: Pair, comparison: Comparison, name: str) -> Plan | None:
    """The target's call for the source's call without the argument."""
    api, case = pair.source.api, comparison.case
    if is_essential(api, name):
        return None
    shorter = replace(case, call=written(api, without(calls.given(case), name)))
    near = pair.compare([calls.on(shorter, one.input) for one in comparison.cases])
    return replace(near.literal, meaning=None) if near and near.literal and not near.failing else None


def _beside_an_equivalent(pair: Pair, comparison: Comparison, others: Sequence[Comparison]) -> Iterator[Reason]:
    """Someone who finds the equivalent call may still trust a default."""
    if plan := comparison.equivalent:
        api, said, near = pair.target.api, calls.meant(comparison.case), replace(comparison, literal=plan)
        yield from _glue(pair, near)
        for name in api.bind(plan.calls[0]):
            if any(PARAMS[n].always_written for n in api.all_parameters[name].means if n in PARAMS and n not in said):
                yield _unsaid(pair, near, name, others)


def _blamed(case: Case, fine: Sequence[Case]) -> tuple[str, str]:
    """The argument that sets the call apart from those that went well, and words for how. None, if none went well."""
    known = {feature for other in fine for feature in features(other)}
    kinds, values = calls.api_of(case).all_parameters, calls.given(case)
    mine = [(name, kind) for name, kind in features(case) if kinds[name].means and not isinstance(values[name], Symbol)]
    new = [feature for feature in mine if feature not in known]
    name, kind = (new or mine or features(case))[-1]
    if not fine:
        return name, ""
    if new:
        return name, kind if kind and not kind.startswith("`") else _spoken(case, name)
    return name, _new_trait(case, fine) or _spoken(case, name)


def _new_trait(case: Case, fine: Sequence[Case]) -> str:
    """The last unusual feature of its geometry that no call which went well has."""

    def traits(one: Case) -> list[str]:
        assert one.operation
        return [trait for trait, holds in one.operation.traits(one.input.shape, valid=True).items() if holds]

    known = {trait for other in fine for trait in traits(other)}
    trait = next((trait for trait in reversed(traits(case)) if fine and trait not in known), "")
    return wording.PLAINER_TRAITS.get(trait, trait)


def _spoken(case: Case, name: str) -> str:
    value = calls.given(case)[name]
    return wording.argument(name, value) if isinstance(value, str | bool) else f"`{name}`"


def _neutral(side: MeasuredApi, name: str) -> tuple[str, ...]:
    return side.api.all_parameters[name].means


def _speaking_of(side: MeasuredApi, neutral: str) -> list[str]:
    return [name for name, kind in side.api.all_parameters.items() if neutral in kind.means]


def _harm(answer: Output | Failure) -> Harm:
    return "silent" if isinstance(answer, Output) or answer.is_silent else "error"


def harm_of(pair: Pair, mistake: Plan, comparison: Comparison) -> Harm:
    """What running it does."""
    failing = [case for case in comparison.cases if not pair.agrees(mistake, case)]
    return _harm(pair.target.runs.answer(mistake, failing[0])) if failing else "none"


def _glue(pair: Pair, comparison: Comparison) -> Iterator[Reason]:
    plan, operation, theirs = comparison.literal, comparison.case.operation, pair.labels[1]
    assert plan and operation
    if plan.transposed:
        layout = comparison.case.input.layout
        ours, other = (wording.layout_name(one, operation.rank) for one in (layout, calls.other_layout(layout)))
        refuses = f"{theirs} refuses {_refused_layout(pair, comparison.case)}"
        mistake = replace(plan, before=(), after=(), meaning=None)
        yield Reason(
            topic=LAYOUT,
            title=f"{ours} input",
            sentence=refuses if comparison.refused_layout else f"{pair.target_name} needs {other} input",
            names=("layout",),
            harm=harm_of(pair, mistake, comparison),
            cure=f"transpose to {other} and back",
            when=f"on {ours} input",
            mistake=mistake,
        )
    if not operation.keepdims and plan.after and "keepdims" not in pair.target.api.decides:
        yield Reason(
            topic="the pooled axes",
            sentence=f"`{pair.source.name}` drops the pooled axes, and `{pair.target.name}` keeps them",
            names=("keepdims",),
            harm="none",
            cure="drop the pooled axes",
        )


def _arguments(pair: Pair, comparison: Comparison, others: Sequence[Comparison]) -> Iterator[Reason]:
    assert comparison.literal
    api, said = pair.target.api, calls.meant(comparison.case)
    values = api.bind(comparison.literal.calls[0])
    needed = {name: companion for name, companion in calls.companions(api).items() if name in values}
    for name, value in values.items():
        kind = api.all_parameters[name]
        if dependent := next((one for one, companion in needed.items() if companion == (name, value)), None):
            mistake = pair.respelt(comparison.literal, without(values, name), comparison.case)
            yield Reason(
                topic=wording.needs(dependent, (name, value)),
                sentence=wording.needs(dependent, (name, value)),
                names=_neutral(pair.target, dependent),
                harm=harm_of(pair, mistake, comparison),
                cure=f"add {wording.argument(name, value)}",
                beside=dependent,
                when=f"with `{dependent}`",
                mistake=mistake,
            )
        elif isinstance(value, Symbol) or not kind.means:
            continue
        elif theirs := next((said[neutral] for neutral in kind.means if neutral in said), None):
            yield from _respelt(pair, comparison, theirs, name)
        else:
            yield _unsaid(pair, comparison, name, others)


def _unsaid(pair: Pair, comparison: Comparison, name: str, others: Sequence[Comparison]) -> Reason:
    """For an argument of the target about which the source's call says nothing."""
    case, plan, (ours, theirs), target = comparison.case, comparison.literal, pair.labels, pair.target
    assert plan and case.operation
    values, kind = target.api.bind(plan.calls[0]), target.api.all_parameters[name]
    neutral, spelt = kind.means[0], wording.argument(name, values[name])
    counterparts = _speaking_of(pair.source, neutral)
    is_flag = neutral in wording.FLAG_EFFECTS
    mistake = pair.respelt(plan, without(values, name), case)
    if (
        kind.default is REQUIRED
        or mistake.has_indices != plan.has_indices
        or not (counterparts or is_flag or neutral == "layout")
    ):
        words = f"{pair.target_name} needs {spelt}"
        if counterparts:
            words = f"{theirs} has no default for `{name}`"
        cure = f"pass `{name}`" if counterparts else f"add {spelt}"
        return Reason(topic=words, sentence=words, names=kind.means, harm="none", cure=cure)
    suspect, what = _blamed(case, [other.case for other in others[:1] if other is not comparison])
    when, cure = what and f"with {what}", f"add {spelt}"
    topic, names, beside = f"the default of `{name}`", kind.means, ""
    if pair.is_needless(plan, mistake, comparison.cases):
        # By the declaration it makes no difference, and yet it does.
        meaning = meaning_of(target.api, mistake.calls[0], inner_shape(plan, case))
        judged = replace(mistake, meaning=meaning and meaning.but(layout=case.operation.layout))
        cause = conventions(pair, judged, case) or f"{theirs} gives other numbers"
        topic, names = f"`{suspect}` without {spelt}", _neutral(pair.source, suspect)
        words, beside = f"without {spelt}, {cause}", suspect
    elif neutral == "layout":
        layout = case.input.layout
        mine, other = (wording.layout_name(one, case.operation.rank) for one in (layout, calls.other_layout(layout)))
        topic, words, when = LAYOUT, f"by default {ours} reads {mine}, and {theirs} reads {other}", f"on {mine} input"
    elif is_flag:
        does, does_not = (ours, theirs) if getattr(case.operation, neutral) else (theirs, ours)
        words = wording.flag_defaults(neutral, does, does_not)
    else:
        defaults = pair.source.side.default_in_words(counterparts[-1]), target.side.default_in_words(name)
        words = wording.defaults((counterparts[-1], name), defaults, pair.labels)
        when = f"where `{counterparts[-1]}` is left out"
        cure = cure if isinstance(values[name], str | bool) else f"pass `{name}`"
    harm = harm_of(pair, mistake, comparison)
    return Reason(
        topic=topic, sentence=words, names=names, harm=harm, cure=cure, beside=beside, when=when, mistake=mistake
    )


def _respelt(pair: Pair, comparison: Comparison, old: str, new: str) -> Iterator[Reason]:
    """For the source's argument `old`, which the target's `new` stands for."""
    case, plan, api = comparison.case, comparison.literal, pair.target.api
    assert plan and case.call
    values, kind = api.bind(plan.calls[0]), api.all_parameters[new]
    before, after = calls.given(case)[old], values[new]
    if before == after:
        if old != new and old in dict(case.call.arguments.keywords) and not is_essential(api, new):
            words = f"`{old}` is `{new}`"
            yield Reason(topic=words, sentence=words, names=(), harm="none", cure=f"write `{new}` for `{old}`")
        return
    mistake = pair.respelt(plan, without(values, new) | {old if old in api.all_parameters else new: before}, case)
    harm, when = harm_of(pair, mistake, comparison), f"with {_spoken(case, old)}"
    if isinstance(before, str):
        topic = words = wording.word_is(before, new, after, same_name=old == new)
        cure = f"write {wording.argument(new, after)} for `{before!r}`"
    elif isinstance(kind, Flag) and isinstance(pair.source.api.all_parameters[old], Flag):
        topic = words = f"{wording.argument(old, before)} is {wording.argument(new, after)}"
        cure = f"write {wording.argument(new, after)} for {wording.argument(old, before)}"
    elif _as_lists(before) == _as_lists(after):
        topic = words = f"{pair.target_name} takes {type(after).__name__}s, not {type(before).__name__}s"
        cure = f"write `{new}` with {type(after).__name__}s"
    elif isinstance(kind, Widths) and (spelling := _spelling(kind, after, case)):
        source_kind = pair.source.api.all_parameters[old]
        if isinstance(source_kind, Widths) and source_kind.crops != kind.crops:
            topic, words = "the sign of the widths", f"{pair.target_name} crops with {_sign(kind)} widths"
            cure = "negate the widths"
        else:
            topic, words = "the order of the widths", f"{pair.target_name} takes {wording.widths_form(spelling)}"
            cure, when = f"write the widths as {wording.widths_form(spelling)}", "with a list of widths"
            if spelling.axes == "all" and any(other.order == "flat_reversed" for other in kind.spellings):
                when = "where the widths cover every axis"
                words, cure = f"{when}, {words}", cure.replace("the widths", "such widths")
    else:
        if harm == "none":
            return
        form = "a list" if isinstance(after, list | tuple) else "one number"
        if isinstance(before, list | tuple) and isinstance(after, list | tuple):
            form = f"a list of {len(after)}"
        topic, words, cure = "the form of an argument", f"`{new}` is {form}", f"write `{new}` as {form}"
    yield Reason(topic=topic, sentence=words, names=kind.means, harm=harm, cure=cure, when=when, mistake=mistake)


def _sign(kind: Widths) -> str:
    return "positive" if kind.crops else "negative"


def _as_lists(value: Any) -> Any:
    return list(map(_as_lists, value)) if isinstance(value, list | tuple) else value


def _spelling(kind: Widths, value: Any, case: Case) -> Spelling | None:
    """For a single number, the way in which other widths would be listed."""
    shape = case.input.shape
    draft = Draft(shape, "float32", len(shape), max(len(shape) - 2, 0))
    lists = [spelling for spelling in kind.spellings if spelling.order != "int"]
    return next((one for one in lists if one.read(value, draft) is not None), next(iter(lists), None))
