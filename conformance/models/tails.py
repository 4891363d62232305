"""The steps that runtimes approximate, and how far off they may be where their results are nearly 0.

A sigmoid that is computed as `(1 + tanh(x / 2)) / 2` is as far off in its tail as near 1. No jitter of the last bit
shows that, so the source runs once more with these results moved.
"""

import re
from collections.abc import Sequence

import numpy as np

from conformance.core.dtypes import Array
from conformance.models.traces import Step, Trace

_APPROXIMATED = re.compile(r"sigmoid|expit|tanh|erf|log|expm1|(?<!r)elu|lstm|gru|rnn", re.IGNORECASE)
_GROWING = re.compile(r"gelu|glu|silu|swish|mish|softplus|log_?s", re.IGNORECASE)
"""These multiply their input by such a function, or add the two. Their error grows with the input."""
_SIGMOID = re.compile(r"sigmoid|expit|logistic", re.IGNORECASE)
_OPAQUE = re.compile(r"lambda|script|^(if|loop|scan|while)$", re.IGNORECASE)
"""These may hold any of them."""
_DEEP_IN_THE_TAIL = 16
"""Stands for such a step's input where that cannot be seen."""


def moved_tails(trace: Trace, error: float) -> dict[str, Array] | None:
    """Each such result by its key, off by `error`. None if the trace does not show them all."""
    steps = [step for step in trace.steps if _is_approximated(step)]
    if not trace.steps or trace.unseen(steps) or trace.is_quantized:
        return None
    return {
        key: np.asarray(y.values + error * _factor(trace, step, key), y.values.dtype)
        for step in steps
        for key in step.outputs
        if not (y := trace.tensors[key]).is_whole
    }


def are_sigmoids(*runs: Sequence[Step]) -> bool:
    """Whether each side's steps end in a sigmoid, alone or as a layer's activation, and one side has no other step."""
    return any(len(steps) == 1 for steps in runs) and all(
        steps and any(map(_SIGMOID.fullmatch, (steps[-1].kind, steps[-1].activation))) for steps in runs
    )


def _is_approximated(step: Step) -> bool:
    names = (step.kind, step.activation)
    return step.is_guessed or any(kinds.search(name) for kinds in (_APPROXIMATED, _GROWING, _OPAQUE) for name in names)


def _factor(trace: Trace, step: Step, key: str) -> Array | float:
    """How many times a sigmoid's error this step's may be."""
    if not (_GROWING.search(step.kind) or _GROWING.search(step.activation)):
        return 1
    x = trace.tensors.get(next(iter(step.inputs), ""))
    if x is None or x.shape != trace.tensors[key].shape or step.is_major:
        return _DEEP_IN_THE_TAIL
    return np.asarray(np.nan_to_num(np.abs(x.values), posinf=0))
