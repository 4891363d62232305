"""Puts a page together from what two APIs declare and what running them shows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from msgspec.structs import asdict

from conformance.adapters.call import Call
from conformance.casefile.case import Case
from conformance.core.operand import Move, moved
from conformance.guides import calls, wording
from conformance.guides.advice import Ported, ported_calls, refused, usual_comparisons
from conformance.guides.cells import as_a_function, in_a_cell, weight_moves, without_transposes, wrote
from conformance.guides.comparison import ApiPair, CallComparison, literal_programs
from conformance.guides.counterparts import family
from conformance.guides.edge_cases import corner_comparisons, edge_cases, settings
from conformance.guides.examples import example
from conformance.guides.gradients import gradients
from conformance.guides.measured_api import MeasuredApi
from conformance.guides.parameter_table import displaced, table
from conformance.guides.pitfalls import LAYOUT, WEIGHTS, Reason
from conformance.guides.records import Advice, Headline, Page, PageExample, PageRow, Pitfall, WeightsAdvice
from conformance.guides.runs import Runs
from conformance.guides.summary import cure, verdict
from conformance.porting.spelling import meaning_of
from conformance.porting.verifier import ALL
from conformance.programs import catalog
from conformance.programs.direct import shape_as_given
from conformance.programs.program import Program, Routine, Step
from conformance.report import text
from conformance.results.records import Row

_FEW_EXAMPLES = 2
"""A page has more only to show silent differences, and ports that are too long for their cells."""
_ONLY_NAMES = {"renamed", "position_differs", "keyword_only"}
_HARMLESS = {"not_involved", "required_in_source", "target_only", "form_differs"}


def page(
    source: MeasuredApi, target: MeasuredApi, variants: Callable[[MeasuredApi], Sequence[Runs]] = lambda side: ()
) -> Page:
    """`variants` gives a side's framework under other environment variables."""
    pair = ApiPair(source, target)
    runnable = target.has_kernel and (source.has_kernel or bool(source.api.replaced_by))
    comparisons = usual_comparisons(pair) if runnable else []
    if not comparisons:
        return _declared_page(pair)
    ported = ported_calls(pair, comparisons)
    examples, shown_in = _examples(pair, ported, comparisons)
    reasons = [reason for one in ported for reason in one.news]
    corners = corner_comparisons(pair)
    agreed = _meant(comparisons, failing=False) | (_meant(corners, failing=False) - _meant(corners, failing=True))

    others = displaced(source.side, target.side, refused(ported))

    def about(meant: set[str]) -> list[Reason]:
        found = sorted((one for one in reasons if meant & set(one.names)), key=lambda one: not one.is_silent)
        return [one for one in found if all(other.extends != one.sentence for other in found)]

    def notes(meant: set[str]) -> list[str]:
        return list(dict.fromkeys([*(reason.sentence for reason in about(meant)), *_companions(target, meant)]))

    def measured(row: Row) -> PageRow:
        found = about(
            {
                meant
                for side, names in ((source, row.source), (target, row.target))
                for name in names
                for meant in side.side.means(name)
            }
        )
        shown = sorted({shown_in[reason.topic] for reason in found if reason.topic in shown_in})
        other = others.get(row.source[0], "") if row.source else ""
        return PageRow(
            **asdict(row), kinds=[reason.on_any_page for reason in found], examples=shown, displaced_by=other
        )

    sides = source.side, target.side
    rows = table(*sides, lambda meant: bool(meant & agreed), notes, ran=True, refused=refused(ported)).rows
    summary, trouble, remedy, remedy_is_a_port = verdict(pair, ported, shown_in)
    rarities = edge_cases(pair, comparisons, corners, {reason.topic for reason in reasons})
    own = [(Program.of(one.case.call, one.case.operation), one.case) for one in ported if one.case.call]
    ports = [(one.program, one.case) for one in ported if one.program]
    return Page(
        source=source.api.name,
        target=target.api.name,
        headline=_headline(pair, rows, ported),
        verified=source.is_installed,
        summary=summary,
        trouble=trouble,
        remedy=remedy,
        remedy_is_a_port=remedy_is_a_port,
        sides=(source.described, target.described),
        rows=list(map(measured, rows)),
        advice=[_advice(pair, one, ported[0], shown_in) for one in ported],
        around=_around(pair, ported),
        weights=_weights(pair, ported[0]),
        pitfalls=[_pitfall(pair, reason, one) for one in ported for reason in one.news if reason.is_silent],
        differences=examples,
        example=next(iter(examples), None),
        gradients=gradients(pair, ported),
        rarities=[rarity.sentence for rarity in rarities],
        rarity_kinds=[rarity.kind for rarity in rarities],
        settings=[
            words
            for side, programs in ((source, own), (target, ports))
            if side.is_installed
            for words in settings(side, variants(side), programs)
        ],
        compared=len(comparisons),
        agreed=sum(not comparison.failing for comparison in comparisons),
        unspellable=[str(comparison.case.call) for comparison in comparisons if not comparison.literal],
    )


