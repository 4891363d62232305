"""`max_pool`: the largest cell of each sliding window, and optionally its index."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from conformance.core.dtypes import FLOATS, finite_range, lowest
from conformance.core.operator import Operator
from conformance.core.param import Draw, Param
from conformance.core.probe import FOR_MAXIMA
from conformance.kernels.compute import OnKernels
from conformance.operators.max_pool import conventions as own
from conformance.operators.max_pool import slips
from conformance.operators.max_pool.definition import define_maxima
from conformance.operators.max_pool.gradient import GRADIENT_RULES
from conformance.operators.pooling import NUMBERINGS, Pooling, task_for
from conformance.operators.pooling import conventions as shared
from conformance.operators.pooling.rounding import summing_gradient
from conformance.operators.pooling.sliding import SlidingPooling
from conformance.operators.pooling.sliding_params import sliding_samples, usual_windows, with_options
from conformance.operators.pooling.slips import AT_THE_START


def _draw_indices(draw: Draw) -> list[Any]:
    first = draw.sometimes(NUMBERINGS, 7)
    return [*first, *NUMBERINGS] if first else []


INDICES = Param(
    name="indices",
    description="Also give each maximum's position, numbered this way. true is plane.",
    spelling="word_or_flag",
    words=NUMBERINGS,
    default=False,
    dedicated=NUMBERINGS,
    essential=True,
    trait="indices",
    simpler=lambda value: [None],
    others=lambda pool, shape: NUMBERINGS if pool.indices else (),
    levels=lambda bound: (),
    draw=_draw_indices,
)


@dataclass(frozen=True, kw_only=True)
class MaxPool(SlidingPooling):
    indices: Annotated[str | None, INDICES]


def _starting_values(pool: Pooling, dtype: str) -> list[float]:
    padding = [0] if own.may_reach_outside(pool) else []
    return [lowest(dtype), finite_range(dtype)[0], finite_range("float32")[0] if dtype in FLOATS else 0, *padding]


_KERNELS = OnKernels(partial(task_for, reduction="max"))
OPERATOR = Operator(
    name="max_pool",
    does="takes the maximum of each window",
    parameters=MaxPool,
    operands=(),
    why_invalid=lambda pool, dtype: None,
    forward=_KERNELS,
    gradients={"x": summing_gradient(_KERNELS.backward)},
    definition=define_maxima,
    error_bound=None,
    mixed_magnitude=None,
    probes=FOR_MAXIMA,
    degree=lambda pool: 1,
    is_linear=False,
    constants=_starting_values,
    conventions=(
        shared.CEIL_KEEPS_EMPTY_WINDOW,
        shared.OVERSIZED_KERNEL_POOLS,
        shared.SAME_IGNORES_DILATION,
        *own.NAN_RULES,
        own.MAX_STARTS_FINITE,
        own.MAX_PADS_WITH_ZERO,
        *own.FLOORS,
        own.PADDING_CLEARS_NAN,
        shared.SAME_PADS_NEGATIVELY,
        shared.SAME_ROUNDS_UP,
        *own.IN_SOME_WINDOWS,
        *GRADIENT_RULES,
        slips.OVERHANG_IS_ZERO,
        *slips.STARTING_VALUES,
        *slips.RENUMBERINGS,
        slips.LAST_TIED_INDEX,
        *AT_THE_START,
    ),
    samples=lambda shape, layout: with_options(sliding_samples(shape, layout), "indices", NUMBERINGS),
    usual=lambda shape, layout: with_options(usual_windows(shape, layout), "indices", NUMBERINGS),
)
