import pytest

from conformance.core.errors import BadInput
from conformance.porting.call import pasted_case
from conformance.porting.sessions import choose_destination
from conformance.programs import catalog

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


def test_a_shorthand_that_one_framework_accepts_is_taken_to_be_its_own_and_said_to_be():
    """MindSpore's third argument is a word."""
    framework, case = pasted_case("nn.AvgPool2d(3,1,1)", SHAPE, "float32")
    assert (framework.name, " ".join(case.assumptions).partition(". ")[0]) == (
        "torch",
        "nn.AvgPool2d is taken to be PyTorch's",
    )


@pytest.mark.parametrize(
    ("to", "source"), [("mindspore", "torch"), ("torch", "mindspore"), ("torch:route=compile", "torch")]
)
def test_a_shorthand_is_not_the_targets_own_unless_that_has_a_route(to, source):
    likely = choose_destination(to, ["onnxruntime"]).is_likely_source
    assert pasted_case("nn.MaxPool2d(3, 2)", SHAPE, "float32", is_likely=likely)[0].name == source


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


@pytest.mark.parametrize(
    ("text", "weights", "shape", "w"),
    [
        ("torch.nn.Conv2d(16, 8, 3, 2, 1)", None, (1, 16, 8, 8), (8, 16, 3, 3)),
        ("keras.layers.Conv1D(4, 3, groups=2)", None, (1, 8, 4), (3, 2, 4)),
        ("torch.nn.functional.conv2d(x, self.weight, self.bias, 2, 1)", None, (1, 3, 8, 8), (6, 3, 3, 3)),
        ("torch.nn.functional.conv2d(x, w, groups=4)", (8, 5, 1, 1), (1, 20, 8, 8), (8, 5, 1, 1)),
        ("tf.nn.conv2d(x, w, 2, 'SAME')", None, (1, 8, 8, 3), (3, 3, 3, 6)),
        ("torch.nn.MaxPool3d(13)", None, (1, 3, 32, 32, 32), None),
        ("tf.pad(x, [[1, 1], [2, 2]])", None, (8, 8), None),
    ],
)
def test_shapes_that_are_not_given_suit_the_call_and_are_said_to_be_assumed(text, weights, shape, w):
    _, case = pasted_case(text, None, "float32", weights=weights)
    assert (case.input.shape, case.others["w"].shape if case.others else None) == (shape, w)
    assert f"taken to be {list(shape)}" in " ".join(case.assumptions)
    assert ("--weights" in " ".join(case.assumptions)) == ("w" in case.call.symbols and weights is None)


def test_a_call_that_no_small_shape_suits_asks_for_one():
    with pytest.raises(BadInput, match="add --shape"):
        pasted_case("torch.nn.functional.max_pool2d(x, 0)", None, "float32")


def test_weights_for_a_call_that_has_none_are_refused():
    with pytest.raises(BadInput, match="leave out --weights"):
        pasted_case("torch.nn.MaxPool2d(2)", SHAPE, "float32", weights=(3, 3, 3, 3))
