"""How frameworks depart from the definition of a resize."""

from dataclasses import replace
from typing import Any

import numpy as np

from conformance.core.convention import Convention, Witness, following
from conformance.core.dtypes import FLOATS, Array, finite_range
from conformance.core.errors import InvalidCase
from conformance.core.operation import LAST
from conformance.core.problem import Output, Problem
from conformance.core.quantization import NEAR_A_HALF
from conformance.kernels.task import HALVES_UP, TRUNCATED
from conformance.operators.quantized import IN_FIXED_POINT, ROUNDS_HALVES_OTHERWISE
from conformance.operators.resize.operation import Resize
from conformance.operators.resize.rounding import float32_error, near

_FLOOR = {"coordinates": "asymmetric", "rounding": "floor"}
_LINEAR = {"mode": "linear"}


def _has_fraction(resize: Resize, problem: Problem) -> bool:
    return any(scale % 1 for scale in resize.scale or ())


def _picks(resize: Resize, problem: Problem) -> bool:
    return resize.mode == "nearest"


def _rounds_to_a_cell(resize: Resize, problem: Problem) -> bool:
    return resize.mode == "nearest" and resize.rounding.startswith("round")


def _blends_integers(resize: Resize, problem: Problem) -> bool:
    return resize.rounds and problem.dtype not in FLOATS


def _blends_non_finite(resize: Resize, problem: Problem) -> bool:
    return resize.rounds and problem.dtype in FLOATS and not np.isfinite(problem.x).all()


def _may_have_length(resize: Resize, problem: Problem, wanted: Any) -> bool:
    """Whether some axis comes within one cell of the length that `wanted` gives for its size."""
    try:
        return any(abs(axis.length - wanted(axis.size)) <= 1 for axis in resize.resized(problem.x.shape))
    except InvalidCase:
        return False


def _centres_a_lone_output(resize: Resize, problem: Problem) -> bool:
    return "half_pixel" in resize.coordinates and _may_have_length(resize, problem, lambda size: 1)


def _unrounded(problem: Problem) -> Array:
    return problem.on(problem.x.astype("float64")).answer().values


def _just_below_whole(resize: Resize, problem: Problem, predicted: Output, actual: Output) -> Output:
    exact = _unrounded(problem)
    toward_zero = (np.trunc(exact + shift) for shift in (-NEAR_A_HALF, NEAR_A_HALF))
    return following(np.any([actual.values == one for one in toward_zero], 0), predicted, actual)


def _beyond_the_range(resize: Resize, problem: Problem, predicted: Output, actual: Output) -> Output:
    exact, (low, high) = _unrounded(problem), finite_range(problem.dtype)
    return following((exact < low) | (exact > high), predicted, actual)


def _through_float32(resize: Resize, problem: Problem, predicted: Output, actual: Output) -> Output:
    if not resize.rounds:
        return following(actual.values == predicted.values.astype("float32"), predicted, actual)
    error = np.abs(actual.values - predicted.values.astype("float64"))
    return following(error <= 1 + float32_error(resize, problem), predicted, actual)


def _first_row_repeated(resize: Resize, problem: Problem, output: Output) -> Output:
    *others, width = resize.resized(problem.x.shape, problem.conventions)
    if resize.antialias and len(others) == 1 and width.length == 1 and others[0].length != others[0].size:
        rows = output.values.swapaxes(0, resize.axes.start - resize.missing_axes)
        rows[1:] = rows[:1]
    return output


def _nan_nearby(resize: Resize, problem: Problem, predicted: Output, actual: Output) -> Output:
    return following(near(resize, problem, ~np.isfinite(problem.x)) & np.isnan(actual.values), predicted, actual)


def _nan_in_plane(resize: Resize, problem: Problem, predicted: Output, actual: Output) -> Output:
    spatial = tuple(axis - resize.missing_axes for axis in resize.axes)
    return following(~np.isfinite(problem.x).all(spatial, keepdims=True) & np.isnan(actual.values), predicted, actual)


