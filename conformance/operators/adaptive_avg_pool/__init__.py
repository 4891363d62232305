"""`adaptive_avg_pool`: an `avg_pool` whose windows are made to give a number of outputs."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from conformance.kernels.compute import OnKernels
from conformance.operators import avg_pool
from conformance.operators.avg_pool import conventions as averages
from conformance.operators.pooling import task_for
from conformance.operators.pooling.adaptive import AdaptivePooling, adaptive_samples, usual_output_sizes
from conformance.operators.pooling.slips import ADAPTIVE_BOUNDS


@dataclass(frozen=True, kw_only=True)
class AdaptiveAvgPool(AdaptivePooling):
    def divisor_of(self, cells: Any, with_padding: Any) -> Any:
        return cells


_KERNELS = OnKernels(partial(task_for, reduction="average"))
OPERATOR = replace(
    avg_pool.OPERATOR,
    name="adaptive_avg_pool",
    does="averages each of a given number of windows",
    parameters=AdaptiveAvgPool,
    why_invalid=lambda pool, dtype: None,
    forward=_KERNELS,
    gradients={"x": avg_pool.OPERATOR.gradients["x"]._replace(compute=_KERNELS.backward)},
    conventions=(
        averages.EMPTY_AVERAGE_IS_NAN,
        averages.NARROW_ACCUMULATOR,
        *averages.IN_SOME_WINDOWS,
        *ADAPTIVE_BOUNDS,
    ),
    samples=adaptive_samples,
    usual=usual_output_sizes,
)
