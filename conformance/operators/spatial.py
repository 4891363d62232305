"""A base for operations that have channels, and per-axis lists for the spatial axes alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from conformance.core.dtypes import Shape
from conformance.core.errors import InvalidCase
from conformance.core.operation import LAST, Operation
from conformance.core.param import is_list


@dataclass(frozen=True, kw_only=True)
class SpatialOperation(Operation):
    """Native calls may spell a `kernel`, and with it every list, for all axes. Those entries must be idle."""

    has_channels = True

    @classmethod
    def entries(cls, params: Mapping[str, Any], rank: int) -> int:
        return rank if is_list(params.get("kernel")) and len(params["kernel"]) == rank else rank - 2

    def canonical(self) -> Self:
        lists = {name: entries for name, entries in self.lists().items() if len(entries) == self.rank}
        for name, entries in lists.items():
            if {entries[0], entries[self.channel_axis]} != {self.parameters[name].idle}:
                raise InvalidCase(f"{name} must leave the batch and channel axes alone")
        return self.but(**{name: entries[self.axes.start : self.axes.stop] for name, entries in lists.items()})

    @property
    def axes(self) -> range:
        return self.spatial_axes

    @property
    def outputs(self) -> tuple[str, ...]:
        return ("values",)

    def traits(self, shape: Shape, *, valid: bool) -> Mapping[str, bool]:
        return input_traits(self, shape)


def input_traits(operation: Operation, shape: Shape) -> dict[str, bool]:
    """The `traits` of an input that has a batch axis and a channel axis, whatever is done to it."""
    full = operation.full_shape(shape)
    return {
        "channels last": operation.layout == LAST,
        "an unbatched input": operation.missing_axes > 0,
        "several batch items": full[0] > 1,
        "several channels": full[operation.channel_axis] > 1,
        "16 or more channels": full[operation.channel_axis] >= 16,
        "several axes": sum(full[axis] > 1 for axis in operation.spatial_axes) > 1,
    }
