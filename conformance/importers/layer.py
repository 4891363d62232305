"""What a model's reader says about each pooling or padding layer."""

from typing import TypeAlias

import msgspec

Sizes: TypeAlias = tuple[int | None, ...]
"""None where the model leaves a size open."""


class Layer(msgspec.Struct, frozen=True, tag=True):
    name: str
    call: str
    shape: Sizes
    dtype: str


class Skipped(msgspec.Struct, frozen=True, tag=True):
    name: str
    reason: str
