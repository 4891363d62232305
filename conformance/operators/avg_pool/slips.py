"""The slip that only a hand-written average can make."""

import math

from conformance.core.convention import Witness, slip
from conformance.core.dtypes import FLOATS
from conformance.operators.pooling.slips import pooled_over, sliding_cells

DIVIDES_BY_KERNEL = slip(
    "average_divides_by_kernel",
    "divides every window by the whole kernel, as if the padding and the ceil overhang were zeros",
    applies=lambda pool, problem: problem.dtype in FLOATS and not pool.divisor,
    amend=lambda pool, problem, output: pooled_over(sliding_cells, pool, problem, output, math.prod(pool.kernel)),
    witness=Witness("avg_pool", {"kernel": 2, "ceil_mode": True}, [2, 4, 6], defined=[3, 6], departed=[3, 3]),
)
