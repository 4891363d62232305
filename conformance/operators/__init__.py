"""The operators, a folder each; `max_pool` is a good one to read first. Importing this package registers them.

`pooling` holds what the five pools share, `convolution` what the two convolutions share, and `recipes` the ways in
which one operator is made from others. A `slips` module holds the conventions that are mistakes of hand-written
kernels, where a `conventions` module holds what frameworks do.
"""

from collections.abc import Mapping
from typing import Any

from conformance.core.dtypes import Shape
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
)

__all__ = ["CONVENTIONS", "OPERANDS", "OPERATORS", "PARAMS", "resolve"]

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
):
    register(_folder.OPERATOR)


def resolve(
    op: str, params: Mapping[str, Any], rank: int, layout: str = FIRST, shapes: Mapping[str, Shape] | None = None
) -> Operation:
    """The operation that a case file spells so, given the `shapes` of its further operands. Raises `InvalidCase`."""
    operator = OPERATORS[one_of("op", op, OPERATORS)]
    for operand in operator.operands:
        if operand.implies and shapes and operand.name in shapes:
            params = {**params, **operand.implies(shapes[operand.name], rank, params)}
    return operator.parameters.of(params, rank, layout)
