"""Every limit on what a case file may ask for. Each is checked before anything of that size is allocated."""

import math

from conformance.core.dtypes import Shape, numpy_dtype
from conformance.core.errors import BadInput
from conformance.core.operation import Operation

FILE_BYTES = 64 << 20
NESTING = 64
NODES = 10_000_000
"""Scalars, lists and mappings in one file, counting an alias as all that it stands for."""
CASES = 250_000
"""In one run, after `matrix` and symbolic shapes."""
ID_LENGTH = 500
CALL_LENGTH = 4000
EXPRESSION_LENGTH = 200
RANK = 32
AXIS_CELLS = 1 << 26
TENSOR_BYTES = 4 << 30
WINDOW_CELLS = 1 << 26
STEP = (1 << 31) - 1
"""A kernel, stride, dilation or width along one axis."""
READS = 10**12
"""Output cells times the input cells behind each."""


def check_tensor(name: str, shape: Shape, dtype: str) -> None:
    _at_most(len(shape), RANK, f"the {name}", "axes")
    _at_most(max(shape, default=0), AXIS_CELLS, f"an axis of the {name}", "cells")
    # An empty tensor counts as if it were not, since a framework may still size a buffer by its other axes.
    size = math.prod(max(length, 1) for length in shape) * numpy_dtype(dtype).itemsize
    _at_most(size, TENSOR_BYTES, f"the {name}", "bytes")


def check_operation(operation: Operation) -> None:
    """Also for an invalid operation, since frameworks are asked about those too."""
    _at_most(math.prod(max(axis.window, 1) for axis in operation.reach), WINDOW_CELLS, "the window", "cells")
    for name, entries in operation.lists().items():
        are_widths = isinstance(operation.parameters[name].idle, tuple)
        steps = [abs(step or 0) for entry in entries for step in (entry if are_widths else [entry])]
        _at_most(max(steps, default=0), STEP, "the padding" if are_widths else f"the {name}", "cells")


def check_output(operation: Operation, shape: Shape, output: Shape, dtype: str) -> None:
    check_tensor("output", output, "int64" if "indices" in operation.outputs else dtype)
    _at_most(operation.reads(shape, output), READS, "the work of sliding this window", "cell reads")


def _at_most(amount: int, limit: int, what: str, unit: str) -> None:
    if amount > limit:
        raise BadInput(f"{what} is too large: {amount:,} {unit}, and the limit is {limit:,}")
