"""`pad`: adds cells around an input of any rank, or crops it."""

import math
from dataclasses import replace

from conformance.core.convention import Convention, Witness
from conformance.core.dtypes import FLOATS, Shape, finite_range
from conformance.core.operator import Gradient, Operator
from conformance.core.probe import FOR_COPIES
from conformance.kernels.compute import OnKernels
from conformance.kernels.task import PadAxis, PadTask
from conformance.operators.pad.definition import define_pad
from conformance.operators.pad.operation import Pad
from conformance.operators.pad.params import pad_samples, usual_pads


def _why_invalid(pad: Pad, dtype: str) -> str | None:
    low, high = finite_range(dtype)
    fits = dtype in FLOATS or (low <= pad.value <= high and pad.value == int(pad.value))
    return None if fits else f"value {pad.value} does not fit {dtype}"


def _task(pad: Pad, shape: Shape, dtype: str, conventions: frozenset[str]) -> PadTask:
    lengths = pad.output_shape(shape, conventions)
    each = zip(shape, lengths, pad.kept(shape, conventions), pad.pads, strict=True)
    axes = tuple(
        PadAxis(size, length, kept.start, len(kept), kept.start + begin) for size, length, kept, (begin, _) in each
    )
    return PadTask(shape=shape, output_shape=lengths, dtype_name=dtype, axes=axes, mode=pad.mode, value=pad.value)


def _most_copies(pad: Pad, shape: Shape) -> int:
    """No cell of the input is copied more often than this."""
    return 1 if pad.mode == "constant" else math.prod(1 + max(begin, 0) + max(end, 0) for begin, end in pad.pads)


_CONVENTIONS = (
    Convention(
        "crop_last",
        "pads before it crops",
        applies=lambda pad, problem: any(min(pair) < 0 for pair in pad.pads),
        geometry={"kept": lambda size, begin, end: range(size)},
        witness=Witness(
            "pad", {"pads": [[0, 0], [0, 0], [-1, 1]], "mode": "wrap"}, [1, 2], defined=[2, 2], departed=[2, 1]
        ),
        topic=("Negative with positive pads", "crops first", "crops last"),
    ),
    Convention(
        "fill_through_double",
        "rounds an integer fill value through float64",
        applies=lambda pad, problem: abs(pad.value) > 2**53,
        kernel=lambda task: replace(task, value=float(task.value)),
        witness=Witness(
            "pad",
            {"pads": [[0, 0], [0, 0], [-1, 1]], "value": 2**53 + 3},
            [1],
            dtype="int64",
            defined=[2**53 + 3],
            departed=[2**53 + 4],
        ),
    ),
)

_KERNELS = OnKernels(_task)
OPERATOR = Operator(
    name="pad",
    does="pads or crops",
    parameters=Pad,
    operands=(),
    why_invalid=_why_invalid,
    forward=_KERNELS,
    gradients={"x": Gradient(_KERNELS.backward, lambda pad, shape, rounding: _most_copies(pad, shape))},
    definition=define_pad,
    error_bound=None,
    mixed_magnitude=None,
    probes=FOR_COPIES,
    degree=lambda operation: 1,
    is_linear=False,
    constants=lambda pad, dtype: [pad.value, float(pad.value)] if pad.mode == "constant" else [],
    conventions=_CONVENTIONS,
    samples=pad_samples,
    usual=usual_pads,
)
