"""The public functions, against answers worked out by hand, seen in frameworks, or given by NumPy."""

import random

import ml_dtypes
import numpy as np
import pytest
from kernels.drawing import draw_input
from shorthands import compute, define

from conformance import reference
from conformance.core.dtypes import DTYPES
from conformance.core.operation import LAST
from conformance.kernels.task import PAD_MODES
from conformance.operators import CONVENTIONS, OPERATORS, resolve
from conformance.operators.causes import computable_conventions

NAN, INF, LOW = np.nan, np.inf, np.finfo(np.float32).min
CEIL = {"kernel": 2, "padding": 1, "ceil_mode": True}
NANS = [NAN, 1, 2, 5, NAN, 1, 1, 2, NAN]

# For each convention: operator, parameters, a row of input, the answer as defined, and the answer under it.
DEPARTURES = {
    "ceil_keeps_empty_window": ("max_pool", CEIL, [1, 2, 3, 4, 5], [1, 3, 5], [1, 3, 5, -INF]),
    "ceil_divides_by_kernel": (
        "avg_pool", CEIL | {"kernel": 3, "stride": 2, "count_include_pad": True}, [3, 6, 9, 12], [3, 9, 6], [3, 9, 4]
    ),
    "oversized_kernel_pools": ("max_pool", {"kernel": 3, "stride": 2}, [1, 2], [], [2]),
    "same_ignores_dilation": (
        "max_pool", {"kernel": 2, "stride": 1, "dilation": 2, "padding": "same"}, [1, 2, 3, 4], [2, 3, 4, 3], [3, 4, 3]
    ),
    "nan_ignored": ("max_pool", {"kernel": 3}, [*NANS, NAN, NAN, NAN], [NAN] * 4, [2, 5, 2, -INF]),
    "nan_first_only": ("max_pool", {"kernel": 3}, NANS, [NAN] * 3, [NAN, 5, 2]),
    "nan_restarts_max": ("max_pool", {"kernel": 3}, NANS, [NAN] * 3, [2, 1, NAN]),
    "last_nan_index": ("max_pool", {"kernel": 4, "indices": True}, [1, NAN, NAN, 2], [1], [2]),
    "empty_average_is_nan": ("avg_pool", {"kernel": 1, "padding": [[1, 0]]}, [4], [0, 4], [NAN, 4]),
    "max_starts_finite": ("max_pool", {"kernel": 2}, [-INF, -INF], [-INF], [LOW]),
    "max_pads_with_zero": ("max_pool", {"kernel": 2, "padding": 1}, [-1, -2, -3, 4], [-1, -2, 4], [0, -2, 4]),
    "narrow_accumulator": ("avg_pool", {"kernel": 2}, np.int8([100, 100]), [100], [-28]),
    "crop_last": ("pad", {"pads": [[0, 0], [0, 0], [-1, 1]], "mode": "wrap"}, [1, 2, 3], [2, 3, 2], [2, 3, 1]),
    "lp_without_abs": ("lp_pool", {"kernel": 2, "p": 1}, [-3, 4], [7], [1]),
    "lp_scales_to_kernel": ("lp_pool", {"kernel": 2, "p": 1, "ceil_mode": True}, [1, 2, 3], [3, 3], [3, 6]),
    "fill_through_double": (
        "pad", {"pads": [[0, 0], [0, 0], [0, 1]], "value": 2**53 + 3}, np.int64([1]), [1, 2**53 + 3], [1, 2**53 + 4]
    ),
    "max_starts_at_float32_lowest": ("max_pool", {"kernel": 1}, np.float64([-1e300, 1]), [-1e300, 1], [LOW, 1]),
    "integer_max_starts_at_zero": ("max_pool", {"kernel": 1}, np.int8([-3, 1]), [-3, 1], [0, 1]),
    "padding_clears_nan": ("max_pool", {"kernel": 2, "padding": 1}, [NAN, NAN], [NAN, NAN], [NAN, -INF]),
    "lp_nan_is_zero": ("lp_pool", {"kernel": 1}, [NAN, 2], [NAN, 2], [0, 2]),
    "divisor_mirrors_begin_padding": (
        "avg_pool", {"kernel": 2, "stride": 1, "padding": [[0, 1]], "count_include_pad": True}, [2, 4], [3, 2], [3, 4]
    ),
    "divisor_rescales_average": ("avg_pool", {"kernel": 2, "padding": 1, "divisor": 4}, [2, 4], [0.5, 1], [1, 2]),
    "same_pads_negatively": ("avg_pool", {"kernel": 1, "stride": 3, "padding": "same"}, [1, 2, 3], [1], [2]),
    "same_rounds_up": (
        "avg_pool", {"kernel": 1, "stride": 2, "padding": "same", "ceil_mode": True}, [1, 2], [1], [1, 0]
    ),
    "adjacent_empty_average_is_nan": (
        "avg_pool", {"kernel": 1, "padding": 2}, [4], [0, 0, 4, 0, 0], [0, NAN, 4, NAN, 0]
    ),
}  # fmt: skip


