"""Why each argument of the target's call is there, where the source's call has it otherwise or not at all."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from conformance.adapters.call import Symbol, literal
from conformance.adapters.parameters import Draft, Flag, PerAxis
from conformance.adapters.widths import Spelling, Widths
from conformance.casefile.case import Case
from conformance.core.param import REQUIRED
from conformance.guides import calls, wording
from conformance.guides.blame import blamed, conventions, spoken
from conformance.guides.comparison import ApiPair, CallComparison
from conformance.guides.pitfalls import LAYOUT, Reason, harm_of
from conformance.operators import PARAMS
from conformance.porting.account import Argument, account
from conformance.porting.spelling import flattened, is_essential, meaning_of, without
from conformance.programs.direct import shape_as_given
from conformance.report import text
from conformance.report.omissions import FLAG_EFFECTS


def argument_reasons(pair: ApiPair, comparison: CallComparison, others: Sequence[CallComparison]) -> Iterator[Reason]:
    assert comparison.literal and comparison.case.call
    api, call = pair.target.api, comparison.literal.calls[0]
    values, arguments = api.bind(call), account(api, call, pair.source.api, comparison.case.call)
    needed = {name: companion for name, companion in calls.companions(api).items() if name in values}
    inferred = [argument.name for argument in arguments if _is_inferred(argument)]
    for argument in arguments:
        name, value, kind = argument.name, argument.value, argument.kind
        if dependent := next((one for one, companion in needed.items() if companion == (name, value)), None):
            mistake = pair.respelt(comparison.literal, without(values, name), comparison.case)
            yield Reason(
                topic=wording.needs(dependent, (name, value)),
                sentence=wording.needs(dependent, (name, value)),
                names=pair.target.means(dependent),
                harm=harm_of(pair, mistake, comparison),
                cure=f"add {wording.argument(name, value)}",
                beside=dependent,
                when=f"with `{dependent}`",
                mistake=mistake,
            )
        elif isinstance(value, Symbol) or not kind.means or name in inferred:
            continue
        elif (theirs := argument.stands_for) and not _only_overlaps(pair, theirs, argument):
            yield from _moved(pair, theirs, name)
            yield from _respelt(pair, comparison, theirs, name)
        else:
            yield unsaid(pair, comparison, name, others)
    if inferred:
        listed, (ours, theirs) = text.listed((f"`{name}`" for name in inferred), len(inferred)), pair.labels
        words = f"{ours} infers {listed}, and {theirs} has to be told"
        names = tuple(neutral for name in inferred for neutral in pair.target.means(name))
        yield Reason(topic=words, sentence=words, names=names, harm="none", cure=f"pass {listed}")


def _only_overlaps(pair: ApiPair, old: str, argument: Argument) -> bool:
    """Whether the target's word, such as a resize's `mode`, mainly sets something that `old` does not."""
    return isinstance(argument.value, str) and argument.kind.means[0] not in pair.source.means(old)


def _moved(pair: ApiPair, old: str, new: str) -> Iterator[Reason]:
    """For an argument that one layer takes when it is built, and the other when it is called."""
    ours, theirs = pair.source.api.applied, pair.target.api.applied
    if ours is not None and theirs is not None and (old in ours) != (new in theirs):
        place = "call" if new in theirs else "constructor"
        words, cure = f"{pair.labels[1]} takes `{new}` in the layer's {place}", f"move `{new}` to the {place}"
        names = pair.target.means(new)
        yield Reason(
            topic=words, sentence=words, names=names, harm="error", cure=cure, when=f"with `{old}`", can_be_shown=False
        )


def _is_inferred(argument: Argument) -> bool:
    """Whether the source works a number of the target's out for itself, as from the shapes of its operands."""
    means, theirs = set(argument.kind.means), [set(kind.means) for kind in argument.counterparts.values()]
    if not means or isinstance(argument.value, str | bool | Symbol | None):
        return False
    if not theirs:
        return not means & {*PARAMS, "layout"}
    return all(means < other and any(not PARAMS[one].in_cases for one in other if one in PARAMS) for other in theirs)


def unsaid(pair: ApiPair, comparison: CallComparison, name: str, others: Sequence[CallComparison]) -> Reason:
    """For an argument of the target about which the source's call says nothing."""
    case, program, (ours, theirs), target = comparison.case, comparison.literal, pair.labels, pair.target
    assert program and case.operation
    values, kind = target.api.bind(program.calls[0]), target.api.all_parameters[name]
    neutral, spelt = kind.means[0], wording.argument(name, values[name])
    counterparts = pair.source.speaking_of(neutral)
    is_flag = neutral in FLAG_EFFECTS
    mistake = pair.respelt(program, without(values, name), case)
    cannot_be_missed = kind.default is REQUIRED or mistake.has_indices != program.has_indices
    harm = "none" if cannot_be_missed else harm_of(pair, mistake, comparison)
    if cannot_be_missed or not (counterparts or is_flag or neutral == "layout"):
        words = f"{theirs} has no default for `{name}`" if counterparts else f"{pair.target_name} needs {spelt}"
        return Reason(
            topic=words,
            kind="" if counterparts else f"needs {spelt}",
            sentence=words,
            names=(neutral,),
            harm=harm,
            cure=f"pass `{name}`" if counterparts else f"add {spelt}",
            mistake=None if harm == "none" else mistake,
        )
    suspect, what, _ = blamed(case, [other.case for other in others[:1] if other is not comparison])
    when, cure = what and f"with {what}", f"add {spelt}"
    topic, names, beside = f"the default of `{name}`", kind.means, ""
    if neutral == "bias":
        does, does_not = (ours, theirs) if getattr(case.operation, neutral) else (theirs, ours)
        words = wording.flag_defaults(neutral, does, does_not)
        when = f"as only {does} adds a bias"
        return Reason(
            topic=topic,
            sentence=words,
            names=names,
            harm="silent",
            cure=cure,
            when=when,
            can_be_shown=False,
            is_of_a_default=True,
        )
    if neutral in calls.native_flags(case.operation):
        when = ""
    if pair.is_needless(program, mistake, comparison.cases):
        # By the declaration it makes no difference, and yet it does.
        meaning = meaning_of(target.api, mistake.calls[0], shape_as_given(program, case.input.shape))
        judged = replace(mistake, meaning=meaning and meaning.but(layout=case.operation.layout))
        cause = f"{theirs} raises an error" if harm == "error" else conventions(pair, judged, case)
        cause = cause or f"{theirs} gives other numbers"
        if fine := [one.case for one in others if one.literal and name not in target.api.bind(one.literal.calls[0])]:
            suspect, what, _ = blamed(case, fine)
            when = what and f"with {what}"
        topic, names = f"`{suspect}` without {spelt}", pair.source.means(suspect)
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
    return Reason(
        topic=topic,
        sentence=words,
        names=names,
        harm=harm,
        cure=cure,
        beside=beside,
        when=when,
        mistake=mistake,
        is_of_a_default=isinstance(values[name], str | bool),
    )


