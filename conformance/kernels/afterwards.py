"""Conventions that change a finished answer, so that no kernel needs to know of them. NumPy or CuPy alike."""

import functools
import math
import sys
from collections.abc import Callable

import numpy as np

from conformance.core.dtypes import Array, finite_range
from conformance.core.operation import Output
from conformance.kernels.task import Axis, Task

AFTERWARDS = frozenset(
    {
        "max_starts_at_float32_lowest",
        "integer_max_starts_at_zero",
        "padding_clears_nan",
        "lp_nan_is_zero",
        "adjacent_empty_average_is_nan",
    }
)


def amended(task: Task, output: Output) -> Output:
    """Changes the output's arrays in place."""
    values, indices = output

    def overwrite(where: Array, value: float) -> None:
        values[where] = value
        if indices is not None:
            indices[where] = -1

    def on_any_axis(holds: Callable[[Axis, Array], Array]) -> Array:
        """For each output: whether it holds of where the window starts, along some axis."""
        each = [holds(axis, np.arange(axis.length) * axis.stride - axis.begin) for axis in task.axes]
        xp = np if isinstance(values, np.ndarray) else sys.modules["cupy"]
        return xp.asarray(functools.reduce(np.logical_or.outer, each).reshape(values.shape))  # type: ignore[no-any-return]

    names = task.conventions
    if "padding_clears_nan" in names and task.floating:
        overwrite((values != values) & on_any_axis(lambda axis, start: start + axis.extent > axis.size), task.max_start)
    if "adjacent_empty_average_is_nan" in names and task.floating:
        overwrite(on_any_axis(lambda axis, start: (start == axis.size) | (start + axis.extent == 0)), math.nan)
    if "max_starts_at_float32_lowest" in names and task.dtype_name == "float64":
        overwrite(values < finite_range("float32")[0], finite_range("float32")[0])
    if "integer_max_starts_at_zero" in names and not task.floating:
        overwrite(values < 0, 0)
    if "lp_nan_is_zero" in names:
        overwrite(values != values, 0)
    return output


def rescaled(average: Array, kernel: tuple[int, ...], divisor: int) -> Array:
    """`divisor_rescales_average`, from the average without a divisor."""
    with np.errstate(over="ignore"):
        wide: Array = average.astype("float64") * (math.prod(kernel) / divisor)
        return wide.astype(average.dtype)
