"""Recipes that mend what a pool computes from its windows: the divisor, the norm, the dtype."""

import math
from collections.abc import Iterator
from dataclasses import replace

from conformance.core.dtypes import FLOATS
from conformance.operators.adaptive_avg_pool import AdaptiveAvgPool
from conformance.operators.avg_pool import AvgPool
from conformance.operators.max_pool import MaxPool
from conformance.operators.recipes.geometry import counts, floor_paddings
from conformance.operators.recipes.pieces import (
    END,
    MIRRORED_END,
    OVERSIZED,
    Definition,
    Glue,
    Need,
    Piece,
    Recipes,
    along,
    constant,
    scalar,
    update,
)
from conformance.operators.resize.operation import Resize

_WIDER = {"float16": "float32", "bfloat16": "float32", "int8": "float32", "uint8": "float32", "int32": "float64"}


def widened(need: Need) -> Recipes:
    """Computes in a dtype that holds every value and has more kernels."""
    # A quotient that is rounded just below a whole number would truncate to the wrong one.
    divides = isinstance(need.operation, AvgPool | AdaptiveAvgPool | Resize) and need.operation.rounds
    truncates = need.dtype not in FLOATS and divides
    names = ["x", *(operand.name for operand in need.operation.operands if operand.dtype is None)]
    if not need.exact and need.dtype in _WIDER and not truncates:
        wider = _WIDER[need.dtype]
        yield [
            *(update(name, "cast", dtype=wider) for name in names),
            replace(need, dtype=wider),
            update("x", "cast", dtype=need.dtype),
        ]


def lp_through_average(need: Need) -> Recipes:
    operation, p = need.operation, need.operation.p
    # Other roots have an exponent that is itself rounded.
    if not need.is_wide_float or p == math.inf or (need.exact and p not in (1, 2)):
        return
    signed = "lp_without_abs" in need.conventions or p % 2 == 0
    average = need.by(AvgPool).without("lp_without_abs", "lp_scales_to_kernel", "lp_nan_is_zero")
    steps: list[Piece] = [average.but(divisor=1)]
    if "lp_scales_to_kernel" in need.conventions:
        steps = [average, update("x", "multiply", y=scalar(math.prod(operation.kernel), need.dtype))]
    if p != 1:
        power, root = (update("x", "power", y=scalar(exponent, need.dtype)) for exponent in (float(p), 1 / p))
        steps = [power, *steps, root]
    if not signed:
        steps = [Glue("abs"), *steps]
    yield [*steps, Glue("nan_to_zero")] if "lp_nan_is_zero" in need.conventions else steps


def lp_through_max(need: Need) -> Recipes:
    """At `p = inf` the norm is the largest magnitude."""
    if need.operation.p != math.inf or need.has_empty_window:
        return
    maximum = need.by(MaxPool).without("lp_without_abs", "lp_scales_to_kernel", "lp_nan_is_zero", "narrow_accumulator")
    steps: list[Piece] = [maximum] if "lp_without_abs" in need.conventions else [Glue("abs"), maximum]
    yield [*steps, Glue("nan_to_zero")] if "lp_nan_is_zero" in need.conventions else steps


def rescaled_average(need: Need) -> Recipes:
    """For a source that applies its divisor to a finished average."""
    operation = need.operation
    if "divisor_rescales_average" in need.conventions and operation.divisor and need.is_wide_float:
        factor = scalar(f"({math.prod(operation.kernel)} / {operation.divisor})", need.dtype)
        yield [need.but(divisor=None).without("divisor_rescales_average"), update("x", "multiply", y=factor)]


def _by_whole_windows(need: Need) -> Iterator[tuple[Need, int]]:
    """Averages of the same windows that divide each by one number, and that number."""
    inner = need.without("empty_average_is_nan", "ceil_divides_by_kernel", MIRRORED_END)
    if need.operation.divisor != 1:
        yield inner.but(divisor=1, count_include_pad=False), 1
    # Undoing a division rounds twice more than the agreement rule allows for.
    if not need.exact:
        inner, cells = inner.but(divisor=None, count_include_pad=True), math.prod(need.operation.kernel)
        if not need.operation.pads_same:
            yield from ((inner.floored(padding), cells) for padding in floor_paddings(need))
        if OVERSIZED in need.conventions:
            yield replace(inner, conventions=inner.conventions | {"ceil_divides_by_kernel"}), cells
        elif need.operation.pads_same:
            yield inner, cells


def divisor_correction(need: Need) -> Recipes:
    """Pools with a divisor that the API has, and multiplies it away."""
    operation = need.operation
    if not need.is_wide_float:
        return
    tables = counts(need) if operation.divisor is None else []
    if "empty_average_is_nan" not in need.conventions:
        tables = [table.clip(1) for table in tables]
    factors = [str(operation.divisor or math.prod(int(table[0]) for table in tables))]
    if any(len(set(table.tolist())) > 1 for table in tables):
        shapes = [along(axis, operation.rank) for axis in operation.axes]
        factors = [
            f"np.reshape({table.tolist()}, {shape})" if len(set(table.tolist())) > 1 else str(table[0])
            for table, shape in zip(tables, shapes, strict=True)
        ]
    wanted = " * ".join(factors)
    operand = scalar if wanted.lstrip("-").isdigit() else constant
    for inner, divisor in _by_whole_windows(need):
        if str(divisor) == wanted:
            yield [inner]
        elif divisor == 1:
            yield [inner, update("x", "divide", y=operand(wanted, need.dtype))]
        else:
            ratio = divisor if wanted == "1" else f"({divisor} / {' / '.join(factors)})"
            yield [inner, update("x", "multiply", y=operand(ratio, need.dtype))]


def divide_by_coverage(need: Need) -> Recipes:
    """An exclusive average at any size: any average of the input, over the same average of ones."""
    operation = need.operation
    if need.exact or operation.count_include_pad or operation.divisor is not None:
        return
    if need.is_wide_float and ("empty_average_is_nan" in need.conventions or not need.has_empty_window):
        of_input, of_ones = (Glue("apply", {"name": "pool"}, of=of) for of in ("x", Glue("ones_like")))
        for inner, _ in _by_whole_windows(need):
            yield [Definition("pool"), inner, END, Glue("divide", {"y": of_ones}, of=of_input)]
