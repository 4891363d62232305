"""The gate's diff: everything that sets a new baseline apart from an old one, and the update of the old one."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from conformance.core.errors import RunError
from conformance.core.probe import PROBES
from conformance.gate import signatures, wording
from conformance.gate.baseline import Baseline, Entry, Environment, Key
from conformance.gate.entries import (
    WITHOUT_STEADY_ANSWER,
    direction,
    is_steadily_wrong,
    may_be_garbage,
    moved_probes,
    newly_probed,
    same_behaviour,
    same_on_own_numbers,
    settled,
    without_probes,
)
from conformance.gate.repeats import STEADY_TRIES, Repeats
from conformance.operators.causes import DEPENDS_ON_EARLIER_CALL
from conformance.programs.program import RECIPE
from conformance.report import routes, text
from conformance.results.changes import Change, ChangeKind
from conformance.results.records import Result
from conformance.results.store import REFERENCE, Results

_SETTINGS = ("framework", "version", "device", "mode", "opset", "route", "CPU")
_NAME_EACH = "Name each target with -t, or remove it with `conformance baseline --prune`"
_CHANGED_ONCE = "changed once, but a fresh process gave the baseline's result again"


def _change(kind: ChangeKind, target: str, summary: str, **details: Any) -> Change:
    return Change(kind, target, summary, fails=kind != "noted", **details)


def require_targets(old: Baseline, names: Iterable[str], advice: str = _NAME_EACH) -> None:
    """Raises unless `names` has every target of `old`. One that was left out would pass without having run."""
    if absent := sorted(old.targets.keys() - set(names)):
        raise RunError(f"the new run lacks {', '.join(absent)}, which it must be compared on. {advice}")


def require_compared(run: Results) -> None:
    """Raises if the run is unfinished or has a target without an answer: that is neither a pass nor a baseline."""
    if run.unfinished:
        raise RunError(f"{run.unfinished}, so nothing can be concluded from it")
    if names := [change.target for change in idle(run)]:
        raise RunError(f"nothing was compared on {', '.join(names)}: no valid case gave a steady answer there")


def idle(run: Results) -> list[Change]:
    """A change that always fails for each target without an answer, as refusals say nothing about its numbers."""
    # A baseline keeps no numbers of an answer that varies.
    answered = {r.target for r in run.compared if r.verdict != "unstable" or r.passed_its_own_input}
    tried = {r.target for r in run.results if r.verdict != "unsupported"}
    names = {*run.targets, *(name for one in run.runs for name in one.targets)} - {REFERENCE} or {REFERENCE}
    silent = names - (answered if run.comparable_cases else tried)
    return [_change("missing", name, "nothing was compared") for name in sorted(silent)]


def missed_expectations(results: Iterable[Result]) -> list[Change]:
    """A change for each `expect` that the reference misses. It is the case's mistake, so it cannot be allowed."""
    return [
        _change("regressed", REFERENCE, "does not give what the case expects", case=r.case, api=r.api, new=r.reason)
        for r in results
        if r.target == REFERENCE and r.verdict == "differs"
    ]


def moved(old: Baseline, new: Baseline) -> list[Key]:
    """The entries whose change of behaviour would count against the framework, once it is confirmed."""
    entries = ((key, _earlier(old, new, key), now) for key, now in new.entries())
    return [key for key, was, now in entries if was and _ran(was) and _can_repeat(now) and _has_moved(old, was, now)]


def _has_moved(old: Baseline, was: Entry, now: Entry) -> bool:
    now = _as_measured(old, was, now)
    return is_steadily_wrong(now) if was.verdict == "erratic" else not same_behaviour(was, now)


def _has_steadied(was: Entry, seen: list[Entry]) -> bool:
    """Whether an erratic entry has now done the same wrong thing too often for chance."""
    return was.verdict == "erratic" and len(seen) > STEADY_TRIES and is_steadily_wrong(settled(seen))


def _as_measured(old: Baseline, was: Entry, now: Entry) -> Entry:
    """The new entry as the old baseline's probes would have seen it."""
    if was.probe in old.untried and now.probe in old.untried:
        return was  # Another probe is now the first to show the fault.
    return without_probes(now, old.untried - {was.probe or ""}) if old.untried else now


def _can_repeat(entry: Entry) -> bool:
    """A fault that needs an earlier call cannot show in a fresh process. The judge has replayed it already."""
    return _ran(entry) and DEPENDS_ON_EARLIER_CALL.name not in entry.facts


