"""Unpooling in plain loops. It shares no code with the fast path, so that it can check it."""

import itertools

import numpy as np

from conformance.core.errors import InvalidCase
from conformance.core.problem import Output, Problem
from conformance.operators.max_unpool.operation import MaxUnpool


def define_unpool(unpool: MaxUnpool, problem: Problem) -> Output:
    x, indices = (problem.operands[name][(None,) * unpool.missing_axes] for name in ("x", "indices"))
    shape, spatial, channel = list(x.shape), list(unpool.spatial_axes), unpool.channel_axis
    for entry, axis in enumerate(spatial):
        padding = 0 if isinstance(unpool.padding, str) else sum(unpool.padding[entry])
        length = unpool.output_size[entry]
        default = (x.shape[axis] - 1) * unpool.stride[entry] + unpool.kernel[entry] - padding
        shape[axis] = default if length is None else length
    if min(shape) < 0 or indices.shape != x.shape:
        raise InvalidCase("a length is negative, or the indices are not shaped like the input")
    counted = {
        "plane": spatial,
        "image": list(range(1, x.ndim)),
        "tensor": list(range(x.ndim)),
        "tensor_transposed": [0, channel, *spatial[::-1]],
    }[unpool.numbering]
    y, order = np.zeros(shape, x.dtype), [0, channel, *spatial]
    for position in itertools.product(*(range(x.shape[axis]) for axis in order)):
        source = tuple(position[order.index(axis)] for axis in range(x.ndim))
        place, index = list(source), int(indices[source])
        for axis in reversed(counted):
            index, place[axis] = divmod(index, shape[axis]) if shape[axis] else (1, 0)
        if index:
            raise InvalidCase("an index lies outside the output")
        y[tuple(place)] = x[source]
    return Output(y[(0,) * unpool.missing_axes])
