"""Conventions that change a finished answer, so that no kernel needs to know of them. NumPy or CuPy alike."""

import functools
import math
import sys

import numpy as np

from conformance.ops.dtypes import Array, finite_range
from conformance.ops.operation import Output
from conformance.reference.task import Task

AFTERWARDS = frozenset(
    {"max_starts_at_float32_lowest", "integer_max_starts_at_zero", "padding_clears_nan", "lp_nan_is_zero"}
)


def amended(task: Task, output: Output) -> Output:
    """Changes the output's arrays in place."""
    values, indices = output

    def overwrite(where: Array, value: float) -> None:
        values[where] = value
        if indices is not None:
            indices[where] = -1

    names = task.conventions
    if "padding_clears_nan" in names and task.floating:
        xp = np if isinstance(values, np.ndarray) else sys.modules["cupy"]
        overwrite((values != values) & xp.asarray(_ends_in_padding(task).reshape(values.shape)), task.max_start)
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


def _ends_in_padding(task: Task) -> Array:
    past = [np.arange(a.length) * a.stride - a.begin + a.extent > a.size for a in task.axes]
    return np.asarray(functools.reduce(np.logical_or.outer, past))
