"""A convolution's answer, its gradients and its error bound, all as sums of products."""

import itertools
import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from conformance.core.dtypes import Array, Shape
from conformance.core.dy import DY
from conformance.core.operator import Gradient
from conformance.core.probe import BETWEEN, INFINITIES, NAN, NAN_PARAMETERS, NEGATIVE, PRECISE, TIES, TINY, WIDE
from conformance.core.problem import Output, Problem
from conformance.core.rounding import Rounding
from conformance.core.windows import Block
from conformance.kernels.compute import array_module, converted, empty, run
from conformance.kernels.products import Products, rounded_once, write_sums
from conformance.kernels.taps import Taps
from conformance.kernels.task import Blend, BlendTask
from conformance.operators.convolution import Convolution
from conformance.operators.convolution.weights import arranged_weights, plain_weights

PROBES = (PRECISE, BETWEEN, WIDE, NEGATIVE, TINY, TIES, NAN, INFINITIES, NAN_PARAMETERS)


def forward(conv: Convolution, problem: Problem) -> Output:
    y = empty(problem.output_shape(), problem.x.dtype, like=problem.x)
    grouped = _grouped(conv, y)
    bias = problem.operands["b"].reshape(grouped.shape[-2:]) if conv.bias else None
    write_sums(_parts(conv, problem, _all_outputs(grouped)), grouped, bias)
    return Output(y)


def _all_outputs(grouped: Array) -> tuple[range, ...]:
    return tuple(range(length) for length in grouped.shape[1:-2])


def _input_gradient(conv: Convolution, problem: Problem, dy: Array) -> Array:
    """A convolution of `dy` that goes the other way, with the weights' two channel axes exchanged."""
    x, steps = problem.x, conv.geometry_steps(problem.conventions)
    each, copies = zip(*(conv.gradient_taps(a, steps) for a in conv.sliding(x.shape, problem.conventions)), strict=True)
    w = _grouped_weights(conv, plain_weights(conv, x.shape, problem.operands["w"])).swapaxes(1, -1)
    parts = [Products(_grouped(conv, dy), w, axes, pads_with_zeros=False) for axes in itertools.product(*each)]
    if copies[0] is None:
        dx = empty(x.shape, x.dtype, like=x)
        write_sums(parts, _grouped(conv, dx))
        return dx
    shape = conv.full_shape(x.shape)
    blends = [Blend.picking(shape[axis], cells) for axis, cells in zip(conv.axes, copies, strict=True)]
    padding = BlendTask.of(shape, "float64", conv.axes.start, blends)
    padded = empty(padding.output_shape, padding.dtype, like=x)
    write_sums(parts, _grouped(conv.with_all_axes(), padded))
    return rounded_once(run(padding.transposed, padded).values.reshape(x.shape), x)


def _weights_gradient(conv: Convolution, problem: Problem, dy: Array) -> Array:
    xp, shape, grouped_dy = array_module(dy), problem.x.shape, _grouped(conv, dy)
    dw = xp.zeros(plain_weights(conv, shape, problem.operands["w"]).shape, "float64")
    for products in _parts(conv, problem, _all_outputs(grouped_dy)):
        products.write_weights_gradient(grouped_dy, _grouped_weights(conv, dw))
    return rounded_once(xp.ascontiguousarray(arranged_weights(conv, shape, dw)), problem.x)


def _bias_gradient(conv: Convolution, problem: Problem, dy: Array) -> Array:
    grouped = converted(_grouped(conv, dy), "float64")
    with np.errstate(all="ignore"):
        return rounded_once(grouped.sum(tuple(range(grouped.ndim - 2))).reshape(-1), problem.x)


