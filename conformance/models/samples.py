"""The inputs that both sides are given: the user's own or generated ones, at the first size and at others."""

import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np

from conformance.casefile import limits
from conformance.core.dtypes import Array, Shape
from conformance.core.errors import BadInput
from conformance.report import text

_OPEN_SIZES = {4: 224, 5: 32}
"""What stands for a size that a model leaves open, by the input's rank. Any other gets `_OPEN_SIZE`."""
_OPEN_SIZE, _LARGE = 64, 8


class Declared(msgspec.Struct, frozen=True):
    """An input, as a model describes it."""

    name: str
    shape: list[int | None] | None
    dtype: str

    def takes(self, shape: Shape) -> bool:
        own = shape if self.shape is None else self.shape
        return len(own) == len(shape) and all(size in (None, given) for size, given in zip(own, shape, strict=True))


@dataclass(frozen=True, eq=False)
class Sample:
    arrays: list[Array]
    names: list[str]
    """Empty where the inputs go by position."""
    is_generated: bool = False

    @property
    def shape(self) -> Shape:
        """Of the first input."""
        return tuple(self.arrays[0].shape)

    def axes_with(self, axis: int) -> list[int | None]:
        """For each input: the axis that changes with this one of the first, such as a mask's length."""
        size, rank = self.shape[axis], len(self.shape)
        places = ((axis, axis - rank + x.ndim) if axis else (0,) for x in self.arrays)
        return [
            next((own for own in candidates if bool(axis) <= own < x.ndim and x.shape[own] == size), None)
            for x, candidates in zip(self.arrays, places, strict=True)
        ]

    def resized(self, sizes: Mapping[int, int]) -> "Sample":
        """By the first input's axes. The user's own numbers are cut off, or repeated."""
        shapes = [list(x.shape) for x in self.arrays]
        for axis, size in sizes.items():
            for shape, own in zip(shapes, self.axes_with(axis), strict=True):
                if own is not None:
                    shape[own] = size
        if self.is_generated:
            return generated([(tuple(shape), x.dtype.name) for shape, x in zip(shapes, self.arrays, strict=True)])
        return replace(self, arrays=[_tiled(x, tuple(shape)) for x, shape in zip(self.arrays, shapes, strict=True)])

    def another(self) -> "Sample":
        """Other numbers of the same kind. The user's own are only moved along, as a model may take no others."""
        if self.is_generated:
            return generated([(tuple(x.shape), x.dtype.name) for x in self.arrays], seed=1)
        first, *rest = self.arrays
        return replace(self, arrays=[np.roll(first, 1 + first.shape[-1] // 3 if first.ndim else 0), *rest])

    def harsher(self) -> "Sample":
        """Negative numbers show a pad that is lost before a max, and large ones an activation that is clipped."""
        other = self.another()
        if not self.is_generated:
            return other
        return replace(other, arrays=[-_LARGE * np.abs(x) if x.dtype.kind == "f" else x for x in other.arrays])


def channels_first(x: Array) -> Array:
    return np.moveaxis(x, -1, 1) if x.ndim > 2 else x


def channels_last(x: Array) -> Array:
    return np.moveaxis(x, 1, -1) if x.ndim > 2 else x


def _tiled(x: Array, shape: Shape) -> Array:
    limits.check_tensor("input", shape, "float32")
    return x[np.ix_(*(np.arange(size) % own for size, own in zip(shape, x.shape, strict=True)))]


def generated(inputs: Sequence[tuple[Shape, str]], seed: int = 0) -> Sample:
    random, arrays = np.random.default_rng([seed, *inputs[0][0]]), list[Array]()
    for shape, dtype in inputs:
        limits.check_tensor("input", shape, "float32")
        if dtype in ("uint8", "int8"):
            arrays.append(random.integers(0, 256, shape).astype(dtype))
        else:
            arrays.append(np.asarray(random.standard_normal(shape, "float32")))
    return Sample(arrays, [], is_generated=True)


def from_shapes(shapes: Sequence[Shape], declared: Sequence[Declared] | None, label: str) -> Sample:
    """Without shapes, those that the model declares."""
    if not shapes and (not declared or any(one.shape is None for one in declared)):
        raise BadInput(f"{label} does not say what it takes. Give --shape for each input, or --input FILE.npz")
    for one in declared or ():
        if "float" not in one.dtype and one.dtype not in ("uint8", "int8"):
            raise BadInput(
                f'the input "{one.name}" of {label} holds {one.dtype}, and made-up numbers may mean nothing there. '
                "Save real inputs with numpy.savez, and give --input FILE.npz"
            )
    if declared and shapes and len(shapes) != len(declared):
        names = text.listed(one.name for one in declared)
        raise BadInput(f"{label} takes {text.counted(len(declared), 'input')} ({names}). Give --shape once for each")
    shapes = shapes or [_filled_in(one.shape or []) for one in declared or ()]
    dtypes = [one.dtype for one in declared] if declared else ["float32"] * len(shapes)
    return generated(list(zip(shapes, dtypes, strict=True)))


def _filled_in(shape: Sequence[int | None]) -> Shape:
    usual = _OPEN_SIZES.get(len(shape), _OPEN_SIZE)
    is_image = len(shape) == 4 and not any(shape[1:])
    return tuple(
        size or (1 if axis == 0 else 3 if is_image and axis == 1 else usual) for axis, size in enumerate(shape)
    )


def from_arrays(given: object, label: str = "inputs") -> Sample:
    """An array, several in order, or several by name."""
    parts = (
        list(given.values()) if isinstance(given, Mapping) else given if isinstance(given, tuple | list) else [given]
    )
    arrays = [np.asarray(part.detach().cpu() if hasattr(part, "detach") else part) for part in parts]
    if not arrays:
        raise BadInput(f"{label} holds no array")
    for x in arrays:
        if x.dtype.kind not in "biuf" or not x.size:
            raise BadInput(f"{label} holds {x.dtype} {text.shape(x.shape)}. An input is real numbers, and not empty")
    names = [str(name) for name in given] if isinstance(given, Mapping) else []
    is_positional = names == [f"arr_{place}" for place in range(len(names))]
    return Sample([x.astype(x.dtype.newbyteorder("="), copy=False) for x in arrays], [] if is_positional else names)


def from_file(path: Path) -> Sample:
    """An `.npz` or an `.npy` file. No pickle in it is ever loaded."""
    if not path.is_file():
        raise BadInput(f"there is no file {path}")
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > limits.TENSOR_BYTES:
                    raise BadInput(f"{path} unpacks to more than {limits.TENSOR_BYTES >> 30} GiB")
        content = np.load(path, allow_pickle=False)
        arrays = content if isinstance(content, np.ndarray) else dict(content)
    except (ValueError, OSError, EOFError, MemoryError, zipfile.BadZipFile) as error:
        why = "it holds something else, such as pickled objects, which are never loaded"
        raise BadInput(f"{path} is no .npz file of arrays: {why if 'pickle' in str(error) else error}") from None
    return from_arrays(arrays, str(path))
