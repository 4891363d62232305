"""A run's tensors, written to one file as they arise, and the jitter that stands in for rounding."""

from __future__ import annotations

import re
import tempfile
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

Grid = tuple[str, float, int]
"""A quantised tensor's dtype, scale and zero point."""

_ALIGNMENT = 64
_MASK = 1e4
"""Numbers from here up may be an attention mask, which says nothing of how large the rest are."""
_MULTIPLIERS = (0x9E3779B1, 0x85EBCA6B, 0xC2B2AE35, 0x27D4EB2F, 0x165667B1)


class Store:
    """The main process maps the file, and removes it."""

    def __init__(self) -> None:
        self._file = tempfile.NamedTemporaryFile(suffix=".tensors", delete=False)  # noqa: SIM115
        self._tensors: dict[str, dict[str, Any]] = {}

    def put(self, key: str, array: Any, dtype: Any = None, grid: Grid | None = None) -> None:
        """`dtype` is the framework's, where the array had to be widened. What holds no numbers is passed over.

        With a `grid`, the array holds its real numbers.
        """
        array = np.asarray(array)
        if key.startswith("output ") and array.dtype.kind in "cOSU":
            array, dtype = _as_real_numbers(array), None
        name = dtype_name(array.dtype if dtype is None else dtype)
        if array.dtype.kind not in "biuf":
            if "float" not in name:
                return
            array = array.astype("float32")
        cells = np.ascontiguousarray(array).reshape(-1)
        self._file.write(bytes(-self._file.tell() % _ALIGNMENT))
        where = {"offset": self._file.tell(), "shape": list(array.shape), "stored_as": array.dtype.name}
        self._file.write(cells.data)
        self._tensors[key] = {**where, "dtype": name, "grid": grid, **summary(cells)}

    def reply(self, **more: Any) -> dict[str, Any]:
        self._file.write(bytes(1))  # An empty file cannot be mapped.
        self._file.close()
        return {"file": self._file.name, "tensors": self._tensors, **more}


def _as_real_numbers(array: Any) -> Any:
    """Complex numbers as pairs on a last axis, and strings, such as a classifier's labels, as their checksums."""
    if array.dtype.kind == "c":
        return np.stack([array.real, array.imag], -1)
    words = (one if isinstance(one, bytes) else str(one).encode() for one in array.flat)
    return np.array(list(map(zlib.crc32, words)), "int64").reshape(array.shape)


def real(integers: Any, grid: Grid | None) -> Any:
    """The numbers that a grid's integers stand for. Without a grid, the array as it is."""
    return (integers.astype("float32") - grid[2]) * np.float32(grid[1]) if grid else integers


def integers(x: Any, grid: Grid | None) -> Any:
    """The reverse."""
    if grid is None:
        return x
    dtype, scale, zero_point = grid
    return np.clip(np.rint(x / scale) + zero_point, np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def dtype_name(dtype: Any) -> str:
    return str(re.findall(r"\w+", str(dtype))[-1]).lower()


def summary(cells: Any) -> dict[str, Any]:
    """Of the finite cells. None of it depends on their order, so it tells which tensors are worth comparing."""
    is_finite = not cells.size or bool(np.isfinite([cells.min(), cells.max()]).all())
    finite = cells if is_finite else cells[np.isfinite(cells)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    scale = max(-low, high)
    if scale >= _MASK and cells.dtype.kind == "f":
        sizes = np.abs(finite)
        rest = float(sizes.max(where=sizes < scale / 16, initial=0))
        scale = rest if 0 < rest < scale / 1000 else scale
    return {"low": low, "high": high, "scale": scale, "is_finite": is_finite}


def jittered(array: Any, jitter: dict[str, Any] | None) -> Any:
    """Each number times 1 plus or minus the `amplitude`. Whole numbers, such as lengths and masks, were never rounded.

    The sign follows from the number's bits and the `seed`, so equal numbers stay equal, as they do under rounding.
    """
    if not jitter or array.dtype.kind != "f":
        return array
    cells = array.reshape(-1)
    if all(np.array_equal(part, np.rint(part)) for part in (cells[:: max(cells.size // 64, 1)], cells)):
        return array
    wide = cells.astype("float64" if array.itemsize == 8 else "float32", copy=False)
    bits = np.ascontiguousarray(wide).view("uint32")[:: wide.itemsize // 4]
    signs = ((bits * np.uint32(_MULTIPLIERS[jitter["seed"] % len(_MULTIPLIERS)])).view("int32") >> 31) | 1
    with np.errstate(all="ignore"):
        wide = wide * (1 + signs.astype(wide.dtype) * wide.dtype.type(jitter["amplitude"]))
    return wide.astype(array.dtype, copy=False).reshape(array.shape)


def jittering(jitter: dict[str, Any] | None) -> Callable[[Any], Any]:
    """`jittered` for the tensors of one run. One that only moves an earlier one's numbers has not rounded them."""
    known: set[tuple[Any, ...]] = set()

    def apply(array: Any) -> Any:
        if not jitter or not array.size or (mark := (array.size, array.min(), array.max())) in known:
            return array
        changed = jittered(array, jitter)
        known.update((mark, (changed.size, changed.min(), changed.max())))
        return changed

    return apply


def step(name: str, kind: str, inputs: list[str], outputs: list[str], **more: Any) -> dict[str, Any]:
    """As `conformance.models.traces.Step` reads it."""
    return {"name": name, "kind": kind, "inputs": inputs, "outputs": outputs, **more}


def weight_axes(shapes: Any) -> int:
    """1 for a step that holds only vectors, as a normalisation does, 2 for one with a matrix or a kernel, else 0."""
    return min(max((sum(size > 1 for size in shape) for shape in shapes), default=0), 2)