def _meant(comparisons: Sequence[CallComparison], *, failing: bool) -> set[str]:
    """The neutral names that the calls speak of, among those that failed or among the others."""
    return {neutral for one in comparisons if bool(one.failing) == failing for neutral in calls.meant(one.case)}


def _declared_page(pair: ApiPair) -> Page:
    source, target = pair.source, pair.target
    rows = table(source.side, target.side, lambda meant: False, lambda meant: _companions(target, meant)).rows
    cases = calls.usual_calls(source.api)
    lost = [case for case in cases if not literal_programs(target.api, [case])]
    if absent := [f"`{side.api.name}`" for side in (source, target) if not side.is_installed]:
        why = f"no installed framework has {' or '.join(absent)}"
    else:
        idle = target if not target.has_kernel else source
        why = f"`{idle.api.name}` runs no call on the {wording.device(idle.described.device)}"
    headline = _by_declaration(pair, rows)
    if lost:
        headline = _without_a_call(pair) if len(lost) == len(cases) else "needs_other_arguments"
    return Page(
        source=source.api.name,
        target=target.api.name,
        headline=headline,
        verified=False,
        summary=f"Unverified, and taken from the declarations: {why}.",
        sides=(source.described, target.described),
        rows=[PageRow(**asdict(row), kinds=[], examples=[]) for row in rows],
        unspellable=[str(case.call) for case in lost],
    )


def _companions(target: MeasuredApi, meant: set[str]) -> list[str]:
    kinds, companions = target.api.all_parameters, calls.companions(target.api)
    return [wording.needs(name, other) for name, other in companions.items() if meant & set(kinds[name].means)]


def _examples(
    pair: ApiPair, ported: Sequence[Ported], comparisons: Sequence[CallComparison]
) -> tuple[list[PageExample], dict[object, int]]:
    """The page's examples, and for each topic and each row the number of the example that shows it."""
    examples: list[PageExample] = []
    shown_in: dict[object, int] = {}
    lessons: set[object] = set()
    long = [one for one in ported if one.program and not _write(pair, one.program, ported[0])]
    spare = _FEW_EXAMPLES - sum(
        one in long or any(reason.is_silent and reason.can_be_shown for reason in one.news) for one in ported
    )
    firsts = ((one, next((reason for reason in one.reasons if reason.can_be_shown), None)) for one in long)
    repeats = [(one, replace(first, title=wrote(pair.source, one.case))) for one, first in firsts if first]
    for one, reason in [*sorted(_worth_showing(ported), key=lambda entry: not entry[1].is_silent), *repeats]:
        is_needed = (one in long and one not in shown_in) or (reason.is_silent and reason.topic not in shown_in)
        is_fresh = one not in shown_in and not {reason.cure, reason.names} & lessons
        # Every example shows the weights being rearranged.
        is_fresh &= reason.topic not in shown_in and (reason.topic != WEIGHTS or not examples)
        is_wanted = reason.harm == "error" and is_fresh and spare > 0
        meeting = sum(any(other.topic == reason.topic for other in row.reasons) for row in ported)
        if (is_needed or is_wanted) and (found := example(pair, one, reason, meeting, comparisons)):
            examples.append(found)
            spare -= not is_needed
            lessons |= {reason.cure, reason.names} if reason.cure else set()
            shown_in.setdefault(reason.topic, len(examples))
            shown_in.setdefault(one, len(examples))
    return examples, shown_in


