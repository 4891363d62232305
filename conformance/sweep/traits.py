"""What is out of the ordinary about a case. The traits that survive shrinking are the condition for its fault."""

import math

import numpy as np

from conformance.casefile.case import Case
from conformance.casefile.fills import materialise
from conformance.core.dtypes import FLOATS, finite_range
from conformance.core.geometry import Adaptive, Sliding, pooled_axes, windows
from conformance.core.operation import LAST, Operation

_IMPLIES = {
    "uneven padding": ["padding"],
    "`same` padding": ["padding"],
    "16 or more channels": ["several channels"],
}


def traits(case: Case) -> frozenset[str]:
    """Each reads on from "only with"."""
    dtype, operation, shape = case.input.dtype, case.operation, case.input.shape
    if 0 in shape:
        # Whatever else is odd about the call, there was nothing to compute.
        return frozenset({"an empty input"})
    x = materialise(case.input).astype("float64")
    finite = np.abs(x[np.isfinite(x)])
    found = {
        "integers" if dtype not in FLOATS else dtype: dtype != "float32",
        "NaN": np.isnan(x).any(),
        "infinities": np.isinf(x).any(),
        "huge numbers": finite.max(initial=0) > finite_range(dtype)[1] / 2,
        "negative numbers": (x[np.isfinite(x)] < 0).any(),
    }
    if operation:
        found |= _pad_traits(operation, shape) if operation.op == "pad" else _pool_traits(operation, shape, case)
    return frozenset(name for name, present in found.items() if present)


def essential(found: frozenset[str]) -> list[str]:
    """Without those that go without saying."""
    return sorted(found - {implied for name in found for implied in _IMPLIES.get(name, ())})


def _pad_traits(operation: Operation, shape: tuple[int, ...]) -> dict[str, bool]:
    axes = list(zip(shape, operation.pads, strict=True))
    return {
        f"mode {operation.mode}": operation.mode != "constant",
        "a fill value": operation.value != 0,
        "negative widths": any(min(pair) < 0 for _, pair in axes),
        "a width as large as the axis": any(
            max(pair) >= size + sum(min(n, 0) for n in pair) > 0 and max(pair) > 1 for size, pair in axes
        ),
        "several axes": sum(pair != (0, 0) for _, pair in axes) > 1,
    }


def _pool_traits(operation: Operation, shape: tuple[int, ...], case: Case) -> dict[str, bool]:
    full = operation.full_shape(shape)
    found = {
        "ceil_mode": operation.ceil_mode,
        "dilation": any(d > 1 for d in operation.dilation),
        "`same` padding": operation.padding in ("same", "same_lower"),
        "count_include_pad": operation.count_include_pad,
        "a divisor": operation.divisor is not None,
        "indices": operation.indices is not None,
        "p other than 2": operation.p != 2,
        "channels last": operation.layout == LAST,
        "an unbatched input": operation.missing_axes > 0,
        "several batch items": full[0] > 1,
        "several channels": full[operation.channel_axis] > 1,
        "16 or more channels": full[operation.channel_axis] >= 16,
        "several axes": sum(full[axis] > 1 for axis in operation.spatial_axes) > 1,
    }
    if case.invalid:
        return found
    axes = [axis for number, axis in enumerate(pooled_axes(operation, shape)) if number in operation.axes]
    sliding, adaptive = [a for a in axes if isinstance(a, Sliding)], [a for a in axes if isinstance(a, Adaptive)]
    return found | {
        "padding": any(a.begin or a.end for a in sliding),
        "uneven padding": any(a.begin != a.end for a in sliding),
        "stride above kernel": any(a.stride > a.kernel for a in sliding),
        "a window longer than the input": any(a.extent > a.size for a in sliding),
        "a window with no input cell": any(not windows(a).count.all() for a in axes),
        "a large window": math.prod(int(windows(a).count.max(initial=0)) for a in axes) >= 40,
        "more outputs than inputs": any(a.length > a.size for a in adaptive),
        "uneven windows": any(0 < a.length < a.size and a.size % a.length for a in adaptive),
    }
