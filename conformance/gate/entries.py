"""Whether two baseline entries show the same behaviour, and which way it went if they do not."""

import math

from conformance.gate.baseline import Entry, Number, StoredCell
from conformance.results.changes import ChangeKind

_FAR_OUT = 16
"""A cell this many bounds from the reference is wrong however it is rounded."""
_COUNT_SHARE = 1000
"""Among many wrong cells, one in this many may lie so near its bound that rounding decides."""
_RIGHT, _WRONG_DECLARATION, _WRONG, _HANGS = range(4)
"""Distances from the definition. A wrong answer is neither better nor worse than a refusal."""


def same_behaviour(old: Entry, new: Entry) -> bool:
    """Causes are our reading of an answer, and a later release may read it better, so they are left out."""
    if old.verdict != new.verdict:
        # A damaged heap hangs the allocator in one process and crashes it in the next.
        return {old.verdict, new.verdict} == {"timeout", "erratic"}
    return old.verdict != "differs" or (old.inferred == new.inferred and same_answer(old, new))


def same_answer(old: Entry, new: Entry) -> bool:
    if (old.shape, old.dtype, old.right_values, old.probe) != (new.shape, new.dtype, new.right_values, new.probe):
        return False
    if old.invalid or new.invalid:
        return True
    if old.digest and new.digest and old.digest != new.digest:
        return False
    if old.sums and new.sums and not _near(old.sums[0], new.sums[0], float(old.sums[1]) + float(new.sums[1])):
        return False
    return moved_cell(old, new) is None and not _count_moved(old, new)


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
    """For entries that do not show the same behaviour."""
    if old.verdict == "erratic":
        return "noted"
    if new.verdict == "erratic" or _distance(new) > _distance(old):
        return "regressed"
    return "fixed" if _distance(new) < min(_distance(old), _WRONG) else "changed"


def _distance(entry: Entry) -> int:
    if entry.verdict == "match":
        return _RIGHT
    if entry.right_values:
        return _WRONG_DECLARATION
    return _HANGS if entry.verdict == "timeout" else _WRONG
