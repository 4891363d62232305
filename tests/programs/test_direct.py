"""Single calls, and the glue that brings an input to them."""

import pytest

from conformance.operators import resolve
from conformance.programs import catalog
from conformance.programs.direct import direct_programs, shape_as_given


@pytest.mark.parametrize(
    ("shape", "layout", "given"),
    [
        ((2, 3, 8, 7), "channels_first", (2, 3, 8, 7)),
        ((2, 8, 7, 3), "channels_last", (2, 3, 8, 7)),
        ((2, 3, 8), "channels_first", (2, 3, 1, 8)),
        ((2, 8, 3), "channels_last", (2, 3, 1, 8)),
    ],
)
def test_a_two_dimensional_call_is_given_its_input_after_added_axes_and_transposes(shape, layout, given):
    _, api = catalog.find_api("torch.nn.functional.max_pool2d")
    operation = resolve("max_pool", {"kernel": 2}, len(shape), layout)
    program = next(direct_programs(api, operation, shape, "float32", reshape=True))
    assert shape_as_given(program, shape) == given
