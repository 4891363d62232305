"""Which input of a model each `--shape` is for."""

from collections.abc import Mapping, Sequence

from conformance.core.dtypes import Shape
from conformance.core.errors import BadInput
from conformance.importers.layer import PartialShape, fits


def assignments(inputs: Mapping[str, PartialShape | None], shapes: Sequence[Shape]) -> list[dict[str, Shape]]:
    """The sets of sizes to read the model at, each by the input's name.

    A shape is for the first input that it fits and that has none yet. Where there is no such input, a new set starts.
    """
    sets: list[dict[str, Shape]] = [{}]
    for shape in shapes:
        fitting = [name for name, declared in inputs.items() if declared is None or fits(shape, declared)]
        if not fitting:
            takes = "; ".join(f"{name} is {_spelt(declared)}" for name, declared in inputs.items())
            raise BadInput(f"--shape {_spelt(shape)} fits no input of the model: {takes or 'it declares none'}")
        if all(name in sets[-1] for name in fitting):
            sets.append({})
        sets[-1][next(name for name in fitting if name not in sets[-1])] = shape
    return sets


def _spelt(shape: PartialShape | None) -> str:
    return "of any shape" if shape is None else ",".join("?" if n is None else str(n) for n in shape) or "a scalar"
