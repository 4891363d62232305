"""What to do about a change: what its kind means, and the commands that accept it or look into it."""

import re
import shlex
from collections.abc import Iterable

from conformance.results.changes import Change, ChangeKind, Invocation
from conformance.results.store import REFERENCE, Results

MEANINGS: dict[ChangeKind, str] = {
    "regressed": "Something is worse than it was: an answer is now wrong or refused, or a call no longer works.",
    "changed": "One wrong answer, refusal or crash has become another, or a parameter has another default.",
    "missing": "Something that was checked no longer is: a case was not run, or an API is gone.",
    "fixed": "A call now gives the right answer. That fails too, as it changes a model's numbers.",
    "new": "A case, a target or a call has nothing to be compared with yet.",
    "edited": "A case is no longer the one that was recorded, so it was not compared.",
    "noted": "For your information. It never fails the gate.",
}
"""The worst first."""
_UNKNOWN = Invocation(paths=["CASES"])
"""For results that do not say where their cases came from."""


def invocation_of(results: Results) -> Invocation:
    return next((run.invocation for run in results.runs if run.invocation), _UNKNOWN)


def accepting(given: Invocation) -> str:
    """The command that writes the present behaviour into the baseline. Empty if two runs were compared."""
    arguments = [*given.paths, "--baseline", given.baseline, *_named(given.targets)]
    arguments += ["--gradients"] if given.gradients else []
    return shlex.join(["conformance", "baseline", *arguments]) if given.baseline else ""


def explaining(given: Invocation, change: Change) -> str:
    """The command that shows a change's case in full. Empty if it concerns no case that can still be run."""
    if not change.case or not change.target:
        return ""
    own = [spelling for spelling in given.targets if re.split("[=:]", spelling)[0].strip() == change.target]
    return shlex.join(["conformance", "explain", *given.paths, "-k", change.case, *_named(own or given.targets)])


def acceptable(changes: Iterable[Change]) -> list[ChangeKind]:
    """The kinds that fail the gate and can be accepted. An `expect` that the reference misses cannot."""
    kinds = {change.kind for change in changes if change.fails and change.target != REFERENCE}
    return [kind for kind in MEANINGS if kind in kinds]


def _named(targets: Iterable[str]) -> list[str]:
    return [word for spelling in targets for word in ("-t", spelling)]
