import pytest

from conformance.core.errors import InvalidCase
from conformance.core.operation import LAST
from conformance.operators import resolve
from conformance.operators.causes import read_causes, sentence


def test_defaults_are_filled_in_per_axis():
    assert resolve("max_pool", {"kernel": [2, 3], "padding": [1, [0, 2]]}, 4).params() == {
        "kernel": [2, 3],
        "stride": [2, 3],
        "dilation": [1, 1],
        "padding": [[1, 1], [0, 2]],
        "ceil_mode": False,
        "indices": False,
    }


def test_a_full_length_kernel_that_leaves_batch_and_channels_alone_is_the_spatial_one():
    assert resolve("avg_pool", {"kernel": [1, 2, 3, 1]}, 4, "NHWC") == resolve("avg_pool", {"kernel": [2, 3]}, 4, LAST)
    assert resolve("avg_pool", {"kernel": [1, 1, 1, 2]}, 4, "NHWC").axes == range(4)


@pytest.mark.parametrize(
    ("op", "params", "rank", "message"),
    [
        ("max_pool", {"kernal": 2}, 4, 'Did you mean "kernel"'),
        ("max_pool", {}, 4, "needs kernel"),
        ("max_pool", {"kernel": True}, 4, "whole numbers"),
        ("max_pool", {"kernel": [2, 2, 2]}, 4, "each of 2 axes"),
        ("max_pool", {"kernel": 2}, 6, "1 to 3 spatial axes"),
        ("max_pool", {"kernel": 2, "padding": "SAME"}, 4, 'Did you mean "same"'),
        ("pad", {"pads": [1, 1]}, 1, "pair for each axis"),
    ],
)
def test_a_malformed_operation_says_what_is_wrong(op, params, rank, message):
    with pytest.raises(InvalidCase, match=message):
        resolve(op, params, rank)


def test_causes_read_as_one_sentence_and_an_unknown_one_stands_for_itself():
    assert (
        sentence(read_causes(["crop_last", "as_if stride=1", "newer"]))
        == "pads before it crops; behaves as if stride=1; newer"
    )
