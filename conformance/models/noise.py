"""How far apart two tensors may be. It is measured: the source runs again, with its numbers moved in their last bit."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from conformance.core.dtypes import Array, smallest_subnormal
from conformance.models.sides import Jitter
from conformance.models.traces import Tensor, Trace

_UNDERFLOW = 2.0**-120
"""Some kernels take numbers below about this for 0."""
_BLOCK = 1 << 18
_MOST_MOVED = 1 / 8
_MOST_CHANNELS = 2048
"""Any axis of an output up to this length may hold its channels. A longer one holds positions, or a vocabulary."""
_CHANNEL_SLACK, _LONE_CELL_SLACK = 4, 64
"""How many times wider a channel's limit is made. The fewer its cells, the likelier that they are small by chance."""


@dataclass(frozen=True)
class Precision:
    name: str
    unit: float
    """The step between two numbers near 1."""
    margin: float
    """How many times the measured noise a right kernel may be off. Its sums are in another order than the source's."""
    least: float
    """The limit where less is measured, as a share of the tensor's scale. Approximations of erf and exp need it."""
    jump: float
    """A limit above this share is no rounding, but a decision that has flipped, such as an argmax."""

    @property
    def tail(self) -> float:
        """How far off a result near 0 may be if it was computed from numbers near 1, as an approximate sigmoid's is."""
        return min(8 * self.unit, self.least)


PRECISIONS = {
    one.name: one
    for one in (
        Precision("bfloat16", 2.0**-8, 4, 2.0**-6, 1 / 2),
        Precision("float16", 2.0**-11, 8, 2.0**-8, 1 / 4),
        Precision("float32", 2.0**-23, 16, 2.0**-16, 1 / 64),
        Precision("float64", 2.0**-52, 32, 2.0**-45, 1 / 64),
    )
}
"""The narrowest first."""


def narrowest(tensors: Iterable[Tensor]) -> Precision:
    dtypes = {tensor.dtype for tensor in tensors}
    return next((one for name, one in PRECISIONS.items() if name in dtypes), PRECISIONS["float32"])


def errors(expected: Array, actual: Array, unit: float = 0) -> Array:
    """Cell by cell. Equal infinities and two NaNs are 0 apart, and so are cells within a few `unit`s of each other."""
    wide = "float32" if expected.dtype.kind == "f" and expected.itemsize <= 4 else "float64"
    with np.errstate(all="ignore"):
        found = np.asarray(np.abs(np.subtract(expected, actual, dtype=wide)))
        is_same = (expected == actual) | ((expected != expected) & (actual != actual))
        if unit:
            is_same |= found < 8 * unit * np.abs(expected, dtype=wide)
        return np.where(is_same, 0, np.where(found == found, found, np.inf))


def largest_error(expected: Tensor, actual: Array, unit: float) -> float:
    """`actual` has the same shape."""
    if not expected.values.size:
        return 0.0
    if expected.is_whole or not expected.is_finite or expected.has_mask:
        return float(errors(expected.values, actual, 0 if expected.is_whole else unit).max())
    cells, others, largest = expected.values.reshape(-1), actual.reshape(-1), 0.0
    wide = "float64" if cells.itemsize == 8 else "float32"
    for start in range(0, cells.size, _BLOCK):
        block = np.subtract(cells[start : start + _BLOCK], others[start : start + _BLOCK], dtype=wide)
        if math.isnan(error := max(float(block.max()), -float(block.min()))):
            return math.inf
        largest = max(largest, error)
    return largest


def relative_error(expected: Array, actual: Array) -> float:
    """As a share of the expected numbers' size, by their root mean squares. It is 1 where nothing is left of them."""
    with np.errstate(all="ignore"):
        expected, actual = (np.nan_to_num(one.astype("float64"), posinf=0, neginf=0) for one in (expected, actual))
        error, size = float(np.linalg.norm(actual - expected)), float(np.linalg.norm(expected))
    return error / size if size else float(error > 0)


