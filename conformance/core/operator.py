"""The record of all that is known of an operator, and the registry of those records."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from conformance.core.convention import Convention
from conformance.core.dtypes import Array, Shape
from conformance.core.dy import DY
from conformance.core.operand import Operand
from conformance.core.operation import Operation
from conformance.core.param import Param
from conformance.core.probe import Probe
from conformance.core.problem import Output, Problem
from conformance.core.rounding import Rounding
from conformance.core.windows import Block


class Gradient(NamedTuple):
    """The backward pass of an operator, with respect to one operand."""

    compute: Callable[[Any, Problem, Array], Array]
    """Given the valid forward problem, and a `dy` with the shape of its output."""
    roundings: Callable[[Any, Shape, Rounding], float]
    """How many units of rounding one cell of the gradient may be off by, given the input's shape."""
    error_bound: Callable[[Any, Problem, Block, Rounding], Array] | None = None
    """For a block of the gradient, where rounding moves a cell by more than a share of its terms' magnitudes."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Operator:
    """No part has a default. Each function takes the operation first, as the type in `parameters`."""

    name: str
    does: str
    """Reads on from "A function that"."""
    parameters: type[Operation]
    operands: tuple[Operand, ...]
    """Those beside the input, which is called `x`. `Operation.operands` has those that one call takes."""
    why_invalid: Callable[[Any, str], str | None]
    """Given the dtype. Impossible geometry is the operation's own concern."""
    forward: Callable[[Any, Problem], Output]
    """Computes a valid problem quickly."""
    definition: Callable[[Any, Problem], Output]
    """Computes it in plain loops that share no code with `forward`, or raises `InvalidCase`."""
    gradients: Mapping[str, Gradient]
    """By the name of the operand: `x`, and any that a model learns."""
    error_bound: Callable[[Any, Problem, Block, Array, Rounding], Array] | None
    """How far rounding may move a block of the output, before its own last rounding. None if answers are exact.

    Takes the block's magnitudes. Input and output have all their axes.
    """
    mixed_magnitude: Callable[[Any, Problem], float] | None
    """For one that kernels compute through a transform, which mixes cells of many windows: how large their sums get."""
    probes: Sequence[Probe]
    """The finite ones first."""
    degree: Callable[[Any], float]
    """Scaling every operand by s scales its largest intermediate number by s to this power."""
    is_linear: bool
    """Whether the answer scales with the input, so that whole numbers show what the error bound could hide."""
    constants: Callable[[Any, str], Sequence[float]] | None
    """For one that only copies cells: the other numbers that its output may hold in a dtype, under any convention."""
    conventions: Sequence[Convention]
    """The order breaks ties between explanations, so new ones go at the end."""
    samples: Callable[[Shape, str], Iterable[Mapping[str, Any]]]
    """Parameters for an input of that shape and layout: the plainest, each option alone, and where options meet."""
    usual: Callable[[Shape, str], Iterable[Mapping[str, Any]]]
    """Likewise, but only what models really use, the commonest first. Mapping pages say what to write for these."""


OPERATORS: dict[str, Operator] = {}
CONVENTIONS: dict[str, Convention] = {}
OPERANDS: dict[str, Operand] = {DY.name: DY}
"""Every operand beside the input, by its name in programs."""
PARAMS: dict[str, Param] = {}
"""Every neutral parameter by name, as the first operator that has it declares it."""


def register(operator: Operator) -> None:
    kind = operator.parameters
    lacking = [
        *sorted(kind.__abstractmethods__),
        *(name for name in ("has_channels", "has_windows") if not hasattr(kind, name)),
    ]
    if lacking:
        raise TypeError(f"{kind.__name__}, the parameter type of {operator.name}, lacks {', '.join(lacking)}")
    annotations = (getattr(one.type, "__metadata__", ()) for one in fields(kind))
    kind.parameters = {param.name: param for found in annotations for param in found}
    kind.operator, kind.op = operator, operator.name
    OPERATORS[operator.name] = operator
    PARAMS.update({name: param for name, param in kind.parameters.items() if name not in PARAMS})
    OPERANDS.update({operand.name: operand for operand in operator.operands if operand.name not in OPERANDS})
    CONVENTIONS.update({known.name: known for known in operator.conventions if known.name not in CONVENTIONS})