def answers(op, params, row, conventions=()):
    """From the public function and from the definition: the indices if there are any, else the values."""
    x = (row if isinstance(row, np.ndarray) else np.float32(row))[None, None]
    public = getattr(reference, op)(x, **params, conventions=conventions)
    defined = define(resolve(op, params, 3), x, set(conventions))
    return [(public[1] if "indices" in params else public)[0, 0], defined["indices" in params][0, 0]]


def test_the_public_names_are_the_operators_quantized_and_vjp():
    assert sorted(reference.__all__) == sorted([*OPERATORS, "quantized", "vjp"])


def needs_only_a_row(witness):
    return not (witness.operands or witness.quantized or witness.op == "resize")


# The others are held to their witnesses, in operators/test_conventions.py.
@pytest.mark.parametrize(
    "name", [one for one in computable_conventions() if needs_only_a_row(CONVENTIONS[one].witness)]
)
def test_each_convention_departs_from_the_definition_as_described(name):
    op, params, row, defined, departed = DEPARTURES[name]
    np.testing.assert_array_equal(answers(op, params, row), [defined] * 2)
    np.testing.assert_array_equal(answers(op, params, row, [name]), [departed] * 2)


@pytest.mark.parametrize(
    ("op", "params", "row", "conventions", "expected"),
    [
        ("max_pool", CEIL, [1, 2, 3, 4, 5], ["ceil_keeps_empty_window", "max_starts_finite"], [1, 3, 5, LOW]),
        (
            "max_pool",
            {"kernel": 2, "dilation": 2, "padding": "same", "ceil_mode": True},
            [1, 2, 3],
            ["same_ignores_dilation", "same_rounds_up"],
            [3, 3],
        ),
        ("max_pool", {"kernel": 3, "indices": True}, [1, 7, 7, -INF, -INF, -INF], [], [1, 3]),
        ("max_pool", {"kernel": 1, "padding": 1, "indices": True}, [5], [], [-1, 0, -1]),
        ("max_pool", {"kernel": 1, "padding": 1}, np.int8([5]), [], [-128, 5, -128]),
        ("max_pool", {"kernel": 2, "stride": 1, "padding": "same_lower"}, [3, 2, 1], [], [3, 3, 2]),
        ("avg_pool", {"kernel": 3, "stride": 1, "padding": 1}, [3, 6, 9], [], [4.5, 6, 7.5]),
        ("avg_pool", {"kernel": 2, "divisor": -4}, [3, 6], [], [-2.25]),
        ("avg_pool", {"kernel": 2}, np.int8([-3, -4, 3, 4]), [], [-3, 3]),
        ("avg_pool", {"kernel": 3}, np.int64([2**63 - 1] * 3 + [-(2**63)] * 3), [], [2**63 - 1, -(2**63)]),
        ("avg_pool", {"kernel": 3}, [2**24, 1, -(2**24)], [], [np.float32(1 / 3)]),
        ("avg_pool", {"kernel": 2}, np.float16([40000, 40000]), [], [40000]),
        ("avg_pool", {"kernel": 2}, np.float16([40000, 40000]), ["narrow_accumulator"], [INF]),
        # Rounding through float32 would lose the last term, and then round the tie down.
        ("avg_pool", {"kernel": 3, "divisor": 1}, np.array([1, 2**-8, 2**-40], ml_dtypes.bfloat16), [], [1 + 2**-7]),
        ("lp_pool", {"kernel": 2}, [-3, 4], [], [5]),
        ("adaptive_avg_pool", {"output_size": 3}, [1, 2, 3, 4, 5], [], [1.5, 3, 4.5]),
        ("adaptive_max_pool", {"output_size": 3}, [1, 2], [], [1, 2, 2]),
        ("pad", {"pads": [[0, 0], [0, 0], [-3, 2]], "value": 9}, [1, 2], [], [9]),
    ],
)
def test_hand_computed_answers(op, params, row, conventions, expected):
    for answer in answers(op, params, row, conventions):
        assert answer.tolist() == expected


