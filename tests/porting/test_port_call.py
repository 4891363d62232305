import pytest

from conformance.core.errors import BadInput
from conformance.lowering import catalog
from conformance.porting.call import pasted_case

SHAPE = (1, 3, 8, 8)


def read(text, within="torch"):
    return str(pasted_case(text, SHAPE, "float32", within and catalog.framework(within))[1].call)


@pytest.mark.parametrize(
    ("text", "call"),
    [
        ("nn.MaxPool2d(3, 2)", "torch.nn.MaxPool2d(3, 2)(x)"),
        ("self.pool = nn.MaxPool2d(kernel_size=3)", "torch.nn.MaxPool2d(kernel_size=3)(x)"),
        ("    nn.MaxPool2d(3, 2),  # the stem", "torch.nn.MaxPool2d(3, 2)(x)"),
        ("nn.MaxPool2d(3)(features)", "torch.nn.MaxPool2d(3)(x)"),
        ("out = F.max_pool2d(F.relu(self.conv(out)), 2)", "torch.nn.functional.max_pool2d(x, 2)"),
        (
            "y, at = F.max_pool2d(h, 2, return_indices=True)",
            "torch.nn.functional.max_pool2d(x, 2, return_indices=True)",
        ),
        ("return F.avg_pool2d(input=h, kernel_size=2)", "torch.nn.functional.avg_pool2d(input=x, kernel_size=2)"),
    ],
)
def test_a_line_from_a_model_is_read_as_its_call(text, call):
    assert read(text) == call


def test_a_shorthand_without_its_framework_names_those_that_have_it():
    with pytest.raises(BadInput, match="--from mindspore or --from torch"):
        read("nn.MaxPool2d(3, 2)", None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("F.max_pol2d(x, 2)", 'Did you mean "torch.nn.functional.max_pool2d"'),
        ("F.max_pool2d(x, size)", "must be x or a literal"),
        ("F.max_pool2d(2, 2)", "input must be x"),
        ("F.max_pool2d(x, 0)", "kernel must be at least 1"),
        ("F.max_pool1d(x, 2)", "does not take an input of 4 axes"),
        ("F.max_pool2d(x, 2", "cannot read the call"),
        ("F.max_pool2d", "a call must look like"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(BadInput, match=message):
        read(text)


def test_the_expression_in_the_inputs_place_is_never_evaluated(tmp_path):
    assert read(f"F.max_pool2d(open({str(tmp_path / 'made')!r}, 'w'), 2)") == "torch.nn.functional.max_pool2d(x, 2)"
    assert not list(tmp_path.iterdir())
