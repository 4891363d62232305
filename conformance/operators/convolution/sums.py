"""A convolution's answer, its gradients and its error bound, all as sums of products."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from conformance.core.dtypes import Array, Shape
from conformance.core.dy import DY
from conformance.core.operator import Gradient
from conformance.core.probe import BETWEEN, INFINITIES, NAN, NAN_PARAMETERS, NEGATIVE, PRECISE, TIES, TINY, WIDE
from conformance.core.problem import Output, Problem
from conformance.core.rounding import Rounding
from conformance.core.windows import Block
from conformance.kernels.compute import converted
from conformance.kernels.products import Products, Taps, array_module, rounded_once
from conformance.operators.convolution import Convolution
from conformance.operators.convolution.weights import arranged_weights, plain_weights

PROBES = (PRECISE, BETWEEN, WIDE, NEGATIVE, TINY, TIES, NAN, INFINITIES, NAN_PARAMETERS)


def forward(conv: Convolution, problem: Problem) -> Output:
    y = array_module(problem.x).zeros(problem.output_shape(), problem.x.dtype)
    grouped = _grouped(conv, y)
    bias = problem.operands["b"].reshape(grouped.shape[-2:]) if conv.bias else None
    if bias is not None:
        grouped[...] = bias  # For the outputs that no tap reaches.
    for products in _parts(conv, problem, _all_outputs(grouped)):
        for place, sums in products.pieces():
            with np.errstate(all="ignore"):
                total = sums if bias is None else sums + converted(bias[place[-2:]], sums.dtype)
            grouped[place] = rounded_once(total, y)
    return Output(y)


def _all_outputs(grouped: Array) -> list[range]:
    return [range(length) for length in grouped.shape[1:-2]]


def _input_gradient(conv: Convolution, problem: Problem, dy: Array) -> Array:
    dx, grouped_dy = array_module(dy).zeros(problem.x.shape, "float64"), _grouped(conv, dy)
    for products in _parts(conv, problem, _all_outputs(grouped_dy)):
        products.add_gradient(grouped_dy, _grouped(conv, dx))
    return rounded_once(dx, problem.x)


def _weights_gradient(conv: Convolution, problem: Problem, dy: Array) -> Array:
    xp, shape, grouped_dy = array_module(dy), problem.x.shape, _grouped(conv, dy)
    dw = xp.zeros(plain_weights(conv, shape, problem.operands["w"]).shape, "float64")
    for products in _parts(conv, problem, _all_outputs(grouped_dy)):
        products.add_weights_gradient(grouped_dy, _grouped_weights(conv, dw))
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
    norms = np.sqrt(np.square(_finite(filters)).sum(tuple(summed)))
    return float(norms.max(initial=0) * np.abs(_finite(tiles)).max(initial=0))


def _finite(array: Array) -> Array:
    return np.asarray(np.nan_to_num(array.astype("float64"), copy=False, nan=0, posinf=0, neginf=0))


def error_bound(conv: Convolution, problem: Problem, block: Block, size: Array, rounding: Rounding) -> Array:
    """The average's, with a divisor of 1 and the sum of `|w * x|`."""
    channels, per_group = block[conv.channel_axis], conv.out_channels // conv.groups
    groups = range(channels.start // per_group, -(-channels.stop // per_group))
    skipped = channels.start - groups.start * per_group
    outs = slice(skipped, skipped + channels.stop - channels.start)
    inner, outer = (outs, slice(None)) if len(groups) == 1 else (slice(None), outs)
    outputs = [range(block[axis].start, block[axis].stop) for axis in conv.axes]
    lengths = (block[0].stop - block[0].start, *map(len, outputs))
    total = np.zeros((*lengths, len(groups), len(range(per_group)[inner])))
    chosen = slice(groups.start, groups.stop)
    for products in _parts(conv, problem, outputs):
        axes = [_counted_from(axis, part.start) for axis, part in zip(products.axes, outputs, strict=True)]
        x, w = products.x[block[0], ..., chosen, :], products.w[chosen, inner]
        for place, sums in replace(products, x=x, w=w, axes=axes, magnitudes=True).pieces():
            total[place] = sums
    magnitudes = np.moveaxis(total.reshape(*lengths, -1)[..., outer], -1, conv.channel_axis)
    terms = conv.largest_window(problem.x.shape)
    if not conv.bias:
        return np.asarray(rounding.count(terms) * rounding.unit * magnitudes)
    # A kernel may start its sum from the bias, or add the bias to an answer that it has rounded already.
    bias = np.expand_dims(
        np.abs(_finite(problem.operands["b"][channels])), tuple(range(1, conv.rank - conv.channel_axis))
    )
    return np.asarray(
        rounding.count(terms + 1) * rounding.unit * (magnitudes + bias) + rounding.output_unit * (size + bias)
    )


def _parts(conv: Convolution, problem: Problem, outputs: list[range]) -> Iterator[Products]:
    """Those outputs, in parts that share their taps."""
    shape, steps = problem.x.shape, conv.geometry_steps(problem.conventions)
    x, w = _grouped(conv, problem.x), _grouped_weights(conv, plain_weights(conv, shape, problem.operands["w"]))
    each = zip(conv.sliding(shape, problem.conventions), outputs, strict=True)
    for axes in itertools.product(*(conv.taps(axis, wanted, steps) for axis, wanted in each)):
        yield Products(x, w, axes, conv.pads_with_zeros)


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
    outputs = range(axis.outputs.start - first, axis.outputs.stop - first, axis.outputs.step)
    return Taps(outputs, axis.taps, lambda output, tap: axis.source(output + first, tap))