@pytest.mark.parametrize(
    ("numbering", "first", "last"),
    [("plane", 2, 2), ("image", 8, 5), ("tensor", 20, 17), ("tensor_transposed", 22, 22)],
)
def test_each_numbering_counts_as_described(numbering, first, last):
    x = np.zeros((2, 2, 2, 3), np.float32)
    x[1, 1, 0, 2] = 1
    assert reference.adaptive_max_pool(x, 1, indices=numbering)[1][1, 1].item() == first
    moved = x.transpose(0, 2, 3, 1)
    assert reference.adaptive_max_pool(moved, 1, indices=numbering, layout="NHWC")[1][1, ..., 1].item() == last


def test_a_kernel_for_every_axis_pools_over_channels():
    values, indices = reference.max_pool([[[[1, 4, 3, 2]]]], [1, 1, 1, 2], layout=LAST, indices="image")
    assert (values.ravel().tolist(), indices.ravel().tolist()) == ([4, 3], [1, 2])


def test_missing_and_dropped_axes_are_left_out_of_the_output():
    operation = resolve("adaptive_avg_pool", {"output_size": 1}, 4).but(missing_axes=1, keepdims=False)
    for run in (compute, define):
        assert run(operation, np.arange(8.0).reshape(2, 2, 2)).values.tolist() == [1.5, 5.5]


@pytest.mark.parametrize("mode", PAD_MODES)
def test_pad_is_a_crop_and_then_numpy_pad(mode):
    rng = random.Random(mode)
    for scale in [1] * 150 + [40] * 4:
        shape = [rng.randint(3, 5) * scale for _ in range(rng.randint(1, 4) if scale == 1 else 3)]
        x, pads = draw_input(rng, shape, rng.choice(DTYPES)), [rng.choices([0, 0, -1, 1, 2, 11], k=2) for _ in shape]
        cropped = x[tuple(slice(max(-a, 0), n + min(b, 0)) for n, (a, b) in zip(shape, pads, strict=True))]
        expected = np.pad(cropped, np.maximum(pads, 0), mode, **({"constant_values": 7} if mode == "constant" else {}))
        actual = reference.pad(x, pads, mode=mode, value=7)
        assert (actual.shape, actual.dtype, actual.tobytes()) == (expected.shape, x.dtype, expected.tobytes())


@pytest.mark.parametrize("side", [4, 256])
def test_strided_swapped_unaligned_and_mapped_inputs_give_the_same_answer(side, tmp_path):
    x = draw_input(random.Random(0), (1, 2, side, side), "float32", ["spread"])
    np.save(tmp_path / "x.npy", x)
    unaligned = np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1).reshape(x.shape)
    expected = x.reshape(1, 2, side // 2, 2, side // 2, 2).max((3, 5))
    for same in (np.asfortranarray(x), x.astype(">f4"), unaligned, np.load(tmp_path / "x.npy", "r")):
        np.testing.assert_array_equal(reference.max_pool(same, 2), expected, strict=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: reference.max_pool(x, 0), "kernel must be at least 1"),
        (lambda x: reference.max_pool(x, 9, stride=1), "gives -4 outputs"),
        (lambda x: reference.max_pool(x, 2, stride=2**70), "2\\*\\*62"),
        (lambda x: reference.max_pool(x[0], 2), "needs a batch axis"),
        (lambda x: reference.max_pool(x.astype(bool), 2), "dtype must be one of"),
        (lambda x: reference.max_pool(x, 2, conventions=["nan_ignore"]), 'Did you mean "nan_ignored"'),
        (lambda x: reference.avg_pool(x, 2, divisor=0), "divisor must not be 0"),
        (lambda x: reference.lp_pool(x, 2), "defined for floats"),
        (lambda x: reference.pad(x, [[0, 1]] * 3, value=300), "does not fit int8"),
        (lambda x: reference.pad(x, [[0, 0], [0, 0], [-4, 1]], mode="edge"), "no cell left"),
    ],
)
def test_an_invalid_case_raises_a_value_error_that_names_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call(np.zeros((1, 1, 4), np.int8))


def test_a_call_is_not_mistaken_for_an_earlier_one_whose_parameters_are_merely_equal():
    x = np.ones((1, 1, 2), np.float32)
    assert reference.max_pool(x, (1,)).shape == x.shape
    for kernel in [(True,), (lambda: 1,)]:
        with pytest.raises(ValueError, match="kernel"):
            reference.max_pool(x, kernel)
