"""Why the target's call is not the source's call under another name."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from conformance.adapters.call import Symbol
from conformance.adapters.widths import Widths
from conformance.casefile.case import Case
from conformance.guides import calls, wording
from conformance.guides.arguments import argument_reasons, unsaid
from conformance.guides.blame import blamed, conventions, is_sometimes_fine, spoken
from conformance.guides.cells import in_a_cell, weight_moves
from conformance.guides.combinations import put_together
from conformance.guides.comparison import ApiPair, CallComparison, as_a_guess
from conformance.guides.measured_api import MeasuredApi
from conformance.guides.pitfalls import LAYOUT, WEIGHTS, Harm, Reason, harm_in, harm_of
from conformance.guides.runs import Failure
from conformance.operators import PARAMS
from conformance.porting.spelling import is_essential, without, written
from conformance.programs.program import Program
from conformance.workers.planning import lowered


def reasons(pair: ApiPair, comparison: CallComparison, others: Sequence[CallComparison]) -> list[Reason]:
    """The weightiest first. What the `others` of the page have and this call lacks shows what is to blame."""
    if comparison.literal is None:
        found = list(_beside_an_equivalent(pair, comparison, others))
    else:
        found = [*_glue(pair, comparison), *argument_reasons(pair, comparison, others)]
    if comparison.combined:
        trouble = _in_combination(pair, comparison)
        # Any other way to write those arguments is the trouble's cure, and no difference of its own.
        return [trouble, *(one for one in found if not set(one.names) & set(trouble.names))] if trouble else found
    if comparison.literal is None:
        return [_unspellable(pair, comparison, others), *found]
    return [departure(pair, comparison, others), *found] if comparison.failing else found


def _in_combination(pair: ApiPair, comparison: CallComparison) -> Reason | None:
    """What goes wrong when the combined arguments are each written as they are alone."""
    forms, mistake = comparison.combined, put_together(pair, comparison)
    what = " together with ".join(form.words for form in forms)
    failing = [case for case in comparison.cases if not (mistake and pair.agrees(mistake, case))]
    if not failing:
        return None
    harm: Harm = "error"
    if mistake:
        harm = harm_in(pair.target.runs.answer(mistake, failing[0]))
        kind, words = _what_it_does(pair, mistake, failing[0], what, is_literal=comparison.literal is not None)
    else:
        kind, words = f"cannot express {what}", f"{pair.target_name} cannot express {what}"
    return Reason(
        topic=words,
        kind=kind,
        title=what,
        sentence=words,
        names=tuple(neutral for form in forms for neutral in pair.source.means(form.name)),
        harm=harm,
        when=f"with {what}",
        mistake=mistake,
    )


def _what_it_does(pair: ApiPair, program: Program, case: Case, what: str, *, is_literal: bool) -> tuple[str, str]:
    """The kind and the sentence, for a call that lacks the source's answer because of `what`."""
    (ours, theirs), answer = pair.labels, pair.target.runs.answer(program, case)
    if isinstance(answer, Failure):
        call = in_a_cell(pair.target, replace(program, before=(), after=()))
        fails = f"{theirs} {'refuses' if answer.is_refusal else f'{answer.does} with'}"
        return f"{fails} {what}".rstrip(), f"{fails} {what or call}".rstrip()
    cause = conventions(pair, program, case) if is_literal else ""
    words = cause or f"{theirs} gives other numbers than {ours} {what and 'with'} {what}".rstrip()
    return words, words


def departure(pair: ApiPair, comparison: CallComparison, others: Sequence[CallComparison]) -> Reason:
    """For a call of the same meaning that does not give the source's answer."""
    case, program = comparison.failing[0], comparison.literal
    assert program
    fine = [one for other in others for one in other.cases if not any(one is bad for bad in other.failing)]
    name, what, _ = blamed(case, fine)
    names, answer = pair.source.means(name), pair.target.runs.answer(program, case)
    takes_layout = any(other.literal and pair.names_a_layout(other.literal) and not other.failing for other in others)
    if isinstance(answer, Failure) and answer.is_refusal and pair.names_a_layout(program) and not takes_layout:
        names, what = ("layout",), _refused_layout(pair, case)
    kind, words = _what_it_does(pair, program, case, what, is_literal=True)
    sometimes = "at some sizes " if len(comparison.failing) < len(comparison.cases) else "in some calls "
    return Reason(
        topic=words,
        kind=kind,
        title=what or "the plainest call",
        sentence=words,
        names=names,
        harm=harm_in(answer),
        when=what and f"{sometimes if is_sometimes_fine(case, name, what, fine) else ''}with {what}",
        mistake=program,
    )


