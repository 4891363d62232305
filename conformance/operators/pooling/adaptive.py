"""Pools that are told how many windows to make."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Self

from conformance.core.dtypes import Shape
from conformance.core.errors import InvalidCase
from conformance.core.operation import Reach
from conformance.core.param import Param, smaller_counts
from conformance.core.windows import Adaptive, Sliding
from conformance.operators.pooling import Pooling

OUTPUT_SIZE = Param(
    name="output_size",
    description="1 is global pooling; null keeps an axis.",
    spelling="lengths",
    idle=1,
    always_written=True,
    essential=True,
    simpler=smaller_counts,
    others=lambda pool, shape: [pool.output_size[::-1]],
    levels=lambda bound: range(1, bound + 1),
    draw=lambda draw: [draw.per_axis(1, 2, 3, 4, 5, 7, 10, None), draw.per_axis(1, 2, 3, 4, 5, 7)],
    impossible=-1,
)


@dataclass(frozen=True, kw_only=True)
class AdaptivePooling(Pooling):
    output_size: Annotated[tuple[int | None, ...], OUTPUT_SIZE]

    @property
    def axes(self) -> range:
        return self.spatial_axes

    @property
    def reach(self) -> list[Reach]:
        return [Reach(window=1, period=max(length or 1, 1), ample=length or 1) for length in self.output_size]

    def placed(self, entry: int, size: int, steps: Mapping[str, Any]) -> Sliding | Adaptive:
        if (length := self.output_size[entry]) is None:
            return Sliding(size, size)
        if length < 0:
            raise InvalidCase(f"output_size must not be negative, but is {length}")
        return Adaptive(size, length)

    def equivalents(self, shape: Shape) -> Iterator[Self]:
        if None in self.output_size:
            yield self.but(output_size=tuple(self.geometry(shape)[axis].length for axis in self.axes))

    def comparable(self) -> Self:
        return self

    def lookalikes(self, shape: Shape) -> Iterator[Self]:
        yield from ()

    def traits(self, shape: Shape, *, valid: bool) -> Mapping[str, bool]:
        axes = self.geometry(shape) if valid else ()
        return {
            **super().traits(shape, valid=valid),
            "more outputs than inputs": any(axis.length > axis.size for axis in axes),
            "uneven windows": any(0 < axis.length < axis.size and axis.size % axis.length for axis in axes),
        }


def adaptive_samples(shape: Shape, layout: str) -> list[dict[str, Any]]:
    spatial = len(shape) - 2
    return [{"output_size": size} for size in (2, 1, 3, [2, 1, 3][-spatial:], 6, [None, None, 2][-spatial:])]


def usual_output_sizes(shape: Shape, layout: str) -> list[dict[str, Any]]:
    spatial = len(shape) - 2
    return [{"output_size": size} for size in (1, 2, [3, None, 3][-spatial:])]
