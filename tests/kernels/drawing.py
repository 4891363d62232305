"""Seeded random cases, and the check that holds a kernel to the definition."""

import ctypes
import mmap

import numpy as np
import pytest
from operators.drawn_problems import draw_problem
from shorthands import define

from conformance.core.dtypes import DTYPES, FLOATS, finite_range, numpy_dtype, smallest_subnormal, unit_roundoff
from conformance.core.errors import InvalidCase
from conformance.core.operation import FIRST, LAST
from conformance.kernels.compute import OnKernels
from conformance.kernels.task import INTEGER_GRID, PAD_MODES
from conformance.operators import OPERATORS, resolve
from conformance.operators.causes import computable_conventions
from conformance.operators.pooling import NUMBERINGS
from conformance.operators.pooling.sliding_params import PADDINGS
from conformance.operators.resize.params import ASPECTS, COORDINATE_RULES, MODES, ROUNDINGS

ON_KERNELS = [op for op, operator in OPERATORS.items() if isinstance(operator.forward, OnKernels)]


def fenced(size, at_end):
    """Bytes next to a page that kills the process when it is touched."""
    pages = size // mmap.PAGESIZE + 3
    block = np.frombuffer(mmap.mmap(-1, pages * mmap.PAGESIZE), np.uint8)
    for page in (0, pages - 1):
        address = ctypes.c_void_p(block.ctypes.data + page * mmap.PAGESIZE)
        assert ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    start = len(block) - mmap.PAGESIZE - size if at_end else mmap.PAGESIZE
    return block[start : start + size]


def fills(op):
    """Those that suit a kernel with its own order: sums of huge and small numbers depend on it, even in float64."""
    return ("spread", "ties", "not finite", *["specials"] * ("max" in op))


def draw_input(rng, shape, dtype, fills=("spread", "ties", "specials")):
    numbers = np.random.default_rng(rng.getrandbits(32))
    low, high = finite_range(dtype)
    fill = rng.choice(fills)
    if fill == "ties":
        return numbers.integers(max(low, -3), 3, shape).astype(numpy_dtype(dtype))
    if dtype not in FLOATS:
        if fill == "specials":
            return numbers.choice(np.array([low, low, high, high, 0, 1], dtype), shape)
        return numbers.integers(low, high, shape, dtype, endpoint=True)
    # On a grid, so that float64 sums are exact in any order, while narrower ones are not.
    x = np.asarray(numbers.integers(-(2**23), 2**23, shape) * 2.0 ** numbers.integers(-24, -16, shape))
    if fill != "spread":
        specials = [np.nan, np.inf, -np.inf, -np.inf, -0.0]
        specials += [low, high, smallest_subnormal(dtype)] if fill == "specials" else []
        share = rng.choice([0.002, 0.05, 0.3, 1])
        x = np.where(numbers.random(shape) < share, numbers.choice(rng.sample(specials, 3), shape), x)
    return x.astype(numpy_dtype(dtype))


def draw_case(rng, op):
    """An operation, an input and conventions. Some are invalid, and some have empty inputs or outputs."""
    if op not in ON_KERNELS:
        drawn = draw_problem(rng, op)
        return drawn.operation, drawn.x, drawn.conventions
    dtype = rng.choice(FLOATS if op == "lp_pool" and rng.random() < 0.95 else DTYPES)
    layout, rank = rng.choice([FIRST, LAST]), rng.randint(0, 5) if op == "pad" else rng.randint(3, 5)
    shape = [rng.randint(1, 4 if rank == 5 else 7) if rng.random() < 0.98 else 0 for _ in range(rank)]
    if op != "pad":
        most = (2, 2 if rank == 3 else 1) if op == "resize" else (2, 3)  # Exact fractions are slow.
        shape[0], shape[1 if layout == FIRST else -1] = (rng.randint(1, count) for count in most)
    relevant = [known.name for known in OPERATORS[op].conventions if not (known.excuse or known.is_slip)]
    conventions = rng.sample(relevant, rng.randint(0, min(3, len(relevant)))) + rng.sample(computable_conventions(), 1)
    operation = resolve(op, _draw_params(rng, op, rank), rank, layout)
    # A cubic has weights above 1, so on float64's largest numbers the order of its sum decides whether that overflows.
    may_overflow = op == "resize" and operation.mode == "cubic" and dtype == "float64"
    x = draw_input(rng, shape, dtype, fills(op)) if may_overflow else draw_input(rng, shape, dtype)
    return operation, x, frozenset(conventions if rng.random() < 0.6 else ())


