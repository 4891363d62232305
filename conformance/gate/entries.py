"""Whether two baseline entries show the same behaviour, and which way it went if they do not."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from conformance.gate.baseline import ERRATIC, Entry, Number, StoredCell
from conformance.judge.causes import predicts
from conformance.operators.causes import FACTS, may_be_stray
from conformance.results.changes import AMONG_GUARDS, ChangeKind

WITHOUT_STEADY_ANSWER = ("crash", "timeout", "erratic")
_FAR_OUT = 16
"""A cell this many bounds from the reference is wrong however it is rounded."""
_COUNT_SHARE = 1000
"""Among many wrong cells, one in this many may lie so near its bound that rounding decides."""
_RIGHT, _RIGHT_VALUES, _WRONG, _DIES = range(4)
"""Distances from the definition. A wrong answer is neither better nor worse than a refusal."""


def same_behaviour(old: Entry, new: Entry) -> bool:
    if old.verdict == new.verdict:
        old, new = old.against_reference, new.against_reference
    if old.verdict != new.verdict:
        # A damaged heap hangs the allocator in one process and crashes it in the next.
        return old.verdict in WITHOUT_STEADY_ANSWER and new.verdict in WITHOUT_STEADY_ANSWER
    return old.verdict != "differs" or (
        (old.inferred, old.facts) == (new.inferred, new.facts) and same_answer(old, new)
    )


def same_answer(old: Entry, new: Entry) -> bool:
    """The same bits, or else each cell within rounding of the same prediction."""
    if _outline(old) != _outline(new):
        return False
    predicted_alike = bool(prediction(old)) and prediction(old) == prediction(new)
    if old.digest and new.digest:
        return old.digest == new.digest or (predicted_alike and old.sums is not None)
    if old.invalid or new.invalid:
        return True
    # Without a digest, an equal sum is what shows that only our explanation has changed.
    if old.sums and new.sums and old.sums[0] != new.sums[0]:
        if prediction(new if old.digest else old) and not predicted_alike:
            return False
        if not _near(old.sums[0], new.sums[0], float(old.sums[1]) + float(new.sums[1])):
            return False
    return moved_cell(old, new) is None and not _count_moved(old, new)


def _outline(entry: Entry) -> tuple[object, ...]:
    # Whether an answer looks right without guards is a matter of what lay beside the input.
    return entry.shape, entry.dtype, entry.right_values, None if entry.probe == AMONG_GUARDS else entry.probe


def readings(entry: Entry) -> list[str]:
    """The causes that concern the answer itself."""
    return [cause for cause in entry.causes if cause not in FACTS and cause != "infers_other_shape"]


def prediction(entry: Entry) -> list[str]:
    """The causes under which the reference gave every cell of the answer, up to rounding. Empty if there are none."""
    return readings(entry) if predicts(readings(entry)) else []


def may_be_garbage(entry: Entry) -> bool:
    """Whether nothing vouches for the numbers of a wrong answer."""
    is_wrong = entry.verdict == "differs" and not entry.right_values
    return is_wrong and (not prediction(entry) or may_be_stray(entry.causes))


def settled(seen: Sequence[Entry]) -> Entry:
    """What all these observations of one call have in common."""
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


def moved_cell(old: Entry, new: Entry) -> tuple[StoredCell, StoredCell] | None:
    """A cell that is wrong in both, and not in the same way. Each may have been rounded to its own side."""
    pairs = ((a, b) for a in old.cells for b in new.cells if (a.of, a.at) == (b.of, b.at))
    return next(((a, b) for a, b in pairs if not _near(a.actual, b.actual, float(a.bound) + float(b.bound))), None)


def _count_moved(old: Entry, new: Entry) -> bool:
    """On a large tensor, the sum's allowance for rounding can hide a few cells that the count shows."""
    clear = all(not _near(c.actual, c.expected, _FAR_OUT * float(c.bound)) for c in (*old.cells, *new.cells))
    return clear and abs(old.wrong - new.wrong) > max(old.wrong, new.wrong) // _COUNT_SHARE


def _near(one: Number, other: Number, bound: float) -> bool:
    if one == other or isinstance(one, str) or isinstance(other, str):
        return one == other
    return abs(one - other) <= bound or math.isnan(bound)


def direction(old: Entry, new: Entry) -> ChangeKind:
    """The kind of change between two entries that do not show the same behaviour."""
    if old.verdict == "erratic":
        return "noted"
    if _distance(new) > _distance(old) or not set(new.facts) <= set(old.facts):
        return "regressed"
    return "fixed" if new.verdict == "match" != old.verdict else "changed"


def _distance(entry: Entry) -> int:
    if entry.verdict == "match":
        return _RIGHT
    if entry.right_values:
        return _RIGHT_VALUES
    return _DIES if entry.verdict in WITHOUT_STEADY_ANSWER else _WRONG
