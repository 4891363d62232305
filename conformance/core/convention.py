"""A named way in which frameworks leave the definition."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

import numpy as np

from conformance.core.dtypes import Array
from conformance.core.operation import FIRST
from conformance.core.problem import Output, Problem


@dataclass(frozen=True)
class Witness:
    """A smallest case that shows a convention: one row of input, and the row of output without it and with it."""

    op: str
    params: Mapping[str, Any]
    row: Sequence[Any]
    """Or several rows, where one cannot show it. With channels last, those are the cells of one."""
    _: KW_ONLY
    defined: Sequence[Any]
    departed: Sequence[Any]
    """Both are the indices, where `params` asks for them."""
    dtype: str = "float32"
    layout: str = FIRST
    operands: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """A row of each further operand. With `dy`, the rows of output are gradients."""
    quantized: Mapping[str, Any] | None = None
    """As in a case file."""


@dataclass(frozen=True, eq=False)
class Convention:
    """It changes the answer through `geometry`, `kernel`, `amend` or `of_grids`, or else it has an `excuse`.

    Each function takes the operation, typed as its operator's own, before the problem that holds it.
    """

    name: str
    sentence: str
    """What a framework that follows it does; reads on from the framework's name."""
    _: KW_ONLY
    applies: Callable[[Any, Problem], bool]
    """False only where it cannot change the answer, whatever other conventions hold. That keeps the search short."""
    witness: Witness
    geometry: Mapping[str, Any] = field(default_factory=dict)
    """Replaces steps of the operator's geometry, by name."""
    kernel: Callable[[Any], Any] | None = None
    """Changes the task that the kernels are given."""
    amend: Callable[[Any, Problem, Output], Output] | None = None
    """Changes the finished answer, in place if it likes."""
    of_grids: bool = False
    """The steps around a quantised call follow it, by its name."""
    excuse: Callable[[Any, Problem, Output, Output], Output] | None = None
    """For what follows a kernel's vector lanes or its order of work, and so cannot be computed or asked for.

    Takes the predicted answer and the framework's, and lets the one follow the other in just the cells it can reach.
    """
    of: Literal["output", "gradient", "both"] = "output"
    """Which answer it is a rule about, and amends or excuses. A gradient follows any `geometry` and `kernel`."""
    overrides: tuple[str, ...] = ()
    """Conventions that have no effect beside it."""
    non_finite: bool = False
    """It is a rule about NaN or infinity, also where a window of only padding brings them out of finite input."""
    narrows_sums: bool = False
    roots_signed_sums: bool = False
    """Rounding can then tip a sum of almost 0 below it, and make the answer NaN."""
    is_slip: bool = False
    """A mistake of hand-written kernels, which no framework is known to make. It is tried after every other cause.

    It only explains a forward pass on the CPU, so the reference cannot be asked to follow it.
    """
    only_indices: bool = False
    """It excuses no value, but any index: also one from stray memory."""
    topic: tuple[str, str, str] | None = None
    """For the report's table: a row's title, then the definition's behaviour and this one in a word or two."""

    def __post_init__(self) -> None:
        if not (self.geometry or self.kernel or self.amend or self.of_grids or self.excuse):
            raise TypeError(f"the convention {self.name} does not say how it changes the answer")

    def concerns(self, problem: Problem) -> bool:
        return self.of in ("both", "gradient" if problem.is_gradient else "output")


def slip(
    name: str,
    sentence: str,
    *,
    applies: Callable[[Any, Problem], bool],
    amend: Callable[[Any, Problem, Output], Output],
    witness: Witness,
) -> Convention:
    """`amend` is called only where the slip `applies` and there is an output."""

    def guarded(operation: Any, problem: Problem, output: Output) -> Output:
        if not (problem.x.size and output.values.size and applies(operation, problem)):
            return output
        with np.errstate(all="ignore"):
            return amend(operation, problem, output)

    return Convention(name, sentence, applies=applies, amend=guarded, witness=witness, is_slip=True)


def following(where: Array, predicted: Output, actual: Output) -> Output:
    """For an excuse: the prediction, with the framework's answer in those cells."""
    values = np.where(where, actual.values.astype(predicted.values.dtype), predicted.values)
    if predicted.indices is None or actual.indices is None:
        return Output(values)
    return Output(values, np.where(where, actual.indices, predicted.indices))


def overwritten(output: Output, where: Array, value: float) -> Output:
    """For an amendment: those cells hold the value, which no input cell has won."""
    output.values[where] = value
    if output.indices is not None:
        output.indices[where] = -1
    return output
