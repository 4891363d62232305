"""A convolution's answer, its gradient and its error bound, all as sums of products."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from conformance.core.dtypes import Array, Shape
from conformance.core.operator import Gradient
from conformance.core.problem import Output, Problem
from conformance.core.windows import Block
from conformance.kernels.products import Products, Taps, array_module, rounded_once
from conformance.operators.convolution import Convolution
from conformance.operators.convolution.weights import plain_weights


def forward(conv: Convolution, problem: Problem) -> Output:
    y = array_module(problem.x).zeros(problem.output_shape(), problem.x.dtype)
    grouped = _grouped(conv, y)
    for products in _parts(conv, problem, [range(length) for length in grouped.shape[1:-2]]):
        for place, sums in products.pieces():
            grouped[place] = rounded_once(sums, y)
    return Output(y)


def _backward(conv: Convolution, problem: Problem, dy: Array) -> Array:
    dx, grouped_dy = array_module(dy).zeros(problem.x.shape, "float64"), _grouped(conv, dy)
    for products in _parts(conv, problem, [range(length) for length in grouped_dy.shape[1:-2]]):
        products.add_gradient(grouped_dy, _grouped(conv, dx))
    return rounded_once(dx, problem.x)


def _gradient_roundings(conv: Convolution, shape: Shape) -> float:
    """Padding that repeats a cell lets it meet a tap more than once."""
    repeats = getattr(conv, "padding_mode", "constant") != "constant"
    copies = math.prod(1 + max(begin, 0) + max(end, 0) for begin, end in conv.widths(shape)) if repeats else 1
    return conv.out_channels // conv.groups * math.prod(conv.kernel) * copies + 2


GRADIENT = Gradient(_backward, _gradient_roundings)


def error_bound(conv: Convolution, problem: Problem, block: Block, size: Array, u_sum: float) -> Array:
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
    return (conv.largest_window(problem.x.shape) + 2) * u_sum * magnitudes


def _parts(conv: Convolution, problem: Problem, outputs: list[range]) -> Iterator[Products]:
    """Those outputs, in parts that share their taps."""
    shape, steps = problem.x.shape, conv.geometry_steps(problem.conventions)
    w = plain_weights(conv, shape, problem.operands["w"])
    w = w.reshape(conv.groups, len(w) // conv.groups, *w.shape[1:])
    channels = (1, 2) if conv.parameters["weight_order"].default == "OIK" else (2, 1)
    x, w = _grouped(conv, problem.x), w.transpose(0, channels[0], *range(3, w.ndim), channels[1])
    each = zip(conv.sliding(shape, problem.conventions), outputs, strict=True)
    for axes in itertools.product(*(conv.taps(axis, wanted, steps) for axis, wanted in each)):
        yield Products(x, w, axes, conv.pads_with_zeros)


def _grouped(conv: Convolution, tensor: Array) -> Array:
    """A view as `[batch, *lengths, groups, channels]`."""
    last = tensor[(None,) * conv.missing_axes].transpose(0, *conv.axes, conv.channel_axis)
    return last.reshape(*last.shape[:-1], conv.groups, last.shape[-1] // conv.groups)


def _counted_from(axis: Taps, first: int) -> Taps:
    outputs = range(axis.outputs.start - first, axis.outputs.stop - first, axis.outputs.step)
    return Taps(outputs, axis.taps, lambda output, tap: axis.source(output + first, tap))
