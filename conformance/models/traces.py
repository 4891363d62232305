"""What one run of a model gave: its outputs and, if it was looked into, each step and its tensors."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from conformance.casefile.case import Case
from conformance.core.dtypes import Array, Shape
from conformance.core.quantization import Grid
from conformance.models.inside.storing import summary

_MAJOR_KIND = re.compile(r"pool|conv(?!ert)|resiz|upsampl|interpolat", re.IGNORECASE)
"""For a step whose call cannot be read."""


@dataclass(frozen=True, eq=False)
class Tensor:
    values: Array
    dtype: str
    """The model's own, which `values` may be wider than."""
    low: float
    high: float
    scale: float
    """Its largest magnitude, leaving aside a mask's."""
    is_finite: bool
    grid: Grid | None = None
    """That of a quantised tensor, whose `values` are real numbers."""

    @classmethod
    def of(cls, values: Array, dtype: str = "") -> "Tensor":
        values = np.asarray(values, order="C")
        return cls(values, dtype or values.dtype.name, **summary(values.reshape(-1)))

    @property
    def shape(self) -> Shape:
        return tuple(self.values.shape)

    @property
    def has_mask(self) -> bool:
        """Some of its cells are far larger than all the others."""
        return self.scale < max(-self.low, self.high)

    @property
    def is_whole(self) -> bool:
        return self.values.dtype.kind != "f"


@dataclass(frozen=True, eq=False)
class Step:
    """A layer, a function's call, or a node."""

    number: int
    name: str
    kind: str
    inputs: list[str]
    outputs: list[str]
    """The keys of tensors that depend on the model's input."""
    origin: str = ""
    weight_axes: int = 0
    activation: str = ""
    """The function that a layer ends with, where that is one of its settings."""
    case: Case | None = None
    """Where it is one of our operators."""
    is_guessed: bool = False
    """It stands for code that could not be watched, so its inputs are a guess."""

    @property
    def is_major(self) -> bool:
        """It pools, convolves or multiplies by a matrix. No exporter folds one such step into another."""
        operation = self.case and self.case.operation
        return operation.has_channels if operation else self.weight_axes > 1 or bool(_MAJOR_KIND.search(self.kind))


@dataclass(frozen=True)
class ModelOutput:
    name: str
    """Empty where it has only a position."""
    key: str | None = None
    """Of the step's tensor that it is."""


@dataclass(frozen=True, eq=False)
class Trace:
    tensors: dict[str, Tensor] = field(default_factory=dict)
    """Those that could be seen. Inputs are `input 0` and so on, and outputs `output 0`."""
    steps: list[Step] = field(default_factory=list)
    outputs: list[ModelOutput] = field(default_factory=list)
    failure: str = ""
    """The error that ended the run."""
    is_declined: bool = False
    """The model says that it takes no input of this shape, so it was not run."""

    def output(self, number: int) -> Tensor:
        return self.tensors[f"output {number}"]

    @property
    def is_quantized(self) -> bool:
        """As far as it was looked into."""
        return any(tensor.grid for tensor in self.tensors.values())

    @cached_property
    def producers(self) -> dict[str, Step]:
        return {key: step for step in self.steps for key in step.outputs}

    @cached_property
    def consumers(self) -> Mapping[str, list[Step]]:
        found = defaultdict[str, list[Step]](list)
        for step in self.steps:
            for key in step.inputs:
                found[key].append(step)
        return found

    @property
    def inner(self) -> dict[str, Tensor]:
        """The inputs and the steps' tensors, in the order in which they arose."""
        keys = (*(key for key in self.tensors if key.startswith("input ")), *self.producers)
        return {key: self.tensors[key] for key in keys if key in self.tensors and self.tensors[key].values.size}

    @cached_property
    def computed(self) -> set[str]:
        """The tensors that come from weights or from an input of floats. The rest are masks, positions and the like."""
        found = {key for key, one in self.tensors.items() if key.startswith("input ") and one.dtype[:3] != "int"}
        for step in self.steps:
            if step.weight_axes or step.case or step.is_guessed or not found.isdisjoint(step.inputs):
                found.update(step.outputs)
        return found

    def unseen(self, steps: Iterable[Step]) -> set[str]:
        return {key for step in steps for key in step.outputs if key not in self.tensors}


def mapped_tensors(reply: Mapping[str, Any]) -> dict[str, Tensor]:
    """From the file that a worker has written. It is removed at once, and its space freed with the last tensor."""
    content = np.asarray(np.memmap(reply["file"], "uint8", "r"))
    Path(reply["file"]).unlink()
    return {
        key: Tensor(
            np.ndarray(one["shape"], one["stored_as"], content, one["offset"]),
            **{name: one[name] for name in ("dtype", "low", "high", "scale", "is_finite")},
            grid=one["grid"] and Grid(*one["grid"]),
        )
        for key, one in reply["tensors"].items()
    }
