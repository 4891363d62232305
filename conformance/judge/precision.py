"""Float32 that a framework rounds to a narrower format on the way, as GPUs and some runtimes do unasked."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from conformance.core.dtypes import Array, numpy_dtype
from conformance.core.problem import Problem
from conformance.operators import OPERANDS, key_of

_DROPPED_BITS = {"bfloat16": 16, "float16": 13, "TF32": 13}
_FIRST_CELLS = 256


@dataclass(frozen=True)
class LowerPrecision:
    format: str
    operands: tuple[str, ...]
    """Those that are rounded. The answer may be too."""
    truncates: bool = False

    def __str__(self) -> str:
        what = " and ".join(f"the {key_of(name)}" for name in self.operands) or "the answer"
        return f"it {'truncates' if self.truncates else 'rounds'} {what} to {self.format}"

    @property
    def unit(self) -> float:
        return 2.0 ** (_DROPPED_BITS[self.format] - 24 + self.truncates)

    def rounded(self, array: Array) -> Array:
        if self.format != "TF32" and not self.truncates:
            with np.errstate(over="ignore"):
                return array.astype(numpy_dtype(self.format)).astype("float32")
        step = 1 << _DROPPED_BITS[self.format]
        bits = np.asarray(array, "float32").view("uint32") + np.uint32(0 if self.truncates else step // 2)
        return np.where(np.isnan(array), array, (bits & ~np.uint32(step - 1)).view("float32"))

    def applied(self, problem: Problem) -> Problem:
        each = problem.operands.items()
        return problem.holding({name: self.rounded(one) if name in self.operands else one for name, one in each})

    def holds(self, values: Array) -> bool:
        """Whether the format can hold all these numbers, so that the answer may have been stored in it."""
        parts = values.flat[:_FIRST_CELLS], values  # The first few mostly say that it cannot.
        return values.dtype == np.float32 and all(
            np.array_equal(self.rounded(one), one, equal_nan=True) for one in parts
        )


def lower_precisions(*problems: Problem) -> Iterator[LowerPrecision]:
    """Of all operands, of all but a bias, of each alone, and of the answer alone. None that would change nothing."""
    if problems[0].dtype != "float32" or problems[0].quantized:
        return
    names = [name for name, array in problems[0].operands.items() if array.dtype == np.float32]
    without_bias = [name for name in names if name not in OPERANDS or OPERANDS[name].role != "addend"]
    formats = [*(LowerPrecision(name, ()) for name in _DROPPED_BITS), LowerPrecision("TF32", (), truncates=True)]
    changed = {
        one: [name for name in names if not all(one.holds(problem.operands[name]) for problem in problems)]
        for one in formats
    }
    every = (
        replace(one, operands=tuple(name for name in chosen if name in changed[one]))
        for chosen in (names, without_bias, *([name] for name in names), [])
        for one in formats
    )
    yield from dict.fromkeys(every)
