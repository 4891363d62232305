"""From one target to another: for each operator, where the two differ and what to write."""

import math
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from conformance.comparing.pairs import Answers, Pairing, is_own_call
from conformance.core.errors import error_kind
from conformance.core.operation import FIRST
from conformance.report import additions, coverage, text, weights
from conformance.report.additions import Addition
from conformance.report.outcomes import operands, side_by_side
from conformance.report.rewording import reworded
from conformance.report.weights import Weight
from conformance.results.records import CaseRecord, Result
from conformance.results.store import Results
from conformance.results.tensors import input_of

_REFUSES, _UNSUPPORTED = "rejected", "unsupported"


@dataclass(frozen=True)
class Gap:
    """The cases of one operator in which one side does something that the other does not."""

    op: str
    who: str
    name: str
    """The cause, or a verdict."""
    weight: Weight
    """For a refusal, that of the case which is refused."""
    pairings: list[Pairing]
    """The best example first."""

    @property
    def example(self) -> Pairing:
        return self.pairings[0]

    @property
    def result(self) -> Result:
        """The example's, on the side that does it."""
        return next(side for side in (self.example.target, self.example.source) if side and side.target == self.who)

    @property
    def is_silent(self) -> bool:
        return self.name not in (_REFUSES, _UNSUPPORTED)

    @property
    def label(self) -> str:
        """One of the legend's."""
        if self.name == _UNSUPPORTED:
            return _UNSUPPORTED
        return (self.is_silent and self.result.nature) or "refused"

    @property
    def is_pressing(self) -> bool:
        return self.weight.is_pressing

    @property
    def sentence(self) -> str:
        """Reads on from `who`."""
        lacks = "gives no gradient for it" if self.example.case.is_gradient else "has no call for it"
        words = {_REFUSES: "refuses the call", _UNSUPPORTED: lacks}
        return words.get(self.name) or weights.sentence_of_name(self.name)

    @property
    def cure(self) -> Result | None:
        """Another call of the target that gave the source's answer to the example."""
        return next((result for result in self.example.agreeing if result.nature != "fault"), None)


@dataclass(frozen=True)
class TargetComparison:
    source: str
    target: str
    pairings: list[Pairing]
    additions: list[Addition]
    gaps: list[Gap]
    """The weightiest first."""
    frameworks: tuple[str, str]
    left_out: list[str]
    """As the case files say."""

    @cached_property
    def agreeing(self) -> int:
        return sum(pairing.agrees is True and not pairing.fails for pairing in self.pairings)

    @cached_property
    def failing(self) -> int:
        return sum(pairing.fails for pairing in self.pairings)

    @property
    def knows_defaults(self) -> bool:
        """False for results from a gate, a sweep or an earlier release."""
        return any(pairing.source and pairing.source.states is not None for pairing in self.pairings)

    @property
    def ops(self) -> list[str]:
        """Those with a case that was compared, or that the target has no call for."""
        compared = {pairing.case.op for pairing in self.pairings if pairing.agrees is not None}
        return sorted(compared.union(gap.op for gap in self.gaps), key=weights.place_of_operator)

    @property
    def layout(self) -> Addition | None:
        return next((addition for addition in self.additions if addition.parameter == additions.LAYOUT), None)

    def additions_to(self, op: str) -> list[Addition]:
        return [addition for addition in self.additions if addition.ops == [op] and addition is not self.layout]

    def gaps_in(self, op: str, *, pressing: bool) -> list[Gap]:
        return [gap for gap in self.gaps if gap.op == op and gap.is_pressing == pressing]

    @property
    def headline(self) -> str:
        source, target, compared = self.source, self.target, self.agreeing + self.failing
        if not compared:
            return f"Nothing was compared between {source} and {target}"
        if self.failing:
            return f"{target} differs from {source} in {self.failing:,} of {text.counted(compared, 'case')}"
        caveat = _caveat([self])
        if self.additions:
            needed = text.listed(dict.fromkeys(addition.in_general for addition in self.additions), 3)
            return f"{target} gives {source}'s numbers only with {needed}{caveat}"
        cases = "the one case" if compared == 1 else "every case"
        return f"{target} gives {source}'s numbers in {cases} compared{caveat}"

    @property
    def counts(self) -> str:
        """Such as "3 the same, 1 not compared". Every case is counted once."""
        helped = {name for addition in self.additions for name in addition.cases}
        with_help = sum(p.case.id in helped and p.agrees is True and not p.fails for p in self.pairings)
        parts = {
            "the same": self.agreeing - with_help,
            "the same with an addition": with_help,
            "different or refused": self.failing,
            "not compared": len(self.pairings) - self.agreeing - self.failing,
        }
        return ", ".join(f"{count:,} {words}" for words, count in parts.items() if count)

    def port_command(self, gap: Gap) -> str:
        """Asks for verified code for the gap's example. Empty where its call is given the input with other axes."""
        (source, target), pairing = self.frameworks, gap.example
        if source == target or pairing.source is None or not _is_portable(pairing.case, pairing.source):
            return ""
        given, call = input_of(pairing.case), pairing.source.call
        shape = _in_other_layout(pairing.case, given.shape) if pairing.source.transposed else given.shape
        words = ["--from", source, "--to", target, "--shape", ",".join(map(str, shape))]
        words += ["--weights", ",".join(map(str, pairing.source.weights))] if pairing.source.weights else []
        words += [] if given.dtype == "float32" else ["--dtype", given.dtype]
        quoted = shlex.quote(call) if re.search(r'["$`\\!]', call) else f'"{call}"'
        return f"conformance port {quoted} {shlex.join(words)}"