def _respelt(pair: ApiPair, comparison: CallComparison, old: str, new: str) -> Iterator[Reason]:
    """For the source's argument `old`, which the target's `new` stands for."""
    case, program, api = comparison.case, comparison.literal, pair.target.api
    assert program and case.call
    values, kind = api.bind(program.calls[0]), api.all_parameters[new]
    before, after = calls.given(case)[old], values[new]
    if before == after and not (isinstance(before, str) and old != new and "padding" in kind.means):
        if old != new and old in dict(case.call.arguments.keywords) and not is_essential(api, new):
            words = f"`{old}` is `{new}`"
            yield Reason(topic=words, sentence=words, names=(), harm="none", cure=f"write `{new}` for `{old}`")
        return
    mistake = pair.respelt(program, without(values, new) | {old if old in api.all_parameters else new: before}, case)
    harm, when, trap = harm_of(pair, mistake, comparison), f"with {spoken(case, old)}", ""
    if isinstance(before, str):
        if harm == "none" and old == new:
            return
        topic = words = wording.word_is(before, new, after, same_name=old == new)
        cure = f"write {wording.argument(new, after)} for `{before!r}`"
    elif isinstance(after, str) or (isinstance(kind, Flag) and isinstance(pair.source.api.all_parameters[old], Flag)):
        topic = words = f"{wording.argument(old, before)} is {wording.argument(new, after)}"
        cure = f"write {wording.argument(new, after)} for {wording.argument(old, before)}"
    elif _as_lists(before) == _as_lists(after):
        trap = f"takes {type(after).__name__}s, not {type(before).__name__}s"
        topic = words = f"{pair.target_name} {trap}"
        cure = f"write `{new}` with {type(after).__name__}s"
    elif isinstance(kind, Widths) and (spelling := _spelling(kind, after, case)):
        source_kind = pair.source.api.all_parameters[old]
        if isinstance(source_kind, Widths) and source_kind.crops != kind.crops:
            topic, words = "the sign of the widths", f"{pair.target_name} crops with {_sign(kind)} widths"
            cure = "negate the widths"
        elif set(flattened(after)) - {0} != set(flattened(before)) - {0}:
            topic, cure = "what the widths measure", "work out the widths anew"
            words = f"the widths measure something else: `{literal(before)}` is `{literal(after)}` for this call"
        else:
            form = wording.widths_form(spelling)
            topic, words = "the order of the widths", f"{pair.target_name} takes the widths as {form}"
            cure, when = f"write the widths as {form}", "with a list of widths"
            if spelling.axes == "all" and any(other.order == "flat_reversed" for other in kind.spellings):
                when = "where the widths cover every axis"
                words, cure = f"{when}, {pair.target_name} takes them as {form}", f"write such widths as {form}"
    elif isinstance(after, list | tuple) and len(parts := _given_like(pair, case, old)) > 1:
        listed = text.listed(f"`{name}`" for name in parts)
        topic, words = f"the form of `{new}`", f"{listed} are {wording.argument(new, after)}"
        cure = f"write {listed} as `{new}`"
    else:
        if harm == "none":
            return
        form = "a list" if isinstance(after, list | tuple) else "one number"
        if isinstance(before, list | tuple) and isinstance(after, list | tuple):
            form = f"a list of {len(after)}"
        topic, words = f"the form of `{new}`", f"{wording.argument(old, before)} is {wording.argument(new, after)}"
        if isinstance(before, list | tuple) and len(before) == 1 and type(after) is int:
            trap = f"takes one number, not a {type(before).__name__} of one"
            topic = words = f"{pair.target_name} {trap}"
        cure = f"write {'each size' if isinstance(kind, PerAxis) else f'`{new}`'} as {form}"
    yield Reason(
        topic=topic, kind=trap, sentence=words, names=kind.means, harm=harm, cure=cure, when=when, mistake=mistake
    )


def _given_like(pair: ApiPair, case: Case, old: str) -> list[str]:
    """The call's numbers that mean what this argument does, as a `height` and a `width` both mean the size."""
    given, meant = calls.given(case), pair.source.means(old)
    return [name for name, value in given.items() if type(value) is int and pair.source.means(name) == meant]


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
