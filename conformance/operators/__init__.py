"""The operators, a folder each; `max_pool` is a good one to read first. Importing this package registers them.

`pooling` holds what the five pools share, and `recipes` the ways in which one operator is made from others.
"""

from collections.abc import Mapping
from typing import Any

from conformance.core.operation import FIRST, Operation
from conformance.core.operator import CONVENTIONS, OPERATORS, PARAMS, register
from conformance.core.param import one_of
from conformance.operators import adaptive_avg_pool, adaptive_max_pool, avg_pool, lp_pool, max_pool, pad

__all__ = ["CONVENTIONS", "OPERATORS", "PARAMS", "resolve"]

for _folder in (max_pool, avg_pool, lp_pool, adaptive_max_pool, adaptive_avg_pool, pad):
    register(_folder.OPERATOR)


def resolve(op: str, params: Mapping[str, Any], rank: int, layout: str = FIRST) -> Operation:
    """The operation that a case file spells so. Raises `InvalidCase`."""
    return OPERATORS[one_of("op", op, OPERATORS)].parameters.of(params, rank, layout)
