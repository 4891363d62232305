"""Causes that hold for a function as a whole. On one small case many fit, and the other cases tell them apart."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

from conformance.casefile.case import Case
from conformance.comparing.conventions import applicable
from conformance.judge.hypotheses import Hypothesis, Trial, fitting
from conformance.judge.judge import Judge
from conformance.judge.judgement import Judgement
from conformance.judge.prepared import PreparedCase
from conformance.operators.causes import INVENTS_VALUES
from conformance.programs.program import Program
from conformance.workers.observing import Care
from conformance.workers.session import Session

_MOST_TRIALS, _MOST_NAMES, _MOST_TOGETHER = 60, 5, 3


class InformedJudge(Judge):
    """Once it has studied some judgements, it prefers the causes that account for the most of them."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._accounts: list[Hypothesis] = []
        self._refuted: list[Hypothesis] = []

    def study(self, judged: Sequence[tuple[Case, Judgement]]) -> None:
        """A cause is refuted by any right answer that it would have spoilt."""
        wrong = [one for _, one in judged if _has_wrong_values(one)][:_MOST_TRIALS]
        trials = [one.trial for one in wrong if one.trial]
        right = [
            Trial(PreparedCase(case).problem(one.program), one.output)
            for case, one in (judged if wrong else ())
            if one.verdict == "match" and one.output
        ][:_MOST_TRIALS]
        candidates = _candidates(trials, [one.hypothesis for one in wrong if one.hypothesis])
        standing = [one for one in candidates if all(trial.fits(one) for trial in right)]
        self._refuted = [one for one in candidates if one not in standing]
        self._accounts = sorted(standing, key=lambda one: -sum(trial.fits(one) for trial in trials))

    def judge(self, case: Case, program: Program, care: Care = Care.CONFIRMED) -> Judgement:
        return self.informed(super().judge(case, program, care))

    def _probes(self, prepared: PreparedCase, program: Program) -> list[PreparedCase]:
        """No gate reads what the non-finite ones give, and a function need not expect them."""
        return [one for one in super()._probes(prepared, program) if one.case.probe and one.case.probe.is_finite]

    def informed(self, judgement: Judgement) -> Judgement:
        trial, own = judgement.trial, judgement.hypothesis
        if trial is None or not _has_wrong_values(judgement):
            return judgement
        account = next(filter(trial.fits, self._accounts), None)
        if account is None and own and own in self._refuted and own.as_if and isinstance(own.as_if[1], str):
            # A word such as `same` may fit by chance, where widths that follow the case's own are the reason.
            others = (one for one in fitting(trial) if one.as_if and not isinstance(one.as_if[1], str))
            account = next(others, None)
        if account is None:
            return judgement
        names = account.conventions
        parts = (Hypothesis(part) for size in range(1, len(names)) for part in itertools.combinations(names, size))
        hypothesis = next(filter(trial.fits, parts), account)
        replaced = own.causes if own else [INVENTS_VALUES]
        causes = (*hypothesis.causes, *(cause for cause in judgement.causes if cause not in replaced))
        return replace(judgement, hypothesis=hypothesis, causes=causes)


def _has_wrong_values(judgement: Judgement) -> bool:
    return judgement.verdict == "differs" and judgement.trial is not None and judgement.hypothesis != Hypothesis()


def _candidates(trials: Sequence[Trial], seen: Sequence[Hypothesis]) -> list[Hypothesis]:
    """What single cases suggested, the slips that fit some case, and a few of their conventions together."""
    if not trials:
        return []
    slips = [known.name for known in applicable(*(trial.problem for trial in trials)) if known.is_slip]
    possible = [name for name in slips if any(trial.fits(Hypothesis((name,))) for trial in trials)]
    names = list(dict.fromkeys([*(name for one in seen for name in one.conventions), *possible]))
    together = (
        Hypothesis(chosen)
        for size in range(1, _MOST_TOGETHER + 1)
        for chosen in itertools.combinations(names if size == 1 else names[:_MOST_NAMES], size)
    )
    unique = {frozenset(one.causes): one for one in (*seen, *together)}
    return sorted(unique.values(), key=lambda one: len(one.causes))