CONVENTIONS = (
    Convention(
        "scale_from_sizes",
        "places the outputs by the ratio of the two sizes, and not by the scale that it was given",
        applies=lambda resize, problem: resize.has_own_scale,
        geometry={"recomputes": True},
        overrides=("same_length_is_copied", "same_shape_is_copied", "doubled_length_ignores_scale"),
        witness=Witness("resize", {"scale": 0.5, **_LINEAR}, [0, 4, 8], defined=[2], departed=[4]),
        topic=("A scale that gives no whole length", "used as given", "recomputed"),
    ),
    Convention(
        "same_shape_is_copied",
        "returns the input if the scales leave all its lengths as they are",
        applies=lambda resize, problem: resize.has_own_scale and _may_have_length(resize, problem, lambda size: size),
        geometry={"same_shape_copies": True},
        witness=Witness("resize", {"scale": 1.25, **_FLOOR}, [1, 2], defined=[1, 1], departed=[1, 2]),
    ),
    Convention(
        "same_length_is_copied",
        "copies an axis whose length the scale leaves as it is",
        applies=lambda resize, problem: resize.has_own_scale and _may_have_length(resize, problem, lambda size: size),
        geometry={"same_length_copies": True},
        overrides=("same_shape_is_copied",),
        witness=Witness("resize", {"scale": 1.25, **_FLOOR}, [1, 2], defined=[1, 1], departed=[1, 2]),
    ),
    Convention(
        "doubled_length_ignores_scale",
        "uses a scale of 2, and not the given one, along an axis that comes out twice as long",
        applies=lambda resize, problem: (
            resize.has_own_scale and _may_have_length(resize, problem, lambda size: 2 * size)
        ),
        geometry={"doubled_length_ignores_scale": True},
        witness=Witness("resize", {"scale": 2.25, **_FLOOR}, [1, 2], defined=[1, 1, 1, 2], departed=[1, 1, 2, 2]),
    ),
    Convention(
        "length_in_float32",
        "multiplies the size by the scale in float32, which can round to another length",
        applies=_has_fraction,
        geometry={"length": "float32"},
        witness=Witness("resize", {"scale": 0.33333333}, [1, 2, 3], defined=[], departed=[2]),
    ),
    Convention(
        "length_rounds_to_nearest",
        "rounds the size times the scale to the nearest length (a half to the even one), and not down",
        applies=_has_fraction,
        geometry={"length": "nearest"},
        overrides=("length_in_float32",),
        witness=Witness("resize", {"scale": 1.5}, [1], defined=[1], departed=[1, 1]),
        topic=("The length that a scale gives", "rounded down", "to the nearest"),
    ),
    Convention(
        "lone_output_at_start",
        "takes an output of one cell from the start of the axis, and not from its middle",
        applies=_centres_a_lone_output,
        geometry={"lone_output_at_start": True},
        overrides=("lone_output_before_start",),
        witness=Witness("resize", {"size": 1, **_LINEAR}, [1, 3], defined=[2], departed=[1]),
        topic=("Resizing to one cell", "the middle", "the first cell"),
    ),
    Convention(
        "lone_output_before_start",
        "takes an output of one cell from half a cell before the first",
        applies=lambda resize, problem: resize.mode == "cubic" and _centres_a_lone_output(resize, problem),
        geometry={"lone_output_before_start": True},
        witness=Witness("resize", {"size": 1, "mode": "cubic"}, [0, 32], defined=[16], departed=[-3]),
    ),
    Convention(
        "float32_product",
        "multiplies by a rounded 1 / scale in float32, so an output on the edge between two cells can take the other",
        applies=_picks,
        geometry={"arithmetic": "product"},
        witness=Witness(
            "resize",
            {"size": 14},
            [1, 2, 3, 4],
            defined=[1] * 4 + [2] * 3 + [3] * 4 + [4] * 3,
            departed=[1] * 4 + [2] * 3 + [3] * 3 + [4] * 4,
        ),
    ),
    Convention(
        "float32_reciprocal",
        "multiplies by a rounded 1 / length in float32, so an output on the edge between two cells can take the other",
        applies=_picks,
        geometry={"arithmetic": "reciprocal"},
        overrides=("float32_product",),
        witness=Witness(
            "resize",
            {"size": 14},
            [1, 2, 3, 4],
            defined=[1] * 4 + [2] * 3 + [3] * 4 + [4] * 3,
            departed=[1] * 4 + [2] * 3 + [3] * 3 + [4] * 4,
        ),
    ),
    Convention(
        "float32_quotient",
        "divides by a rounded scale in float32, so an output on the edge between two cells can take the other",
        applies=_picks,
        geometry={"arithmetic": "quotient"},
        overrides=("float32_product", "float32_reciprocal"),
        witness=Witness("resize", {"size": 2, **_FLOOR}, range(1, 15), defined=[1, 8], departed=[1, 7]),
    ),
    Convention(
        "float32_quotient_snaps_halves",
        "divides by a rounded scale in float32, and takes what comes within a millionth of a half for that half",
        applies=_rounds_to_a_cell,
        geometry={"arithmetic": "snapped_quotient"},
        overrides=("float32_product", "float32_reciprocal", "float32_quotient"),
        witness=Witness("resize", {"scale": 0.4999999}, [1, 2, 3], defined=[2], departed=[1]),
    ),
    Convention(
        "nearest_halves_to_even",
        "takes the even cell where an output lies halfway between two",
        applies=_rounds_to_a_cell,
        geometry={"halves_to_even": True},
        witness=Witness("resize", {"size": 1, "rounding": "round_prefer_ceil"}, [1, 2], defined=[2], departed=[1]),
    ),
    Convention(
        "nearest_ignores_centres",
        "takes the cell in which each output starts, and not the one in which its centre lies",
        applies=lambda resize, problem: resize.mode == "nearest" and "half_pixel" in resize.coordinates,
        geometry={"uncentred": True},
        overrides=("nearest_halves_to_even",),
        witness=Witness("resize", {"size": 1}, [1, 2, 3], defined=[2], departed=[1]),
    ),
    Convention(
        "antialias_shifts_corners",
        "with antialias, takes the scale of aligned corners, but does not align them",
        applies=lambda resize, problem: resize.antialias and resize.coordinates == "align_corners",
        geometry={"shifts_corners": True},
        witness=Witness(
            "resize",
            {"size": 3, "coordinates": "align_corners", "antialias": True, **_LINEAR},
            [0, 4],
            defined=[0, 2, 4],
            departed=[0, 1, 3],
        ),
    ),
    Convention(
        "antialias_repeats_first_row",
        "with antialias, repeats the first row in an output that is one cell wide",
        applies=lambda resize, problem: resize.antialias and _may_have_length(resize, problem, lambda size: 1),
        amend=_first_row_repeated,
        witness=Witness(
            "resize",
            {"size": [2, 1], "antialias": True, **_LINEAR},
            [[0, 0], [4, 4], [8, 8], [12, 12]],
            defined=[[2.5], [9.5]],
            departed=[[2.5], [2.5]],
        ),
    ),
    Convention(
        "recomputes_as_channels_first",
        "to recompute a scale, reads the input's sizes as if its channels came first",
        applies=lambda resize, problem: resize.recomputed and resize.layout == LAST,
        geometry={"scales_wrong_axes": True},
        witness=Witness(
            "resize",
            {"scale": 2, "recomputed": True},
            [[1], [2]],
            layout=LAST,
            defined=[[1], [1], [2], [2]],
            departed=[[1], [2]],
        ),
    ),
    Convention(
        "cubic_from_table",
        "reads the cubic filter from a table, which rounds each coordinate to 1/1024 of a cell",
        applies=lambda resize, problem: resize.mode == "cubic" and not resize.antialias,
        geometry={"cubic_steps": 1024},
        witness=Witness(
            "resize",
            {"scale": 2048 / 4097, "mode": "cubic", "cubic_a": 0},
            [0, 8192, 0],
            defined=[4099],
            departed=[4096],
        ),
    ),
    Convention(
        "integer_halves_round_up",
        "rounds a blend of integers up where it lies on a half, and not to the even one",
        applies=_blends_integers,
        kernel=lambda task: replace(task, integers=HALVES_UP),
        witness=Witness("resize", {"size": 1, **_LINEAR}, [2, 3], dtype="uint8", defined=[2], departed=[3]),
    ),
    Convention(
        "integers_truncated",
        "drops the fraction of a blend of integers",
        applies=_blends_integers,
        kernel=lambda task: replace(task, integers=TRUNCATED),
        overrides=("integer_halves_round_up",),
        witness=Witness("resize", {"size": 1, **_LINEAR}, [1, 2], dtype="uint8", defined=[2], departed=[1]),
        topic=("Resizing integers", "rounds", "truncates"),
    ),
    Convention(
        "integer_weights",
        "keeps the weights of a linear blend in the input's integers, so each output is the cell before it",
        applies=lambda resize, problem: resize.mode == "linear" and problem.dtype not in FLOATS,
        geometry={"takes_left_cell": True},
        overrides=("integer_halves_round_up", "integers_truncated"),
        witness=Witness("resize", {"size": 1, **_LINEAR}, [10, 20], dtype="uint8", defined=[15], departed=[10]),
    ),
    ROUNDS_HALVES_OTHERWISE,
    Convention(
        "truncates_rounded_sums",
        "drops the fraction of a blend of integers that it sums in floats, so even a whole result can lose 1",
        applies=_blends_integers,
        excuse=_just_below_whole,
        witness=Witness("resize", {"size": 1, **_LINEAR}, [3, 3], dtype="uint8", defined=[3], departed=[2]),
    ),
    IN_FIXED_POINT,
    Convention(
        "integers_overflow",
        "does not saturate where a cubic overshoots the range of the integers",
        applies=lambda resize, problem: resize.mode == "cubic" and problem.dtype not in FLOATS,
        excuse=_beyond_the_range,
        witness=Witness(
            "resize",
            {"size": 4, "mode": "cubic"},
            [0, 200],
            dtype="uint8",
            defined=[0, 45, 155, 221],
            departed=[235, 45, 155, 221],
        ),
    ),
    Convention(
        "resizes_in_float32",
        "resizes in float32, which does not hold every number of the input's dtype",
        applies=lambda resize, problem: problem.dtype in ("int32", "int64", *([] if resize.rounds else ["float64"])),
        excuse=_through_float32,
        witness=Witness("resize", {"size": 1}, [2**24 + 1], dtype="int32", defined=[2**24 + 1], departed=[2**24]),
    ),
    Convention(
        "nan_from_zero_weights",
        "gives NaN beside a NaN or an infinity, where the cell's weight is 0 or it is subtracted from itself",
        applies=_blends_non_finite,
        excuse=_nan_nearby,
        non_finite=True,
        witness=Witness("resize", {"size": 2, **_LINEAR}, [1, np.inf], defined=[1, np.inf], departed=[np.nan, np.inf]),
    ),
    Convention(
        "nan_fills_plane",
        "resizes by a product of matrices, so one NaN or infinity makes NaN all over its channel",
        applies=_blends_non_finite,
        excuse=_nan_in_plane,
        non_finite=True,
        witness=Witness(
            "resize",
            {"size": 4, **_LINEAR},
            [1, 2, 3, np.nan],
            defined=[1, 2, 3, np.nan],
            departed=[np.nan] * 4,
        ),
    ),
)
