"""A judged case made fit to show: the numbers, the window behind the first wrong one, and a script."""

import inspect
import itertools
import math
from collections.abc import Mapping, Sequence

import msgspec
import numpy as np

from conformance.casefile.case import Case
from conformance.casefile.spelling import case_record
from conformance.comparing.answers import compare
from conformance.core.dtypes import Array, Shape
from conformance.core.problem import Output, Problem
from conformance.judge import planning
from conformance.judge.judge import Judge
from conformance.judge.judgement import Judgement
from conformance.judge.prepared import PreparedCase
from conformance.judge.route_scripts import route_script
from conformance.operators.causes import MODIFIES_INPUT, NOT_ADJOINT, READS_OUTSIDE_INPUT, Cause, names_of, read_causes
from conformance.programs import scripts
from conformance.programs.printer import block
from conformance.programs.program import Program
from conformance.programs.scripts import SPELT_CELLS, assigned
from conformance.results.findings import unshrunk_example
from conformance.results.records import Example, Result, Verdict, Window
from conformance.results.tensors import MAX_CELLS, tensor
from conformance.workers.memory import M_PERTURB, guarded
from conformance.workers.replies import Request
from conformance.workers.routed import RoutedSession
from conformance.workers.session import Session
from conformance.workers.stray import GUARD, LITTER

_READABLE_CELLS = 24
_AMONG_GUARDS = f"""\
def operator(*tensors, plain=operator):
    return plain(*(to_shared_tensor(guarded(to_array(tensor), {GUARD})) for tensor in tensors))
"""
_WATCHING = """\
def operator(*tensors, plain=operator):
    print("input before:", *(to_array(tensor).tolist() for tensor in tensors))
    result = plain(*tensors)
    print("input after: ", *(to_array(tensor).tolist() for tensor in tensors))
    return result
"""
_LITTERING = f"""
import ctypes

# Unused memory holds zeros in a new process, which can hide this. With glibc, the next line has it hold other bytes.
getattr(ctypes.CDLL(None), "mallopt", lambda *_: None)({M_PERTURB}, {LITTER ^ 0xFF})
# What is printed may change from one run to the next."""
_DYING_AT_ONCE = """
import signal

# A framework's own handler can hang where a broken heap was the reason to abort.
signal.signal(signal.SIGABRT, signal.SIG_DFL)"""
_BY_DIFFERENCES = """\
# Each cell moves toward the wider of its gaps to the other numbers, so that it passes none of them.
differences = np.zeros(x.shape)
for at in np.ndindex(x.shape):
    gaps = np.append(x, 0).astype("float64") - x[at]
    up, down = gaps[gaps > 0].min(initial=1 / 32), gaps[gaps < 0].max(initial=-1 / 32)
    moved, step = x.copy(), (up if up >= -down else down) / 2
    moved[at] += step
    change = run_forward(moved{others})[0] - output[0]
    differences[at] = np.nansum(change * fitted(dy, change.shape)) / step
print("by finite differences of the forward pass:", (differences.round(3) + 0).tolist())"""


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
        source = script(
            session,
            program,
            operands,
            expected,
            at=first_wrong,
            repeat=judgement.erratic and READS_OUTSIDE_INPUT not in judgement.causes,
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


def script(
    session: Session,
    program: Program,
    operands: Mapping[str, Array],
    expected: Output | None,
    *,
    at: Shape | None = None,
    repeat: bool = False,
    verdict: Verdict = "differs",
    declared: bool = False,
    causes: Sequence[Cause] = (),
    after: Sequence[Request] = (),
) -> str:
    """The program that the worker ran, with its operands, as a file that needs nothing of ours.

    Of an output that is too long to compare by eye, it also prints the wrong cell `at`. It first makes the calls
    that the fault comes `after`, and holds whatever probe it takes to see the `verdict` and `causes`.
    """
    x, names = operands["x"], program.inputs
    dtype = "float32" if x.dtype.name == "bfloat16" else x.dtype.name
    lines = [line for name in names for line in assigned(name, operands[name])]
    is_spelt = all(operands[name].size <= SPELT_CELLS for name in names)
    shown = "dtype, values.shape, values.tolist()" if is_spelt else "dtype, values.shape"
    # An unpooling has an operand named `indices`, which a second call needs again.
    indices = "_" if "indices" in names else "indices"
    results = f"values, {indices}, dtype, output" if program.gradient else f"values, {indices}, dtype"
    has_indices = program.has_indices and not program.gradient
    calling = [
        f"{results} = run({', '.join(f'{name}.copy()' for name in names)})",
        f"print({shown}{', indices.tolist()' if has_indices else ''})",
    ]
    lines += [_LITTERING] if verdict == "unstable" and session.controls_memory else []
    lines += [_DYING_AT_ONCE] if verdict == "crash" else []
    lines += _repeated(calling) if repeat else calling
    if expected is None:
        lines.append("# expected: an error")
    else:
        is_short = expected.values.size <= _READABLE_CELLS
        singled_out = at if is_spelt and not is_short and not repeat and _has_cell(expected, at) else None
        parts = {"values": expected.values.astype(dtype), "indices": expected.indices}
        known = {name: part for name, part in parts.items() if part is not None}
        in_full = is_spelt and expected.values.size <= MAX_CELLS and not singled_out
        numbers = "".join(f" {part.tolist()}" for part in known.values()) if in_full else ""
        lines.append(f"# expected: {x.dtype.name} {expected.values.shape}{numbers}")
        if singled_out:
            cells = ", ".join(f"{name}{list(singled_out)}" for name in known)
            lines.append(f'print("the first wrong cell:", {cells})')
            lines.append(f"# expected: {' '.join(str(part[singled_out]) for part in known.values())}")
    lines += ["", session.dialect.declaring.replace("run(x)", f"run({', '.join(names)})")] if declared else []
    if NOT_ADJOINT in causes and x.size <= MAX_CELLS:
        lines += ["", _BY_DIFFERENCES.format(others="".join(f", {name}" for name in names[1:-1]))]
    definitions = [
        *(_earlier_call(session, request) for request in after),
        session.printer.runnable(program, x.dtype.name),
    ]
    probes = [inspect.getsource(guarded), _AMONG_GUARDS] if READS_OUTSIDE_INPUT in causes else []
    probes += [_WATCHING] if MODIFIES_INPUT in causes else []
    definitions += [session.printer.conversions(x.dtype.name), *probes] if probes else []
    return scripts.script(scripts.head(session.dialect), *definitions, "\n".join(lines))


def _repeated(lines: Sequence[str]) -> list[str]:
    """An erratic call may raise one time and answer the next, so an error does not end the loop."""
    attempt = [
        "try:",
        block(lines),
        "except Exception as error:",
        block(['print("raises", type(error).__name__, error)']),
    ]
    return ["for _ in range(4):", block(attempt)]


def _earlier_call(session: Session, request: Request) -> str:
    program, operands = request.program, request.operands
    source = session.printer.runnable(program, operands["x"].dtype.name)
    lines = [
        "# Without this earlier call, the answer below is another.",
        *(line for name in program.inputs for line in assigned(name, operands[name])),
        "try:",
        f"    run({', '.join(program.inputs)})",
        "except Exception as error:",
        "    print(error)",
    ]
    return "\n".join([source, "", *lines, ""])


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