class ChannelError(NamedTuple):
    """How far apart two outputs are at one index of one axis, and how far they may be."""

    axis: int
    channel: int
    error: float
    limit: float

    @property
    def excess(self) -> float:
        return self.error / self.limit


def _channel_axes(tensor: Tensor) -> list[int]:
    if tensor.is_whole or not tensor.values.size:
        return []
    return [axis for axis, length in enumerate(tensor.shape) if 1 < length <= _MOST_CHANNELS]


def _largest_by_channel(cells: Array, axis: int) -> Array:
    others = tuple(other for other in range(cells.ndim) if other != axis)
    return np.asarray(cells.max(axis=others), "float64")


def _magnitudes(tensor: Tensor) -> Array:
    """With 0 for what is not finite."""
    return np.asarray(np.nan_to_num(np.abs(tensor.values), copy=False, posinf=0))


def _errors_at_scale(expected: Tensor, actual: Array, unit: float = 0) -> Array:
    """Those of a mask count as shares of its own cells, or their rounding would drown all the others."""
    found = errors(expected.values, actual, unit)
    if not expected.has_mask:
        return found
    return np.asarray(found / np.maximum(_magnitudes(expected).astype("float64") / expected.scale, 1))


def _has_fine_digits(magnitudes: Array, precision: Precision) -> Array:
    """False for a cell that may be what is left when numbers near 1 cancel, such as `1 - p`, or 0."""
    with np.errstate(over="ignore"):
        steps = np.multiply(magnitudes, 4 / precision.unit, dtype=np.result_type(magnitudes, "float32"))
    return np.asarray(steps != np.rint(steps))


_ByChannel = dict[tuple[str, int, int], Array]
"""By an output's key, an axis and its length. They are no shares: a channel may be near 0 for one input."""


def _widen(known: _ByChannel, key: str, tensor: Tensor, moved: Array) -> None:
    for axis in _channel_axes(tensor):
        place = key, axis, tensor.shape[axis]
        known[place] = np.maximum(_largest_by_channel(moved, axis), known.get(place, 0.0))


