"""Single calls, and the glue that brings an input to them."""

import pytest

from conformance.lowering import catalog
from conformance.lowering.direct import direct_plans, shape_as_given
from conformance.operators import resolve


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
    plan = next(direct_plans(api, operation, shape, "float32", reshape=True))
    assert shape_as_given(plan, shape) == given
