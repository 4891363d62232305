"""`avg_pool`: the average of each sliding window."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Annotated, Any, Self

import numpy as np

from conformance.core.dtypes import Array, Shape
from conformance.core.errors import InvalidCase
from conformance.core.operator import Operator
from conformance.core.param import Param
from conformance.core.probe import FOR_SUMS
from conformance.core.problem import Output, Problem
from conformance.core.rounding import Rounding
from conformance.core.windows import Block
from conformance.kernels.compute import OnKernels
from conformance.kernels.task import BY_CELLS, BY_DIVISOR, BY_PADDED, PoolTask
from conformance.operators.avg_pool import conventions as own
from conformance.operators.avg_pool.slips import DIVIDES_BY_KERNEL
from conformance.operators.numbers import is_integer
from conformance.operators.pooling import Pooling, task_for
from conformance.operators.pooling import conventions as shared
from conformance.operators.pooling.definition import Contents, each_window, summed
from conformance.operators.pooling.rounding import magnitudes, per_window, summing_gradient
from conformance.operators.pooling.sliding import SlidingPooling
from conformance.operators.pooling.sliding_params import CEIL_MODE, sliding_samples, usual_windows, with_options
from conformance.operators.pooling.slips import AT_THE_START, PADDING_REPEATS_EDGE

COUNT_INCLUDE_PAD = replace(
    CEIL_MODE,
    name="count_include_pad",
    description="Count padding in the divisor. Default: false.",
    always_written=True,
    trait="count_include_pad",
    draw=lambda draw: draw.pick(([False, True], [True, False])),
)
DIVISOR = Param(
    name="divisor",
    description="Divide every sum by this.",
    spelling="whole",
    default=None,
    dedicated=(1,),
    essential=True,
    trait="a divisor",
    simpler=lambda value: [None],
    others=lambda pool, shape: [None, math.prod(pool.kernel)],
    levels=lambda bound: (),
    draw=lambda draw: draw.sometimes((1, 2, 5, -3), 4),
    impossible=0,
)


@dataclass(frozen=True, kw_only=True)
class AvgPool(SlidingPooling):
    count_include_pad: Annotated[bool, COUNT_INCLUDE_PAD]
    divisor: Annotated[int | None, DIVISOR]

    def divisor_of(self, cells: Any, with_padding: Any) -> Any:
        return self.divisor or (with_padding if self.count_include_pad else cells)

    def variants(self) -> list[Self]:
        return [self, self.but(count_include_pad=not self.count_include_pad)]

    def essence(self, shape: Shape) -> list[tuple[int, ...]]:
        inclusive = self.count_include_pad and self.divisor is None
        counted = [(a.begin, min(a.end, a.overreach)) if inclusive else (0, 0) for a in self.sliding(shape)]
        return [*super().essence(shape), *counted]


def _task(pool: AvgPool, shape: Shape, dtype: str, conventions: frozenset[str]) -> PoolTask:
    divides_by = BY_DIVISOR if pool.divisor else BY_PADDED if pool.count_include_pad else BY_CELLS
    divisor = pool.divisor or math.prod(pool.kernel)
    return task_for(pool, shape, dtype, conventions, reduction="average", divides_by=divides_by, divisor=divisor)


def _define(pool: Pooling, problem: Problem) -> Output:
    dtype, conventions = problem.x.dtype, problem.conventions
    if isinstance(pool, AvgPool) and pool.divisor == 0:
        raise InvalidCase("the divisor is 0")

    def average(window: Contents) -> Any:
        if not window.cells:
            return math.nan if "empty_average_is_nan" in conventions and not is_integer(dtype) else 0
        divisor = len(window.cells)
        if isinstance(pool, AvgPool):
            inclusive = window.full if "ceil_divides_by_kernel" in conventions else window.padded
            divisor = pool.divisor or (inclusive if pool.count_include_pad else divisor)
        total = summed(window.cells, dtype, conventions)
        return math.trunc(Fraction(total, divisor)) if is_integer(dtype) else total / divisor

    return each_window(pool, problem, lambda window: (average(window), 0))


def _error_bound(pool: Pooling, problem: Problem, block: Block, size: Array, rounding: Rounding) -> Array:
    axes = pool.geometry(problem.x.shape, problem.conventions)
    cells = per_window("count", axes, block)
    divisor = np.maximum(np.abs(pool.divisor_of(cells, per_window("padded", axes, block))), 1)
    return np.asarray(rounding.count(cells) * magnitudes(axes, problem.x, block, rounding.unit) / divisor)


def _samples(shape: Shape, layout: str) -> list[dict[str, Any]]:
    windows = sliding_samples(shape, layout)
    return with_options([*windows, *(window | {"count_include_pad": True} for window in windows)], "divisor", [3])


def _usual(shape: Shape, layout: str) -> list[dict[str, Any]]:
    windows = [*usual_windows(shape, layout), {"kernel": 3, "stride": 1, "padding": 1, "divisor": 1}]
    return [window | {"count_include_pad": counted} for window in windows for counted in (True, False)]


_KERNELS = OnKernels(_task)
OPERATOR = Operator(
    name="avg_pool",
    does="averages each window",
    parameters=AvgPool,
    operands=(),
    why_invalid=lambda pool, dtype: "divisor must not be 0" if pool.divisor == 0 else None,
    forward=_KERNELS,
    gradients={"x": summing_gradient(_KERNELS.backward, further_roundings=2)},
    definition=_define,
    error_bound=_error_bound,
    mixed_magnitude=None,
    probes=FOR_SUMS,
    degree=lambda pool: 1,
    is_linear=True,
    constants=None,
    conventions=(
        shared.CEIL_KEEPS_EMPTY_WINDOW,
        own.CEIL_DIVIDES_BY_KERNEL,
        shared.OVERSIZED_KERNEL_POOLS,
        shared.SAME_IGNORES_DILATION,
        own.EMPTY_AVERAGE_IS_NAN,
        own.NARROW_ACCUMULATOR,
        *own.DIVISOR_RULES,
        shared.SAME_PADS_NEGATIVELY,
        shared.SAME_ROUNDS_UP,
        own.ADJACENT_EMPTY_IS_NAN,
        *own.IN_SOME_WINDOWS,
        DIVIDES_BY_KERNEL,
        *AT_THE_START,
        PADDING_REPEATS_EDGE,
    ),
    samples=_samples,
    usual=_usual,
)
