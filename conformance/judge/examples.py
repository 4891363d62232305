"""A judged case made fit to show: the numbers, the window behind the first wrong one, and a script."""

import itertools
import math
from collections.abc import Sequence

import msgspec
import numpy as np

from conformance.casefile.case import Case
from conformance.casefile.spelling import case_record
from conformance.comparing.answers import compare
from conformance.core.dtypes import Array, Shape
from conformance.core.problem import Output, Problem
from conformance.judge.judge import Judge
from conformance.judge.judgement import Judgement
from conformance.judge.prepared import PreparedCase
from conformance.judge.route_scripts import route_script
from conformance.operators.causes import READS_OUTSIDE_INPUT, names_of, read_causes
from conformance.programs.scripts import can_be_spelt, numpy_name
from conformance.results.findings import unshrunk_example
from conformance.results.records import Example, Result, Window
from conformance.results.tensors import MAX_CELLS, tensor
from conformance.workers import planning
from conformance.workers.routed import RoutedSession
from conformance.workers.scripts import call_script

_READABLE_CELLS = 24


def example(judge: Judge, case: Case, judgement: Judgement) -> Example:
    case, judgement = judgement.on_probe or (case, judgement)
    session, program, actual, prepared = judge.session, judgement.program, judgement.output, PreparedCase(case)
    operands, wrong, first_wrong, window = prepared.operands, list[int](), None, None
    problem = prepared.problem(program) if program.meaning and not case.invalid else None
    expected = judgement.unrouted.output if judgement.unrouted else problem.answer() if problem else None
    if problem and expected and actual and actual.values.ndim == expected.values.ndim:
        difference = compare(problem, expected, actual, prepared.allowance)
        wrong = np.flatnonzero(difference.mask)[:MAX_CELLS].tolist() if difference else []
        if wrong:
            first_wrong = tuple(map(int, np.unravel_index(wrong[0], actual.values.shape)))
            window = _window(problem, first_wrong)
    declared = list(judgement.declared_shape or ())
    if isinstance(session, RoutedSession) and not judgement.fails_without_route:
        source = route_script(session, judgement, operands)
    else:
        repeat = judgement.erratic and READS_OUTSIDE_INPUT not in judgement.causes
        source = call_script(
            session,
            program,
            operands,
            _expectation([operands[name] for name in program.inputs], expected, None if repeat else first_wrong),
            repeat=repeat,
            verdict=judgement.verdict,
            declared=bool(declared),
            causes=judgement.causes,
            after=judgement.after,
        )
    return Example(
        case=case_record(case),
        call=session.printer.one_line(program),
        input=tensor(Output(operands["x"])),
        operands={operand.key: tensor(Output(operands[operand.name])) for operand in program.operands},
        script=source,
        expected=expected and tensor(expected),
        actual=actual and tensor(actual),
        wrong=wrong,
        window=window,
        reason=f"declared before it ran: {declared}" if declared else judgement.reason,
        causes=names_of(judgement.causes),
        declared_shape=declared or None,
        exported=judgement.exported,
    )


def as_first_seen(judge: Judge, case: Case, result: Result) -> Example | None:
    """For a result whose fault did not show when it ran again, or whose case is too large to shrink."""
    if (program := planning.replanned(judge.session, result.api, case)) is None:
        return None
    causes = tuple(read_causes(result.causes))
    made = example(judge, case, Judgement(program=program, verdict=result.verdict, causes=causes, reason=result.reason))
    stored = unshrunk_example(result, made.case, None if result.quirks is not None else made.expected)
    return msgspec.structs.replace(stored, input=made.input, operands=made.operands, script=made.script)


def _expectation(inputs: Sequence[Array], expected: Output | None, at: Shape | None) -> list[str]:
    """How a script ends. Of an output that is too long to compare by eye, it also prints the wrong cell `at`."""
    if expected is None:
        return ["# expected: an error"]
    dtype, is_spelt = inputs[0].dtype.name, can_be_spelt(inputs)
    is_short = expected.values.size <= _READABLE_CELLS
    singled_out = at if is_spelt and not is_short and _has_cell(expected, at) else None
    parts = {"values": expected.values.astype(numpy_name(inputs[0])), "indices": expected.indices}
    known = {name: part for name, part in parts.items() if part is not None}
    in_full = is_spelt and expected.values.size <= MAX_CELLS and not singled_out
    numbers = "".join(f" {part.tolist()}" for part in known.values()) if in_full else ""
    lines = [f"# expected: {dtype} {expected.values.shape}{numbers}"]
    if singled_out:
        cells = ", ".join(f"{name}{list(singled_out)}" for name in known)
        lines.append(f'print("the first wrong cell:", {cells})')
        lines.append(f"# expected: {' '.join(str(part[singled_out]) for part in known.values())}")
    return lines


def _has_cell(output: Output, at: Shape | None) -> bool:
    return at is not None and all(i < size for i, size in zip(at, output.values.shape, strict=True))


def _window(problem: Problem, at: Shape) -> Window | None:
    """Of an output cell. For a cell of a gradient, that of the only output which reads it."""
    if problem.wrt != "x":
        return None
    if problem.is_gradient:
        outputs = itertools.islice(np.ndindex(shape := problem.forward.output_shape()), MAX_CELLS)
        readers = [window for output in outputs if (window := _window(problem.forward, output)) and _holds(window, at)]
        return readers[0] if len(readers) == 1 and math.prod(shape) <= MAX_CELLS else None
    found = problem.operation.provenance(problem.x.shape, at)
    return found and Window(
        list(at), found.padding, [list(map(int, cells[:MAX_CELLS])) for cells in found.cells], found.divisor
    )


def _holds(window: Window, at: Shape) -> bool:
    return all(i in cells for i, cells in zip(at, window.cells, strict=True))
