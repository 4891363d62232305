"""A change of behaviour in words: what happened, and the old answer, the new one and the reference side by side."""

import math
from collections.abc import Iterable, Sequence

from conformance.comparing.recorded import KeptCell, moved_cell
from conformance.core.probe import PROBES
from conformance.gate.baseline import MATCH, Entry, few_values
from conformance.gate.entries import has_same_answer, readings
from conformance.gate.repeats import Departure
from conformance.operators.causes import DEPENDS_ON_EARLIER_CALL, INFERS_OTHER_SHAPE, read_causes, sentence
from conformance.report import text
from conformance.results import records
from conformance.results.parts import Cell

_WITHOUT_ANSWER = {
    "rejected": "raises",
    "crash": "crashes",
    "timeout": "hangs",
    "erratic": "crashes or gives garbage",
    "unsupported": "not run",
}


def causes(kind: str, old: Entry, new: Entry) -> list[str]:
    """Those that the change is about: what has gone wrong, or for a fix what was wrong."""
    if kind == "noted":
        return []
    return old.causes if kind == "fixed" else new_causes(new, old)


def new_causes(new: Entry, *earlier: Entry | None) -> list[str]:
    """Those that none of the earlier entries had, or else all."""
    known = {name for entry in earlier if entry for name in entry.causes}
    return [name for name in new.causes if name not in known] or new.causes


def summary(kind: str, old: Entry, new: Entry, reference: records.Result | None, *, with_numbers: bool) -> str:
    """Reads on from the target's name. It says the one thing that matters most, and the sides show the rest.

    Without numbers, changes of one sort share it.
    """
    if old.verdict == new.verdict == "match":
        old, new = old.against_reference, new.against_reference
        its_own = summary("fixed" if new.verdict == "match" else kind, old, new, reference, with_numbers=with_numbers)
        return f"still follows its framework, which {its_own}"
    if new.against_reference != new:
        return "now gives its framework's answer"
    known = reference.output.shape if reference and reference.output else None
    right_shape = new.shape if new.right_values else known or new.right_shape or old.right_shape
    doing = _wrong_shape(new, right_shape, with_numbers=with_numbers) or _doing(new)
    if old.verdict == "erratic":
        return f"was erratic, and now {doing}{' every time' if kind == 'changed' else ''}"
    if kind == "fixed":
        return _mended(old, right_shape)
    if old.verdict in ("crash", "timeout"):
        return f"no longer {_WITHOUT_ANSWER[old.verdict]}, but {doing}"
    if old.verdict == new.verdict == "differs" and not (_has_wrong_shape(new, right_shape) and old.shape != new.shape):
        return _from_one_fault_to_another(old, new, right_shape)
    return f"now {doing}" + (f", on {new.probe}" if new.probe in PROBES else "")


def probe_summary(name: str, now: Entry | None) -> str:
    """For a change that only this probe shows."""
    if now is None:
        return f"no longer goes wrong on {name}"
    return f"on {name}, now {_on_probe(now)}"


def probe_sides(was: Entry | None, now: Entry | None) -> dict[str, str]:
    before, after = (_on_probe(entry) if entry else "no further difference" for entry in (was, now))
    if was and now and was.verdict == now.verdict == "differs":
        before, after = f"{before}; checksum {_checksum(was, True)}", f"{after}; checksum {_checksum(now, True)}"
    return {"old": before, "new": after}


def _on_probe(entry: Entry) -> str:
    return "gives other numbers" if entry.verdict == "differs" and not entry.causes else _doing(entry)


def _has_wrong_shape(entry: Entry, right_shape: list[int] | None) -> bool:
    return not entry.invalid and right_shape is not None and entry.shape != right_shape


def _wrong_shape(entry: Entry, right_shape: list[int] | None, *, with_numbers: bool) -> str:
    """Empty where the entry has no wrong shape."""
    if entry.verdict != "differs" or not _has_wrong_shape(entry, right_shape):
        return ""
    if not with_numbers or entry.shape is None or right_shape is None:
        return "gives a wrong shape"
    given, right = math.prod(entry.shape), math.prod(right_shape)
    if given == right:
        return f"gives the shape {text.shape(entry.shape)} where it should be {text.shape(right_shape)}"
    return f"gives {text.counted(given, 'output')} where there should be {f'{right:,}' if right else 'none'}"


def _doing(entry: Entry) -> str:
    if entry.verdict != "differs":
        return _WITHOUT_ANSWER.get(entry.verdict, "gives the right answer")
    return sentence(read_causes(entry.causes)) if entry.causes else "gives wrong values"


def _mended(old: Entry, right_shape: list[int] | None) -> str:
    if old.verdict != "differs":
        return f"no longer {_WITHOUT_ANSWER.get(old.verdict, 'differs')}"
    if _has_wrong_shape(old, right_shape):
        return "now gives the right shape"
    return f"no longer {sentence(read_causes(old.causes))}" if len(old.causes) == 1 else "now gives the right answer"


