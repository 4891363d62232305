"""Candidate explanations of a wrong answer, each of which the reference can put to the test."""

import itertools
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from conformance.core.conventions import CONVENTIONS
from conformance.core.dtypes import FLOATS, Array, Shape, dtype_name, finite_range, lowest
from conformance.core.errors import InvalidCase
from conformance.core.geometry import explicit_padding, output_shape
from conformance.core.operation import (
    AVERAGES,
    MAXIMA,
    NUMBERINGS,
    PAD_MODES,
    PADDINGS,
    PARAMETERS,
    WINDOWED,
    Operation,
    Output,
)
from conformance.judge.agreement import agrees, blocks, same_shape
from conformance.judge.bounds import Rule
from conformance.judge.leeways import LEEWAYS, excludes, relevant_leeways
from conformance.kernels.compute import compute

_MOST_CONVENTIONS = 4


@dataclass(frozen=True)
class Hypothesis:
    """With nothing set, it says that the values are right."""

    conventions: tuple[str, ...] = ()
    as_if: tuple[str, Any] | None = None
    leeways: tuple[str, ...] = ()
    narrow_rounding: bool = False

    @property
    def causes(self) -> list[str]:
        if self.as_if:
            name, value = self.as_if
            spelt = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
            return [f"as_if {name}={spelt}"]
        return [*self.conventions, *self.leeways, *["narrow_rounding"] * self.narrow_rounding]

    def fits(self, operation: Operation, x: Array, actual: Output, rule: Rule) -> bool:
        operation, conventions = self._supposed(operation), frozenset(self.conventions)
        try:
            if output_shape(operation, x.shape, conventions) != actual.values.shape:
                return False
            predicted = compute(operation, x, conventions)
        except InvalidCase:
            return False
        with np.errstate(all="ignore"):
            for name in self.leeways if same_shape(predicted, actual) else ():
                predicted = LEEWAYS[name](operation, x, conventions, predicted, actual)
        rule = replace(rule, exact_sums=False, narrow_sums=True) if self.narrow_rounding else rule
        return agrees(operation, x, predicted, actual, rule, conventions)

    def shows(self, operation: Operation, x: Array, expected: Output, rule: Rule) -> bool:
        """Whether a framework that follows it would give a wrong answer here."""
        try:
            predicted = compute(self._supposed(operation), x, frozenset(self.conventions))
        except InvalidCase:
            return False
        return not agrees(operation, x, expected, predicted, rule)

    def _supposed(self, operation: Operation) -> Operation:
        return replace(operation, **dict([self.as_if])) if self.as_if else operation


def hypotheses(operation: Operation, *inputs: Array) -> Iterator[Hypothesis]:
    """In the order of preference: the fewest conventions, other values of a parameter, then the looser causes."""
    names = relevant_conventions(operation, *inputs)
    sets = [chosen for size in range(_MOST_CONVENTIONS + 1) for chosen in itertools.combinations(names, size)]
    yield from map(Hypothesis, sets)
    # With no input cell, almost any value fits.
    for name, value in _other_values(operation, inputs[0].shape) if inputs[0].size else ():
        if name in (*PARAMETERS[operation.op], "layout") and value != getattr(operation, name):
            yield Hypothesis(as_if=(name, value))
    if inputs[0].dtype.name in ("float16", "bfloat16", "float64") and operation.op in (*AVERAGES, "lp_pool"):
        yield from (Hypothesis(chosen, narrow_rounding=True) for chosen in sets if "narrow_accumulator" not in chosen)
    leeways = relevant_leeways(operation, *inputs)
    loose = [
        Hypothesis(chosen, leeways=allowed)
        for size in (1, 2)
        for allowed in itertools.combinations(leeways, size)
        for chosen in sets
        if len(chosen) + size <= _MOST_CONVENTIONS and not any(excludes(name, chosen) for name in allowed)
    ]
    # An account that fixes every value is better than a shorter one that leaves some open.
    yield from sorted(loose, key=lambda one: (len(set(one.leeways) - {"index_without_winner"}), len(one.causes)))


