"""What to do about a change: what its kind means, and the commands that look into it, work round it or accept it."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from conformance.report import text
from conformance.report.overview import shortfall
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


class Step(NamedTuple):
    words: str
    command: str = ""


def invocation_of(results: Results) -> Invocation:
    return next((run.invocation for run in results.runs if run.invocation), _UNKNOWN)


def steps(results: Results, failing: Sequence[Change]) -> list[Step]:
    """`failing` has the changes that fail the gate, the weightiest first."""
    # An `expect` that the reference misses is the case's mistake, and cannot be accepted.
    failing = [change for change in failing if change.target != REFERENCE]
    if not failing or shortfall(results):
        return []
    return [*_to_undo(results, failing), *_to_accept(results, failing)]


def _to_undo(results: Results, failing: Sequence[Change]) -> Iterator[Step]:
    if not (unwanted := [change for change in failing if change.kind in ("regressed", "changed")]):
        return
    targets = {change.target for change in unwanted}
    moved = [one for one in results.changes if one.setting and one.setting != "CPU" and one.target in targets]
    earlier = (f"{one.target if one.setting == 'version' else one.setting} {one.old}" for one in moved)
    if back := text.listed(dict.fromkeys(earlier)):
        yield Step(
            f"If you do not want a change, go back to {back}, and report it with the script that explain prints."
        )
    else:
        yield Step(
            "If you do not want a change, look for what else is new since the baseline, such as another package's "
            "version or an environment variable. The script that explain prints shows the change without this tool."
        )
    upgraded = {one.target: one.old for one in moved if one.setting == "version"}
    for change in (change for change in unwanted if change.target in upgraded):
        if command := _porting(results, change):
            words = "Or look for code that gives the old numbers on the new version"
            yield Step(f"{words}. OLD is an environment with {change.target} {upgraded[change.target]}:", command)
            return


def _to_accept(results: Results, failing: Sequence[Change]) -> Iterator[Step]:
    if command := accepting(invocation_of(results)):
        yield Step("If these changes are what you want, record them and commit the baseline:", command)
    else:
        yield Step("If these changes are what you want, compare with the new run from now on.")
    if command and any(change.kind == "missing" and not change.target for change in failing):
        yield Step("If the cases that were not run are gone for good, remove them from it:", f"{command} --prune")
    if any(change.kind == "fixed" for change in failing):
        yield Step("A fix fails too, as it changes a model's numbers. To let fixes pass, use --allow fixed.")


def accepting(given: Invocation) -> str:
    """The command that writes the present behaviour into the baseline. Empty if two runs were compared."""
    arguments = [*given.paths, "--baseline", given.baseline, *_named(given.targets)]
    arguments += ["--gradients"] if given.gradients else []
    return shlex.join(["conformance", "baseline", *arguments]) if given.baseline else ""


def explaining(results: Results, change: Change) -> str:
    """The command that shows a change's case in full. Empty if it concerns no case that can still be run."""
    if not change.case or not change.target:
        return ""
    paths = invocation_of(results).paths
    return shlex.join(["conformance", "explain", *paths, "-k", change.case, *_named(_spellings(results, change))])


def _porting(results: Results, change: Change) -> str:
    """The command that ports a change's case from the old version to the new. Empty where `port` could not."""
    case, target, paths = (
        results.cases.get(change.case),
        results.targets.get(change.target),
        invocation_of(results).paths,
    )
    if case is None or target is None or target.route or len(paths) != 1:
        return ""
    # A neutral case is ported from the reference, whose numbers need not be the old ones.
    if not case.call or case.invalid or case.is_gradient or case.quantized:
        return ""
    old, new = f"old={target.framework}:python=OLD/bin/python", _spellings(results, change) or [target.name]
    return shlex.join(["conformance", "port", *paths, "-k", case.id, "--to", target.name, *_named([old, *new])])


def _spellings(results: Results, change: Change) -> list[str]:
    """For `-t`, so that a command without the baseline runs the change's case as the gate did."""
    given, case, target = invocation_of(results), results.cases.get(change.case), results.targets.get(change.target)
    kept = given.kept_opsets.get(change.target)
    if kept and case and target and (kept.for_every_case or not (case.opset or case.quantized)):
        spelling = kept.target.rstrip(":,")
        return [f"{spelling}{',' if ':' in spelling else ':'}opset={target.opset}"]
    own = [spelling for spelling in given.targets if re.split("[=:]", spelling)[0].strip() == change.target]
    return own or given.targets


def _named(targets: Iterable[str]) -> list[str]:
    return [word for spelling in targets for word in ("-t", spelling)]
