"""Tensors that users give: nested lists in a case file, and `.npy` files."""

import math
import warnings
from functools import cache
from pathlib import Path

import numpy as np

from conformance.casefile import limits
from conformance.casefile.document import Node, mistake
from conformance.casefile.fields import NUMBER, shown
from conformance.core.dtypes import FLOATS, Array, Shape, finite_range, numpy_dtype, unit_roundoff
from conformance.core.errors import BadInput


@cache
def _held_range(dtype: str) -> tuple[float, float]:
    low, high = finite_range(dtype)
    # A little more still rounds to the highest number, as float32's does when printed with eight digits.
    slack = 1 + unit_roundoff(dtype) / 2 if dtype in FLOATS else 1
    return low * slack, high * slack


def holds(dtype: str, number: float) -> bool:
    """Whether the dtype can hold the number. Floats may round, but not to infinity. Integers must be exact."""
    low, high = _held_range(dtype)
    if dtype in FLOATS:
        return low <= number <= high or not math.isfinite(number)
    return low <= number <= high and number == int(number)


def read_nested(node: Node, dtype: str, name: str) -> Array:
    shape, level = [], [node]
    while level and isinstance(level[0].value, list):
        shape.append(len(level[0].value))
        for row in level:
            if not isinstance(row.value, list) or len(row.value) != shape[-1]:
                raise mistake(row, f"{name} is ragged: this is {shown(row)}, but the first is a list of {shape[-1]}")
        level = [item for row in level for item in row.value]
    if len(shape) > limits.RANK:
        raise mistake(node, f"{name} has too many axes: the limit is {limits.RANK}")
    numbers = []
    for item in level:
        if isinstance(item.value, list):
            raise mistake(item, f"{name} is ragged: this is a list, but the first is a number")
        numbers.append(number := NUMBER.read(item, f"an entry of {name}"))
        if not holds(dtype, number):
            raise mistake(item, f"{dtype} cannot hold {item.value.strip()}")
    exact = np.array(numbers, np.float64) if dtype in FLOATS else np.array(list(map(int, numbers)), np.int64)
    array = exact.astype(numpy_dtype(dtype)).reshape(shape)
    array.flags.writeable = False
    return array


def shaped(array: Array, shape: Shape, name: str) -> Array:
    """Flat values take the shape; nested ones must already have it."""
    if array.shape != shape and (array.size != math.prod(shape) or (array.ndim > 1 and array.size)):
        has = f"{array.size} numbers" if array.ndim < 2 else f"the shape {list(array.shape)}"
        raise BadInput(f"{name} has {has}, but the shape is {list(shape)}")
    limits.check_tensor(name, shape, array.dtype.name)
    return array.reshape(shape)


def read_npy(path: Path) -> Array:
    """Mapped into memory, so only the header is read here. A pickle cannot be mapped, so none is ever loaded."""
    if not path.is_file():
        raise BadInput(f"there is no file {path}")
    try:
        with warnings.catch_warnings(action="ignore"):
            array: Array = np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    except Exception as error:  # NumPy's header parser raises many kinds.
        reason = "it holds pickled objects, which are never loaded" if "objects" in str(error) else error
        raise BadInput(f"{path} is not a .npy file of numbers: {reason}") from None
    if array.dtype.kind not in "fiu":
        raise BadInput(f"{path} holds {array.dtype}, not real numbers. Save bfloat16 as float32 and give the dtype")
    return array


def check_cast(array: Array, dtype: str, name: str) -> None:
    if array.dtype.name == dtype or not array.size:
        return
    finite = array[np.isfinite(array)] if dtype in FLOATS else array
    suspects = [finite.min(), finite.max()] if finite.size else []
    if dtype not in FLOATS and array.dtype.kind == "f":
        suspects += list(array[array != np.trunc(array)][:1])
    for number in suspects:
        if not holds(dtype, number.item()):
            raise BadInput(f"{dtype} cannot hold the {number} in {name}")