def compare(results: Results, source: str, answers: Answers | None = None) -> list[TargetComparison]:
    """A comparison of `source` with each other target."""
    answers, comparisons = answers or Answers(results), []
    frameworks = {name: target.framework for name, target in results.targets.items()}
    for target in (name for name in results.target_names if name != source):
        pairings = list(answers.pairings(source, target))
        comparisons.append(
            TargetComparison(
                source,
                target,
                pairings,
                additions.between(pairings),
                _gaps(pairings),
                frameworks=(frameworks.get(source, source), frameworks.get(target, target)),
                left_out=results.left_out,
            )
        )
    return comparisons


def headline(comparisons: Sequence[TargetComparison]) -> str:
    """For comparisons with one source."""
    if len(comparisons) == 1:
        return comparisons[0].headline
    source = comparisons[0].source
    if differing := [one.target for one in comparisons if one.failing]:
        return f"{text.listed(differing, 6)} differ{'s' if len(differing) == 1 else ''} from {source}"
    if idle := [one.target for one in comparisons if not one.agreeing]:
        return f"Nothing was compared between {source} and {text.listed(idle, 6)}"
    helped = text.listed((one.target for one in comparisons if one.additions), 6)
    how = f"({helped} only with an addition to the call)" if helped else "in every case compared"
    return f"Every target gives {source}'s numbers {how}{_caveat(comparisons)}"


def _caveat(comparisons: Sequence[TargetComparison]) -> str:
    cases = {pairing.case.id for one in comparisons for pairing in one.pairings if pairing.is_uncompared}
    return coverage.caveat(len(cases), comparisons[0].left_out)


def _gaps(pairings: Sequence[Pairing]) -> list[Gap]:
    found: dict[tuple[str, str, str, str], list[tuple[Weight, Pairing]]] = defaultdict(list)
    for pairing in pairings:
        for result, name, weight in _reasons(pairing):
            # Refusals have no cause, so their words tell them apart where they are worth reading.
            words = error_kind(result.reason, limit=160) if name == _REFUSES and weight.is_pressing else ""
            found[pairing.case.op, result.target, name, words].append((weight, pairing))
    gaps = []
    for (op, who, name, _), members in found.items():
        members.sort(key=lambda member: (member[0], *_oddness(member[1])))
        gaps.append(Gap(op, who, name, members[0][0], [pairing for _, pairing in members]))
    return sorted(gaps, key=lambda g: (not g.is_silent, g.weight, weights.place_of_operator(g.op), -len(g.pairings)))


