"""Runs two APIs side by side, and writes down where they part."""

import json
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass

from conformance.casefile.case import Case
from conformance.casefile.fills import materialise, problem_of
from conformance.casefile.spelling import case_record
from conformance.core.operation import Operation
from conformance.core.param import REQUIRED
from conformance.guides.corners import corners
from conformance.guides.measured_api import SHRINKING_CALLS, MeasuredApi
from conformance.guides.parameter_table import table
from conformance.guides.records import Comparison, Headline, Page
from conformance.guides.snippets import snippet, spelt_input
from conformance.judge.agreement import alike
from conformance.judge.causes import Hypothesis
from conformance.judge.judge import Judgement
from conformance.judge.shrink import descend, fault
from conformance.lowering.recipe_search import recipe_plans
from conformance.operators.causes import sentence
from conformance.results.findings import is_ordinary
from conformance.results.records import Row

_ONLY_NAMES = {"renamed", "position_differs"}
_HARMLESS = {"not_involved", "required_in_source", "target_only"}


@dataclass(frozen=True)
class _Pair:
    case: Case
    source: Judgement
    target: Judgement

    @property
    def agrees(self) -> bool:
        one, other = self.source.output, self.target.output
        if not one or not other or self.source.erratic or self.target.erratic:
            return False
        if self.source.verdict == self.target.verdict == "match":
            return True
        return alike((self.source.hypothesis or Hypothesis()).supposing(problem_of(self.case)), one, other)

    @property
    def kind(self) -> tuple[object, ...]:
        """A refusal of a dtype is one difference, whatever its words."""
        sides = (self.source, self.target)
        return tuple("dtype" if not j.output and self.case.input.dtype != "float32" else fault(j) for j in sides)


def page(source: MeasuredApi, target: MeasuredApi) -> Page:
    cases = corners(source.api)
    verified = bool(source.judge and target.judge and source.runs and target.runs)
    pairs = [pair for case in cases if verified and (pair := _paired(source, target, case))]
    groups: dict[object, list[_Pair]] = {}
    for pair in pairs:
        if not pair.agrees:
            groups.setdefault(pair.kind, []).append(pair)
    smallest = [(_smallest(source, target, group[0]), len(group)) for group in groups.values()]
    smallest.sort(key=lambda entry: not (entry[0].source.output and entry[0].target.output))
    agreeing = [pair for pair in pairs if pair.agrees]
    disputed = {
        name for pair, _ in smallest if pair.source.output and pair.target.output for name in _in_play(pair.case)
    }
    rows = table(source.side, target.side, lambda meant: bool(agreeing) and not meant & disputed).rows
    lost = [case for case in cases if target.plan(case) is None]
    refused = [pair for pair in pairs if not pair.target.output and is_ordinary(case_record(pair.case))]
    hopeless = bool(pairs) and (not agreeing or any(pair is pairs[0] for pair in refused))
    return Page(
        source.api.name,
        target.api.name,
        rows,
        "needs_recipe" if hopeless else _headline(rows, cases, lost, source, target, bool(disputed or refused)),
        verified and bool(pairs),
        (source.described, target.described),
        len(pairs),
        len(agreeing),
        _unspellable(cases, lost),
        _shown(source, target, agreeing[0], "Both give the same answer.", len(agreeing)) if agreeing else None,
        [_shown(source, target, pair, _sentence(source, target, pair), count) for pair, count in smallest],
    )


def _paired(source: MeasuredApi, target: MeasuredApi, case: Case, *, quick: bool = False) -> _Pair | None:
    """None where one side cannot be asked, or neither answers."""
    theirs = target.judged(case, quick=quick) if source.spells(case) else None
    ours = theirs and source.judged(case, quick=quick)
    return _Pair(case, ours, theirs) if ours and theirs and (ours.output or theirs.output) else None


