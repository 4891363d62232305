"""Python numbers as a dtype holds them, for the plain definitions."""

import math
from typing import Any

import numpy as np


def is_integer(dtype: Any) -> bool:
    return dtype.kind in "iu"


def stored(value: Any, dtype: Any) -> Any:
    """The number as the dtype holds it: integers wrap, and floats round once, ties to even."""
    if is_integer(dtype):
        low = int(np.iinfo(dtype).min)
        return (value - low) % 256**dtype.itemsize + low
    if not math.isfinite(value) or dtype == np.float64:
        return float(value)
    import ml_dtypes  # Slow to load, and only the definitions need it here.

    info = ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]
    last_place = 2.0 ** (max(math.frexp(value)[1] - 1, info.minexp) - info.nmant)
    rounded = round(value / last_place) * last_place
    return rounded if abs(rounded) <= float(info.max) else math.copysign(math.inf, value)
