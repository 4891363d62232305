"""The operators, a folder each; `max_pool` is a good one to read first. Importing this package registers them.

`pooling` holds what the five pools share, `convolution` what the two convolutions share, and `recipes` the ways in
which one operator is made from others. `quantized` concerns any of them.

A `slips` module holds the conventions that are mistakes of hand-written kernels, where a `conventions` module holds
what frameworks do.
"""

from collections.abc import Mapping
from typing import Any

from conformance.core.dtypes import Shape
from conformance.core.errors import InvalidCase
from conformance.core.operation import FIRST, Operation
from conformance.core.operator import CONVENTIONS, OPERANDS, OPERATORS, PARAMS, register
from conformance.core.param import one_of
from conformance.operators import (
    adaptive_avg_pool,
    adaptive_max_pool,
    avg_pool,
    conv,
    conv_transpose,
    lp_pool,
    max_pool,
    max_unpool,
    pad,
    quantized,
    resize,
)

__all__ = [
    "CONVENTIONS",
    "INPUT",
    "OPERANDS",
    "OPERATORS",
    "PARAMS",
    "differentiable",
    "differentiated",
    "key_of",
    "resolve",
]

INPUT = "input"

for _folder in (
    max_pool,
    avg_pool,
    lp_pool,
    adaptive_max_pool,
    adaptive_avg_pool,
    pad,
    conv,
    conv_transpose,
    max_unpool,
    resize,
):
    register(_folder.OPERATOR)
CONVENTIONS.update({known.name: known for known in quantized.CONVENTIONS})


def resolve(
    op: str, params: Mapping[str, Any], rank: int, layout: str = FIRST, shapes: Mapping[str, Shape] | None = None
) -> Operation:
    """The operation that a case file spells so, given the `shapes` of its further operands. Raises `InvalidCase`."""
    operator = OPERATORS[one_of("op", op, OPERATORS)]
    for operand in operator.operands:
        if operand.implies and shapes and operand.name in shapes:
            params = {**params, **operand.implies(shapes[operand.name], rank, params)}
        if operand.flag and shapes and operand.name in shapes:
            params = {**params, operand.flag: True}
    return operator.parameters.of(params, rank, layout)


def key_of(name: str) -> str:
    """What case files call the tensor that programs call so."""
    return INPUT if name == "x" else OPERANDS[name].key if name in OPERANDS else name


def differentiable(operation: Operation) -> list[str]:
    """The names of the tensors that it has a gradient by."""
    names = ("x", *(operand.name for operand in operation.operands))
    return [name for name in names if name in operation.operator.gradients]


def differentiated(operation: Operation, wrt: str) -> str:
    """The name of the tensor that `wrt` asks for. Raises `InvalidCase` if the operation has no gradient by it."""
    by_key = {key_of(name): name for name in differentiable(operation)}
    if wrt not in by_key:
        raise InvalidCase(f'wrt must be {" or ".join(by_key)} for this {operation.op}, not "{str(wrt)[:60]}"')
    return by_key[wrt]