def _worth_showing(ported: Sequence[Ported]) -> Iterator[tuple[Ported, Reason]]:
    for number, one in enumerate(ported):
        for reason in (reason for reason in one.news if reason.can_be_shown):
            # The layout concerns every call, so a call that has more to show stands in for the plainest.
            later = (row for row in ported[number + 1 : number + 3] if row.is_one_call and row.news)
            richer = next(later, one) if reason.topic == LAYOUT and _is_short(one) else one
            same = [other for other in richer.reasons if other.topic == reason.topic]
            yield (richer, same[0]) if same else (one, reason)


def _is_short(ported: Ported) -> bool:
    return ported.program is not None and without_transposes(ported.program) is not None


def _around(pair: ApiPair, ported: Sequence[Ported]) -> list[str]:
    """The transposes, where the plainest call needs them."""
    program = ported[0].program
    if program is None or not without_transposes(program):
        return []
    statements = [str(one) for one in pair.target.runs.session.printer.statements(program.inlined()) if one.into == "x"]
    return [statements[0], statements[-1]]


def _weights(pair: ApiPair, first: Ported) -> WeightsAdvice | None:
    program, loading = first.program, pair.target.api.loading
    if not program or not (name := next((operand.name for operand in program.operands if operand.moves), None)):
        return None
    moves, shape = weight_moves(program), first.case.operands[name].shape
    steps = [Move(glue.idiom, *glue.fields.values()) for glue in moves]  # type: ignore[arg-type]
    return WeightsAdvice(
        name=name,
        shapes=(list(shape), list(moved(np.empty(shape), steps).shape)),
        arranging=pair.target.runs.statements(Program(program.api, moves, None)),
        loading=loading.weights.splitlines() if loading else [],
    )


def _write(pair: ApiPair, program: Program, first: Ported) -> str:
    """Empty if it does not fit a cell. The page tells the `first` row's transposes and weights once, for all rows."""
    if weight_moves(program) != (weight_moves(first.program) if first.program else ()):
        return ""
    inner = without_transposes(program)
    write = in_a_cell(pair.target, inner or program)
    if not write or bool(inner) == _is_short(first):
        return write
    return (
        (in_a_cell(pair.target, program) or f"{write} between transposes") if inner else f"{write}, with no transposes"
    )


def _advice(pair: ApiPair, ported: Ported, first: Ported, shown_in: dict[object, int]) -> Advice:
    case, program, number = ported.case, ported.program, shown_in.get(ported)
    assert case.call
    in_cell = _write(pair, program, first) if program else ""
    write = wording.to_write(in_cell, number, is_limited=ported.holds_for != ALL) if program else "No port was found"
    told_once = (WEIGHTS, LAYOUT) if _is_short(first) else (WEIGHTS,)
    told = [reason.sentence for reason in ported.news if reason.topic not in told_once]
    if program and not ported.is_literal and _is_rewritten(pair, program, case):
        told.insert(1, "another kernel or stride may need another port")
    has_older = any(reason.topic not in told_once for reason in ported.reasons)
    if ported.failure:
        write, told = "Not verified", told or ["see below"]
    return Advice(
        wrote=wrote(pair.source, case),
        write=write,
        why=wording.cell(told) or ("As in an earlier row" if has_older else "Same numbers"),
        call=str(case.call),
        shape=list(case.input.shape),
        code=as_a_function(pair.target, program) if program else "",
        holds_for=ported.holds_for,
        reason=ported.failure,
        topics=[reason.topic for reason in ported.reasons],
        example=number,
        is_in_example=bool(program and number and not in_cell),
        kinds=[reason.on_any_page for reason in ported.reasons],
        outline=_outline([case.call, *(program.inlined().steps if program else ())]),
    )


