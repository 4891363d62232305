"""Seeded random calls, and a check of a port that shares nothing with the code that verified it."""

import random
import textwrap
from collections import Counter

import numpy as np

from conformance.core.errors import InvalidCase
from conformance.core.operation import FIRST, LAST
from conformance.kernels.task import PAD_MODES
from conformance.lowering import code
from conformance.lowering.direct import direct_plans
from conformance.lowering.plan import Plan
from conformance.lowering.translation import Unspellable
from conformance.operators import resolve
from conformance.operators.pooling import NUMBERINGS
from conformance.porting.call import pasted_case
from conformance.porting.search import port_measured
from conformance.porting.source import measure

FRAMEWORKS = ("tensorflow", "mindspore", "paddle", "tvm", "torch", "jax", "onnxruntime")
OPS = (
    "max_pool",
    "max_pool",
    "avg_pool",
    "avg_pool",
    "pad",
    "pad",
    "lp_pool",
    "adaptive_max_pool",
    "adaptive_avg_pool",
)

RUN_PORTED = """
def main(code, x):
    scope = {{"__name__": "port"}}
    exec(code, scope)
    answer = scope["ported"]({to_tensor})
    return [np.asarray({to_numpy}) for one in (answer if isinstance(answer, (tuple, list)) else [answer])]
"""


def draw_operation(rng, op):
    rank, layout = rng.choice([3, 4, 4, 4, 5]), rng.choice([FIRST, LAST])
    axes = range(rank - 2)
    sizes, channels = [rng.randint(3, 6 if rank == 5 else 10) for _ in axes], rng.randint(1, 3)
    shape = (rng.randint(1, 2), *([channels, *sizes] if layout == FIRST else [*sizes, channels]))
    params = (
        {"indices": rng.choice(NUMBERINGS)} if op in ("max_pool", "adaptive_max_pool") and rng.random() < 0.4 else {}
    )
    if op == "pad":
        widths = rng.choice([[0, 1, 2], [0, 1, 2], [-1, 0, 1, 2], [0, 1, 7]])
        pairs, others = [[rng.choice(widths) for _ in "be"] for _ in axes], rng.choice([[0, 0]] * 4 + [[1, 0]])
        pads = [[0, 0], *([others, *pairs] if layout == FIRST else [*pairs, others])]
        params = {"pads": pads, "mode": rng.choice(PAD_MODES), "value": rng.choice([0, 1.5, -2])}
    elif op in ("adaptive_max_pool", "adaptive_avg_pool"):
        params["output_size"] = rng.choice([1, *[[rng.choice([None, 1, 2, 3, 4, 7]) for _ in axes]] * 3])
    else:
        kernel = [rng.randint(1, 4) for _ in axes]
        even, uneven = [rng.randint(0, k // 2) for k in kernel], [[rng.randrange(k) for _ in "be"] for k in kernel]
        params |= {
            "kernel": kernel,
            "stride": [rng.randint(1, 3) for _ in axes],
            "dilation": rng.choice([1, 1, 1, [rng.randint(1, 2) for _ in axes]]),
            "padding": rng.choice(["valid", "same", "same_lower", even, even, uneven]),
            "ceil_mode": rng.random() < 0.4,
        }
        if op == "avg_pool":
            params |= {"count_include_pad": rng.random() < 0.5, "divisor": rng.choice([None, None, None, 1, 3])}
        if op == "lp_pool":
            params["p"] = rng.choice([1, 2, 2, 3, 2.5])
    return resolve(op, params, rank, layout), shape


def draw_call(rng, session, dtype):
    """A call that one of the framework's APIs defines, with a shape on which it has some output."""
    while True:
        op = rng.choice(OPS)
        apis = [api for api in session.apis if op in api.ops]
        for _ in range(30 if apis else 0):
            operation, shape = draw_operation(rng, op)
            try:
                if 0 in operation.validate(shape, dtype):
                    continue
                plan = next(direct_plans(rng.choice(apis), operation, shape, dtype))
            except (InvalidCase, Unspellable):
                continue
            if not plan.before and plan.meaning == operation:
                return str(plan.calls[0]), shape


def run_code(session, text, x):
    dialect = session.dialect
    source = RUN_PORTED.format(to_tensor=dialect.to_tensor.format(x="x"), to_numpy=dialect.to_numpy.format(x="one"))
    return session.evaluate(source, code=text, x=x)


def source_code(session, call):
    (statement,) = code.statements(session.framework, session.dialect, Plan(call.api, (call,), None))
    return f"{code.prelude(session.dialect)}\ndef ported(x):\n{textwrap.indent(statement, '    ')}\n    return x\n"


def assert_equal(actual, expected, note):
    assert len(actual) == len(expected), note
    tolerance = {"float16": 2e-2, "float32": 2e-4}.get(expected[0].dtype.name, 1e-9)
    np.testing.assert_allclose(actual[0], expected[0], rtol=tolerance, atol=tolerance, strict=True, err_msg=note)
    for ours, theirs in zip(actual[1:], expected[1:], strict=True):
        np.testing.assert_array_equal(ours, theirs, err_msg=note)


def port_all_pairs(sessions, seed, calls, dtype="float32", sources=FRAMEWORKS, targets=FRAMEWORKS):
    """Ports `calls` calls of each source to every other framework, and checks each on numbers of its own.

    Returns a count of outcomes, and a line for each port that was not verified.
    """
    rng, numbers, tally, missed = random.Random(seed), np.random.default_rng(seed), Counter(), []
    for name in sources:
        origin, done = sessions(name), 0
        while done < calls:
            text, shape = draw_call(rng, origin, dtype)
            framework, case = pasted_case(text, shape, dtype)
            source = measure(framework, case, origin)
            if source.failure or source.notes:
                tally["calls that the source refuses"] += 1
                continue
            done += 1
            for other in (other for other in targets if other != name):
                found = port_measured(framework, case, source, origin, sessions(other))
                tally["ports"] += 1
                tally["verified"] += found.verified
                tally["at every size"] += found.verified and not found.fails_at
                tally["direct"] += found.verified and not found.api.startswith("recipe:")
                if not found.verified:
                    missed.append(f"{text} {shape} to {other}: {found.reason}")
                for size in {*map(tuple, found.holds_at[:1] + found.holds_at[-1:])}:
                    x = (numbers.standard_normal(size) * (3 if "float" in dtype else 30)).astype(dtype)
                    expected = run_code(origin, source_code(origin, case.call), x)
                    assert_equal(run_code(sessions(other), found.code, x), expected, f"{text} {size}\n{found.code}")
    return tally, missed
