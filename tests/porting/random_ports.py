"""Seeded random calls, and a check of a port that shares nothing with the code that verified it."""

import random
import re
import textwrap
from collections import Counter

import numpy as np

from conformance.core.errors import InvalidCase, RunError
from conformance.core.operation import FIRST, LAST
from conformance.kernels.task import PAD_MODES
from conformance.operators import OPERATORS, resolve
from conformance.operators.pooling import NUMBERINGS
from conformance.porting.call import pasted_case
from conformance.porting.search import search
from conformance.porting.source import measure
from conformance.programs import scripts
from conformance.programs.direct import direct_programs
from conformance.programs.program import Program
from conformance.programs.translation import Unspellable
from conformance.workers.replies import Request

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
def main(code, operands):
    scope = {{"__name__": "port"}}
    exec(code, scope)
    answer = scope["ported"](*({to_tensor} for x in operands))
    return [np.asarray({to_numpy}) for one in (answer if isinstance(answer, (tuple, list)) else [answer])]
"""


def port(framework, case, origin, session, *, sizes=None, **options):
    """The port of a call on sessions that are started already. The options are those of `search`."""
    return search(framework, measure(framework, case, origin, sizes), origin, session, **options).port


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
    elif op == "resize":
        method = rng.choice(list(OPERATORS[op].samples(shape, layout)))
        size, scale = [rng.randint(1, 24) for _ in axes], [rng.choice([0.5, 0.6, 1.1, 1.5, 2, 2.3, 3]) for _ in axes]
        extents = [{"size": size}, {"size": size}, {"scale": rng.randint(2, 4)}, {"scale": scale}]
        params = method | {"size": None, "scale": None} | rng.choice([*extents, {"scale": scale, "recomputed": True}])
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


def draw_call(rng, session, dtype, ops=OPS):
    """A call that one of the framework's APIs defines, with a shape on which it has some output."""
    while True:
        op = rng.choice(ops)
        apis = [api for api in session.apis if op in api.ops]
        for _ in range(30 if apis else 0):
            operation, shape = draw_operation(rng, op)
            try:
                if 0 in operation.validate(shape, dtype):
                    continue
                program = next(direct_programs(rng.choice(apis), operation, shape, dtype))
            except (InvalidCase, Unspellable):
                continue
            if not program.before and program.meaning == operation:
                return str(program.calls[0]), shape


def run_code(session, text, *operands):
    dialect = session.dialect
    source = RUN_PORTED.format(to_tensor=dialect.to_tensor.format(x="x"), to_numpy=dialect.to_numpy.format(x="one"))
    return session.evaluate(source, code=text, operands=list(operands))


def source_code(session, call):
    (statement,) = session.printer.lines(Program(call.api, (call,), None))
    return f"{scripts.prelude(session.dialect)}\ndef ported(x):\n{textwrap.indent(statement, '    ')}\n    return x\n"


def assert_equal(actual, expected, note):
    assert len(actual) == len(expected), note
    tolerance = {"float16": 2e-2, "float32": 2e-4}.get(expected[0].dtype.name, 1e-9)
    np.testing.assert_allclose(actual[0], expected[0], rtol=tolerance, atol=tolerance, strict=True, err_msg=note)
    for ours, theirs in zip(actual[1:], expected[1:], strict=True):
        np.testing.assert_array_equal(ours, theirs, err_msg=note)


def untried_shapes(rng, found, operation, count):
    """Shapes that `port` did not try, and for which it vouches. Each axis that the call acts on gets any size."""
    acted_on = [axis for axis in operation.axes if axis in operation.moving_axes] or operation.axes
    moving = [axis - operation.missing_axes for axis in acted_on]
    tried, shapes = [*found.holds_at, *found.fails_at], []
    for turn in range(200):
        most = (6, 40)[turn % 2] if len(moving) < 3 else (5, 16)[turn % 2]
        shape = [rng.randint(1, most) if axis in moving else size for axis, size in enumerate(found.shape)]
        if shape not in tried and shape not in shapes and vouches_for(found.holds_for, shape, moving):
            shapes.append(shape)
    return shapes[:count]


