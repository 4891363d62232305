"""The other sizes to try: those that give each strided layer its remainders, a larger one, and another batch."""

from collections.abc import Iterator
from typing import NamedTuple

from conformance.core.operation import FIRST
from conformance.models.samples import Sample
from conformance.models.sides import Side
from conformance.models.traces import Trace

_MOST = 8
_USUAL_STRIDE = 32
_FEW_REMAINDERS = 5


class _Strided(NamedTuple):
    """One spatial axis of a layer that has a stride."""

    layer: tuple[str, int]
    """Its name, and how many layers of that name came before it."""
    place: int
    """Among the spatial axes."""
    stride: int
    before: int
    """The product of the strides before it. An input that is so much longer makes its own input one cell longer."""
    size: int

    @property
    def remainders(self) -> set[int]:
        return set(range(self.stride)) if self.stride <= _FEW_REMAINDERS else {0, 1, self.stride - 1}


class Sizes:
    """Finds out by running the source which axes it lets change."""

    def __init__(self, source: Side, first: Sample, trace: Trace, wanted: range | None) -> None:
        self._source, self._first, self._wanted = source, first, wanted
        self._strided = list(_strided(trace))
        self._covered: set[tuple[tuple[str, int], int, int]] = set()
        self.saw(trace)
        is_readable = source.plan.kind in ("code", "onnx", "definition")
        self._period = max(
            (one.before * one.stride for one in self._strided), default=2 if is_readable else _USUAL_STRIDE
        )
        self.axes = next((axes for axes in _likely_axes(first, trace) if self._takes(self._larger(axes))), [])
        """The first input's spatial axes."""
        self.has_batch = len(first.shape) > 1 and self._takes({0: first.shape[0] + 1})

    def _takes(self, sizes: dict[int, int]) -> bool:
        return not self._source.run(self._first.resized(sizes)).failure

    def _step(self, size: int) -> int:
        """The model's whole stride, as far as an input of this size can show it."""
        return min(self._period, max(size, 2))

    def _larger(self, axes: list[int]) -> dict[int, int]:
        """By whole strides, as a U-Net takes no other sizes, and by another number of them on each axis."""
        sizes = {axis: self._first.shape[axis] for axis in axes}
        steps = {axis: self._step(size) for axis, size in sizes.items()}
        return {
            axis: size + steps[axis] * (size // 8 // steps[axis] + 1 + place)
            for place, (axis, size) in enumerate(sizes.items())
        }

    @property
    def open_axes(self) -> list[list[int]]:
        """For each input."""
        tied = [self._first.axes_with(axis) for axis in (*[0] * self.has_batch, *self.axes)]
        return [sorted({one[place] for one in tied} - {None}) for place in range(len(self._first.arrays))]  # type: ignore[type-var,arg-type]

    def saw(self, trace: Trace) -> None:
        """Tells it of a size at which the two sides were compared."""
        self._covered |= {(one.layer, one.place, one.size % one.stride) for one in _strided(trace)}

    def samples(self) -> Iterator[Sample]:
        """Each is chosen once the last has been seen."""
        tried = {self._first.shape}
        for sizes in self._candidates():
            sample = self._first.resized(sizes)
            if sample.shape not in tried and len(tried) < _MOST:
                tried.add(sample.shape)
                yield sample
        if self.has_batch:
            yield self._first.resized({0: self._first.shape[0] + 1})

    def _candidates(self) -> Iterator[dict[int, int]]:
        if not self.axes:
            return
        own, wanted = {axis: self._first.shape[axis] for axis in self.axes}, self._wanted
        # One more makes every halving odd where sizes are rounded up, and one less than a whole stride where down.
        for turn in (0, 1):
            yield {
                axis: self._within(size + (1, self._step(size) - 1)[(place + turn) % 2], size)
                for place, (axis, size) in enumerate(own.items())
            }
        if wanted:
            for turn in (0, 1):
                yield {axis: wanted[-((place + turn) % 2)] for place, axis in enumerate(own)}
        yield {axis: self._within(size, own[axis]) for axis, size in self._larger(self.axes).items()}
        for one in (one for one in self._strided if one.place < len(own)):
            for remainder in sorted(one.remainders):
                if (one.layer, one.place, remainder) not in self._covered:
                    more = (remainder - one.size) % one.stride * one.before
                    yield {axis: self._within(size + more, size) for axis, size in own.items()}

    def _within(self, size: int, first: int) -> int:
        """The nearest of the wanted sizes that has the same remainders, if there is one."""
        if self._wanted is None or size in self._wanted:
            return size
        step, lowest, highest = self._step(first), self._wanted[0], self._wanted[-1]
        alike = lowest + (size - lowest) % step if size < lowest else highest - (highest - size) % step
        return min(max(alike, lowest), highest)


def _strided(trace: Trace) -> Iterator[_Strided]:
    before: dict[tuple[str, int], int] = {}
    named: dict[str, int] = {}
    for step in trace.steps:
        operation, strides = step.case and step.case.operation, dict[int, int]()
        so_far = [max((before.get((key, place), 1) for key in step.inputs), default=1) for place in range(3)]
        if step.case and operation and operation.has_channels and operation.has_windows:
            shape, named[step.name] = operation.full_shape(step.case.input.shape), named.get(step.name, -1) + 1
            output = operation.with_all_axes().output_shape(shape)
            for axis, stride in zip(operation.axes, operation.lists().get("stride", ()), strict=False):
                if stride > 1 and axis in operation.spatial_axes and 1 < output[axis] < shape[axis]:
                    strides[place := operation.spatial_axes.index(axis)] = stride
                    yield _Strided((step.name, named[step.name]), place, stride, so_far[place], shape[axis])
        before |= {(key, place): so_far[place] * strides.get(place, 1) for key in step.outputs for place in range(3)}


def _likely_axes(first: Sample, trace: Trace) -> list[list[int]]:
    """All the spatial axes, and then each alone. The channels are where the first layer has them, or the fewest."""
    shape, rank = first.shape, len(first.shape)
    if rank < 3:
        return [[rank - 1]] if rank else []
    is_first = shape[1] <= shape[-1]
    case = next((step.case for step in trace.steps if step.case and step.is_major), None)
    if case and case.operation and not case.operation.missing_axes and len(case.input.shape) == rank:
        channels = case.input.shape[case.operation.channel_axis]
        is_first = (
            case.operation.layout == FIRST
            if shape[1] == shape[-1]
            else channels == shape[1] or (is_first and channels != shape[-1])
        )
    axes = list(range(2, rank) if is_first else range(1, rank - 1))
    return [axes, *([axis] for axis in reversed(axes))] if rank > 3 else [axes, [1 if is_first else 2]]