def _smallest(source: MeasuredApi, target: MeasuredApi, first: _Pair) -> _Pair:
    def parted(case: Case, *, quick: bool = False) -> _Pair | None:
        pair = _paired(source, target, case, quick=quick)
        return pair if pair and not pair.agrees and pair.kind == first.kind else None

    def holds(case: Case) -> bool | None:
        return bool(parted(case, quick=True)) if source.spells(case) and target.plan(case) else None

    # One side's smallest example is often known from another page, and usually serves.
    sides = ((source, first.source), (target, first.target))
    alone = (parted(side.smallest(first.case, found)) for side, found in sides if found.verdict != "match")
    if pair := next(filter(None, alone), None):
        return pair
    return next(filter(None, map(parted, reversed(descend(first.case, holds, SHRINKING_CALLS)))), first)


def _in_play(case: Case) -> Set[str]:
    """The parameters that a shrunken case still needs. A case that needs odd numbers or dtypes blames none."""
    assert case.operation
    x = materialise(case.input)
    if x.dtype.name != "float32" or not abs(x).max(initial=0) < float("inf"):
        return set()
    return set(case.operation.comparable().options() or _required(case.operation))


def _required(operation: Operation) -> dict[str, object]:
    return {name: value for name, value in operation.params().items() if operation.parameters[name].default is REQUIRED}


def _unspellable(cases: Sequence[Case], lost: Sequence[Case]) -> list[str]:
    """For each lost case, the settings that no case which survives has."""

    def settings(case: Case) -> list[str]:
        assert case.operation
        return [
            f"{name}={json.dumps(value)}"
            for name, value in (case.operation.comparable().options() | _required(case.operation)).items()
        ]

    ids = {case.id for case in lost}
    kept = {setting for case in cases if case.id not in ids for setting in settings(case)}
    blamed = [
        [setting for setting in settings(case) if setting not in kept][:1] or settings(case)[:-1] for case in lost
    ]
    return [text for text, _ in Counter(", ".join(names) for names in blamed if names).most_common(6)]


def _headline(
    rows: Sequence[Row],
    cases: Sequence[Case],
    lost: Sequence[Case],
    source: MeasuredApi,
    target: MeasuredApi,
    disputed: bool,
) -> Headline:
    if len(lost) == len(cases):
        first, framework = cases[0], target.side.framework
        assert first.operation
        recipes = recipe_plans(
            framework,
            [api for api in framework.apis if not api.replaced_by],
            first.operation,
            first.input.shape,
            "float32",
        )
        return (
            "needs_recipe"
            if first.op in target.api.ops or any(target.api.name in (c.api for c in plan.calls) for plan in recipes)
            else "no_equivalent"
        )
    differences = set()
    for row in rows:
        # The input's name matters only where it cannot be given by position.
        is_input = any(
            source.side.means(n) == {"input"} and not source.side.parameters[n].keyword_only for n in row.source
        )
        required = "target_only" in row.differences and not row.defaults["target"]
        differences |= (
            {"required"} if required else set(row.differences) - _HARMLESS - ({"renamed"} if is_input else set())
        )
    extra = {name for row in rows if not row.source for name in row.target}
    plans = [plan for case in cases if (plan := target.plan(case))]
    rewritten = any(plan.before or extra & target.api.bind(plan.calls[0]).keys() for plan in plans)
    if lost or disputed or rewritten or differences - _ONLY_NAMES:
        return "needs_other_arguments"
    return "needs_renaming" if differences else "drop_in"


def _sentence(source: MeasuredApi, target: MeasuredApi, pair: _Pair) -> str:
    same = source.side.framework is target.side.framework
    clauses = []
    for subject, judgement in ((source, pair.source), (target, pair.target)):
        name = f"`{subject.api.name}`" if same else subject.side.framework.label
        dtype = pair.case.input.dtype
        does = {
            "match": "follows the definition",
            "differs": sentence(judgement.causes),
            "unstable": "gives varying answers",
            "crash": "crashes",
            "timeout": "hangs",
        }.get(judgement.verdict, "refuses the call" if dtype == "float32" else "refuses some dtypes")
        clauses.append(f"{name} {does}")
    return f"{clauses[0]}, while {clauses[1]}."


def _shown(source: MeasuredApi, target: MeasuredApi, pair: _Pair, words: str, calls: int) -> Comparison:
    assert source.judge and target.judge
    snippets = (
        snippet(source.judge.session, pair.case, pair.source),
        snippet(target.judge.session, pair.case, pair.target),
    )
    return Comparison(words, calls, spelt_input(pair.case), *snippets)
