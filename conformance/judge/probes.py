"""Further inputs for the same call: to test a cause, to expose a wrong divisor, to stand in for a huge tensor."""

import math

import numpy as np

from conformance.casefile.case import Input
from conformance.casefile.fills import materialise
from conformance.core.dtypes import FLOATS, Array, Shape, dtype_name, finite_range
from conformance.core.geometry import pooled_axes, windows
from conformance.core.operation import WINDOWED, Operation

_TWIN_CELLS = 1 << 16
_EXACT_SUM = 1 << 24


def other_shape(operation: Operation, shape: Shape) -> Shape:
    """A larger shape on which the windows end as they do on this one."""
    sizes = list(operation.full_shape(shape))
    if operation.op == "pad":
        # An axis that is padded more widely than it is long stays so, as that is often the point.
        return tuple(n + (n > max(*pair, 0)) for n, pair in zip(sizes, operation.pads, strict=True))
    if operation.op in WINDOWED:
        for entry, axis in enumerate(operation.axes):
            fits = sizes[axis] > (operation.kernel[entry] - 1) * operation.dilation[entry]
            sizes[axis] += operation.stride[entry] * (fits and operation.stride[entry] <= sizes[axis])
    if operation.channel_axis not in operation.axes:
        sizes[operation.channel_axis] *= 2
    return tuple(sizes[operation.missing_axes :])


def other_input(x: Array, shape: Shape) -> Array:
    """New numbers, mixed with the NaNs, infinities and huge numbers of `x`, which a fault may need."""
    fresh = materialise(Input(shape, x.dtype.name, seed=7919))
    if not x.size:
        return fresh
    old = np.resize(x.ravel(), fresh.size + 1)[1:].reshape(shape)
    with np.errstate(invalid="ignore"):
        ordinary = np.abs(old.astype("float64")) < finite_range(x.dtype.name)[1] / 4
    return np.where(ordinary | (np.arange(fresh.size).reshape(shape) % 5 == 4), fresh, old)


def twin(operation: Operation, x: Array) -> Array:
    """A corner of a large input, small enough to experiment on, on which the windows end as they do on the whole."""
    sizes = list(operation.full_shape(x.shape))
    steps, least = [1] * len(sizes), [1] * len(sizes)
    for entry, axis in enumerate(operation.axes):
        if operation.op in WINDOWED:
            steps[axis] = operation.stride[entry]
            least[axis] = 2 * operation.kernel[entry] * operation.dilation[entry] + steps[axis]
        elif operation.op == "pad":
            least[axis] = sum(map(abs, operation.pads[entry])) + 2
        else:
            steps[axis] = least[axis] = operation.output_size[entry] or 1
    while math.prod(sizes) > _TWIN_CELLS:
        cuts = [(size - floor + 1) // 2 // step * step for size, floor, step in zip(sizes, least, steps, strict=True)]
        if max(cuts) <= 0:
            break
        sizes[cuts.index(max(cuts))] -= max(cuts)
    return np.array(x[tuple(slice(size) for size in sizes[operation.missing_axes :])])


def largest_window(operation: Operation, shape: Shape) -> int:
    return math.prod(int(windows(axis).count.max(initial=0)) for axis in pooled_axes(operation, shape))


def sums_are_exact(x: Array, window: int) -> bool:
    """Whether any float32 sum over a window is exact, also after multiplying `x` by up to 7."""
    if dtype_name(x) not in FLOATS or not x.size or float(x.flat[0]) % 1:
        return False
    wide = x.astype("float64")
    limit = min(_EXACT_SUM / max(window, 1), 256 if x.itemsize == 2 else _EXACT_SUM) / 7
    return bool(((wide == np.floor(wide)) & (np.abs(wide) <= limit)).all())


def whole_numbers(shape: Shape, dtype: np.dtype[np.generic], window: int) -> Array:
    """Positive, so that a wrong divisor shows, and small, so that sums are exact."""
    top = max(min(7, _EXACT_SUM // (7 * window)), 1)
    return (1 + np.arange(math.prod(shape)) * 2654435761 % 1009 % top).astype(dtype).reshape(shape)
