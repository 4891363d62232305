"""Kinds of parameter, and rules, that only TensorFlow needs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from conformance.adapters import Choice, Draft, Meaning, Number, Widths
from conformance.frameworks import beyond
from conformance.frameworks.spellings import FORMAT_LAYOUTS

FORMATS = {1: ("NWC", "NCW"), 2: ("NHWC", "NCHW"), 3: ("NDHWC", "NCDHW")}
ALGORITHMS = {"VALID": "valid", "SAME": "same"}
PACKED_CHANNELS = beyond.one_of("data_format", "NCHW_VECT_C")


def data_format(rank: int) -> Choice:
    return Choice.of("layout", {name: FORMAT_LAYOUTS[name] for name in FORMATS[rank]}, default=FORMATS[rank][0])


def _zeros_as_valid(meaning: Meaning) -> Meaning:
    unpadded = not isinstance(meaning.padding, str) and not any(map(any, meaning.padding))
    return meaning.but(padding="valid") if unpadded else meaning


@dataclass(frozen=True)
class Algorithm(Choice):
    """A padding algorithm. With "EXPLICIT", another parameter holds the widths."""

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return super().lower(_zeros_as_valid(meaning), draft)


@dataclass(frozen=True)
class PoolPadding(Widths):
    """Written as "VALID", or not at all, when it is all zeros: explicit padding has fewer kernels."""

    def lift(self, value: Any, draft: Draft) -> None:
        if self.default != [] or value not in (None, (), []):
            super().lift(value, draft)

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return super().lower(_zeros_as_valid(meaning), draft)

    def explain(self, value: Any) -> str:
        return "no explicit padding" if value == [] else ""


@dataclass(frozen=True)
class Fill(Number):
    """A constant that must have the tensor's type: TensorFlow does not turn 2.0 into an integer."""

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        value = super().lower(meaning, draft)
        return int(value) if "int" in draft.dtype and isinstance(value, float) and value.is_integer() else value


def pads_only_spatial_axes(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
    if isinstance(meaning.padding, str) or len(meaning.padding) < meaning.rank:
        return None
    padded = any(any(meaning.padding[axis]) for axis in (0, meaning.channel_axis))
    return "the batch and channel axes cannot be padded" if padded else None
