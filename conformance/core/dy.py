"""`dy`: the operand that turns a question about an output into one about a gradient."""

import math
from typing import Any

import numpy as np

from conformance.core.dtypes import Array, Shape, numpy_dtype
from conformance.core.errors import InvalidCase
from conformance.core.operand import Operand

_LARGEST = 97
"""Every dtype holds the numbers up to it. It is prime, so that rows and channels do not repeat."""


def counting(shape: Shape, dtype: str) -> Array:
    """1, 2, 3 and so on, so that a cell's gradient shows which outputs it came from."""
    return np.resize(np.arange(1, _LARGEST + 1).astype(numpy_dtype(dtype)), math.prod(shape)).reshape(shape)


# Programs hold this function's source, and do not import the types. That is why they are quoted.
def fitted(dy: "Array", shape: "Shape") -> "Array":
    """dy for an output of this shape: cropped, or extended with zeros, at the end of each axis."""
    if dy.shape == shape:
        return dy
    shared, result = tuple(map(slice, map(min, dy.shape, shape))), np.zeros_like(dy, shape=shape)
    result[shared] = dy[shared]
    return result


def _output_shape(operation: Any, shape: Shape) -> Shape:
    try:
        return tuple(operation.output_shape(shape))
    except InvalidCase:
        return ()


DY = Operand(
    name="dy",
    key="dy",
    description="Asks for a gradient. true generates it.",
    dtype=None,
    shape=_output_shape,
    implies=None,
    generate=lambda operation, shape, dtype: counting(_output_shape(operation, shape), dtype),
    why_invalid=None,
    why_not_generated=lambda operation, shape: None,
    moves=lambda source, target, shape: (),
)