def _reasons(pairing: Pairing) -> Iterator[tuple[Result, str, Weight]]:
    """Each thing that one side does and the other does not: its result, the name of what it does, and its weight."""
    source, target = pairing.source, pairing.target
    is_unsupported = pairing.source_answers and target is not None and target.verdict == _UNSUPPORTED
    if target is None or not (pairing.fails or is_unsupported):
        return
    # No model makes a call that its own framework refuses, or has no API for.
    is_callable = source is not None and source.output is not None and source.via == "direct"
    least = Weight.FAULT if is_callable else Weight.RARE
    of_case = max(weights.weight_of_case(pairing.case), least)
    # Nor would its port gain an argument that only the case has.
    says_more = source is not None and not is_unsupported and _says_more(pairing.case, target, source)
    least_of_target = Weight.RARE if says_more else least
    if target.output is None and not pairing.target_has_fault:
        yield target, _UNSUPPORTED if is_unsupported else _REFUSES, max(of_case, least_of_target)
        return
    for result, causes in zip((source, target), pairing.own_causes, strict=True):
        if result is None or result.verdict == "match" or (result is source and pairing.agrees is not False):
            continue
        if _may_be_shared(result, target if result is source else source):
            continue
        own = set(weights.topics_of(causes))
        shared = set(weights.topics_of(result.causes)) - own
        for name in (name for name in weights.cause_names(result) if name not in shared):
            weight = weights.weight_of_cause(name, result, of_case)
            yield result, name, max(weight, least_of_target if result is target else least)


def _says_more(case: CaseRecord, result: Result, other: Result) -> bool:
    """Whether the call keeps an argument of the case that the other's call does without."""
    return not reworded(case, other) <= reworded(case, result)


def _may_be_shared(result: Result, other: Result | None) -> bool:
    """Whether only a probe showed it, on which the other was never tried, being wrong on the case's own input."""
    if other is None or other.verdict != "differs" or other.causes or other.passed_its_own_input:
        return False
    return result.passed_its_own_input and result.nature != "fault"


def _oddness(pairing: Pairing) -> tuple[object, ...]:
    """The best example shows it in its stored cells, and in an output rather than in a gradient.

    Then it has one cause, a call that can be ported, and few numbers, though more than one or two.
    """
    cells = math.prod(input_of(pairing.case).shape)
    is_portable = pairing.source is not None and _is_portable(pairing.case, pairing.source)
    is_transposed = pairing.source is not None and pairing.source.transposed
    sides = [side for side in (pairing.source, pairing.target) if side]
    is_hidden = any(side.passed_its_own_input for side in sides) or sides[0].output == sides[-1].output
    plainness = sum(map(len, pairing.own_causes)), not is_portable, is_transposed, cells < 3, cells
    return is_hidden, pairing.case.is_gradient, *plainness, pairing.case.id


def _is_portable(case: CaseRecord, result: Result) -> bool:
    return is_own_call(case, result) or (result.states is not None and not result.reshaped)


def _in_other_layout(case: CaseRecord, shape: Sequence[int]) -> list[int]:
    if case.input.get("layout", FIRST) == FIRST:
        return [shape[0], *shape[2:], shape[1]]
    return [shape[0], shape[-1], *shape[1:-1]]


def given(case: CaseRecord) -> str:
    """The input and any further operands, each with its numbers if they are few."""
    return operands(case)


def outcomes(pairing: Pairing) -> tuple[str, str]:
    """What the source and the target gave, each in a few words that show the difference."""
    case, source, target = pairing.case, pairing.source, pairing.target
    ours, theirs = side_by_side(case, source, target)
    if source and source.output and target and target.output:
        return ours + _lacking(case, source, target), theirs + _lacking(case, target, source)
    return ours, theirs


def _lacking(case: CaseRecord, result: Result, other: Result) -> str:
    """Why the call does without an argument that the other has."""
    names = text.listed(sorted(reworded(case, result) - reworded(case, other)))
    return names and f" (it cannot say the other's {names}, so it says what means the same here)"


def written(result: Result) -> str:
    """A result's call, and a word on what surrounds it."""
    around = [words for words, has in (("transposes", result.transposed), ("reshapes", result.reshaped)) if has]
    return result.call + (f"  # between {' and '.join(around)}" if around else "")
