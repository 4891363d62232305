"""Arrays as they stand in records."""

import math
from typing import Any

import numpy as np

from conformance.core.dtypes import Array, dtype_name
from conformance.core.problem import Output
from conformance.results.parts import Cell
from conformance.results.records import CaseRecord, Tensor

MAX_CELLS = 256


def cell(number: Any) -> Cell:
    return str(number) if isinstance(number, float) and not math.isfinite(number) else number


def cells(array: Array) -> list[Cell]:
    if array.dtype.kind in "biu":
        return [int(number) for number in array.ravel().tolist()]
    with np.errstate(invalid="ignore"):  # Stray memory can hold a signalling NaN.
        numbers: list[Any] = array.astype("float64").ravel().tolist()
    return numbers if math.isfinite(sum(numbers)) else list(map(cell, numbers))


def tensor(output: Output) -> Tensor:
    values, indices = output
    few_indices = indices.ravel().tolist() if indices is not None and indices.size <= MAX_CELLS else None
    return Tensor(
        shape=list(values.shape),
        dtype=dtype_name(values),
        values=cells(values) if values.size <= MAX_CELLS else None,
        indices=None if few_indices is None else [int(index) for index in few_indices],
        indices_dtype=None if indices is None else dtype_name(indices),
        indices_shape=None if indices is None or indices.shape == values.shape else list(indices.shape),
    )


def input_of(case: CaseRecord) -> Tensor:
    """A stored case's input, with its numbers if the case spells them out. A damaged record gives what it has."""
    sizes, flat = case.input.get("shape"), [case.input.get("values")]
    known = isinstance(sizes, list | tuple) and all(isinstance(size, int) for size in sizes)
    while any(isinstance(item, list) for item in flat):
        flat = [inner for item in flat for inner in (item if isinstance(item, list) else [item])]
    values = [item for item in flat if isinstance(item, int | float | str)]
    return Tensor(list(case.input["shape"]) if known else [], str(case.input.get("dtype", "")), values or None)