def relevant_conventions(operation: Operation, *inputs: Array) -> list[str]:
    """Leaves out, for speed, conventions that plainly cannot change the answer on these inputs."""
    nan = any(bool((x != x).any()) for x in inputs)
    padded = operation.padding != "valid"
    dilated_same = padded and isinstance(operation.padding, str) and max(operation.dilation) > 1
    oversized = dilated_same or any(_is_oversized(operation, x.shape) for x in inputs)
    widths = () if isinstance(operation.padding, str) else zip(operation.padding, operation.kernel, strict=True)
    # Whether, under some conventions, a window may hold no input cell.
    empty = oversized or operation.ceil_mode or any(max(pair) >= kernel for pair, kernel in widths)
    needs = {
        "ceil_keeps_empty_window": operation.ceil_mode,
        "ceil_divides_by_kernel": operation.count_include_pad,
        "oversized_kernel_pools": oversized,
        "empty_average_is_nan": empty,
        "adjacent_empty_average_is_nan": empty,
        "max_starts_finite": empty or not all(np.isfinite(x).all() for x in inputs),
        "same_ignores_dilation": dilated_same,
        "nan_ignored": nan,
        "nan_first_only": nan,
        "nan_restarts_max": nan,
        "last_nan_index": nan and operation.indices is not None,
        "max_pads_with_zero": padded or operation.ceil_mode,
        "max_starts_at_float32_lowest": dtype_name(inputs[0]) == "float64",
        "integer_max_starts_at_zero": dtype_name(inputs[0]) not in FLOATS,
        "padding_clears_nan": nan and (padded or operation.ceil_mode),
        "divisor_mirrors_begin_padding": operation.count_include_pad,
        "divisor_rescales_average": operation.divisor is not None,
        "same_pads_negatively": padded and isinstance(operation.padding, str) and max(operation.stride) > 2,
        "same_rounds_up": padded and isinstance(operation.padding, str) and operation.ceil_mode,
        "crop_last": any(min(pair) < 0 for pair in operation.pads),
        "fill_through_double": abs(operation.value) > 2**53,
    }
    return [name for name, known in CONVENTIONS.items() if operation.op in known.ops and needs.get(name, True)]


def _is_oversized(operation: Operation, shape: Shape) -> bool:
    sizes = operation.full_shape(shape)
    each = zip(operation.axes, operation.kernel, operation.dilation, strict=False)
    return 0 in shape or any((kernel - 1) * dilation >= sizes[axis] for axis, kernel, dilation in each)


def _other_values(operation: Operation, shape: Shape) -> Iterator[tuple[str, Any]]:
    yield "ceil_mode", not operation.ceil_mode
    yield "count_include_pad", not operation.count_include_pad
    yield from (("divisor", divisor) for divisor in (None, math.prod(operation.kernel)))
    yield from (("p", p) for p in (1, 2, int(operation.p) or 1))
    yield from (("indices", numbering) for numbering in NUMBERINGS if operation.indices)
    yield from (("mode", mode) for mode in PAD_MODES)
    yield from (("value", value) for value in (0, *([int(operation.value)] if math.isfinite(operation.value) else [])))
    yield from (("padding", padding) for padding in PADDINGS)
    ones = (1,) * len(operation.kernel)
    yield from (("dilation", ones), ("stride", ones), ("stride", operation.kernel))
    pairs = explicit_padding(operation, shape) if operation.op in WINDOWED else operation.pads
    for sides in ((1, 0), (0, 0), (1, 1)):
        moved = tuple((pair[sides[0]], pair[sides[1]]) for pair in pairs)
        yield from (("padding", moved), ("pads", moved))
    yield from (("padding", pairs[::-1]), ("pads", pairs[::-1]))
    yield "pads", tuple((max(begin, 0), max(end, 0)) for begin, end in operation.pads)
    yield from ((name, getattr(operation, name)[::-1]) for name in ("kernel", "stride", "dilation", "output_size"))
    if operation.op != "pad":
        yield "layout", operation.other_layout


def invents_values(operation: Operation, x: Array, values: Array) -> bool:
    """Whether a max or a pad holds a number that neither the input, the fill nor any convention accounts for."""
    if operation.op not in (*MAXIMA, "pad"):
        return False
    dtype = x.dtype.name
    if operation.op == "pad":
        others = [operation.value, float(operation.value)] if operation.mode == "constant" else []
    else:
        others = [lowest(dtype), finite_range(dtype)[0], *[0] * (operation.padding != "valid" or operation.ceil_mode)]
        others += [finite_range("float32")[0] if dtype in FLOATS else 0]
    with np.errstate(all="ignore"):
        known = [np.asarray(x).ravel(), *(np.array([number]).astype(x.dtype) for number in others)]
        allowed = np.unique(np.concatenate(known).astype(values.dtype).astype("float64"))
        for block in blocks(values.shape):
            piece = np.asarray(values[block]).astype("float64")
            if not (np.isin(piece, allowed) | (np.isnan(piece) & np.isnan(allowed).any())).all():
                return True
    return False