def _roundings_by_input(conv: Convolution, shape: Shape, rounding: Rounding) -> float:
    """Padding that repeats a cell lets it meet a tap more than once."""
    repeats = getattr(conv, "padding_mode", "constant") != "constant"
    copies = math.prod(1 + max(begin, 0) + max(end, 0) for begin, end in conv.widths(shape)) if repeats else 1
    return float(rounding.count(conv.out_channels // conv.groups * math.prod(conv.kernel) * copies))


def _roundings_by_parameter(conv: Convolution, shape: Shape, rounding: Rounding) -> float:
    """A weight or a bias has a term from every output of its channel."""
    return float(rounding.count(math.prod(conv.output_shape(shape)) // max(conv.out_channels, 1)))


GRADIENTS = {
    "x": Gradient(_input_gradient, _roundings_by_input),
    "w": Gradient(_weights_gradient, _roundings_by_parameter),
    "b": Gradient(_bias_gradient, _roundings_by_parameter),
}


def mixed_magnitude(conv: Convolution, problem: Problem) -> float:
    """The largest cell of the tensor that is transformed, times the largest norm of a filter that it meets."""
    if problem.wrt == "b":
        return 0.0
    if problem.wrt == "w":
        tiles, filters = problem.x, _grouped(conv, problem.operands[DY.name])
        summed = range(filters.ndim - 2)
    else:
        tiles = problem.operands[DY.name] if problem.is_gradient else problem.x
        filters = _grouped_weights(conv, plain_weights(conv, problem.x.shape, problem.operands["w"]))
        summed = range(1, filters.ndim - 1) if problem.is_gradient else range(2, filters.ndim)
    kept = [axis for axis in range(filters.ndim) if axis not in summed]
    filters, tiles, every = _finite(filters), _finite(tiles), range(filters.ndim)
    squares = np.einsum(filters, every, filters, every, kept, dtype="float64")
    return math.sqrt(squares.max(initial=0)) * max(float(tiles.max(initial=0)), -float(tiles.min(initial=0)))


def _finite(array: Array) -> Array:
    """As floats, with 0 for what is not finite."""
    floats = array if array.dtype == np.float32 else array.astype("float64")
    return floats if np.isfinite(floats).all() else np.nan_to_num(floats, nan=0, posinf=0, neginf=0)


def error_bound(conv: Convolution, problem: Problem, block: Block, size: Array, rounding: Rounding) -> Array:
    """The average's, with a divisor of 1 and the sum of `|w * x|`."""
    channels, per_group = block[conv.channel_axis], conv.out_channels // conv.groups
    groups = range(channels.start // per_group, -(-channels.stop // per_group))
    skipped = channels.start - groups.start * per_group
    outs = slice(skipped, skipped + channels.stop - channels.start)
    inner, outer = (outs, slice(None)) if len(groups) == 1 else (slice(None), outs)
    outputs = tuple(range(block[axis].start, block[axis].stop) for axis in conv.axes)
    lengths = (block[0].stop - block[0].start, *map(len, outputs))
    total = np.empty((*lengths, len(groups), len(range(per_group)[inner])))
    chosen = slice(groups.start, groups.stop)
    parts = []
    for products in _parts(conv, problem, outputs):
        axes = tuple(_counted_from(axis, part.start) for axis, part in zip(products.axes, outputs, strict=True))
        x, w = products.x[block[0], ..., chosen, :], products.w[chosen, inner]
        parts.append(replace(products, x=x, w=w, axes=axes, magnitudes=True))
    write_sums(parts, total)
    magnitudes = np.moveaxis(total.reshape(*lengths, -1)[..., outer], -1, conv.channel_axis)
    terms = conv.largest_window(problem.x.shape)
    if not conv.bias:
        return np.asarray(rounding.count(terms) * rounding.unit * magnitudes)
    # A kernel may start its sum from the bias, or add the bias to an answer that it has rounded already.
    bias = np.expand_dims(
        np.abs(_finite(problem.operands["b"][channels]), dtype="float64"),
        tuple(range(1, conv.rank - conv.channel_axis)),
    )
    return np.asarray(
        rounding.count(terms + 1) * rounding.unit * (magnitudes + bias) + rounding.output_unit * (size + bias)
    )


def _parts(conv: Convolution, problem: Problem, outputs: tuple[range, ...]) -> list[Products]:
    """Those outputs, in parts that share their taps."""
    shape = problem.x.shape
    x, w = _grouped(conv, problem.x), _grouped_weights(conv, plain_weights(conv, shape, problem.operands["w"]))
    each = _taps(conv, shape, problem.conventions, outputs)
    return [Products(x, w, axes, conv.pads_with_zeros) for axes in itertools.product(*each)]


@lru_cache(maxsize=256)
def _taps(conv: Convolution, shape: Shape, conventions: frozenset[str], outputs: tuple[range, ...]) -> list[list[Taps]]:
    steps, axes = conv.geometry_steps(conventions), conv.sliding(shape, conventions)
    return [conv.taps(axis, wanted, steps) for axis, wanted in zip(axes, outputs, strict=True)]


def _grouped(conv: Convolution, tensor: Array) -> Array:
    """A view as `[batch, *lengths, groups, channels]`."""
    last = tensor[(None,) * conv.missing_axes].transpose(0, *conv.axes, conv.channel_axis)
    return last.reshape(*last.shape[:-1], conv.groups, last.shape[-1] // conv.groups)


def _grouped_weights(conv: Convolution, plain: Array) -> Array:
    """A view as `[groups, out, *kernel, in]`."""
    w = plain.reshape(conv.groups, len(plain) // conv.groups, *plain.shape[1:])
    channels = (1, 2) if conv.parameters["weight_order"].default == "OIK" else (2, 1)
    return w.transpose(0, channels[0], *range(3, w.ndim), channels[1])


def _counted_from(axis: Taps, first: int) -> Taps:
    return axis._replace(outputs=range(axis.outputs.start - first, axis.outputs.stop - first, axis.outputs.step))
