"""A change of behaviour in words: what happened, and the old answer, the new one and the reference side by side."""

from collections.abc import Iterable, Sequence

from conformance.gate.baseline import Entry, StoredCell, few_values
from conformance.gate.entries import moved_cell, same_answer
from conformance.operators.causes import sentence
from conformance.results import records
from conformance.results.parts import Cell

_SHAPE_CAUSE = "infers_other_shape"
_WITHOUT_ANSWER = {
    "rejected": "raises",
    "timeout": "hangs",
    "erratic": "crashes or gives garbage",
    "unsupported": "not run",
}


def causes(kind: str, old: Entry, new: Entry) -> list[str]:
    """Those that the change is about."""
    if kind == "noted":
        return []
    shown, other = (old, new) if kind == "fixed" else (new, old)
    return [cause for cause in shown.causes if cause != _SHAPE_CAUSE or shown.inferred != other.inferred]


def summary(kind: str, old: Entry, new: Entry) -> str:
    named = causes(kind, old, new)
    if old.verdict == "erratic":
        return f"was erratic, and now {_doing(new)}"
    if kind == "fixed" and named:
        return "no longer " + sentence(named).replace("; ", "; no longer ")
    if old.verdict != "differs" or new.verdict != "differs" or kind != "changed":
        return f"now {_doing(new)}"
    if same_answer(old, new):
        return "gives the same answer, but declares another shape than before"
    return f"gives another wrong answer{': ' + sentence(named) if named else ''}"


def _doing(entry: Entry) -> str:
    if entry.verdict == "match":
        return "agrees with the reference"
    if entry.right_values:
        return "gives the right values"
    return _WITHOUT_ANSWER.get(entry.verdict) or sentence(entry.causes)


def sides(old: Entry, new: Entry, result: records.Result | None, reference: records.Result | None) -> Sequence[str]:
    """The old answer, the new one and the right one: all in full where they are short, else by one telling cell.

    `result` is what `new` was made from. Baselines lack it and the reference's, so their sides say less.
    """
    cell = _telling_cell(old, new)
    expected = reference.output if reference else None
    wrong = [entry for entry in (old, new) if entry.verdict == "differs" and not entry.right_values]
    shapes = {tuple(side.shape or ()) for side in (*wrong, expected) if side}
    dtypes = {side.dtype for side in (*wrong, expected) if side}
    digits = 7 if cell is None or _number(cell.actual, 7) != _number(cell.expected, 7) else 17
    all_short = few_values(expected) is not None and all(entry.values is not None for entry in wrong)
    in_full = all_short and digits == 7 and not (cell and cell.of == "indices")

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
            return f"{_WITHOUT_ANSWER[entry.verdict]}{': ' + error.splitlines()[0][:200] if error else ''}"
        if entry.verdict == "match" or entry.right_values:
            words = right or "as the reference"
        elif in_full or (entry.values is not None and not cell):
            words = answer(entry.shape, entry.dtype, _numbers(entry.values or ()))
        else:
            words = answer(entry.shape, entry.dtype, _wrong_cells(entry, cell, digits))
        return words if entry.inferred is None else f"{words}, declared as {_numbers(entry.inferred)}"

    before, after = side(old), side(new, result.reason.strip() if result else "")
    if before == after:
        before, after = (f"{before}; checksum {entry.sums[0] if entry.sums else entry.digest}" for entry in (old, new))
    return before, after, right


def _telling_cell(old: Entry, new: Entry) -> StoredCell | None:
    """The first where the two answers are known to part, else the first wrong one."""
    if moved := moved_cell(old, new):
        return moved[1]
    places = [(cell.of, cell.at) for cell in old.cells]
    fresh = (cell for cell in new.cells if (cell.of, cell.at) not in places)
    return next(fresh, None) or next(iter(old.cells), None)


def _wrong_cells(entry: Entry, telling: StoredCell | None, digits: int) -> str:
    if telling is None or not entry.cells:
        return ""
    cell = next((c for c in entry.cells if (c.of, c.at) == (telling.of, telling.at)), entry.cells[0])
    return f"{_at(cell, cell.actual, digits)} ({entry.wrong:,} wrong)"


def _at(cell: StoredCell, value: Cell, digits: int) -> str:
    return f"{'index ' if cell.of == 'indices' else ''}{_number(value, digits)} at {cell.at}"


def _numbers(values: Iterable[Cell]) -> str:
    return f"[{', '.join(_number(value, 7) for value in values)}]"


def _number(value: Cell, digits: int) -> str:
    return f"{value:.{digits}g}" if isinstance(value, float) else str(value)
