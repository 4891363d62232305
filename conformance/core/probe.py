"""Probes: named ways to fill a call's operands, each of which shows faults that a case's own numbers may hide.

A probe keeps the shapes, so nothing is compiled again. Each operator lists those that it needs, and every feature
draws from that list. Baselines hold digests of the answers, so a probe's numbers can never change.
"""

import math
import threading
from collections.abc import Callable, Collection
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from cachetools import LRUCache, cached

from conformance.core.dtypes import DTYPES, FLOATS, Array, Shape, numpy_dtype, unit_roundoff

Role = Literal["input", "factor", "addend", "dy"]
"""Weights are a factor, and a bias is an addend."""

SPARSE_TERMS, MOST_SPARSE_TERMS = 128, 256
"""How many terms of a sum a sparse probe leaves on average, and at most."""
_SEEDS: dict[Role, int] = {"input": 1, "factor": 2, "addend": 3, "dy": 4}
_PERIOD = 1_048_573
"""A larger tensor repeats its numbers. It is prime, so that no rows or channels are alike."""
_CACHED_BYTES, _ENTRY_BYTES = 96 << 20, 1 << 13
_EXACT_SUM = 1 << 24


class Slot(NamedTuple):
    """One operand to fill, and what its operator makes of it."""

    role: Role
    dtype: str
    cells: int
    terms: int
    """How many numbers are summed for one cell of the answer."""
    top: int
    """The numbers may be scaled by 2 to this power, or divided by that, without overflow or underflow."""
    is_summed: bool
    """The answer is a sum over this operand: the input of a forward pass, or `dy`."""


@dataclass(frozen=True, eq=False)
class Probe:
    name: str
    """Reads on from "on". Results and baselines store it."""
    numbers: Callable[[Slot, Array], Array]
    """Given 64 random bits for each cell."""
    _: KW_ONLY
    dtypes: Collection[str] = DTYPES
    is_varied: bool = True
    """As in `Rounding`."""
    is_sparse: bool = False
    is_finite: bool = True
    """A framework's rule for NaN would make every case differ, so only the gate heeds the others."""
    is_scaled: bool = False
    """It is pointless where the dtype leaves no room to scale."""

    def filled(self, slot: Slot, shape: Shape) -> Array:
        """Read-only."""
        return _filled(self, slot).reshape(shape)


@cached(LRUCache(_CACHED_BYTES, lambda cells: cells.nbytes + _ENTRY_BYTES), lock=threading.Lock())
def _filled(probe: Probe, slot: Slot) -> Array:
    # NumPy promises that this stream stays as it is, which it does not for its distributions.
    bits = np.random.PCG64([_SEEDS[slot.role], *probe.name.encode()]).random_raw(min(slot.cells, _PERIOD))
    cells = np.resize(probe.numbers(slot, bits).astype(numpy_dtype(slot.dtype)), slot.cells)
    cells.flags.writeable = False
    return cells


def _field(bits: Array, start: int, width: int) -> Array:
    return np.asarray((bits >> np.uint64(start)) & np.uint64((1 << width) - 1)).view("int64")


def _magnitudes(slot: Slot, bits: Array) -> Array:
    """Floats from 0.25 up to 4 that use every bit of the dtype, or small integers."""
    if slot.dtype not in FLOATS:
        return 1 + _field(bits, 12, min(max(slot.top, 1), 10))
    width = round(-math.log2(unit_roundoff(slot.dtype))) - 1
    return np.asarray(((_field(bits, 64 - width, width) + (1 << width)) << _field(bits, 0, 2)) * 2.0 ** -(width + 2))


def _signs(slot: Slot, bits: Array) -> Array:
    """Both, even in two cells."""
    signs = 1 - 2 * _field(bits, 2, 1)
    signs[:2] = (-1, 1)[: len(signs)]
    return np.asarray(np.ones_like(signs) if slot.dtype == "uint8" else signs)


def _scaled(slot: Slot, bits: Array, exponents: Array | int) -> Array:
    """Magnitudes times 2 to these powers. A bias has to keep up with a sum of products."""
    if slot.dtype not in FLOATS:
        largest = _field(bits, 64 - slot.top, slot.top) | 1 << slot.top - 1
        return np.asarray(largest >> (slot.top - np.maximum(exponents, 1)))
    is_large = slot.role == "addend" and np.max(exponents, initial=0) > 0
    powers = 2 * slot.top + int(math.log2(slot.terms) / 2) if is_large else exponents
    return np.asarray(np.ldexp(_magnitudes(slot, bits), np.asarray(powers, "int32")))


def _precise(slot: Slot, bits: Array) -> Array:
    return np.asarray(_magnitudes(slot, bits) * _signs(slot, bits))


