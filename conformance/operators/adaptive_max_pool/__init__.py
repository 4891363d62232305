"""`adaptive_max_pool`: a `max_pool` whose windows are made to give a number of outputs."""

from dataclasses import dataclass, replace
from typing import Annotated

from conformance.operators import max_pool
from conformance.operators.max_pool import INDICES
from conformance.operators.max_pool import conventions as maxima
from conformance.operators.max_pool.gradient import GRADIENT_RULES
from conformance.operators.max_pool.slips import LAST_TIED_INDEX, STARTING_VALUES
from conformance.operators.pooling import NUMBERINGS
from conformance.operators.pooling.adaptive import AdaptivePooling, adaptive_samples, usual_output_sizes
from conformance.operators.pooling.sliding_params import with_options
from conformance.operators.pooling.slips import ADAPTIVE_BOUNDS


@dataclass(frozen=True, kw_only=True)
class AdaptiveMaxPool(AdaptivePooling):
    indices: Annotated[str | None, INDICES]


OPERATOR = replace(
    max_pool.OPERATOR,
    name="adaptive_max_pool",
    does="takes the maximum of each of a given number of windows",
    parameters=AdaptiveMaxPool,
    conventions=(
        *maxima.NAN_RULES,
        maxima.MAX_STARTS_FINITE,
        *maxima.FLOORS,
        *maxima.IN_SOME_WINDOWS,
        *GRADIENT_RULES,
        *STARTING_VALUES,
        LAST_TIED_INDEX,
        *ADAPTIVE_BOUNDS,
    ),
    samples=lambda shape, layout: with_options(adaptive_samples(shape, layout), "indices", NUMBERINGS),
    usual=lambda shape, layout: with_options(usual_output_sizes(shape, layout), "indices", NUMBERINGS),
)
