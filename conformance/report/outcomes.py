"""What a call was given and what it gave, in a few words. For two calls, the words show where they part."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from conformance.comparing.answers import Difference
from conformance.comparing.recorded import difference
from conformance.core.problem import Output
from conformance.operators import OPERANDS
from conformance.operators.causes import INFERS_OTHER_SHAPE, read_causes
from conformance.report import grids, text
from conformance.results.changes import WrongCell
from conformance.results.parts import Cell
from conformance.results.records import CaseRecord, Result, Tensor
from conformance.results.tensors import MAX_CELLS, input_of, tensor

_FEW_NUMBERS = 8


class Discrepancy(NamedTuple):
    """Where two answers differ."""

    words: tuple[str, str]
    cell: WrongCell | None = None
    """The one that the words single out, if they do."""
    probe: str = ""
    """What the two calls were given, if not the case's own numbers."""


def operands(case: CaseRecord) -> str:
    """Such as "float32 [1, 1, 3]: 1 2 3; dy [1, 1, 2]: 1 2". Further operands go by their names in a call."""
    numbers = _few_generated(case)

    def with_numbers(words: str, name: str, stored: Tensor) -> str:
        known = stored if stored.values else numbers.get(name, stored)
        return f"{words}: {_numbers(known)}" if _is_few(known) else words

    names, x = {operand.key: name for name, operand in OPERANDS.items()}, input_of(case)
    parts = [with_numbers(grids.described(x), "x", x)]
    for key, spelt in case.operands.items():
        name, stored = names.get(key, key), input_of(replace(case, input=spelt))
        parts.append(with_numbers(f"{name} {text.shape(stored.shape)}", name, stored))
    return "; ".join(parts)


def _few_generated(case: CaseRecord) -> dict[str, Tensor]:
    """By name, the operands of a small case that leaves some numbers to a fill."""
    stored = [input_of(replace(case, input=spelt)) for spelt in (case.input, *case.operands.values())]
    sizes = [math.prod(one.shape) for one in stored]
    lacks_some = any(not one.values and 0 < size <= _FEW_NUMBERS for one, size in zip(stored, sizes, strict=True))
    if not lacks_some or max(sizes) > MAX_CELLS:
        return {}
    # A report that needs no numbers should not wait for the frameworks' declarations to load.
    from conformance.casefile.recorded import recorded_problem

    problem, _ = recorded_problem(case)
    return {name: tensor(Output(array)) for name, array in problem.operands.items()} if problem else {}


def side_by_side(case: CaseRecord, source: Result | None, target: Result | None) -> tuple[str, str]:
    found = discrepancy(case, source, target)
    ours, theirs = found.words if found else (None, None)
    return _outcome(case, source, ours), _outcome(case, target, theirs)


def _outcome(case: CaseRecord, result: Result | None, answer: str | None) -> str:
    if result is None:
        return "was not run"
    if result.output is None:
        return first_line(result.reason) or result.verdict
    answer = answer or (_numbers(result.output) if _is_few(result.output) else grids.described(result.output))
    # A gradient stands beside the call, and would be taken for its output.
    label = f"gradient of the {case.wrt}: " if case.is_gradient else ""
    is_rearranged = result.weights and result.weights != case.operands.get("weights", {}).get("shape")
    weights = f", with w rearranged to {text.shape(result.weights or ())}" if is_rearranged else ""
    return "; ".join([label + answer + weights, *_beside_the_answer(result)])


def _beside_the_answer(result: Result) -> Iterator[str]:
    """What is wrong with a call whose numbers may well be right."""
    if result.verdict == "unstable":
        yield first_line(result.reason) or "the same call gave different answers"
    declared = result.evidence.inferred_shape if result.evidence else None
    if declared is not None:
        yield f"but it declares the shape {text.shape(declared)}"
    for cause in read_causes(result.causes):
        if cause.is_beside_answer and (cause != INFERS_OTHER_SHAPE or declared is None):
            yield f"it {cause.sentence}"