def on_probes_only(pair: ApiPair) -> Reason:
    """For a call of the same meaning that is right on the usual numbers, and fails when it is verified as a port."""
    words = f"{pair.labels[1]} gives other numbers than {pair.labels[0]} on some inputs"
    return Reason(topic=words, sentence=words, names=(), harm="silent", when="on some inputs", can_be_shown=False)


def _refused_layout(pair: ApiPair, case: Case) -> str:
    device = wording.device(pair.target.runs.session.options.device)
    return f"{wording.layout_name(case.input.layout, len(case.input.shape))} on the {device}"


def _refusal_of(pair: ApiPair, refused: Program) -> str:
    """For a call that names a layout."""
    values, device = pair.target.api.bind(refused.calls[0]), wording.device(pair.target.runs.session.options.device)
    name = next(name for name in pair.target.speaking_of("layout") if name in values)
    return f"on the {device} it refuses {wording.argument(name, values[name])}"


def _unspellable(pair: ApiPair, comparison: CallComparison, others: Sequence[CallComparison]) -> Reason:
    case = comparison.case
    if reason := _other_numbering(pair, comparison):
        return reason
    name, what, how = blamed(case, [other.case for other in others if other.literal])
    names = pair.source.means(name)
    if not what:
        words = "has no call of the same meaning"
    elif how == "with_another":
        words = f"cannot express {what}"
    elif how == "by_itself" and (isinstance(calls.given(case)[name], str) or not set(names) & pair.target.api.decides):
        words = f"has nothing like {what}"
    elif isinstance(pair.source.api.all_parameters[name], Widths) and not _takes_widths(pair.target, names):
        words = "takes no padding widths"
    elif word := _accomplice(pair, comparison, name):
        what, names = f"{spoken(case, word)} with {what}", (*pair.source.means(word), *names)
        words = f"cannot express {what}"
    else:
        words = f"cannot express {'this use of ' if how == 'by_itself' else ''}{what}"
    kind, words, when = words, f"{pair.target_name} {words}", what and f"with {what}"
    reason = Reason(topic=words, kind=kind, title=what, sentence=words, names=names, harm="error", when=when)
    return _with_a_lure(pair, comparison, reason) or replace(reason, mistake=_left_out(pair, comparison, name))


def _accomplice(pair: ApiPair, comparison: CallComparison, suspect: str) -> str | None:
    """An argument with a word for its value, without which the target could express the call."""
    operation = comparison.case.operation
    assert operation
    for name, value in calls.given(comparison.case).items():
        params = [param for param in operation.parameters.values() if param.name in pair.source.means(name)]
        if name != suspect and isinstance(value, str) and params and all(param.has_default for param in params):
            plain = operation.but(**{param.name: param.read(param.default, len(operation.axes)) for param in params})
            if plain != operation and pair.spelt([replace(comparison.case, operation=plain)]):
                return name
    return None


def _other_numbering(pair: ApiPair, comparison: CallComparison) -> Reason | None:
    """For an operand such as indices, whose numbers mean something else to the target. One channel hides that."""
    case, (ours, theirs) = comparison.case, pair.labels
    for old, value in calls.given(case).items():
        kind = pair.source.api.all_parameters[old]
        if not isinstance(value, Symbol) or value.name not in case.others or value.shape:
            continue
        others = (other for other in pair.target.api.all_parameters.values() if other.means == kind.means)
        if form := next((other.form for other in others if other.form != kind.form), None):
            sizes = calls.spatial_sizes(case)
            programs = (program for one in calls.narrowed(case, [sizes]) for program in lowered(pair.target.api, one))
            mistake = next(programs, None)
            return Reason(
                topic=f"what `{old}` count",
                sentence=f"{ours} takes `{old}` {kind.form}, and {theirs} {form}",
                names=kind.means,
                harm=harm_of(pair, mistake, comparison) if mistake else "error",
                when="on several channels",
                mistake=mistake,
            )
    return None


def _takes_widths(side: MeasuredApi, names: Sequence[str]) -> bool:
    return any(isinstance(kind, Widths) and set(names) & set(kind.means) for kind in side.api.all_parameters.values())