class Noise:
    """By the keys of the source's tensors. Limits are shares of a tensor's scale, so they serve other inputs too."""

    def __init__(self, precision: Precision) -> None:
        self.precision = precision
        self._limits: dict[str, float] = {}
        self._moved: dict[str, float] = {}
        """Where a limit is a jump: the share of the cells that jumped."""
        self._channel_noise: _ByChannel = {}
        self._channel_tails: _ByChannel | None = None
        """How far the tails of approximated functions move each channel. None where that cannot be measured."""
        self._jittered_outputs: set[str] = set()
        """The keys of those that a jitter has reached."""

    @property
    def first_jitter(self) -> Jitter:
        return Jitter(self.precision.unit, 0)

    @property
    def further_jitters(self) -> list[Jitter]:
        """Before a difference is believed. They are as large as the margin, so they flip what rounding may flip."""
        return [Jitter(self.precision.unit * self.precision.margin, seed) for seed in (1, 2)]

    def measure(self, plain: Trace, jittered: Trace, jitter: Jitter) -> None:
        precision = self.precision
        times = max(precision.margin * precision.unit / jitter.amplitude, 2)
        for key, tensor in plain.tensors.items():
            other = jittered.tensors.get(key)
            if other is None or key.startswith("input "):
                continue
            if other.shape != tensor.shape:
                self._limits[key], self._moved[key] = math.inf, 1.0
                continue
            if key.startswith("output ") and not np.array_equal(tensor.values, other.values):
                self._jittered_outputs.add(key)
                _widen(self._channel_noise, key, tensor, times * errors(tensor.values, other.values, precision.unit))
            if error := self._error(tensor, other.values):
                limit = math.inf if tensor.is_whole else times * error / max(tensor.scale, _UNDERFLOW)
                self._limits[key] = max(self._limits.get(key, 0.0), limit)
                if limit > precision.jump:
                    self._moved[key] = max(self._moved.get(key, 0.0), self._share_moved(tensor, other.values))

    def measure_tails(self, plain: Trace, moved: Trace) -> None:
        """`moved` is the same run with the source's `moved_tails`."""
        self._channel_tails = self._channel_tails or {}
        for key, tensor in plain.tensors.items():
            if key.startswith("output ") and (other := moved.tensors.get(key)) and other.shape == tensor.shape:
                _widen(self._channel_tails, key, tensor, 2 * errors(tensor.values, other.values))

    def _error(self, expected: Tensor, actual: Array) -> float:
        """The largest, as it is held to the `limit`."""
        if expected.has_mask:
            return float(_errors_at_scale(expected, actual, self.precision.unit).max())
        return largest_error(expected, actual, self.precision.unit)

    def _share_moved(self, expected: Tensor, actual: Array) -> float:
        least = 0 if expected.is_whole else expected.scale * self.precision.jump / self.precision.margin / 2
        return float(np.mean(_errors_at_scale(expected, actual) > least))

    def share(self, key: str, tensor: Tensor) -> float:
        """The limit, as a share of the tensor's scale."""
        return max(self._limits.get(key, 0.0), 0 if tensor.is_whole else self.precision.least)

    def limit(self, key: str, tensor: Tensor) -> float:
        return self.share(key, tensor) * max(tensor.scale, _UNDERFLOW) + _UNDERFLOW

    def is_chaotic(self, key: str) -> bool:
        """Rounding alone changes so much of it that it can agree with nothing."""
        return self._moved.get(key, 0.0) > _MOST_MOVED

    def excess(self, key: str, expected: Tensor, actual: Array) -> float:
        """The difference as a multiple of the limit. Up to 1, the two agree."""
        found = self._error(expected, actual) / self.limit(key, expected)
        if key not in self._moved:
            return found
        moved = self._share_moved(expected, actual) / max(4 * self._moved[key], 1e-9)
        return max(found if found == found else 0.0, moved)

    def differing_channel(self, key: str, expected: Tensor, actual: Array) -> ChannelError | None:
        """The channel of an output that is farthest beyond a limit of its own, such as scores beside boxes."""
        if not (axes := _channel_axes(expected)):
            return None
        apart, magnitudes = errors(expected.values, actual, self.precision.unit), _magnitudes(expected)
        has_fine_digits = _has_fine_digits(magnitudes, self.precision)
        found = list[ChannelError]()
        for axis in axes:
            largest, scales, is_fine = (_largest_by_channel(one, axis) for one in (apart, magnitudes, has_fine_digits))
            limits = self._limits_along(key, expected, axis, scales, is_cancelled=is_fine == 0)
            found += [
                ChannelError(axis, int(channel), float(largest[channel]), float(limits[channel]))
                for channel in np.flatnonzero(largest > limits)
            ]
        return max(found, key=lambda one: one.excess, default=None)

    def _limits_along(self, key: str, tensor: Tensor, axis: int, scales: Array, *, is_cancelled: Array) -> Array:
        """For each channel, the most of: its noise, the whole tensor's share of its scale, and what tails can do."""
        precision, place = self.precision, (key, axis, len(scales))
        peak = max(-tensor.low, tensor.high, _UNDERFLOW)
        share, one = max(self.limit(key, tensor) / peak, precision.least), min(peak, 1.0)
        slack = max(_CHANNEL_SLACK, _LONE_CELL_SLACK * len(scales) / tensor.values.size)
        widest_tail = slack * share * one
        if self._channel_tails is not None:
            tails = np.maximum(self._channel_tails.get(place, 0.0), is_cancelled * precision.tail * one)
        else:
            # Where no jitter gets in either, nothing tells a small channel from large terms that cancel.
            tails = np.asarray(precision.tail * one if key in self._jittered_outputs else widest_tail)
        rounding = slack * np.maximum(self._channel_noise.get(place, 0.0), share * scales)
        underflow = max(slack * smallest_subnormal(precision.name), _UNDERFLOW)
        return np.asarray(np.maximum(rounding, np.minimum(tails, widest_tail)) + underflow)
