"""Changes of ours that move verdicts though no framework has changed, and the one migration of an older baseline.

Whoever corrects the reference or adds a probe raises `REVISION`, and adds a `Revision` here.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from conformance.casefile.recorded import recorded_problem
from conformance.core.probe import PROBES
from conformance.gate.baseline import Baseline, Entry
from conformance.kernels.task import POWER_BITS
from conformance.operators import INPUT
from conformance.operators.causes import DEPENDS_ON_EARLIER_CALL, MODIFIES_INPUT, READS_OUTSIDE_INPUT, Cause
from conformance.results.changes import AT_OPEN_SIZES
from conformance.results.records import CaseRecord


@dataclass(frozen=True, kw_only=True)
class Revision:
    number: int
    redefines: Callable[[CaseRecord], bool] = lambda case: False
    """Whether the case has another answer since, so that none of its earlier entries can be compared."""
    keeps_more_of: Callable[[Entry], bool] = lambda entry: False
    """Whether an earlier entry lacks details that are stored since. It is still compared, as closely as it allows."""
    new_facts: tuple[Cause, ...] = ()
    """The faults that no earlier probe could see."""
    new_probes: Collection[str] = ()
    adds: Callable[[CaseRecord], bool] = lambda case: False
    """Whether the case is one that an option such as `--gradients` has made only since."""


def _is_redefined_in_2(case: CaseRecord) -> bool:
    """Calls that no operator expresses and an infinite norm were invalid, and a norm's powers could overflow."""
    if case.unsupported or case.op != "lp_pool":
        return bool(case.unsupported)
    problem, _ = recorded_problem(case)
    if problem is None:
        return case.params.get("p") == "inf"
    sizes, power = np.abs(problem.x.astype("float64")), float(case.params["p"])
    exponents = np.abs(np.log2(sizes[(sizes > 0) & np.isfinite(sizes)]))
    return power == math.inf or power * exponents.max(initial=0) > POWER_BITS


REVISIONS = [
    Revision(
        number=2,
        redefines=_is_redefined_in_2,
        # Sums and answers to invalid cases had no digest, and steady faults counted as erratic.
        keeps_more_of=lambda entry: entry.verdict == "erratic" or (entry.has_wrong_values and not entry.digest),
        new_facts=(READS_OUTSIDE_INPUT, MODIFIES_INPUT, DEPENDS_ON_EARLIER_CALL),
    ),
    Revision(number=3, new_probes=[*PROBES, AT_OPEN_SIZES], adds=lambda case: case.wrt != INPUT),
]


def migrated(baseline: Baseline, cases: Collection[CaseRecord]) -> Baseline:
    """With all its entries and reasons, and marked with what the revisions since its own mean for them."""
    if not (since := [revision for revision in REVISIONS if revision.number > baseline.revision]):
        return baseline
    return replace(
        baseline,
        redefined=frozenset(case.id for case in cases if any(revision.redefines(case) for revision in since)),
        sketchy=frozenset(key for key, entry in baseline.entries() if any(one.keeps_more_of(entry) for one in since)),
        unprobed=frozenset(fact for revision in since for fact in revision.new_facts),
        untried=frozenset(name for revision in since for name in revision.new_probes),
        unasked=frozenset(case.id for case in cases if any(revision.adds(case) for revision in since)),
    )
