"""What a model's reader says about each layer that pools, pads, convolves or resizes."""

from collections.abc import Sequence
from typing import TypeAlias

import msgspec

from conformance.core.quantization import Quantization

PartialShape: TypeAlias = tuple[int | None, ...]
"""None where the model leaves a size open."""


class Layer(msgspec.Struct, frozen=True, tag=True):
    name: str
    call: str
    shape: PartialShape
    dtype: str
    opset: int | None = None
    weights: tuple[int, ...] | None = None
    """Their shape, where the call names them."""
    lacks: str = ""
    follows_size: bool = False
    memory_format: str = ""
    quantized: Quantization | None = None
    """These four are as in a case."""
    output: PartialShape | None = None
    """The shape that it was seen to give, or that the file says it gives."""


class Skipped(msgspec.Struct, frozen=True, tag=True):
    name: str
    reason: str


class Reading(msgspec.Struct, frozen=True):
    """A model at one set of sizes."""

    inputs: dict[str, tuple[int, ...]]
    """The shapes that the user gave, by the input's name."""
    layers: list[Layer | Skipped]
    feeds: list[tuple[str, str]] = []
    """The names of each two layers of which the second takes the first's output."""


def fits(shape: Sequence[int], partial: PartialShape) -> bool:
    return len(shape) == len(partial) and all(known in (None, size) for size, known in zip(shape, partial, strict=True))


def filled_in(shape: PartialShape | None, other: PartialShape | None) -> PartialShape | None:
    """`shape`, with what it leaves open taken from `other`."""
    if shape is None or other is None or len(shape) != len(other):
        return other if shape is None else shape
    return tuple(fallback if size is None else size for size, fallback in zip(shape, other, strict=True))
