"""A run held to one of its targets: as a document, and as JUnit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from conformance.comparing.pairs import Pairing
from conformance.report import brief, comparison, coverage, junit, overview, summary, text
from conformance.report.additions import Addition
from conformance.report.comparison import Gap, TargetComparison
from conformance.report.document import Block, Heading, Section, labelled, quoted, spaced, toned
from conformance.report.junit import JunitTest
from conformance.report.omissions import omission
from conformance.report.outcomes import first_line, whole_error
from conformance.report.weights import Weight
from conformance.results.records import CaseRecord
from conformance.results.store import Results

_EXCERPTS = 12
"""Shown in full, and shared among the targets."""
_LEAST_EXCERPTS = 2


@dataclass(frozen=True)
class _Excerpt:
    """One difference: a sentence, and labelled lines that show it."""

    heading: str
    words: str
    lines: list[tuple[str, str]]


def _excerpt(one: TargetComparison, difference: Addition | Gap, earlier: Sequence[Addition | Gap]) -> _Excerpt:
    if isinstance(difference, Addition):
        cases = text.counted(len(difference.cases), "case")
        return _Excerpt(
            overview.ADDITIONS,
            f"{text.listed(difference.ops, 3)}: {one.target} needs {difference.in_general} ({cases})",
            list(_added_lines(one, difference)),
        )
    cases = text.counted(len(difference.pairings), "case")
    is_repeat = any(isinstance(other, Gap) and other.example is difference.example for other in earlier)
    return _Excerpt(
        difference.weight.heading if difference.is_silent else text.capitalised(difference.label),
        f"{difference.op}: {difference.who} {difference.sentence} ({cases})",
        [("case", f"{difference.example.case.id}, shown above")] if is_repeat else list(_lines(one, difference)),
    )


def _case(case: CaseRecord) -> tuple[str, str]:
    return "case", f"{case.id}, on {comparison.given(case)}"


def _added_lines(one: TargetComparison, addition: Addition) -> Iterator[tuple[str, str]]:
    example, without = addition.example, omission(addition)
    yield from [("why", without.sentence), _case(example.case), (one.source, example.call)]
    if without.answers:
        ours, theirs = without.answers.words
        yield from [("", f"-> {ours}"), (one.target, str(without.call)), ("", f"-> {theirs} (by the definition)")]
    elif without.refusal:
        yield from [(one.target, str(without.call)), ("", f"-> {first_line(without.refusal)}")]
    yield "write", comparison.written(example.result)


def _lines(one: TargetComparison, gap: Gap) -> Iterator[tuple[str, str]]:
    pairing = gap.example
    yield _case(pairing.case)
    for side, outcome in zip((pairing.source, pairing.target), comparison.outcomes(pairing), strict=True):
        if side:
            yield side.target, comparison.written(side)
            yield "", f"-> {outcome}"
            yield from [("", "The HTML report has the whole error.")] if whole_error(side) else []
    if gap.result.contradicts:
        yield "docs", gap.result.contradicts
    if gap.cure:
        yield "write", comparison.written(gap.cure)
    elif command := one.port_command(gap):
        yield "to port", command


def _excerpts(one: TargetComparison, among: int) -> tuple[list[_Excerpt], str]:
    """Faults, then defaults, then other differences on ordinary calls; and a sentence about the rest."""
    pressing = [gap for gap in one.gaps if gap.is_pressing]
    faults = [gap for gap in pressing if gap.weight == Weight.FAULT]
    others = [gap for gap in pressing if gap.weight != Weight.FAULT]
    rarer = [gap for gap in one.gaps if not gap.is_pressing]
    # Each kind gets its share of the room, so that many of one cannot hide the others.
    room = max(_EXCERPTS // among, _LEAST_EXCERPTS)
    first_faults = faults[: max(room // 4, room - len(one.additions) - len(others), 1)]
    first_additions = one.additions[: max(room // 3, room - len(first_faults) - len(others), 1)]
    first_others = others[: max(room - len(first_faults) - len(first_additions), 1)]
    shown: list[Addition | Gap] = [*first_faults, *first_additions, *first_others]
    unshown = len(pressing) + len(one.additions) - len(shown)
    if len(shown) + len(rarer) <= room:
        shown, rarer = [*shown, *rarer], []
    rest = {"more of these kinds": unshown, "on rare calls or input": len(rarer)}
    left_out = text.listed(f"{count:,} {words}" for words, count in rest.items() if count)
    excerpts = [_excerpt(one, difference, shown[:place]) for place, difference in enumerate(shown)]
    return excerpts, left_out and f"The HTML report has {left_out}."


def _not_compared(one: TargetComparison) -> str:
    """Names the cases that gave nothing to compare: a count alone could pass for agreement."""
    unanswered = (pairing for pairing in one.pairings if pairing.agrees is None and not pairing.fails)
    names = [text.line(p.case.id, 60) for p in sorted(unanswered, key=lambda one: not one.is_uncompared)]
    return f"Not compared, as one side gave no answer: {text.listed(names, 3)}." if names else ""


def document(results: Results, *, on_one_screen: bool = False) -> list[Block]:
    """On one screen, the targets share the room for differences that each would otherwise have."""
    comparisons = comparison.compare(results, results.against)
    counts = comparisons[0].counts if len(comparisons) == 1 else text.counted(len(results.cases), "case")
    blocks = [brief.opening(results, quoted(comparison.headline(comparisons)), counts)]
    blocks += ["" if on_one_screen else quoted(summary.versions(results)), brief.missed_expectations(results)]
    for one in comparisons:
        if len(comparisons) > 1:
            blocks.append(Heading(spaced(quoted(one.headline), toned(f"({one.counts})", "quiet"))))
        excerpts, rest = _excerpts(one, among=len(comparisons) if on_one_screen else 1)
        blocks += [*_sections(excerpts), brief.remarks([rest, _not_compared(one)])]
    return [*blocks, brief.remarks(coverage.remarks(results))]


def _sections(excerpts: list[_Excerpt]) -> Iterator[Block]:
    for heading, members in groupby(excerpts, lambda excerpt: excerpt.heading):
        shown = (
            Section(quoted(one.words, kind="sentence"), [labelled(one.lines, best=["write", "to port"])], level=4)
            for one in members
        )
        yield Section(toned(heading, "bad"), list(shown), level=3)


def junit_xml(results: Results) -> str:
    """A test for each case and other target, and one for each expectation that the reference misses."""
    comparisons = comparison.compare(results, results.against)
    tests = [_test(one, pairing) for one in comparisons for pairing in one.pairings]
    return junit.document(results, [*map(junit.of_result, overview.missed_expectations(results)), *tests])


def _test(one: TargetComparison, pairing: Pairing) -> JunitTest:
    name = f"{pairing.case.id} (against {one.source})"
    if pairing.agrees and not pairing.fails:
        return JunitTest(one.target, name)
    sides = zip((one.source, one.target), (pairing.source, pairing.target), comparison.outcomes(pairing), strict=True)
    body = "\n".join(f"{who}: {side.call} -> {whole_error(side) or gave}" for who, side, gave in sides if side)
    if not pairing.fails:
        outcome: junit.Outcome = "failure" if pairing.is_uncompared else "skipped"
        return JunitTest(one.target, name, outcome, kind="unanswered", message="one side gave no answer", body=body)
    dies = pairing.target is not None and pairing.target.verdict in ("crash", "timeout")
    message = f"{one.target} does not give {one.source}'s answer"
    return JunitTest(one.target, name, "error" if dies else "failure", kind="disagrees", message=message, body=body)