def _draw_params(rng, op, rank):
    def number(low, high):
        return rng.randint(low, high) if rng.random() < 0.997 else low - 1

    if op == "pad":
        pads = [[rng.choice([0, 0, 1, 2, -1, -2, 9 // rank]) for _ in "be"] for _ in range(rank)]
        value = rng.choice([0, 1, 7, -3, 0.1, 300, 2**53 + 3, 2**63 - 1, np.nan, -np.inf])
        return {"pads": pads, "mode": rng.choice(["constant", *PAD_MODES]), "value": value}
    if op == "resize":
        return _draw_resize(rng, rank - 2)
    params = {"indices": rng.choice([False, *NUMBERINGS])} if op in ("max_pool", "adaptive_max_pool") else {}
    if op in ("adaptive_max_pool", "adaptive_avg_pool"):
        return params | {"output_size": [rng.choice([None, 1, 2, 3, rng.randint(-1, 8)]) for _ in range(rank - 2)]}
    axes = range(rank if rng.random() < 0.15 else rank - 2)
    pairs = [[number(0, 3), number(0, 3)] for _ in axes]
    params |= {
        "kernel": [number(1, 2 if len(axes) > 3 else 4) for _ in axes],
        "stride": [number(1, 3) for _ in axes],
        "dilation": [rng.choice([1, 1, number(1, 3)]) for _ in axes],
        "padding": rng.choice([*PADDINGS, pairs, pairs]),
        "ceil_mode": rng.random() < 0.5,
    }
    if op == "avg_pool":
        divisor = rng.choice([1, 3, -2, 0, 2**40]) if rng.random() < 0.25 else None
        params |= {"count_include_pad": rng.random() < 0.5, "divisor": divisor}
    if op == "lp_pool":
        params["p"] = rng.choice([1, 2, 3, 0.5, 2.5, 200, np.inf] if rng.random() < 0.98 else [0, -1, -np.inf, np.nan])
    return params


def _draw_resize(rng, spatial):
    if rng.random() < 0.5:
        sizes = [rng.randint(1, 10 // spatial) if rng.random() < 0.98 else rng.randint(-1, 0) for _ in range(spatial)]
        extent = {"size": sizes, "aspect": rng.choice([ASPECTS[0], *ASPECTS[:: 1 if spatial < 3 else 3]])}
    else:
        extent = {"scale": rng.choices([1, 0.5, 0.6, 0.75, 1.1, 1.5, 2, 7 / 3, 3][: 12 - 2 * spatial], k=spatial)}
    return extent | {
        "mode": rng.choice(MODES),
        "coordinates": rng.choice(COORDINATE_RULES),
        "rounding": rng.choice(ROUNDINGS),
        "cubic_a": rng.choice([-0.75, -0.5, -1]),
        "exclude_outside": rng.random() < 0.4,
        "antialias": rng.random() < 0.4,
    }


def _assert_same_blend(got, wanted, x, note):
    """The definition sums exact fractions. The kernel sums in float64, which can tip the one rounding after it."""
    dtype, cells = x.dtype.name, x.astype(np.float64)
    of_sums = 256 * unit_roundoff("float64") * np.abs(cells[np.isfinite(cells)]).max(initial=0)
    if dtype in FLOATS:
        rtol, atol = 2 * unit_roundoff(dtype), of_sums + smallest_subnormal(dtype)
    else:
        rtol, atol = 0, np.ceil(of_sums) if of_sums * INTEGER_GRID > 1 else 0
    np.testing.assert_allclose(got.astype(np.float64), wanted.astype(np.float64), rtol, atol, err_msg=note)


def assert_same(actual, expected, operation, note="", x=None):
    """Exact, but for the last place of a power, a root or a blend of the cells of `x`."""
    note = f"{operation} {note}"
    assert (actual.values.shape, actual.values.dtype) == (expected.values.shape, expected.values.dtype), note
    dtype = expected.values.dtype.name
    got, wanted = (each.values.astype(np.float64 if dtype in FLOATS else np.int64) for each in (actual, expected))
    if operation.op == "lp_pool" and dtype == "float64":
        np.testing.assert_allclose(got, wanted, rtol=64 * unit_roundoff(dtype), err_msg=note)
    elif operation.op == "resize" and operation.rounds:
        _assert_same_blend(got, wanted, x, note)
    else:
        np.testing.assert_array_equal(got, wanted, err_msg=note)
    assert (actual.indices is None) == (expected.indices is None), note
    if expected.indices is not None:
        np.testing.assert_array_equal(actual.indices, expected.indices, err_msg=note, strict=True)


def assert_follows_definition(compute, operation, x, conventions=frozenset()):
    """Returns what kind of case it was: "invalid", "empty" or "values"."""
    try:
        expected = define(operation, x, conventions)
    except InvalidCase:
        with pytest.raises(InvalidCase):
            compute(operation, x, conventions)
        return "invalid"
    note = f"{x.dtype} {x.shape} {sorted(conventions)}"
    assert_same(compute(operation, x, conventions), expected, operation, note, x)
    return "values" if expected.values.size else "empty"


def draw_kind(rng, op, params, layout, sizes):
    """An operation, a shape and conventions that share one vector kernel. `sizes` bounds each spatial axis."""
    spatial, batch = [rng.randint(*bounds) for bounds in sizes], rng.randint(1, 2)
    channels = rng.choice([8, 9, 16, 31, 33, 41, 70, 131]) if layout == LAST else rng.choice([1, 2, 9 // len(sizes)])
    params = dict(params)
    channels = params.pop("channels", channels)
    shape = (batch, channels, *spatial) if layout == FIRST else (batch, *spatial, channels)
    params |= {"indices": rng.choice(["plane", "image", "tensor"])} if "indices" in params else {}
    if "kernel" in params:
        pairs = [[rng.choice([0, 1, 1, 2, 5]) for _ in "be"] for _ in sizes]
        params = {"padding": rng.choice([*PADDINGS, pairs, pairs]), "ceil_mode": rng.random() < 0.5} | params
    conventions = frozenset(rng.sample(["ceil_keeps_empty_window", "ceil_divides_by_kernel"], rng.randint(0, 2)))
    return resolve(op, params, len(shape), layout), shape, conventions


def draw_large_case(rng, op, dtype):
    """Several operations, inputs and conventions of one kind of window, too large for the plain definition."""
    layout, rank = rng.choice([FIRST, LAST]), rng.randint(1, 3)
    choices = {
        "kernel": [1, 2, 3, 3, 5, 18, 40][: 9 - 2 * rank],
        "stride": [1, 1, 2, 2, 3, 4, 5, 20],
        "dilation": [1, 1, 1, 2],
    }
    choices = {"output_size": [1, 1, 2, 7, 30, None]} if "adaptive" in op else choices
    params = {name: rng.choices(among, k=rank) for name, among in choices.items()}
    params |= {"indices": rng.choice([False, "plane", "image", "tensor"])} if "max" in op else {}
    params |= rng.choice([{}, {"count_include_pad": True}, {"divisor": 7}]) if op == "avg_pool" else {}
    params |= {"p": rng.choice([1, 2, 3, 0.5, 1.5, 20, np.inf])} if op == "lp_pool" else {}
    changing = [known.name for known in OPERATORS[op].conventions if known.kernel]
    conventions = frozenset(rng.sample(changing, min(rng.choice([0, 0, 1, 2]), len(changing))))
    channels = rng.choice([2, 3, None, None])
    for _ in range(6):
        width = rng.randint(3, rng.choice([30, 300, 3000 // rank**2]))
        spatial = [*(rng.randint(3, 12) for _ in range(rank - 1)), width]
        shape = (2, rng.choice([3, 5]), *spatial) if layout == FIRST else (2, *spatial, channels or rng.randint(8, 80))
        if "kernel" in params:
            pairs = [rng.choices([0, 1, 2, 9], k=2) for _ in spatial]
            params |= {"padding": rng.choice([pairs, pairs, "same"]), "ceil_mode": rng.random() < 0.5}
        yield resolve(op, params, rank + 2, layout), draw_input(rng, shape, dtype, fills(op)), conventions


def draw_dy(rng, task):
    """Of such different sizes that a sum in another order has other bits, also once it is rounded."""
    numbers, shape = np.random.default_rng(rng.getrandbits(32)), task.output_shape
    huge = 2.0 ** (14 if task.dtype_name == "float16" else 70)
    dy = np.where(numbers.random(shape) < 0.3, numbers.choice([huge, -huge], shape), numbers.normal(size=shape))
    specials = numbers.choice([np.inf, -np.inf, np.nan, -0.0], shape)
    return np.where(numbers.random(shape) < rng.choice([0, 0.02]), specials, dy).astype(task.dtype)


def assert_same_bits(actual, expected, note=""):
    """But for which NaN a NaN is."""
    bits = (np.where(each != each, 1, each.view(f"u{each.itemsize}")) for each in (actual, expected))
    np.testing.assert_array_equal(*bits, str(note), strict=True)
