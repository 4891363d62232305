"""Where the reference has been corrected since the first baselines were taken, and what it said then."""

import numpy as np

from conformance.core.operation import Operation
from conformance.core.problem import Output, Problem
from conformance.kernels.task import POWER_BITS
from conformance.operators.lp_pool import LpPool


def was_invalid(operation: Operation) -> bool:
    return any(getattr(operation, name) in param.once_invalid for name, param in operation.parameters.items())


def uncorrected_answer(problem: Problem) -> Output | None:
    """None where it was the same as today's."""
    pool, x = problem.operation, problem.x
    if not isinstance(pool, LpPool) or was_invalid(pool):
        return None
    with np.errstate(all="ignore"):
        sizes = np.abs(x)
        ordinary = (sizes > 0) & np.isfinite(sizes)
        extremes = [float(sizes.min(where=ordinary, initial=1)), float(sizes.max(where=ordinary, initial=1))]
        if pool.p * np.abs(np.log2(extremes)).max() <= POWER_BITS:
            return None
        # The powers were summed in float64 without scaling, and so could overflow or underflow.
        unscaled = problem.on(x.astype("float64")).under(["narrow_accumulator"]).answer()
        return Output(unscaled.values.astype(x.dtype))