def _with_a_lure(pair: ApiPair, comparison: CallComparison, reason: Reason) -> Reason | None:
    """Adds what people write in its place, if the target takes that and gives other numbers."""
    case = comparison.case
    assert case.operation
    for lookalike in case.operation.lookalikes(case.input.shape) if not comparison.equivalent else ():
        program = pair.spelt([replace(one, operation=lookalike) for one in comparison.cases])
        if not program or harm_of(pair, as_a_guess(program), comparison) != "silent":
            continue
        changed = {name for name, value in lookalike.params().items() if case.operation.params()[name] != value}
        values = pair.target.api.bind(program.calls[0])
        arguments = [wording.argument(one, values[one]) for one in values if changed & set(pair.target.means(one))]
        if arguments:
            instead = " with ".join(arguments)
            failing = [one for one in comparison.cases if not pair.agrees(as_a_guess(program), one)]
            where = " at some sizes" if len(failing) < len(comparison.cases) else ""
            words = f"{reason.sentence}, and {instead} gives other numbers{where}"
            kind, title = f"{reason.on_any_page}, and {instead} gives other numbers", f"{instead} is not the same"
            harm = reason.harm
            if instead == reason.title:
                kind, harm = f"takes {instead} too, but gives other numbers", "silent"
                words = f"{pair.target_name} {kind}{where}"
            lure = replace(reason, topic=words, kind=kind, title=title, sentence=words, extends=reason.sentence)
            return replace(lure, harm=harm, mistake=as_a_guess(program), is_lure=True)
    return None


def _left_out(pair: ApiPair, comparison: CallComparison, name: str) -> Program | None:
    """The target's call for the source's call without the argument."""
    api, case = pair.source.api, comparison.case
    if is_essential(api, name):
        return None
    shorter = replace(case, call=written(api, without(calls.given(case), name)))
    near = pair.compare([calls.on(shorter, one.input) for one in comparison.cases])
    return as_a_guess(near.literal) if near and near.literal and not near.failing else None


def _beside_an_equivalent(
    pair: ApiPair, comparison: CallComparison, others: Sequence[CallComparison]
) -> Iterator[Reason]:
    """Someone who finds the equivalent call may still trust a default."""
    if program := comparison.equivalent:
        api, said, near = pair.target.api, calls.meant(comparison.case), replace(comparison, literal=program)
        yield from _glue(pair, near)
        for name in api.bind(program.calls[0]):
            if any(PARAMS[n].always_written for n in api.all_parameters[name].means if n in PARAMS and n not in said):
                yield unsaid(pair, near, name, others)


def _glue(pair: ApiPair, comparison: CallComparison) -> Iterator[Reason]:
    program, operation, theirs = comparison.literal, comparison.case.operation, pair.labels[1]
    assert program and operation
    if program.transposed:
        layout = comparison.case.input.layout
        ours, other = (wording.layout_name(one, operation.rank) for one in (layout, calls.other_layout(layout)))
        trap, words = f"{theirs} reads {ours} input as {other}", f"{pair.target_name} needs {other} input"
        mistake = as_a_guess(replace(program, before=(), after=(), arranging=weight_moves(program)))
        harm = harm_of(pair, mistake, comparison)
        if refused := comparison.refused_layout:
            words = f"{theirs} refuses {_refused_layout(pair, comparison.case)}"
            words = f"by default {trap}, and {_refusal_of(pair, refused)}" if harm == "silent" else words
        back = any(glue.idiom == "transpose" for glue in program.after)
        yield Reason(
            topic=LAYOUT,
            title=f"{ours} input",
            sentence=words,
            trap=trap,
            names=("layout",),
            harm=harm,
            cure=f"transpose to {other}{' and back' if back else ''}",
            when=f"on {ours} input",
            mistake=mistake,
        )
    if not operation.keepdims and program.after and "keepdims" not in pair.target.api.decides:
        yield Reason(
            topic="the pooled axes",
            sentence=f"`{pair.source.name}` drops the pooled axes, and `{pair.target.name}` keeps them",
            names=("keepdims",),
            harm="none",
            cure="drop the pooled axes",
        )
    yield from weights(pair, program, comparison)


def weights(pair: ApiPair, program: Program, comparison: CallComparison) -> Iterator[Reason]:
    """The reason about the weights, if the program rearranges them."""
    if moves := weight_moves(program):
        kinds = {glue.idiom for glue in moves}
        does = ["stores the weights' axes in another order"] if kinds - {"flip"} else []
        does += ["mirrors the kernel"] if "flip" in kinds else []
        mistake = replace(program, arranging=tuple(glue for glue in program.arranging if glue not in moves))
        yield Reason(
            topic=WEIGHTS,
            sentence=f"{pair.labels[1]} {' and '.join(does)}",
            names=("weights",),
            harm=harm_of(pair, mistake, comparison),
            cure="rearrange the weights",
            when="with the same weights",
            mistake=mistake,
        )
