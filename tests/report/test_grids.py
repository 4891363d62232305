import numpy as np
from msgspec.structs import replace
from report import samples

from conformance.core.problem import Output
from conformance.report import grids
from conformance.results.records import Tensor, Window
from conformance.results.tensors import tensor


def words(plane):
    return [row.split() for row in grids.drawn(plane)]


def test_a_window_is_drawn_over_padding_and_beyond():
    window = Window([0, 0, 0, 1], [[0, 0], [0, 0], [1, 0], [0, 1]], [[0], [0], [-1, 0], [1, 2, 3]], divisor=4)
    square = samples.tensor(1, 2, 3, 4, shape=[1, 1, 2, 2])
    example = replace(samples.overhang(), input=square, expected=square, window=window)
    (plane,) = grids.input_planes(example)
    assert grids.drawn(plane) == [" . [.][.][~]", " 1 [2][.][~]", " 3  4  .  ~"]
    assert grids.caption(example) == (
        "The window of output [0, 0, 0, 1] holds 1 cell of the input, 3 of padding and 2 beyond the padding."
        " The definition divides by 4."
    )


def test_a_window_over_no_channels_holds_no_cells():
    window = Window([0, 0, 0], [[0, 0], [0, 0], [0, 0]], [[0], [], [0]])
    example = replace(samples.overhang(), input=samples.tensor(shape=[1, 0, 1]), window=window)
    assert grids.caption(example) == "The window of output [0, 0, 0] holds no cells."


def test_a_window_that_the_definition_drops_has_no_divisor():
    example = replace(samples.overhang(), expected=samples.tensor(1.5))
    assert grids.divisor(example) is None
    assert grids.caption(example).endswith("The definition has no such output.")


def test_channels_last_shows_the_window_s_own_channel():
    example = samples.overhang()
    example = replace(
        example,
        case=replace(example.case, input={"layout": "channels_last"}),
        input=samples.tensor(*range(8), shape=[1, 2, 2, 2]),
        window=Window([0, 0, 0, 1], [[0, 0]] * 4, [[0], [0], [0], [1]]),
    )
    (plane,) = grids.input_planes(example)
    assert (plane.label, words(plane)) == ("[0, :, :, 1]", [["[1]", "3"], ["5", "7"]])


def marked(planes):
    return [box.value for plane in planes for box in plane.boxes if box.marked]


def test_cells_that_only_one_side_has_are_marked():
    (longer,) = grids.comparisons(replace(samples.overhang(), actual=samples.tensor(1.5, 3.0, "nan"), wrong=[2]))
    (shorter,) = grids.comparisons(replace(samples.overhang(), actual=samples.tensor(1.5), wrong=[]))
    assert (marked(longer.expected), marked(longer.actual)) == ([], ["nan"])
    assert (marked(shorter.expected), marked(shorter.actual)) == ([3.0], [])


def test_rounding_within_the_tolerance_is_not_marked():
    (values,) = grids.comparisons(replace(samples.overhang(), actual=samples.tensor(1.5000001, 1.5)))
    assert marked(values.expected) == [3.0]


def test_close_numbers_get_the_digits_that_tell_them_apart():
    example = replace(samples.overhang(), actual=samples.tensor(1.5, 3.000002))
    assert grids.contrast(example) == "gives 3.000002, expected 3"


def test_a_wrong_index_is_marked_among_the_indices_only():
    expected, actual = (Tensor([1, 1, 2], "float32", [2.0, 3.0], [1, last]) for last in (2, 0))
    values, indices = grids.comparisons(replace(samples.overhang(), expected=expected, actual=actual))
    assert (marked(values.actual), marked(indices.expected), marked(indices.actual)) == ([], [2], [0])


def test_the_plane_with_the_wrong_cell_is_shown_among_many():
    expected, actual = (samples.tensor(*[0] * 39, last, shape=[1, 10, 2, 2]) for last in (0, 9))
    (values,) = grids.comparisons(replace(samples.overhang(), expected=expected, actual=actual, wrong=[39]), limit=1)
    assert ([plane.label for plane in values.actual], values.omitted) == (["[0, 9, :, :]"], 9)


def test_an_output_too_large_to_record_shows_where_it_is_wrong():
    large = Tensor([1, 2, 100, 100], "float32")
    (plane,) = grids.wrong_map(replace(samples.overhang(), expected=large, actual=large, wrong=[10_099, 10_199]))
    assert plane.label == "[0, 1, 0:32, 68:100]"
    assert [(i, j) for i, row in enumerate(plane.rows) for j, b in enumerate(row) if b.marked] == [(0, 31), (1, 31)]


def test_indices_of_another_shape_than_their_values_are_said_to_be():
    values, indices = np.ones((1, 1, 2), "float32"), np.arange(2)
    right, wrong = (tensor(Output(values, indices.reshape(shape))) for shape in ((1, 1, 2), (1, 2, 1)))
    example = replace(samples.overhang(), expected=right, actual=wrong, wrong=[])
    assert grids.contrast(example) == "gives indices of shape [1, 2, 1], expected [1, 1, 2]"
    assert [grids.described(side) for side in (right, wrong)] == [
        "float32 [1, 1, 2]",
        "float32 [1, 1, 2], with indices of shape [1, 2, 1]",
    ]
