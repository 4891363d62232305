"""`resize`: ONNX's `Resize` of opset 19, on the spatial axes and without a region of interest."""

import math
from dataclasses import replace

from conformance.core.dtypes import FLOATS, Shape
from conformance.core.operator import Gradient, Operator
from conformance.core.probe import BETWEEN, INFINITIES, NAN, NEGATIVE, PRECISE, TINY, WIDE
from conformance.kernels.compute import OnKernels
from conformance.kernels.task import BlendTask
from conformance.operators.resize import rounding
from conformance.operators.resize.axis import blend
from conformance.operators.resize.conventions import CONVENTIONS
from conformance.operators.resize.definition import define_resize
from conformance.operators.resize.operation import Resize
from conformance.operators.resize.params import resize_samples, usual_resizes


def _why_invalid(resize: Resize, dtype: str) -> str | None:
    return None if math.isfinite(resize.cubic_a) else f"cubic_a must be finite, not {resize.cubic_a}"


def _task(resize: Resize, shape: Shape, dtype: str, conventions: frozenset[str]) -> BlendTask:
    if dtype in FLOATS:
        conventions -= {"integer_weights"}
    blends = list(map(blend, resize.resized(shape, conventions)))
    task = BlendTask.of(resize.full_shape(shape), dtype, resize.axes.start, blends, copies=not resize.rounds)
    return replace(task, output_shape=resize.output_shape(shape, conventions))


_KERNELS = OnKernels(_task)
OPERATOR = Operator(
    name="resize",
    does="resizes",
    parameters=Resize,
    operands=(),
    why_invalid=_why_invalid,
    forward=_KERNELS,
    gradients={"x": Gradient(_KERNELS.backward, rounding.gradient_roundings, rounding.gradient_error_bound)},
    definition=define_resize,
    error_bound=rounding.error_bound,
    mixed_magnitude=None,
    probes=(PRECISE, BETWEEN, WIDE, NEGATIVE, TINY, NAN, INFINITIES),
    degree=lambda resize: 1,
    is_linear=True,
    constants=lambda resize, dtype: [],
    conventions=CONVENTIONS,
    samples=resize_samples,
    usual=usual_resizes,
)
