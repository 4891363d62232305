"""`max_unpool`: writes each cell at its index into zeros."""

from collections.abc import Iterator
from typing import Any

from conformance.core.dtypes import Shape
from conformance.core.operator import Gradient, Operator
from conformance.core.probe import FOR_COPIES
from conformance.operators.max_unpool.definition import define_unpool
from conformance.operators.max_unpool.indices import INDICES, backward, forward
from conformance.operators.max_unpool.operation import MaxUnpool
from conformance.operators.pooling import NUMBERINGS


def _samples(shape: Shape, layout: str) -> Iterator[dict[str, Any]]:
    longer = [2 * shape[axis] + 1 for axis in MaxUnpool.of({"output_size": 1}, len(shape), layout).axes]
    plain: list[dict[str, Any]] = [
        {"kernel": 2, "output_size": None},
        {"kernel": 3, "stride": 2, "output_size": None},
        {"kernel": 3, "stride": 2, "padding": 1, "output_size": None},
        {"kernel": 2, "output_size": longer},
    ]
    return (sample | {"numbering": numbering} for numbering in NUMBERINGS[:3] for sample in plain)


OPERATOR = Operator(
    name="max_unpool",
    does="puts each cell back where its index points",
    parameters=MaxUnpool,
    operands=(INDICES,),
    why_invalid=lambda unpool, dtype: None,
    forward=forward,
    gradients={"x": Gradient(backward, roundings=lambda unpool, shape, rounding: 0)},
    definition=define_unpool,
    error_bound=None,
    mixed_magnitude=None,
    probes=FOR_COPIES,
    degree=lambda operation: 1,
    is_linear=False,
    constants=lambda unpool, dtype: [0],
    conventions=(),
    samples=_samples,
    usual=_samples,
)