def _wide(slot: Slot, bits: Array) -> Array:
    """From the smallest to the largest. The largest are positive, as `NEGATIVE` has the others."""
    least = -slot.top if slot.dtype in FLOATS else 1
    exponents = least + _field(bits, 3, 9) % (slot.top - least + 1)
    exponents[-1:] = slot.top
    is_largest = (exponents > slot.top * 3 // 4) | (slot.role == "addend")
    return np.asarray(_scaled(slot, bits, exponents) * np.where(is_largest, 1, _signs(slot, bits)))


def _negative(slot: Slot, bits: Array) -> Array:
    """Weights keep both signs, so that outputs do."""
    return np.asarray(_scaled(slot, bits, slot.top) * (_signs(slot, bits) if slot.role == "factor" else -1))


def _tiny(slot: Slot, bits: Array) -> Array:
    """Any offset stands out beside these. So does a bias, as the products are smaller still."""
    return np.asarray(_scaled(slot, bits, -slot.top) * _signs(slot, bits))


def _between(slot: Slot, bits: Array) -> Array:
    """Positive, and each just short of the halfway point of TF32, float16 and bfloat16.

    All three round every one of them down, so the errors add up, however few the outputs are. Most cells of a long sum
    are 0, which keeps its honest rounding far below that.
    """
    numbers = 1 + (_field(bits, 10, 5) << 16 | 0b011_011 << 10 | _field(bits, 0, 10)) / 2.0**23
    is_kept = _field(bits, 32, 31) < 2**31 * SPARSE_TERMS / slot.terms
    return np.where(is_kept, numbers, 0) if slot.is_summed else numbers


def _whole(slot: Slot, bits: Array) -> Array:
    """Positive, so that a wrong divisor shows, and small, so that sums are exact."""
    most = max(min(7, _EXACT_SUM // (7 * slot.terms)), 1)
    return np.asarray(1 + np.arange(len(bits)) * 2654435761 % 1009 % most)


def sums_exactly(terms: int) -> bool:
    """Whether float32 sums so many of `WHOLE`'s numbers exactly, also after they are multiplied by up to 7."""
    return 7 * terms <= _EXACT_SUM


def _ties(slot: Slot, bits: Array) -> Array:
    if slot.role == "dy":
        return 1 + _field(bits, 0, 4)
    return _field(bits, 0, 2) - (slot.dtype != "uint8")


def _zeros(slot: Slot, bits: Array) -> Array:
    """As a ReLU leaves them, with whole windows of nothing else."""
    return np.where(_field(bits, 0, 2), 0, 2) if slot.role == "input" else _ties(slot, bits)


def _with_nan(slot: Slot, bits: Array) -> Array:
    numbers = _precise(slot, bits)
    if slot.role in ("input", "dy"):
        is_chosen = _field(bits, 4, 8) < (32 if slot.role == "input" else 8)
        is_chosen[len(bits) // 2 :][:1] = True
        numbers[is_chosen] = math.nan
    return numbers


def _with_infinities(slot: Slot, bits: Array) -> Array:
    """A few of inf at the start, and so many of -inf at the end that some windows hold nothing else."""
    numbers, third = _precise(slot, bits), -(-len(bits) // 3)
    if slot.role == "input":
        numbers[:third][_field(bits, 4, 3)[:third] == 0] = math.inf
        numbers[len(bits) - third :], numbers[:1] = -math.inf, math.inf
    return numbers


def _with_nan_parameters(slot: Slot, bits: Array) -> Array:
    numbers = _precise(slot, bits)
    if slot.role == "factor":
        numbers[: -(-len(bits) // 4)] = math.nan
    elif slot.role == "addend":
        numbers[-1:] = math.nan
    return numbers


def _steps(slot: Slot, bits: Array, *, first: int, width: int) -> Array:
    """Of a grid's 256 steps, any of the `2**width` that start at the `first`."""
    return np.asarray(np.iinfo(slot.dtype).min + first + _field(bits, 8, width))


PRECISE = Probe("numbers that use every bit", _precise)
BETWEEN = Probe("numbers that 16 bits round down", _between, dtypes=["float32"], is_sparse=True)
WIDE = Probe("a wide range of numbers", _wide, is_varied=False, is_scaled=True)
NEGATIVE = Probe("large negative numbers", _negative, dtypes=[dtype for dtype in DTYPES if dtype != "uint8"])
TINY = Probe("tiny numbers", _tiny, dtypes=FLOATS, is_scaled=True)
WHOLE = Probe("small whole numbers", _whole, dtypes=FLOATS, is_varied=False)
TIES = Probe("tied numbers", _ties, is_varied=False)
ZEROS = Probe("mostly zeros", _zeros, dtypes=FLOATS, is_varied=False)
NAN = Probe("NaN", _with_nan, dtypes=FLOATS, is_finite=False)
INFINITIES = Probe("infinities", _with_infinities, dtypes=FLOATS, is_finite=False)
NAN_PARAMETERS = Probe("NaN in the weights", _with_nan_parameters, dtypes=FLOATS, is_finite=False)
FOR_GRIDS = (
    Probe("every step of the grid", partial(_steps, first=0, width=8)),
    Probe("the lowest steps of the grid", partial(_steps, first=0, width=4)),
    Probe("the highest steps of the grid", partial(_steps, first=240, width=4)),
)
"""For a quantised call of any operator. They give the integers that its input stands for."""
PROBES = {
    probe.name: probe
    for probe in (
        PRECISE,
        BETWEEN,
        WIDE,
        NEGATIVE,
        TINY,
        WHOLE,
        TIES,
        ZEROS,
        NAN,
        INFINITIES,
        NAN_PARAMETERS,
        *FOR_GRIDS,
    )
}

FOR_COPIES = (PRECISE, WIDE, NAN, INFINITIES)
FOR_MAXIMA = (PRECISE, WIDE, NEGATIVE, TINY, TIES, NAN, INFINITIES)
FOR_SUMS = (PRECISE, BETWEEN, WHOLE, WIDE, NEGATIVE, TINY, NAN, INFINITIES)
