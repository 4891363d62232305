"""An operation with its operands, and its answer."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from conformance.core.dtypes import DTYPES, FLOATS, Array, Shape, dtype_name, numpy_dtype
from conformance.core.dy import DY, fitted
from conformance.core.errors import InvalidCase
from conformance.core.operand import Operand
from conformance.core.operation import NONE, Operation
from conformance.core.quantization import Quantization

if TYPE_CHECKING:
    from conformance.core.operator import Gradient, Operator


class Output(NamedTuple):
    values: Array
    indices: Array | None = None


@dataclass(frozen=True, eq=False)
class Problem:
    operation: Operation
    operands: Mapping[str, Array]
    """By the operator's names for them. NumPy arrays, or CuPy arrays. With `dy`, the answer is the gradient."""
    conventions: frozenset[str] = NONE
    wrt: str = "x"
    """The operand that a gradient is taken with respect to."""
    quantized: Quantization | None = None

    @property
    def x(self) -> Array:
        return self.operands["x"]

    @property
    def dtype(self) -> str:
        return dtype_name(self.x)

    @cached_property
    def has_nan(self) -> bool:
        return bool((self.x != self.x).any())

    @property
    def operator(self) -> "Operator":
        return self.operation.operator

    @property
    def is_gradient(self) -> bool:
        return DY.name in self.operands

    @property
    def gradient(self) -> "Gradient":
        return self.operator.gradients[self.wrt]

    @cached_property
    def mixed_magnitude(self) -> float:
        """See `Operator`. It is 0 where no transform is used."""
        return self.operator.mixed_magnitude(self.operation, self) if self.operator.mixed_magnitude else 0.0

    def holding(self, operands: Mapping[str, Array]) -> "Problem":
        return Problem(self.operation, operands, self.conventions, self.wrt, self.quantized)

    @cached_property
    def forward(self) -> "Problem":
        """The problem that a gradient is the gradient of."""
        operands = {name: array for name, array in self.operands.items() if name != DY.name}
        return Problem(self.operation, operands, self.conventions, quantized=self.quantized)

    def backward(self, dy: Array | None = None, wrt: str = "x") -> "Problem":
        """The problem of this one's gradient, for a generated `dy` unless one is given."""
        dy = DY.generate(self.operation, self.x.shape, self.dtype) if dy is None else dy
        return Problem(self.operation, {**self.operands, DY.name: dy}, self.conventions, wrt)

    @cached_property
    def gradient_magnitudes(self) -> Array:
        """For each cell of a gradient: the sum of the magnitudes of the terms that make it up."""
        wide = "float64" if self.dtype == "float64" else "float32"
        operands = {
            name: array.astype(wide) if name == self.wrt else abs(array.astype(wide))
            for name, array in self.operands.items()
            if dtype_name(array) in FLOATS
        }
        # What amends a gradient may make it larger, but also 0 or NaN.
        moving = frozenset(known.name for known in self.operation.followed(self.conventions) if known.of != "gradient")
        return abs(Problem(self.operation, {**self.operands, **operands}, moving, self.wrt).answer().values)

    def on(self, x: Array) -> "Problem":
        """On another input. An operand that does not fit that one gives way to generated numbers."""
        operands = {"x": x}
        for operand in (*self.operation.operands, *([DY] if self.is_gradient else [])):
            kept, dtype = self.operands.get(operand.name), operand.dtype or dtype_name(x)
            if kept is not None and kept.shape == operand.shape(self.operation, x.shape):
                operands[operand.name] = kept.astype(numpy_dtype(dtype), copy=False)
            else:
                operands[operand.name] = operand.generate(self.operation, x.shape, dtype)
        return self.holding(operands)

    @classmethod
    def generated(cls, operation: Operation, x: Array, conventions: frozenset[str] = NONE) -> "Problem":
        """With generated numbers for every operand but the input."""
        return cls(operation, {}, conventions).on(x)

    def under(self, conventions: Iterable[str], **parameters: Any) -> "Problem":
        """With these conventions in place of its own, and some parameters changed."""
        operation = self.operation.but(**parameters) if parameters else self.operation
        return Problem(operation, self.operands, frozenset(conventions), self.wrt, self.quantized)

    def forward_shape(self) -> Shape:
        """That of the forward pass's output. Raises `InvalidCase`, but reads none of the operands' numbers."""
        if self.dtype not in DTYPES:
            raise InvalidCase(f"dtype must be one of {', '.join(DTYPES)}, not {self.x.dtype}")
        output = _validated(self.operation, self.x.shape, self.dtype, self.conventions)
        for operand in self.operation.operands:
            if reason := why_misshapen(operand, self.operation, self.x.shape, self.operands[operand.name].shape):
                raise InvalidCase(reason)
        return output

    def output_shape(self) -> Shape:
        """Raises `InvalidCase` where there is no output."""
        output = self.forward_shape()
        for operand in self.operation.operands:
            why_invalid = operand.why_invalid
            if why_invalid and (reason := why_invalid(self.operation, self.x.shape, self.operands[operand.name])):
                raise InvalidCase(reason)
        if not self.is_gradient:
            return output
        if self.dtype not in FLOATS:
            raise InvalidCase(f"a gradient needs an input of floats, not {self.dtype}")
        return tuple(self.operands[self.wrt].shape)

    def answer(self) -> Output:
        """On the device that holds the operands. Raises `InvalidCase`. Safe from many threads, and after a fork."""
        self.output_shape()
        if self.quantized and not self.operation.is_chain:
            return self._between_grids(self.quantized, Problem.answer)
        if self.is_gradient:
            return self._amended(Output(self.gradient.compute(self.operation, self.forward, self._effective_dy())))
        return self._amended(self.operator.forward(self.operation, self))

    def defined_answer(self) -> Output:
        """What `answer` must return or raise, by the plain definition. A gradient is held to its forward pass."""
        assert not self.is_gradient
        if self.quantized and not self.operation.is_chain:
            return self._between_grids(self.quantized, Problem.defined_answer)
        return self._amended(self.operator.definition(self.operation, self))

    def _between_grids(self, quantized: Quantization, solve: Callable[["Problem"], Output]) -> Output:
        exact = solve(replace(self, operands={"x": quantized.operand(self.x, self.conventions)}, quantized=None))
        return exact._replace(values=quantized.result(exact.values, self.conventions))

    def _effective_dy(self) -> Array:
        """`dy` for the forward pass as it is. An output that a convention overwrites has no gradient."""
        forward, followed = self.forward, self.operation.followed(self.conventions)
        dy = fitted(self.operands[DY.name], self.forward_shape())
        if overwriting := {known.name for known in followed if known.amend and known.of == "output"}:
            y, computed = (one.answer().values for one in (forward, forward.under(self.conventions - overwriting)))
            dy = dy.copy()
            dy[(y != computed) & ((y == y) | (computed == computed))] = 0
        return dy

    def _amended(self, output: Output) -> Output:
        """Of two conventions that change one cell, the one that the operator lists first has the last word."""
        for convention in reversed(self.operation.followed(self.conventions)):
            if convention.amend and convention.concerns(self):
                output = convention.amend(self.operation, self, output)
        return output


def why_misshapen(operand: Operand, operation: Operation, shape: Shape, given: Shape) -> str | None:
    """Why an operand of the given shape does not suit the operation on an input of `shape`."""
    wanted = operand.shape(operation, shape)
    if given == wanted:
        return None
    return f"{operand.key} must have the shape {list(wanted)} for an input of {list(shape)}, not {list(given)}"


_validated = lru_cache(maxsize=1024)(Operation.validate)
