"""Whether two baseline entries show the same behaviour, and which way it went if they do not."""

from collections.abc import Sequence

from msgspec.structs import replace

from conformance.comparing.recorded import RecordedAnswer, Summary, prediction_of, same_answer
from conformance.gate.baseline import ERRATIC, MATCH, Entry
from conformance.operators.causes import DEPENDS_ON_EARLIER_CALL, READS_OUTSIDE_INPUT, Cause, read_causes, sentence
from conformance.results.changes import AMONG_GUARDS, ChangeKind

WITHOUT_STEADY_ANSWER = ("crash", "timeout", "erratic")
_RIGHT, _RIGHT_VALUES, _WRONG, _DIES = range(4)
"""Distances from the definition. A wrong answer is neither better nor worse than a refusal."""


def same_behaviour(old: Entry, new: Entry) -> bool:
    return same_on_own_numbers(old, new) and (new.verdict not in ("match", "differs") or not moved_probes(old, new))


def moved_probes(old: Entry, new: Entry) -> list[str]:
    """The names of the probes on which two entries part."""

    def is_same(was: Entry | None, now: Entry | None) -> bool:
        if was is None or now is None:
            return was is now
        # Garbage is steady now and then.
        return same_on_own_numbers(was, now) or (was.verdict == "erratic" and now.verdict == "differs")

    return [name for name in {**old.probes, **new.probes} if not is_same(old.probes.get(name), new.probes.get(name))]


def without_probes(entry: Entry, names: frozenset[str]) -> Entry:
    """As it would have been measured without these probes."""
    if entry.probe in names:
        return MATCH
    return replace(entry, probes={name: one for name, one in entry.probes.items() if name not in names})


def same_on_own_numbers(old: Entry, new: Entry) -> bool:
    if old.verdict == new.verdict:
        old, new = old.against_reference, new.against_reference
    if old.verdict != new.verdict:
        # A damaged heap hangs the allocator in one process and crashes it in the next.
        return old.verdict in WITHOUT_STEADY_ANSWER and new.verdict in WITHOUT_STEADY_ANSWER
    return old.verdict != "differs" or (
        (old.inferred, old.facts) == (new.inferred, new.facts) and has_same_answer(old, new)
    )


def has_same_answer(old: Entry, new: Entry) -> bool:
    def circumstances(entry: Entry) -> tuple[object, ...]:
        # Whether an answer looks right without guards is a matter of what lay beside the input.
        return entry.right_values, None if entry.probe == AMONG_GUARDS else entry.probe

    return circumstances(old) == circumstances(new) and same_answer(_recorded(old), _recorded(new))


def _recorded(entry: Entry) -> RecordedAnswer:
    return RecordedAnswer(
        shape=entry.shape,
        dtype=entry.dtype,
        prediction=prediction(entry),
        digest=entry.digest,
        rounds=entry.sums is not None,
        summary=Summary(entry.wrong, entry.cells, entry.sums),
    )


def readings(entry: Entry) -> list[Cause]:
    """The causes that are our reading of the answer itself."""
    return [cause for cause in read_causes(entry.causes) if not (cause.is_fact or cause.is_beside_answer)]


def prediction(entry: Entry) -> frozenset[Cause] | None:
    return prediction_of(readings(entry))


def may_be_garbage(entry: Entry) -> bool:
    """Whether nothing vouches for the numbers of a wrong answer."""
    return entry.has_wrong_values and (not prediction(entry) or any(one.may_be_stray for one in readings(entry)))


def newly_probed(was: Entry, now: Entry, unprobed: frozenset[Cause]) -> str | None:
    """Why the entry has changed, if it may be only that a probe which the baseline lacked now sees more."""
    facts = read_causes(now.facts)
    if READS_OUTSIDE_INPUT in unprobed and now.verdict == "erratic" and may_be_garbage(was):
        return "a new probe shows that the wrong answer comes from stray memory"
    if not facts or not unprobed.issuperset(facts):
        return None
    if READS_OUTSIDE_INPUT in facts:
        unchanged = may_be_garbage(was) or (was.verdict == "match" and now.probe == AMONG_GUARDS)
    else:
        without = MATCH if now.right_values and now.inferred is None else replace(now, facts=[])
        # The baseline may hold the answer that the earlier call brings about, and blame this call for it.
        blamed = DEPENDS_ON_EARLIER_CALL in facts and now.right_values and was.verdict == "differs"
        unchanged = blamed or same_behaviour(was, without)
    return f"a new probe shows that it {sentence(facts)}" if unchanged else None


def settled(seen: Sequence[Entry]) -> Entry:
    """What all these observations of one call have in common."""
    if any(entry.probes for entry in seen):
        own = settled([replace(entry, probes={}) for entry in seen])
        names = dict.fromkeys(name for entry in seen for name in entry.probes)
        probes = {name: settled([entry.probes.get(name, MATCH) for entry in seen]) for name in names}
        return own if own.verdict == "erratic" else replace(own, probes=probes)
    if len({bool(entry.digest) for entry in seen}) == 1 and _are_steady(seen):
        return seen[0]
    rough = list(map(_without_bits, seen))
    return rough[0] if _are_steady(rough) else ERRATIC


def _are_steady(seen: Sequence[Entry]) -> bool:
    return all(entry.verdict == seen[0].verdict and same_behaviour(seen[0], entry) for entry in seen)


def _without_bits(entry: Entry) -> Entry:
    """The last bits of a sum may follow the order of threads, and the answer to an invalid case may be anything."""
    if entry.invalid:
        return replace(entry, digest=None, values=None)
    return replace(entry, digest=None) if entry.sums else entry


def direction(old: Entry, new: Entry) -> ChangeKind:
    """The kind of change between two entries that do not show the same behaviour."""
    if old.verdict == "erratic":
        return "noted"
    if same_on_own_numbers(old, new):
        moved = moved_probes(old, new)
        return "regressed" if set(moved) - set(old.probes) else "changed" if set(moved) & set(new.probes) else "fixed"
    if _distance(new) > _distance(old) or not set(new.facts) <= set(old.facts):
        return "regressed"
    return "fixed" if new.verdict == "match" != old.verdict else "changed"


def is_steadily_wrong(entry: Entry) -> bool:
    """Whether an entry that was erratic has changed, if it is always this now."""
    return entry.verdict == "crash" or entry.has_wrong_values


def _distance(entry: Entry) -> int:
    if entry.verdict == "match":
        return _RIGHT
    if entry.right_values:
        return _RIGHT_VALUES
    return _DIES if entry.verdict in WITHOUT_STEADY_ANSWER else _WRONG
