import numpy as np
import pytest

from conformance.core.errors import InvalidCase
from conformance.core.windows import FILL, Adaptive, Sliding, windows
from conformance.operators import resolve


def pool(**params):
    return resolve("max_pool", params, 3)


@pytest.mark.parametrize(
    ("size", "params", "conventions", "length"),
    [
        (112, {"kernel": 3, "stride": 2, "padding": 1}, [], 56),
        (7, {"kernel": 2, "stride": 1, "dilation": 3}, [], 4),
        (5, {"kernel": 2, "ceil_mode": True}, [], 3),
        (5, {"kernel": 2, "padding": 1, "ceil_mode": True}, [], 3),
        (5, {"kernel": 2, "padding": 1, "ceil_mode": True}, ["ceil_keeps_empty_window"], 4),
        (1, {"kernel": 1, "padding": [[0, 3]], "ceil_mode": True}, [], 3),
        (7, {"kernel": 9, "stride": 3, "padding": "same", "ceil_mode": True}, [], 3),
        (2, {"kernel": 3, "stride": 2}, [], 0),
        (2, {"kernel": 3, "stride": 2}, ["oversized_kernel_pools"], 1),
        (6, {"kernel": 2, "dilation": 2, "padding": "same", "ceil_mode": True}, ["same_ignores_dilation"], 2),
    ],
)
def test_output_lengths_follow_the_formula(size, params, conventions, length):
    assert pool(**params).output_shape((2, 3, size), frozenset(conventions)) == (2, 3, length)


@pytest.mark.parametrize(
    "params", [{"kernel": 0}, {"kernel": 2, "stride": 0}, {"kernel": 2, "padding": -1}, {"kernel": 6, "stride": 1}]
)
def test_impossible_geometry_is_invalid(params):
    with pytest.raises(InvalidCase):
        pool(**params).output_shape((1, 1, 4))


@pytest.mark.parametrize(
    ("padding", "kernel", "pair"), [("same", 3, (0, 1)), ("same_lower", 3, (1, 0)), ("same", 1, (0, 0))]
)
def test_same_puts_the_odd_cell_on_its_side_and_never_crops(padding, kernel, pair):
    assert pool(kernel=kernel, stride=2, padding=padding).widths((1, 1, 4)) == (pair,)


def test_a_window_table_tells_cells_from_padding_and_overhang():
    table = windows(Sliding(size=4, length=3, kernel=3, stride=2, begin=1, end=1))
    columns = [table.origin, table.start, table.count, table.padded, table.full]
    assert [column.tolist() for column in columns] == [[-1, 1, 3], [0, 1, 3], [2, 3, 1], [3, 3, 2], [3, 3, 3]]


def test_a_dilated_window_starts_at_its_first_real_cell():
    table = windows(Sliding(size=4, length=2, kernel=3, dilation=2, begin=1, end=1))
    assert (table.start.tolist(), table.count.tolist(), table.step) == ([1, 0], [2, 2], 2)


def test_adaptive_windows_round_outward():
    table = windows(Adaptive(size=5, length=3))
    assert (table.start.tolist(), table.count.tolist()) == ([0, 1, 3], [2, 3, 2])


@pytest.mark.parametrize("mode", ["constant", "reflect", "symmetric", "edge", "wrap"])
@pytest.mark.parametrize("size", [2, 3, 5])
def test_an_index_map_is_numpy_pad_of_the_cropped_positions(mode, size):
    (found,) = resolve("pad", {"pads": [[11, -1]], "mode": mode}, 1).index_maps((size,))
    fill = {"constant_values": FILL} if mode == "constant" else {}
    assert found.tolist() == np.pad(np.arange(size - 1), (11, 0), mode, **fill).tolist()
