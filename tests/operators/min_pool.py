"""A new operator, whole, and a framework that has it. Run as a script, this is the command line with both added."""

import math
from dataclasses import dataclass

import numpy as np

from conformance.adapters import Api, Dialect, Framework, Input, PerAxis, Spelling, Widths
from conformance.core.convention import Convention, Witness, overwritten
from conformance.core.dtypes import FLOATS
from conformance.core.operator import Gradient, Operator, register
from conformance.core.probe import FOR_MAXIMA
from conformance.core.problem import Output, Problem
from conformance.operators.max_pool import MaxPool
from conformance.operators.pooling.conventions import CEIL_KEEPS_EMPTY_WINDOW, on_any_axis
from conformance.operators.pooling.definition import each_window
from conformance.operators.pooling.sliding import SlidingPooling
from conformance.operators.pooling.sliding_params import sliding_samples, usual_windows


@dataclass(frozen=True, kw_only=True)
class MinPool(SlidingPooling):
    pass


def negated(pool, problem):
    return Problem(MaxPool(**vars(pool), indices=None), {"x": -problem.x}, problem.conventions)


def forward(pool, problem):
    return Output(-negated(pool, problem).answer().values)


def pad_with_zero(pool, problem, output):
    padded = on_any_axis(pool, problem, lambda axis, start: (start < 0) | (start + axis.extent > axis.size))
    return overwritten(output, padded & (output.values > 0), 0)


PARTS = {
    "name": "min_pool",
    "does": "takes the minimum of each window",
    "parameters": MinPool,
    "operands": (),
    "why_invalid": lambda pool, dtype: None if dtype in FLOATS else f"min_pool is defined for floats, not {dtype}",
    "forward": forward,
    "definition": lambda pool, problem: each_window(
        pool, problem, lambda window: (np.min([math.inf, *window.cells]), 0)
    ),
    "mixed_magnitude": None,
    "probes": FOR_MAXIMA,
    "degree": lambda pool: 1,
    "gradients": {
        "x": Gradient(
            lambda pool, problem, dy: negated(pool, problem).backward(dy).answer().values,
            lambda pool, shape, rounding: 8,
        )
    },
    "error_bound": None,
    "is_linear": False,
    "constants": lambda pool, dtype: [math.inf, 0],
    "conventions": (
        CEIL_KEEPS_EMPTY_WINDOW,
        Convention(
            "min_pads_with_zero",
            "lets padding take part in a min as 0",
            applies=lambda pool, problem: pool.padding != "valid",
            amend=pad_with_zero,
            witness=Witness("min_pool", {"kernel": 2, "padding": 1}, [1, 2], defined=[1, 2], departed=[0, 0]),
        ),
    ),
    "samples": lambda shape, layout: [*sliding_samples(shape, layout), {"kernel": 1, "padding": 1}],
    "usual": usual_windows,
}

LIBRARY = """
def least(x, size, step, border=0, fill=np.inf):
    padded = np.pad(x, [(0, 0), (0, 0), (border, border)], constant_values=fill)
    return np.lib.stride_tricks.sliding_window_view(padded, size, axis=2)[:, :, ::step].min(axis=3)

class minlib:
    right = staticmethod(lambda x, size, step, border=0: least(x, size, step, border))
    zeroed = staticmethod(lambda x, window, step, border=0: least(x, window, step, border, fill=0))
"""


def api(name, kernel):
    parameters = {
        "x": Input(),
        kernel: PerAxis("kernel", forms=("int",)),
        "step": PerAxis("stride", forms=("int",)),
        "border": Widths("padding", [Spelling("int")], default=0),
    }
    return Api(f"minlib.{name}", "min_pool", parameters, spatial=1)


FRAMEWORK = Framework(
    "minlib", [api("right", "size"), api("zeroed", "window")], lambda options: Dialect(LIBRARY), module="numpy"
)

if __name__ == "__main__":
    register(Operator(**PARTS))

    from conformance.cli import main
    from conformance.programs import catalog

    catalog.frameworks()["minlib"] = FRAMEWORK
    main()