def _earlier(old: Baseline, new: Baseline, key: Key) -> Entry | None:
    _, case, _ = key
    return old.entry(key) if _is_comparable(old, new, case) else None


def _is_comparable(old: Baseline, new: Baseline, case: str) -> bool:
    """Whether neither the user has edited the case since the baseline, nor we have redefined it."""
    return old.cases.get(case) == new.cases[case] and case not in old.redefined


def _ran(entry: Entry | None) -> bool:
    return entry is not None and entry.verdict != "unsupported"


def changes(
    old: Baseline,
    new: Baseline,
    run: Results | None = None,
    repeats: Repeats | None = None,
    allowed: Collection[str] = (),
    refresh: str = "conformance baseline",
) -> list[Change]:
    """Every change from `old` to `new`. Those of an `allowed` kind do not fail the gate.

    `run` is what `new` was made from, if anything. A change that one of its `repeats` undoes is only noted.
    `refresh` is the command that would bring `old` up to date.
    """
    require_targets(old, new.targets)
    run, repeats = run or Results(), repeats or Repeats()
    results = {(r.target, r.case, r.api): r for r in run.results}
    references = {r.case: r for r in run.results if r.target == REFERENCE}
    found = list(_case_changes(old, new))
    for target in sorted(new.targets):
        if target not in old.targets:
            found.append(_change("new", target, "the baseline does not have this target"))
            continue
        found += [*_environment_changes(old, new, target), *_api_changes(old, new, target)]
        found += _refusals_now_unsupported(old, new, target)
        for case in sorted(case for case in new.cases if _is_comparable(old, new, case)):
            found += _coverage_changes(old, new, target, case)
            for api, now in sorted(new.results[target].get(case, {}).items()):
                key = target, case, api
                was = old.entry(key)
                if not (was and _ran(was) and _ran(now)):
                    continue
                seen = [_as_measured(old, was, entry) for entry in (now, *repeats.entries.get(key, ()))]
                if _has_steadied(was, seen) or not same_behaviour(was, seen[0]):
                    result, reference = results.get(key), references.get(case)
                    found.append(_behaviour_change(old, new, key, seen, repeats, result, reference, refresh))
                elif now.probe in old.untried and was.probe is None and now.verdict != "match":
                    why = f"a new probe shows a fault on {now.probe}. To record it anew: {refresh}"
                    found.append(_change("noted", target, why, case=case, api=api, causes=now.causes))
    found = [replace(change, fails=False) if change.kind in allowed else change for change in found]
    return [*found, *_revision_notes(old, new, refresh), *missed_expectations(references.values())]


def _revision_notes(old: Baseline, new: Baseline, refresh: str) -> Iterator[Change]:
    for case in sorted(case for case in old.redefined if case in old.cases and old.cases[case] == new.cases.get(case)):
        why = "conformance has defined the case anew since the baseline, so it is not compared"
        yield _change("noted", "", f"{why}. To record it anew: {refresh}", case=case)
    if old.untried and new.revision > old.revision:
        what = "tried each call on one set of numbers, so a change that only a probe shows cannot be seen"
        yield _change("noted", "", f"the baseline is from an earlier release, which {what}. To refresh it: {refresh}")
    if old.sketchy:
        what = f"holds too little of {text.counted(len(old.sketchy), 'result')} to show every change"
        yield _change("noted", "", f"the baseline is from an earlier release, and {what}. To refresh it: {refresh}")


def _case_changes(old: Baseline, new: Baseline) -> Iterator[Change]:
    for case in sorted(old.cases.keys() | new.cases.keys()):
        if case not in new.cases:
            yield _change("missing", "", "the case is in the baseline, but was not run", case=case)
        elif case not in old.cases and case in old.unasked:
            yield _change("noted", "", "conformance did not check this gradient at the baseline", case=case)
        elif case not in old.cases:
            yield _change("new", "", "the case is not in the baseline", case=case)
        elif old.cases[case] != new.cases[case]:
            yield _change("edited", "", "the case is no longer as in the baseline, so it is not compared", case=case)


def _environment_changes(old: Baseline, new: Baseline, target: str) -> Iterator[Change]:
    def noted(setting: str, subject: str, was: object, now: object, remedy: str = "") -> Change:
        was, now = ("none" if value in (None, "") else value for value in (was, now))
        summary = f"{subject} was {was}, and is now {now}{remedy}"
        return _change("noted", target, summary, setting=setting, old=str(was), new=str(now))

    before, after = old.targets[target], new.targets[target]
    for word in _SETTINGS:
        was, now = (getattr(side, word.lower()) for side in (before, after))
        if was != now:
            remedy = f". To run it as it was recorded, give the target mode={was}" if word == "mode" else ""
            yield noted(word, f"the {word}", was, now, remedy)
    for earlier, later in ((before.packages, after.packages), (before.settings, after.settings)):
        for name in sorted(name for name in earlier if earlier[name] != later.get(name, earlier[name])):
            yield noted(name, name, earlier[name], later[name])