def _outline(steps: Sequence[Step]) -> list[str]:
    words = []
    for step in steps:
        if isinstance(step, Call):
            kinds = catalog.find_api(step.api)[1].all_parameters
            keywords = [(name, value) for name, value in step.arguments.keywords if "layout" not in kinds[name].means]
            values = (*step.arguments.positional, *(value for _, value in keywords))
            words += [family(step.api), *dict(keywords), *(str(one) for one in values if isinstance(one, str | bool))]
        else:
            words += _outline(step.steps) if isinstance(step, Routine) else [step.idiom]
    return words


def _is_rewritten(pair: ApiPair, program: Program, case: Case) -> bool:
    """Whether one call serves by saying something else about the windows, which happens to come to the same."""
    assert case.operation
    if "kernel" not in case.operation.parameters or len((without_transposes(program) or program).steps) != 1:
        return False
    if not _calls_it(pair, program):
        return False
    meaning = meaning_of(pair.target.api, program.calls[0], shape_as_given(program, case.input.shape))
    names = (name for name in ("padding", "ceil_mode") if name in case.operation.parameters)
    return bool(meaning) and any(getattr(meaning, name, None) != getattr(case.operation, name) for name in names)


def _calls_it(pair: ApiPair, program: Program) -> bool:
    return any(call.api == pair.target.api.name for call in program.calls)


def _pitfall(pair: ApiPair, reason: Reason, row: Ported) -> Pitfall:
    sides = (pair.source.side, pair.target.side)
    names = [name for side in sides for name in side.parameters if side.means(name) & set(reason.names)]
    return Pitfall(
        topic=reason.topic,
        kind=reason.on_any_page,
        sentence=text.capitalised(reason.trap or reason.sentence),
        cure=text.capitalised(cure(reason, row)),
        is_of_a_default=reason.is_of_a_default,
        parameters=list(dict.fromkeys(names)),
    )


def _headline(pair: ApiPair, rows: Sequence[Row], ported: Sequence[Ported]) -> Headline:
    if not any(one.comparison.literal for one in ported):
        uses_it = any(_calls_it(pair, one.program) for one in ported if one.program)
        return "needs_recipe" if uses_it else _without_a_call(pair)
    usual = [one for one in ported if not one.comparison.combined]
    if not usual[0].is_literal or 2 * sum(one.is_literal for one in usual) <= len(usual):
        return "needs_recipe"
    if any(one.failure or any(reason.names or reason.is_silent for reason in one.reasons) for one in ported):
        return "needs_other_arguments"
    return _by_declaration(pair, rows)


def _without_a_call(pair: ApiPair) -> Headline:
    return "needs_recipe" if set(pair.source.api.ops) & set(pair.target.api.ops) else "no_equivalent"


def _by_declaration(pair: ApiPair, rows: Sequence[Row]) -> Headline:
    side, differences = pair.source.side, set()
    for row in rows:
        # The input's name matters only where it cannot be given by position.
        is_input = any(side.means(name) == {"input"} and not side.parameters[name].keyword_only for name in row.source)
        is_required = "target_only" in row.differences and not row.defaults["target"]
        ignored = _HARMLESS | ({"renamed"} if is_input else set())
        differences |= {"required_in_target"} if is_required else set(row.differences) - ignored
    if differences - _ONLY_NAMES:
        return "needs_other_arguments"
    return "needs_renaming" if differences else "drop_in"
