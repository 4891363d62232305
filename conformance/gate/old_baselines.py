"""Baselines from before our reference was corrected and our probes were added. Neither may fail a user's gate."""

from msgspec.structs import replace

from conformance.gate.baseline import MATCH, Baseline, Entry, entry_of
from conformance.gate.entries import may_be_garbage, same_behaviour
from conformance.operators.causes import sentence
from conformance.results.changes import AMONG_GUARDS, REVISION
from conformance.results.records import Result
from conformance.results.store import Results

_NOW_DEFINED = "the case was invalid at the baseline, and conformance now defines it"
_NOW_UNSUPPORTED = "the case was invalid at the baseline, and conformance now calls it unsupported"


def is_old(baseline: Baseline) -> bool:
    return baseline.revision < REVISION


def holds_too_little(baseline: Baseline, entry: Entry) -> bool:
    """Old baselines have no digest of a sum or of an invalid case's answer, and call steady faults erratic."""
    lacks_digest = entry.verdict == "differs" and not entry.right_values and not entry.digest
    return is_old(baseline) and (lacks_digest or entry.verdict == "erratic")


def redefined_cases(run: Results) -> dict[str, str]:
    """Those that are no longer invalid, so that other calls may be made for them. Each with a sentence that says so."""
    defined = {result.case for result in run.results if result.uncorrected and result.uncorrected.invalid}
    unsupported = {case.id for case in run.cases.values() if case.unsupported}
    return dict.fromkeys(defined, _NOW_DEFINED) | dict.fromkeys(unsupported, _NOW_UNSUPPORTED)


def our_doing(was: Entry, now: Entry, result: Result | None) -> str | None:
    """Why the entry has changed, if the framework's behaviour need not have."""
    return (result and _correction(was, now, result)) or _new_probe(was, now)


def _correction(was: Entry, now: Entry, result: Result) -> str | None:
    if (uncorrected := result.uncorrected) is None:
        return None
    if uncorrected.invalid:
        still_refuses = was.verdict == "match" and now.verdict == "rejected"
        answer = result.output and (result.output.shape, result.output.dtype)
        return _NOW_DEFINED if still_refuses or (was.invalid and answer == (was.shape, was.dtype)) else None
    then = MATCH
    if uncorrected.evidence:
        then = entry_of(replace(result, verdict="differs", causes=was.causes, evidence=uncorrected.evidence))
        then = replace(then, inferred=now.inferred)
    return "gives the same answer, but conformance has corrected its reference" if same_behaviour(was, then) else None


def _new_probe(was: Entry, now: Entry) -> str | None:
    if now.verdict == "erratic" and may_be_garbage(was):
        return "a new probe shows that the wrong answer comes from stray memory"
    if not now.facts:
        return None
    if "reads_outside_input" in now.facts:
        unchanged = may_be_garbage(was) or (was.verdict == "match" and now.probe == AMONG_GUARDS)
    else:
        without = MATCH if now.right_values and now.inferred is None else replace(now, facts=[])
        # The baseline may hold the answer that the earlier call brings about, and blame this call for it.
        blamed = "depends_on_earlier_call" in now.facts and now.right_values and was.verdict == "differs"
        unchanged = blamed or same_behaviour(was, without)
    return f"a new probe shows that it {sentence(now.facts)}" if unchanged else None
