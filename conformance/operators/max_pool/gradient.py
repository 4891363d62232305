"""The ways in which frameworks' gradients of a maximum leave the definition."""

from dataclasses import replace
from math import inf, nan

import numpy as np

from conformance.core.convention import Convention, Witness
from conformance.kernels import task as flags
from conformance.kernels.task import flagged
from conformance.operators.pooling.gradient_rules import excuse_unsettled, passing_nothing, spreading_nan


def _tie_rule(rule: str, sentence: str, word: str, departed: list[float]) -> Convention:
    return Convention(
        f"ties_{rule}",
        sentence,
        of="gradient",
        applies=lambda pool, problem: True,
        kernel=lambda task: replace(task, ties=rule),
        overrides=tuple(f"ties_{other}" for other in _RULES[_RULES.index(rule) + 1 :]),
        witness=Witness(
            "max_pool", {"kernel": 3}, [5, 1, 5], operands={"dy": [2]}, defined=[2, 0, 0], departed=departed
        ),
        topic=("Gradient of tied maxima", "to the first", word),
    )


_RULES = ("split", "all", "last")
TIE_RULES = (
    _tie_rule("split", "splits the gradient evenly among tied maxima", "split evenly", [1, 0, 1]),
    _tie_rule("all", "gives the whole gradient to each of tied maxima", "whole to each", [2, 0, 2]),
    _tie_rule("last", "gives the gradient to the last of tied maxima", "to the last", [0, 0, 2]),
)

_ON_NAN = ("Gradient of a NaN maximum", "to the first NaN")


def _nan_witness(departed: list[float]) -> Witness:
    return Witness("max_pool", {"kernel": 3}, [1, nan, nan], operands={"dy": [2]}, defined=[0, 2, 0], departed=departed)


NAN_GRADIENTS = (
    Convention(
        "last_nan_paid",
        "gives a max's gradient to the last NaN, not the first",
        of="gradient",
        applies=lambda pool, problem: problem.has_nan,
        kernel=flagged(flags.LAST_NAN_INDEX),
        witness=_nan_witness([0, 0, 2]),
        non_finite=True,
        topic=(*_ON_NAN, "to the last NaN"),
    ),
    Convention(
        "only_leading_nan_paid",
        "gives a max's gradient to a NaN only in the window's first cell",
        of="gradient",
        applies=lambda pool, problem: problem.has_nan,
        kernel=lambda task: flagged(flags.NAN_FIRST_ONLY)(replace(task, flags=task.flags & ~flags.NAN_IGNORED)),
        overrides=("last_nan_paid",),
        witness=_nan_witness([2, 0, 0]),
        non_finite=True,
        topic=(*_ON_NAN, "only to a leading NaN"),
    ),
    Convention(
        "nan_pays_nothing",
        "gives no gradient from a max that is NaN",
        of="gradient",
        applies=lambda pool, problem: problem.has_nan,
        amend=passing_nothing(np.isnan),
        overrides=("last_nan_paid", "nan_pays_nan"),
        witness=_nan_witness([0, 0, 0]),
        non_finite=True,
        topic=(*_ON_NAN, "to nobody"),
    ),
    Convention(
        "nan_pays_nan",
        "gives a gradient of NaN to every cell under a max that is NaN",
        of="gradient",
        applies=lambda pool, problem: problem.has_nan,
        amend=spreading_nan(np.isnan),
        overrides=("last_nan_paid",),
        witness=_nan_witness([nan, nan, nan]),
        non_finite=True,
        topic=(*_ON_NAN, "NaN to all"),
    ),
)
NON_FINITE_WINDOWS = Convention(
    "non_finite_pays_otherwise",
    "gives another gradient within windows whose output is NaN or infinite",
    of="gradient",
    applies=lambda pool, problem: not np.isfinite(problem.x).all(),
    excuse=excuse_unsettled,
    witness=Witness("max_pool", {"kernel": 2}, [-inf, -inf], operands={"dy": [2]}, defined=[2, 0], departed=[0, 7]),
    non_finite=True,
)
GRADIENT_RULES = (*TIE_RULES, *NAN_GRADIENTS, NON_FINITE_WINDOWS)
