"""Calls with nothing symmetric or default in them, so that a swapped axis or an inverted flag shows."""

import math
from contextlib import suppress
from itertools import islice

import numpy as np
import pytest
from shorthands import define, observe

from conformance.casefile.calls import parse_call
from conformance.core.errors import InvalidCase
from conformance.core.operation import FIRST
from conformance.kernels.task import PAD_MODES
from conformance.operators import resolve
from conformance.programs.direct import direct_programs
from conformance.programs.program import Program
from conformance.programs.translation import Unspellable, lift


def distinct(shape, dtype="float32"):
    return np.random.default_rng(0).permutation(np.arange(math.prod(shape)) - 20).reshape(shape).astype(dtype)


def uneven_operations(spatial, layout):
    window = {"kernel": [3, 4, 2][:spatial], "stride": [2, 3, 1][:spatial]}
    uneven, even = [[1, 0], [1, 2], [0, 1]][:spatial], [1, 2, 0][:spatial]
    for padding in ("valid", "same", uneven):
        yield "max_pool", {**window, "padding": padding}
        yield "avg_pool", {**window, "padding": padding}
    yield "max_pool", {**window, "stride": 1, "dilation": [2, 1, 3][:spatial]}
    yield "max_pool", {**window, "ceil_mode": True}
    for indices in ("plane", "image", "tensor"):
        yield "max_pool", {**window, "indices": indices}
    yield "avg_pool", {**window, "padding": even, "count_include_pad": True}
    yield "avg_pool", {**window, "divisor": 5}
    yield "lp_pool", {**window, "padding": even, "p": 4}
    yield "lp_pool", {**window, "p": 4}
    for size in (1, [4, 3, 2][:spatial]):
        yield "adaptive_avg_pool", {"output_size": size}
        yield "adaptive_max_pool", {"output_size": size}
        yield "adaptive_max_pool", {"output_size": size, "indices": True}
    yield from _convolutions(spatial)
    yield from _resizes(spatial)
    widths = [[1, 2], [3, 0], [0, 1]][:spatial]
    pads = [[0, 0], [0, 0], *widths] if layout == FIRST else [[0, 0], *widths, [0, 0]]
    yield from (("pad", {"pads": pads, "mode": mode}) for mode in PAD_MODES)
    yield "pad", {"pads": pads, "value": 7}
    yield "pad", {"pads": [[1, 0], [0, 1], *widths], "value": 7}
    yield "pad", {"pads": [[-begin, -end] for begin, end in pads]}


def _convolutions(spatial):
    window, even = {"kernel": [3, 4, 2][:spatial], "stride": [2, 3, 1][:spatial]}, [1, 2, 0][:spatial]
    for padding in ("same", even, [[1, 0], [1, 2], [0, 1]][:spatial]):
        yield "conv", {**window, "padding": padding, "out_channels": 2}
    yield "conv", {**window, "stride": 1, "dilation": [2, 1, 3][:spatial], "out_channels": 2, "bias": True}
    yield "conv", {**window, "stride": 2, "padding": "same", "groups": 3, "out_channels": 6}
    yield "conv", {**window, "padding": 1, "padding_mode": "reflect"}
    yield "conv_transpose", {**window, "padding": even, "out_channels": 2, "bias": True}
    yield "conv_transpose", {**window, "output_padding": [1, 2, 0][:spatial], "out_channels": 2, "mirrored": True}
    yield "conv_transpose", {**window, "stride": 1, "padding": "same", "out_channels": 2}
    for numbering in ("plane", "tensor"):
        yield "max_unpool", {**window, "padding": [1, 0, 0][:spatial], "output_size": None, "numbering": numbering}
        yield "max_unpool", {**window, "output_size": [18, 29, 5][:spatial], "numbering": numbering}


def _resizes(spatial):
    """Of the sizes in `trials`, to lengths at which float32 holds every coordinate."""
    size, corners = {"size": [4, 18, 16][:spatial]}, {"size": [15, 33, 7][:spatial], "coordinates": "align_corners"}
    yield "resize", {"scale": [2, 4, 1][:spatial], "coordinates": "asymmetric", "rounding": "floor"}
    yield "resize", {**size, "coordinates": "asymmetric", "rounding": "floor"}
    yield "resize", {"scale": [2, 4, 1][:spatial], "mode": "linear"}
    yield "resize", {**size, "mode": "linear"}
    yield "resize", {**corners, "mode": "linear"}
    yield "resize", {**size, "mode": "linear", "antialias": True, "exclude_outside": True}
    yield "resize", {**size, "mode": "cubic"}
    yield "resize", {**corners, "mode": "cubic"}
    yield "resize", {**size, "mode": "cubic", "cubic_a": -0.5, "exclude_outside": True}


def trials(api, layout):
    """Every trial that the API can spell, as a program and its input."""
    for spatial in (1, 2, 3):
        sizes = (8, 9, 4)[:spatial]
        x = distinct((2, 3, *sizes) if layout == FIRST else (2, *sizes, 3))
        for op, params in uneven_operations(spatial, layout):
            with suppress(Unspellable):
                programs = direct_programs(api, resolve(op, params, x.ndim, layout), x.shape, "float32")
                yield from ((program, x) for program in islice(programs, 1))


def as_written(text, x, framework):
    call = parse_call(text)
    return Program.of(call, lift(framework.by_name[call.api], call, x.shape, x.dtype.name))


def disagreement(session, program, x, repeats=2):
    """How the framework's answer departs from the definition's, or None."""
    seen, expected = observe(session, program, x, repeats=repeats), define(program.meaning, x)
    if seen.output is None or len(seen.answers) > 1:
        return f"{program.calls[0]}: {seen}"
    values, indices = seen.output
    same = (
        (values.shape, values.dtype) == (expected.values.shape, expected.values.dtype)
        and np.allclose(values.astype("float64"), expected.values.astype("float64"), rtol=1e-5, atol=1e-4)
        and np.array_equal(indices, expected.indices)
    )
    return None if same else f"{program.calls[0]}: gives {seen.output}, not {expected}"


def refusal_of_invalid(session, text, x):
    """The framework's words for a call that the declaration must call invalid too."""
    with pytest.raises(InvalidCase):
        as_written(text, x, session.framework)
    answer = observe(session, Program.of(parse_call(text), None), x)
    assert answer.refusal is not None, answer
    return answer.failure