def _from_one_fault_to_another(old: Entry, new: Entry, right_shape: list[int] | None) -> str:
    gained, lost = _beside_answer(new, old), _beside_answer(old, new)
    if new.right_values and not old.right_values:
        return f"now gives the right answer, but {gained or f'still {_beside_answer(new, MATCH)}'}"
    if gained:
        return f"now {gained}"
    if has_same_answer(old, new):
        return f"no longer {lost}, but is still wrong" if lost else "now declares another wrong shape"
    if _has_wrong_shape(old, right_shape) and not _has_wrong_shape(new, right_shape):
        return "now gives the right shape, but wrong values"
    if old.shape != new.shape:
        return "now gives another shape"
    if old.dtype != new.dtype and not old.right_values:
        return "now gives another dtype"
    if fresh := [cause for cause in readings(new) if cause not in readings(old)]:
        return f"now {sentence(fresh)}"
    return "now gives wrong values" if old.right_values else "now gives other wrong values"


def _beside_answer(entry: Entry, other: Entry) -> str:
    """What the entry does wrong besides its numbers, and the other does not."""
    faults = [cause.sentence for cause in read_causes(entry.facts) if cause.name not in other.facts]
    declares = entry.inferred is not None and other.inferred is None
    return " and ".join([*([INFERS_OTHER_SHAPE.sentence] if declares else []), *faults])


def sides(
    old: Entry, new: Entry, result: records.Result | None, reference: records.Result | None, departure: Departure | None
) -> Sequence[str]:
    """The old answer, the new one and the right one: all in full where they are short, else by one telling cell.

    `result` is what `new` was made from. Baselines lack it and the reference's, so their sides say less.
    """
    cell = _telling_cell(old, new)
    expected = reference.output if reference else None
    wrong = [entry for entry in (old, new) if entry.has_wrong_values]
    shapes = {tuple(side.shape or ()) for side in (*wrong, expected) if side}
    dtypes = {side.dtype for side in (*wrong, expected) if side}
    digits = 7 if cell is None or _number(cell.actual, 7) != _number(cell.expected, 7) else 17
    all_short = few_values(expected) is not None and all(entry.values is not None for entry in wrong)
    in_full = all_short and digits == 7 and not (cell and cell.of == "indices")
    if departure and not in_full:
        return _around(departure)

    def answer(shape: list[int] | None, dtype: str | None, numbers: str) -> str:
        shape_matters = shape is not None and (len(shapes) > 1 or not expected or not numbers)
        parts = numbers, f"shape {shape}" if shape_matters else "", dtype if len(dtypes) > 1 else ""
        return ", ".join(filter(None, parts))

    if old.invalid or new.invalid or (reference and expected is None and reference.verdict == "match"):
        right = "refuses the invalid case"
    elif expected and in_full:
        right = answer(expected.shape, expected.dtype, _numbers(expected.values or ()))
    else:
        at = _at(cell, cell.expected, digits) if cell else ""
        right = answer(expected.shape, expected.dtype, at) if expected else at

    def side(entry: Entry, error: str = "") -> str:
        if entry.verdict in _WITHOUT_ANSWER:
            return f"{_WITHOUT_ANSWER[entry.verdict]}{': ' + error.splitlines()[0] if error else ''}"
        if entry.verdict == "match" or entry.right_values:
            words = right or "as the reference"
        elif in_full or (entry.values is not None and not cell):
            words = answer(entry.shape, entry.dtype, _numbers(entry.values or ()))
        else:
            words = answer(entry.shape, entry.dtype, _wrong_cells(entry, cell, digits))
        declared = "" if entry.inferred is None else f", declared as {_numbers(entry.inferred)}"
        facts = error if DEPENDS_ON_EARLIER_CALL.name in entry.facts and error else sentence(read_causes(entry.facts))
        return f"{words}{declared}{'; ' + facts if entry.facts else ''}"

    before, after = side(old), side(new, result.reason.strip() if result else "")
    if before == after and old.verdict == new.verdict:
        by_digest = bool(old.digest and new.digest)
        before, after = (f"{before}; checksum {_checksum(entry, by_digest)}" for entry in (old, new))
    return before, after, right


def _checksum(entry: Entry, by_digest: bool) -> object:
    return entry.digest if by_digest or not entry.sums else entry.sums[0]


def _around(departure: Departure) -> Sequence[str]:
    cell = departure.first
    digits = 7 if _number(cell.actual, 7) != _number(cell.expected, 7) else 17
    changed = f"{_at(cell, cell.actual, digits)} ({departure.count:,} changed)"
    right = "no such cell" if departure.reference is None else _at(cell, departure.reference, digits)
    return _at(cell, cell.expected, digits), changed, right


def _telling_cell(old: Entry, new: Entry) -> KeptCell | None:
    """The first where the two answers are known to part, else the first wrong one."""
    if moved := moved_cell(old.cells, new.cells):
        return moved
    places = [(cell.of, cell.at) for cell in old.cells]
    fresh = (cell for cell in new.cells if (cell.of, cell.at) not in places)
    return next(fresh, None) or next(iter(old.cells), None)


def _wrong_cells(entry: Entry, telling: KeptCell | None, digits: int) -> str:
    if telling is None or not entry.cells:
        return ""
    cell = next((c for c in entry.cells if (c.of, c.at) == (telling.of, telling.at)), entry.cells[0])
    return f"{_at(cell, cell.actual, digits)} ({entry.wrong:,} wrong)"


def _at(cell: KeptCell, value: Cell, digits: int) -> str:
    return f"{'index ' if cell.of == 'indices' else ''}{_number(value, digits)} at {cell.at}"


def _numbers(values: Iterable[Cell]) -> str:
    return f"[{', '.join(_number(value, 7) for value in values)}]"


def _number(value: Cell, digits: int) -> str:
    return f"{value:.{digits}g}" if isinstance(value, float) else str(value)