def _api_changes(old: Baseline, new: Baseline, target: str) -> Iterator[Change]:
    before, after = old.signatures[target], new.signatures[target]
    for api in sorted(before.keys() | after.keys()):
        if api not in after:
            yield _change("missing", target, "the API is gone", api=api)
        elif api in before:
            for one in signatures.differences(before[api], after[api]):
                yield _change(one.kind, target, one.summary, api=api, old=one.old, new=one.new)
        elif api in old.targets[target].lacks:
            yield _change("noted", target, "the API is new in this version", api=api)
        else:
            yield _change("noted", target, "conformance did not know this API at the baseline", api=api)


def _is_still_refused(was: Entry | None, now: Entry | None) -> bool:
    """No answer is lost. Older baselines have `rejected` for every call to an API with no kernel on the device."""
    return was is not None and now is not None and (was.verdict, now.verdict) == ("rejected", "unsupported")


def _refusals_now_unsupported(old: Baseline, new: Baseline, target: str) -> Iterator[Change]:
    entries = ((key, now) for key, now in new.entries() if key[0] == target)
    if count := sum(_is_still_refused(_earlier(old, new, key), now) for key, now in entries):
        yield _change("noted", target, f"calls that it refused before now count as unsupported ({count:,})")


def framework_lacked(old: Baseline, key: Key) -> bool:
    """Whether the call did not run because the framework lacked it, and not because we had yet to declare it."""
    target, _, api = key
    was = old.entry(key)
    if _ran(was):
        return False
    return api in old.targets[target].lacks or (was is not None and api in old.signatures[target])


def _coverage_changes(old: Baseline, new: Baseline, target: str, case: str) -> Iterator[Change]:
    """The calls for one case that are no longer made, and those that are made now."""
    before, after = old.results[target].get(case, {}), new.results[target].get(case, {})
    if after and not before:
        yield _change("new", target, "the baseline has no result for the case", case=case)
        return
    gained = sorted(api for api, entry in after.items() if _ran(entry) and not _ran(before.get(api)))
    for api, was in sorted(before.items()):
        if not _ran(was) or _ran(after.get(api)) or _is_still_refused(was, after.get(api)):
            continue
        if api.startswith(RECIPE) and gained:
            yield _change("noted", target, "another call has taken the recipe's place", case=case, api=api)
        elif api not in after and api in new.signatures[target] and any(map(_ran, after.values())):
            # Had the framework dropped the call, it would be there as unsupported.
            yield _change("noted", target, "conformance no longer makes this call", case=case, api=api)
        else:
            gone = api in old.signatures[target] and api not in new.signatures[target]
            summary = "the API is gone" if gone else "the case no longer runs"
            yield _change(
                "missing", target, summary, case=case, api=api, old=was.verdict, new="not run", comment=was.reason
            )
    for api in gained:
        if framework_lacked(old, (target, case, api)):
            summary = "runs a call that it did not have"
            yield _change("new", target, summary, case=case, api=api, old="not run", new=after[api].verdict)
        # An API that only we have added is noted once, and not again for each case.
        elif api in old.signatures[target] or api not in new.signatures[target]:
            summary = "conformance did not run this call at the baseline"
            yield _change("noted", target, summary, case=case, api=api, new=after[api].verdict)


