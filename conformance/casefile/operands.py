"""A case's tensors: its `input`, and its `weights`, `indices` or `dy`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from conformance.casefile import arrays, limits, symbols
from conformance.casefile.case import GENERATED, CaseInput
from conformance.casefile.document import Node, blaming, child, mistake
from conformance.core.dtypes import DTYPES, Array, Shape
from conformance.core.errors import BadInput
from conformance.core.operation import FIRST
from conformance.operators import OPERANDS


@dataclass(frozen=True)
class FileContext:
    """What the cases of one file share."""

    folder: Path | None
    """Where `input.file` may look. None for a stored record, whose path is taken as it is."""
    tensors: dict[tuple[int, str], tuple[Node, Array]] = field(default_factory=dict)

    def tensor(self, node: Node, dtype: str, name: str) -> Array:
        """Read once, however many cases of a matrix use it."""
        key = id(node.value), dtype
        if key not in self.tensors:
            self.tensors[key] = node, arrays.read_nested(node, dtype, name)
        return self.tensors[key][1]


def read_input(node: Node, given: Mapping[str, Any], sizes: symbols.Sizes, source: FileContext) -> CaseInput:
    tensor = _tensor(node, "input", given, sizes, source)
    axes = {axis for axis, size in enumerate(given.get("shape", ())) if not isinstance(size, int)}
    axes.update(given.get("symbolic_axes", ()))
    if axes and max(axes) >= len(tensor.shape):
        raise mistake(child(node, "input", "symbolic_axes"), f"the input has no axis {max(axes)}")
    return replace(tensor, layout=given.get("layout", FIRST), symbolic_axes=tuple(sorted(axes)))


def read_others(
    node: Node, settings: Mapping[str, Any], input: CaseInput, sizes: symbols.Sizes, source: FileContext
) -> dict[str, CaseInput]:
    """The further operands that the case gives, by their names in calls."""
    others = {}
    for operand in (operand for operand in OPERANDS.values() if operand.key in settings):
        given, dtype = settings[operand.key], operand.dtype or input.dtype
        if given.get("dtype", dtype) != dtype:
            raise mistake(child(node, operand.key, "dtype"), f"{operand.key} must be {dtype} here")
        others[operand.name] = _tensor(node, operand.key, {"fill": GENERATED, **given, "dtype": dtype}, sizes, source)
    return others


def _tensor(node: Node, key: str, given: Mapping[str, Any], sizes: symbols.Sizes, source: FileContext) -> CaseInput:
    dtype, fill, values, file = given.get("dtype", "float32"), given.get("fill", "random"), None, None
    with blaming(node, key, "shape"):
        shape = symbols.concrete(given.get("shape", ()), sizes)
        if min(shape, default=0) < 0:
            raise BadInput(f"the shape is {list(shape)} at {symbols.spelt(sizes)}, but a size cannot be negative")
        limits.check_tensor(key if key == "input" else f"tensor of {key}", shape, dtype)
    if "values" in given:
        values = source.tensor(given["values"], dtype, "values")
        with blaming(node, key, "values"):
            values = arrays.shaped(values, shape, "values") if "shape" in given else values
        shape = values.shape
    elif "file" in given:
        with blaming(node, key, "file"):
            file = _beside(given["file"], source.folder, key)
            shape, dtype = _stored(file, shape if "shape" in given else None, given.get("dtype"))
    elif (fill == "negative" and dtype == "uint8") or not (isinstance(fill, str) or arrays.holds(dtype, fill)):
        raise mistake(child(node, key, "fill"), f"{dtype} cannot hold the fill {fill}")
    return CaseInput(shape, dtype, fill=fill, seed=given.get("seed", 0), values=values, file=file)


def _beside(name: str, folder: Path | None, key: str) -> Path:
    if folder is None:
        return Path(name)
    path = folder / name.replace("\\", "/")
    try:
        inside = path.resolve().is_relative_to(folder.resolve())
    except (OSError, RuntimeError, ValueError):
        inside = False
    if not inside:
        raise BadInput(f"{key}.file must be in the case file's folder, or below it")
    return path


def _stored(file: Path, shape: Shape | None, dtype: str | None) -> tuple[Shape, str]:
    array = arrays.read_npy(file)
    dtype = dtype or array.dtype.name
    if dtype not in DTYPES:
        raise BadInput(f"{file.name} holds {dtype}. Give input.dtype to convert it to one of {', '.join(DTYPES)}")
    limits.check_tensor("input", array.shape, dtype)
    arrays.check_cast(array, dtype, file.name)
    return (array if shape is None else arrays.shaped(array, shape, file.name)).shape, dtype
