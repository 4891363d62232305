"""A judged case made fit to show: the numbers, the window behind the first wrong one, and a script."""

import math
from dataclasses import replace

import numpy as np

from conformance.adapters.call import literal
from conformance.casefile.case import Case
from conformance.casefile.fills import materialise
from conformance.casefile.spelling import case_record
from conformance.core.dtypes import Array, Shape
from conformance.core.errors import InvalidCase
from conformance.core.geometry import FILL, Sliding, index_maps, pooled_axes, windows
from conformance.core.operation import AVERAGES, Operation, Output
from conformance.judge.agreement import wrong_cells
from conformance.judge.bounds import Rule
from conformance.judge.judge import Judge, Judgement
from conformance.kernels.compute import compute
from conformance.lowering import code
from conformance.lowering.plan import Plan
from conformance.results.records import Example, Window
from conformance.results.tensors import MAX_CELLS, tensor
from conformance.runner.session import Session

_SPELT_CELLS = 4096


def example(judge: Judge, case: Case, judgement: Judgement) -> Example:
    session, plan, actual = judge.session, judgement.plan, judgement.output
    if judgement.probe is not None:
        given = replace(case.input, shape=judgement.probe.shape, values=judgement.probe, file=None)
        case, actual = replace(case, input=given, expect=None), session.run(plan, judgement.probe).output
    x, operation = materialise(case.input), plan.meaning
    expected = compute(operation, x) if operation and not case.invalid else None
    wrong, window = [], None
    if operation and expected and actual:
        rule = Rule(case.tolerance, exact_sums=judgement.probe is not None)
        wrong = _wrong_positions(operation, x, expected, actual, rule)
        if wrong and actual.values.ndim == expected.values.ndim:
            at = tuple(map(int, np.unravel_index(wrong[0], actual.values.shape)))
            window = _window(operation, x.shape, at, judgement)
    declared = judgement.evidence and judgement.evidence.inferred_shape
    return Example(
        case_record(case),
        code.shown(session.framework, session.dialect, plan),
        tensor(Output(x)),
        script(session, plan, x, expected, repeat=judgement.erratic, declared=bool(declared)),
        expected and tensor(expected),
        actual and tensor(actual),
        wrong,
        window,
        f"declared before it ran: {declared}" if declared else judgement.reason[:1000],
    )


def script(
    session: Session, plan: Plan, x: Array, expected: Output | None, *, repeat: bool = False, declared: bool = False
) -> str:
    """The program that the worker ran, with its input, as a file that needs nothing of ours."""
    dtype = "float32" if x.dtype.name == "bfloat16" else x.dtype.name
    if not x.size:
        lines = [f"x = np.zeros({x.shape}, {dtype!r})"]
    elif x.size <= _SPELT_CELLS:
        lines = [f"x = np.array({literal(x.astype(dtype).tolist())}, {dtype!r})"]
    else:
        lines = [
            "# The case's own numbers are too many to write out.",
            f"x = (np.random.RandomState(0).uniform(-100, 100, {x.shape})).astype({dtype!r})",
        ]
    shown = "dtype, values.shape, values.tolist()" if x.size <= _SPELT_CELLS else "dtype, values.shape"
    calling = ["values, indices, dtype = run(x.copy())", f"print({shown}{', indices.tolist()' * plan.has_indices})"]
    lines += ["for _ in range(4):", *(f"    {line}" for line in calling)] if repeat else calling
    if expected is None:
        lines.append("# expected: an error")
    else:
        small = max(x.size, expected.values.size) <= MAX_CELLS
        parts = [expected.values.astype(dtype), expected.indices] if small else []
        numbers = "".join(f" {part.tolist()}" for part in parts if part is not None)
        lines.append(f"# expected: {x.dtype.name} {expected.values.shape}{numbers}")
    lines += ["", session.dialect.declaring] * declared
    return code.script(
        session.dialect, code.program(session.framework, session.dialect, plan, x.dtype.name), "\n".join(lines)
    )


def _wrong_positions(operation: Operation, x: Array, expected: Output, actual: Output, rule: Rule) -> list[int]:
    """Cells beyond the expected shape are wrong too."""
    shape = actual.values.shape
    if actual.values.ndim != expected.values.ndim:
        return []
    marked = np.ones(shape, bool)
    marked[tuple(map(slice, expected.values.shape))] = False
    for _, block, wrong, _ in wrong_cells(operation, x, expected, actual, rule):
        if wrong.shape == marked[block].shape:
            marked[block] |= wrong
    return [int(position) for position in np.flatnonzero(marked)[:MAX_CELLS]]


def _window(operation: Operation, shape: Shape, at: Shape, judgement: Judgement) -> Window | None:
    if operation.op == "pad":
        maps = index_maps(operation, shape)
        sources = [
            [int(cells[i])] if i < len(cells) and cells[i] != FILL else [] for cells, i in zip(maps, at, strict=True)
        ]
        return Window(list(at), [list(pair) for pair in operation.pads], sources)
    kept = iter(at)
    dropped = operation.dropped_axes
    position = [0 if axis in dropped else next(kept) for axis in range(operation.rank)]
    try:
        axes = pooled_axes(operation, shape)
    except InvalidCase:
        return None
    # A window that should not exist is drawn where it would lie.
    axes = tuple(
        replace(a, length=max(a.length, i + 1)) if isinstance(a, Sliding) else a
        for a, i in zip(axes, position, strict=True)
    )
    if any(i >= axis.length for axis, i in zip(axes, position, strict=True)):
        return None
    spans = [(windows(axis), i) for axis, i in zip(axes, position, strict=True)]
    counted = math.prod(int((table.padded if operation.count_include_pad else table.count)[i]) for table, i in spans)
    shown = slice(operation.missing_axes, None)
    return Window(
        list(at),
        [[axis.begin, axis.end] if isinstance(axis, Sliding) else [0, 0] for axis in axes][shown],
        [[int(t.origin[i]) + j * t.step for j in range(min(t.full[i], MAX_CELLS))] for t, i in spans][shown],
        (operation.divisor or counted) if operation.op in AVERAGES else None,
    )