def _behaviour_change(
    old: Baseline,
    new: Baseline,
    key: Key,
    seen: list[Entry],
    repeats: Repeats,
    result: Result | None,
    reference: Result | None,
    refresh: str,
) -> Change:
    target, case, api = key
    was, (now, *again) = old.entry(key), seen
    assert was
    kind = "changed" if _has_steadied(was, seen) else direction(was, now)
    if was.verdict != "erratic" and same_on_own_numbers(was, now):
        then, today = old.targets[target], new.targets[target]
        only_cpu_is_new = then.cpu != today.cpu and (then.version, then.packages) == (today.version, today.packages)
        return _probe_change(key, kind, was, seen, only_cpu_is_new=only_cpu_is_new)
    summary, topic = (wording.summary(kind, was, now, reference, with_numbers=choice) for choice in (True, False))
    if result and result.blame:
        summary, topic = (f"{words} ({routes.blame([result])})" for words in (summary, topic))
    topic = "" if topic == summary else topic
    if why := newly_probed(was, now, old.unprobed):
        kind, summary, topic = "noted", f"{why}. To record it anew: {refresh}", ""
    elif not _has_steadied(was, seen) and any(same_behaviour(was, entry) for entry in again):
        kind, summary, topic = "noted", _CHANGED_ONCE, ""
    elif was.verdict in WITHOUT_STEADY_ANSWER and settled(seen).verdict == "erratic":
        kind, summary, topic = "noted", "gave no answer before, and now gives answers that vary", ""
    answers = was.against_reference, now.against_reference
    before, after, right = wording.sides(*answers, result, reference, repeats.departures.get(key))
    sides = {"old": before, "new": after, "reference": right, "comment": was.reason, "topic": topic}
    sides["probe"] = now.probe or was.probe or ""
    sides["error"] = result.reason.strip() if result and result.verdict in ("rejected", "crash") else ""
    return _change(kind, target, summary, case=case, api=api, causes=wording.causes(kind, was, now), **sides)


def _probe_change(key: Key, kind: ChangeKind, was: Entry, seen: list[Entry], *, only_cpu_is_new: bool) -> Change:
    """For a call that does on its case's own numbers what it did. `seen` are the run's entry and its repeats."""
    (target, case, api), steady = key, settled(seen)
    names = [name for name in moved_probes(was, seen[0]) if all(name in moved_probes(was, entry) for entry in seen)]
    if not names:
        return _change("noted", target, _CHANGED_ONCE, case=case, api=api)

    def proves_nothing(name: str) -> bool:
        if name not in was.probes or name not in steady.probes:
            return False
        # What a kernel makes of NaN may follow the width of its vectors.
        follows_cpu = only_cpu_is_new and name in PROBES and not PROBES[name].is_finite
        return follows_cpu or steady.probes[name].verdict == "erratic"

    name = next((name for name in names if not proves_nothing(name)), names[0])
    kind = "noted" if proves_nothing(name) else kind
    before, after = was.probes.get(name), seen[-1].probes.get(name)
    causes, sides = wording.new_causes(after, was, before) if after else [], wording.probe_sides(before, after)
    summary = wording.probe_summary(name, after and replace(after, causes=causes))
    return _change(kind, target, summary, case=case, api=api, causes=causes, comment=was.reason, probe=name, **sides)


def doubtful(old: Baseline | None, new: Baseline) -> list[Key]:
    """The entries to repeat before they are stored: those that have moved, and those that may not be steady."""

    def in_doubt(key: Key, now: Entry) -> bool:
        was = _earlier(old, new, key) if old else None
        if old is None or was is None or not _ran(was):
            return now.verdict == "crash" or may_be_garbage(now) or any(one.sums for one in now.probes.values())
        if was.verdict == "erratic" and is_steadily_wrong(now):
            return True
        if key in old.sketchy and (was.verdict == "erratic" or may_be_garbage(now)):
            return True
        return not same_behaviour(was, now)

    entries = ((key, now) for key, now in new.entries() if _can_repeat(now))
    return [key for key, now in entries if in_doubt(key, now)]


def updated(old: Baseline | None, new: Baseline, repeats: Repeats) -> Baseline:
    """What to store. Whatever has not changed keeps its old text, and people's reasons stay."""

    def stored(key: Key, now: Entry) -> Entry:
        target, seen = key[0], [now, *repeats.entries.get(key, ())]
        if old and (was := _earlier(old, new, key)) and key not in old.sketchy and not old.untried:
            if _has_steadied(was, seen):
                return replace(settled(seen), reason=was.reason)
            if any(same_behaviour(was, entry) for entry in seen):
                return was
            # One calm run does not show that the same build has stopped reading stray memory.
            if was.verdict == "erratic" and _ran(now) and _same_build(old.targets[target], new.targets[target]):
                return was
        if now.verdict == "timeout" and len(seen) > 1:
            del seen[0]  # The machine may only have been busy, so the repeats decide.
        annotated = old.entry(key) if old else None
        return replace(settled(seen), reason=annotated.reason if annotated else "")

    return new.with_entries((key, stored(key, now)) for key, now in new.entries())


def _same_build(was: Environment, now: Environment) -> bool:
    incidental = {name: getattr(now, name) for name in ("cpu", "lacks", "opset_was_named")}
    return replace(was, **incidental, settings=was.settings or now.settings) == now
