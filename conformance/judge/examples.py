"""A judged case made fit to show: the numbers, the window behind the first wrong one, and a script."""

import inspect
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from conformance.adapters.call import literal
from conformance.casefile.case import Case
from conformance.casefile.fills import materialise, operands_of
from conformance.casefile.spelling import case_record
from conformance.core.dtypes import Array, Shape
from conformance.core.problem import Output, Problem
from conformance.judge.agreement import wrong_mask
from conformance.judge.bounds import Allowance
from conformance.judge.judge import Judge, Judgement
from conformance.judge.stray import GUARD
from conformance.lowering import code
from conformance.lowering.plan import Plan
from conformance.results.records import Example, Window
from conformance.results.tensors import MAX_CELLS, tensor
from conformance.runner.memory import guarded
from conformance.runner.session import Request, Session, conversions

_SPELT_CELLS = 4096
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


def example(judge: Judge, case: Case, judgement: Judgement) -> Example:
    session, plan, actual = judge.session, judgement.plan, judgement.output
    if judgement.probe is not None:
        given = replace(case.input, shape=judgement.probe.shape, values=judgement.probe, file=None)
        case = replace(case, input=given, expect=None)
        actual = session.output(plan, operands_of(case))
    x, wrong, first_wrong, window = materialise(case.input), [], None, None
    problem = Problem(plan.meaning, operands_of(case)) if plan.meaning and not case.invalid else None
    expected = problem.answer() if problem else None
    if problem and expected and actual and actual.values.ndim == expected.values.ndim:
        allowance = Allowance(case.tolerance, exact_sums=judgement.probe is not None)
        wrong = np.flatnonzero(wrong_mask(problem, expected, actual, allowance))[:MAX_CELLS].tolist()
        if wrong:
            first_wrong = tuple(map(int, np.unravel_index(wrong[0], actual.values.shape)))
            window = _window(problem, first_wrong)
    declared = judgement.evidence and judgement.evidence.inferred_shape
    source = script(
        session,
        plan,
        x,
        expected,
        at=first_wrong,
        repeat=judgement.erratic and "reads_outside_input" not in judgement.causes,
        declared=bool(declared),
        causes=judgement.causes,
        after=judgement.after,
    )
    return Example(
        case=case_record(case),
        call=code.shown(session.framework, session.dialect, plan),
        input=tensor(Output(x)),
        script=source,
        expected=expected and tensor(expected),
        actual=actual and tensor(actual),
        wrong=wrong,
        window=window,
        reason=f"declared before it ran: {declared}" if declared else judgement.reason[:1000],
        causes=list(judgement.causes),
        declared_shape=declared or None,
    )


def script(
    session: Session,
    plan: Plan,
    x: Array,
    expected: Output | None,
    *,
    at: Shape | None = None,
    repeat: bool = False,
    declared: bool = False,
    causes: Sequence[str] = (),
    after: Sequence[Request] = (),
) -> str:
    """The program that the worker ran, with its input, as a file that needs nothing of ours.

    Of an output that is too long to compare by eye, it also prints the wrong cell `at`. It first makes the calls
    that the fault comes `after`, and holds whatever probe it takes to see one of the `causes`.
    """
    dtype = "float32" if x.dtype.name == "bfloat16" else x.dtype.name
    lines = _spelt(x)
    shown = "dtype, values.shape, values.tolist()" if x.size <= _SPELT_CELLS else "dtype, values.shape"
    calling = [
        "values, indices, dtype = run(x.copy())",
        f"print({shown}{', indices.tolist()' if plan.has_indices else ''})",
    ]
    lines += ["for _ in range(4):", *(f"    {line}" for line in calling)] if repeat else calling
    if expected is None:
        lines.append("# expected: an error")
    else:
        is_spelt, is_short = x.size <= _SPELT_CELLS, expected.values.size <= _READABLE_CELLS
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
    lines += ["", session.dialect.declaring] if declared else []
    definitions = [
        *(_earlier_call(session, request) for request in after),
        code.program(session.framework, session.dialect, plan, x.dtype.name),
    ]
    probes = [inspect.getsource(guarded), _AMONG_GUARDS] if "reads_outside_input" in causes else []
    probes += [_WATCHING] if "modifies_input" in causes else []
    definitions += [conversions(session.dialect, x.dtype.name), *probes] if probes else []
    return code.script(session.dialect, "\n\n".join(definitions), "\n".join(lines))


def _spelt(x: Array) -> list[str]:
    dtype = "float32" if x.dtype.name == "bfloat16" else x.dtype.name
    if not x.size:
        return [f"x = np.zeros({x.shape}, {dtype!r})"]
    if x.size <= _SPELT_CELLS:
        return [f"x = np.array({literal(x.astype(dtype).tolist())}, {dtype!r})"]
    return [
        "# The case's own numbers are too many to write out.",
        f"x = (np.random.RandomState(0).uniform(-100, 100, {x.shape})).astype({dtype!r})",
    ]


def _earlier_call(session: Session, request: Request) -> str:
    x = request.operands["x"]
    program = code.program(session.framework, session.dialect, request.plan, x.dtype.name)
    lines = ["# Without this earlier call, the answer below is another.", *_spelt(x), "try:", "    run(x)"]
    return "\n".join([program, "", *lines, "except Exception as error:", "    print(error)", ""])


def _has_cell(output: Output, at: Shape | None) -> bool:
    return at is not None and all(i < size for i, size in zip(at, output.values.shape, strict=True))


def _window(problem: Problem, at: Shape) -> Window | None:
    found = problem.operation.provenance(problem.x.shape, at)
    return found and Window(
        list(at), found.padding, [list(map(int, cells[:MAX_CELLS])) for cells in found.cells], found.divisor
    )
