"""The grids of a quantised call, and the steps that lead onto them. Its input and its output are real numbers."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from conformance.core.dtypes import Array, finite_range
from conformance.core.errors import BadInput

GRID_DTYPES = ("int8", "uint8")
NEAR_A_HALF = 2.0**-10
"""Of a step. Summing in float32 can move a result this far, and so decide which way it is rounded."""
PADS_WITH_RAW_ZERO, TRUNCATES = "pads_with_raw_zero", "requantizing_truncates"
ROUNDS_TWICE, KEEPS_INTEGERS = "rounds_on_input_grid", "ignores_output_grid"
"""The conventions that these steps follow. `operators.quantized` describes them."""
_SCALES = 1e-30, 1e30
"""Between these, float32 holds every number of a grid with all its bits."""

Halves = Literal["even", "down", "up"]
_LEANS: dict[Halves, float] = {"even": 0.0, "down": -NEAR_A_HALF, "up": NEAR_A_HALF}


@dataclass(frozen=True)
class Grid:
    """The numbers `(q - zero_point) * scale`, for each integer `q` of the dtype."""

    dtype: str
    scale: float
    zero_point: int

    def __post_init__(self) -> None:
        """Models store the scale as float32. It is kept as the shortest decimal that gives that number."""
        object.__setattr__(self, "scale", float(str(np.float32(self.scale))))

    @classmethod
    def of(cls, dtype: str, scale: float, zero_point: int, prefix: str = "") -> Self:
        """Raises `BadInput`, with the keys that start with `prefix`."""
        if dtype not in GRID_DTYPES:
            raise BadInput(f"a quantised dtype must be {' or '.join(GRID_DTYPES)}, not {dtype}")
        if not _SCALES[0] <= scale <= _SCALES[1]:
            raise BadInput(f"{prefix}scale must be a positive number from {_SCALES[0]} to {_SCALES[1]}, not {scale}")
        low, high = finite_range(dtype)
        if not low <= zero_point <= high or zero_point != int(zero_point):
            raise BadInput(f"{prefix}zero_point must be a whole number from {low} to {high}, not {zero_point}")
        return cls(dtype, scale, int(zero_point))

    @property
    def step(self) -> float:
        return float(np.float32(self.scale))

    @property
    def ends(self) -> tuple[float, float]:
        low, high = finite_range(self.dtype)
        return (low - self.zero_point) * self.step, (high - self.zero_point) * self.step

    def integers(self, x: Array, halves: Halves = "even", *, truncating: bool = False) -> Array:
        """As float64. Beyond its ends, the grid saturates. NaN, which has no place on it, becomes the zero point."""
        with np.errstate(over="ignore"):
            # The quotient is a float32, as in every runtime. So 0.25 lies on a half of the scale 0.1.
            steps = np.nan_to_num((np.asarray(x, "float64") / self.step).astype("float32")).astype("float64")
        whole = np.trunc(steps + self.zero_point) if truncating else np.rint(steps + _LEANS[halves]) + self.zero_point
        return np.asarray(np.clip(whole, *finite_range(self.dtype)))

    def real(self, integers: Array) -> Array:
        """As float64, which holds them exactly."""
        return np.asarray((np.asarray(integers, "float64") - self.zero_point) * self.step)

    def snapped(self, x: Array, halves: Halves = "even") -> Array:
        return self.real(self.integers(x, halves))

    def __str__(self) -> str:
        return f"{self.dtype}, scale {self.scale:.3g}, zero point {self.zero_point}"


@dataclass(frozen=True)
class Quantization:
    input: Grid
    output: Grid
    halves: Halves = "even"
    """The other two bound what a kernel may answer that rounds halves in a way of its own."""

    @classmethod
    def of(
        cls,
        dtype: str,
        scale: float,
        zero_point: int = 0,
        output_scale: float | None = None,
        output_zero_point: int | None = None,
    ) -> Self:
        """From the keys of a case file. Raises `BadInput`."""
        output = (
            scale if output_scale is None else output_scale,
            zero_point if output_zero_point is None else output_zero_point,
        )
        return cls(Grid.of(dtype, scale, zero_point), Grid.of(dtype, *output, prefix="output_"))

    def spelt(self) -> dict[str, Any]:
        keys = {"dtype": self.input.dtype, "scale": self.input.scale, "zero_point": self.input.zero_point}
        output = {"output_scale": self.output.scale, "output_zero_point": self.output.zero_point}
        return keys | output if self.changes_grid else keys

    def __str__(self) -> str:
        return f"from {self.input} to {self.output}" if self.changes_grid else f"on {self.input}"

    @property
    def changes_grid(self) -> bool:
        return self.output != self.input

    def of_links(self, count: int) -> list[Self]:
        """For each call of a chain. What one call hands to the next stays on the input's grid."""
        return [*[replace(self, output=self.input)] * (count - 1), self]

    def operand(self, x: Array, conventions: frozenset[str]) -> Array:
        """What the operator computes on, in float64."""
        integers = self.input.integers(x, self.halves)
        return integers * self.input.step if PADS_WITH_RAW_ZERO in conventions else self.input.real(integers)

    def result(self, exact: Array, conventions: frozenset[str]) -> Array:
        """The operator's answer on the output's grid."""
        if PADS_WITH_RAW_ZERO in conventions:
            exact = exact - self.input.zero_point * self.input.step
        grid = self.input if {ROUNDS_TWICE, KEEPS_INTEGERS} & conventions else self.output
        integers = grid.integers(exact, self.halves, truncating=TRUNCATES in conventions)
        if ROUNDS_TWICE in conventions:
            integers = self.output.integers(grid.real(integers), self.halves)
        return self.output.real(integers).astype("float32")

    @property
    def rounding_error(self) -> float:
        """How far two runtimes' real numbers for one integer can be apart. It is a small part of a step."""
        return math.ldexp(self.output.step, -12)
