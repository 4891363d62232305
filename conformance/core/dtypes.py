"""The element types, and the facts about them that kernels and tolerances need."""

from functools import cache
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

Array: TypeAlias = npt.NDArray[Any]
Shape: TypeAlias = tuple[int, ...]
Pairs: TypeAlias = tuple[tuple[int, int], ...]
"""A begin and an end for each axis."""

FLOATS = ("float16", "bfloat16", "float32", "float64")
INTEGERS = ("int8", "uint8", "int32", "int64")
DTYPES = FLOATS + INTEGERS


def numpy_dtype(name: str) -> np.dtype[Any]:
    return np.dtype(_ml_dtypes().bfloat16 if name == "bfloat16" else name)


def dtype_name(x: Array) -> str:
    """`x.dtype.name`, which NumPy works out anew, and slowly, each time."""
    return _name(x.dtype)


@cache
def _name(dtype: np.dtype[Any]) -> str:
    return dtype.name


def _ml_dtypes() -> Any:
    """Imported only for bfloat16, because registering its types takes up to a second."""
    import ml_dtypes

    return ml_dtypes


def _float_facts(name: str) -> Any:
    return (_ml_dtypes() if name == "bfloat16" else np).finfo(numpy_dtype(name))


@cache
def finite_range(name: str) -> tuple[float, float]:
    """The lowest and highest finite numbers; Python integers for an integer dtype."""
    if name in FLOATS:
        highest = float(_float_facts(name).max)
        return -highest, highest
    return int(np.iinfo(name).min), int(np.iinfo(name).max)


def lowest(name: str) -> float:
    """What a max over no cells gives."""
    return -np.inf if name in FLOATS else finite_range(name)[0]


@cache
def unit_roundoff(name: str) -> float:
    return float(_float_facts(name).eps) / 2


@cache
def smallest_subnormal(name: str) -> float:
    return float(_float_facts(name).smallest_subnormal)