def vouches_for(holds_for, shape, moving):
    """Reads the sentence as a user would."""
    if not holds_for.startswith("Only where "):
        return holds_for == "all"
    names = ["the length"] if len(moving) == 1 else ["the depth", "the height", "the width"][-len(moving) :]
    sizes = {f"x.shape[{axis}]": size for axis, size in enumerate(shape)}
    sizes |= {name: shape[axis] for name, axis in zip(names, moving, strict=False)}
    clauses = (re.split(" is | are ", clause) for clause in holds_for[len("Only where ") : -1].split(", and "))
    return all(
        _meets(sizes[name], condition)
        for subjects, conditions in clauses
        for name in re.split(", | and ", subjects)
        for condition in conditions.split(" and ")
    )


def _meets(size, condition):
    numbers = list(map(int, re.findall(r"\d+", condition)))
    if condition in ("even", "odd"):
        return size % 2 == (condition == "odd")
    if condition.startswith("at least"):
        return size >= numbers[0]
    if condition.startswith("a multiple of"):
        return size % numbers[0] == 0
    if "modulo" in condition:
        condition, size = condition.partition(" modulo")[0], size % numbers[-1]
    return any(int(low) <= size <= int(high or low) for low, high in re.findall(r"(\d+)(?: to (\d+))?", condition))


def reads_beside_its_input(session, case, x):
    request = Request(Program.of(case.call, case.operation), {"x": x}, repeats=1)
    one, other = (session.run(request._replace(guard=guard)).output for guard in (777, -555))
    return bool(one and other) and not np.array_equal(one.values, other.values, equal_nan=True)


def accepted_answer(session, case, x):
    """What the source gives, or None where it refuses the input, dies of it, gives no cells or has no steady answer."""
    try:
        answer = run_code(session, source_code(session, case.call), x)
    except RunError:
        session.refresh()
        return None
    return answer if answer[0].size and not reads_beside_its_input(session, case, x) else None


def port_all_pairs(sessions, seed, calls, dtype="float32", sources=FRAMEWORKS, targets=FRAMEWORKS, untried=2, ops=OPS):
    """Ports `calls` calls of each source to every other framework. Runs each at its own shape and at untried ones.

    Returns a count of outcomes, and a line for each port that was not verified or is limited to some sizes.
    """
    rng, numbers, tally, short = random.Random(seed), np.random.default_rng(seed), Counter(), []
    for name in sources:
        origin, done = sessions(name), 0
        while done < calls:
            text, shape = draw_call(rng, origin, dtype, ops)
            framework, case = pasted_case(text, shape, dtype)
            source = measure(framework, case, origin)
            if source.failure or source.notes:
                tally["calls that the source refuses"] += 1
                continue
            done += 1
            for other in (other for other in targets if other != name):
                found = search(framework, source, origin, sessions(other)).port
                tally["ports"] += 1
                tally["verified"] += found.verified
                tally["at all sizes"] += found.holds_for == "all"
                tally["direct"] += found.verified and not found.api.startswith("recipe:")
                if found.holds_for != "all":
                    short.append(f"{text} {shape} to {other}: {found.reason or found.holds_for} {found.conventions}")
                if not found.verified:
                    continue
                for size in (shape, *untried_shapes(random.Random(seed), found, case.operation, untried)):
                    x = (numbers.standard_normal(size) * (3 if "float" in dtype else 30)).astype(dtype)
                    if expected := accepted_answer(origin, case, x):
                        tally["runs at untried sizes"] += size != shape
                        note = f"{text} {size} {found.holds_for}\n{found.code}"
                        assert_equal(run_code(sessions(other), found.code, x), expected, note)
    return tally, short