def discrepancy(case: CaseRecord, source: Result | None, target: Result | None) -> Discrepancy | None:
    """None where the results hold no difference between the two answers."""
    if source is None or target is None or (ours := source.output) is None or (theirs := target.output) is None:
        return None
    if ours.dtype != theirs.dtype:
        return Discrepancy((ours.dtype, theirs.dtype))
    found = difference(case, ours, theirs) if ours.shape == theirs.shape else None
    if found is None and ours.shape == theirs.shape and (cells := _from_the_evidence(source, target)):
        return cells
    return told_apart(ours, theirs, found)


def told_apart(ours: Tensor, theirs: Tensor, found: Difference | None) -> Discrepancy | None:
    """Two answers in full if they are short, and else by their shapes or the first cell of the difference `found`."""
    if _is_few(ours) and _is_few(theirs) and (ours.values, ours.indices) != (theirs.values, theirs.indices):
        digits = text.digits_apart(zip(ours.values or (), theirs.values or (), strict=False))
        return Discrepancy((_numbers(ours, digits), _numbers(theirs, digits)))
    if ours.shape != theirs.shape:
        return Discrepancy((f"shape {text.shape(ours.shape)}", f"shape {text.shape(theirs.shape)}"))
    first = next(iter(found.cells()), None) if found else None
    return Discrepancy(_at(first, first.expected, first.actual), first) if first else None


def _from_the_evidence(source: Result, target: Result) -> Discrepancy | None:
    """A wrong cell of one side, for which the other's number is known too. It may be a cell of a probe's answer."""
    for wrong, other in ((target, source), (source, target)):
        if wrong.verdict == "match" or wrong.evidence is None:
            continue
        given = f", given {wrong.evidence.probe}" if wrong.evidence.probe else ""
        for cell in wrong.evidence.cells:
            if (number := _number_at(other, wrong, cell)) is not None and number != cell.actual:
                ours, theirs = _at(cell, number, cell.actual) if wrong is target else _at(cell, cell.actual, number)
                return Discrepancy((ours + given, theirs + given), cell, wrong.evidence.probe or "")
    return None


def _number_at(result: Result, wrong: Result, cell: WrongCell) -> Cell | None:
    """What `result` has in a cell of the other's evidence. Evidence lists the first wrong cells, in order."""
    assert wrong.evidence
    if result.quirks != wrong.quirks:  # The evidence of a route holds its framework's number, not the reference's.
        return None
    if result.verdict == "match":
        return cell.expected
    evidence = result.evidence
    if evidence is None or evidence.probe != wrong.evidence.probe or evidence.expected_shape is not None:
        return None
    alike = [one for one in evidence.cells if one.of == cell.of]
    if same := [one for one in alike if one.at == cell.at]:
        return same[0].actual
    is_right_there = evidence.count <= len(evidence.cells) or any(one.at > cell.at for one in alike)
    return cell.expected if evidence.cells and is_right_there else None


def _at(cell: WrongCell, ours: Cell, theirs: Cell) -> tuple[str, str]:
    digits, what = text.digits_apart([(ours, theirs)]), "index " if cell.of == "indices" else ""
    one, other = (f"{what}{text.number(number, digits)} at {text.shape(cell.at)}" for number in (ours, theirs))
    return one, other


def _is_few(numbers: Tensor) -> bool:
    return 0 < len(numbers.values or ()) <= _FEW_NUMBERS


def _numbers(numbers: Tensor, digits: int = 6) -> str:
    values = " ".join(text.number(cell, digits) for cell in numbers.values or ())
    return f"{values}, indices {' '.join(map(str, numbers.indices))}" if numbers.indices else values


def first_line(error: str) -> str:
    """An error's first line, which ends in "..." if there is more."""
    first, _, rest = error.strip().partition("\n")
    return text.line(f"{first} ..." if rest else first, 300)


def whole_error(result: Result) -> str:
    """Where the call gave no answer, and its outcome in a few words does not hold all that was said."""
    is_cut = first_line(result.reason) != text.visible(result.reason.strip())
    return result.reason if result.output is None and is_cut else ""
