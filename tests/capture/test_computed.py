"""An argument is followed to where the program computes it."""

import pytest
from capture.running import captured


@pytest.fixture(scope="module")
def follows(tmp_path_factory):
    """By the input's length: whether each of its cases follows the size."""
    found = {}
    for case in captured(tmp_path_factory.mktemp("capture"), "torch_callers.py")[1]:
        found.setdefault(case.input.shape[-1], []).append(case.follows_size)
    return found


def test_a_width_that_a_caller_computes_from_the_size_follows_it(follows):
    assert {length: each for length, each in follows.items() if length >= 100} == {n: [True] for n in range(100, 107)}


def test_a_callers_literal_or_a_modules_attribute_is_a_constant(follows):
    assert {length: each for length, each in follows.items() if length < 20} == {n: [False] for n in range(10, 17)}


def test_a_constant_does_not_hide_the_same_width_that_another_caller_computes(follows):
    assert follows[51] == [False, True]


LENGTHS = {
    "torch": [*range(10, 27), *range(100, 130)],
    "compiled": [10, 11, 100, 101, 102, 103],
    "keras": [10, 11, 101, 102, 103, 104, 104],
    "jax": [10, 11, 12, 100, 101, 102],
    "paddle": [10, 11, 100, 101],
}


@pytest.mark.parametrize("name", LENGTHS)
def test_a_size_is_followed_through_helpers_attributes_and_constructors_and_each_call_is_one_case(tmp_path, name):
    _, cases = captured(tmp_path, f"{name}_sizes.py")
    found = sorted((max(case.input.shape), case.follows_size) for case in cases)
    assert found == [(length, length >= 100) for length in LENGTHS[name]]


@pytest.mark.accept
def test_a_width_is_followed_through_compiled_functions(tmp_path):
    (tmp_path / "compiled.py").write_text("""
import torch
def padded(x, width):
    return torch.nn.functional.pad(x, (0, width))
def inside(x):
    even = padded(x, x.shape[2] % 2)
    return even, padded(x, 2)
x = torch.ones(1, 1, 9)
torch.compile(inside, backend="aot_eager")(x)
torch.compile(padded, backend="aot_eager")(x, x.shape[2] // 3)
""")
    _, cases = captured(tmp_path, "compiled.py", cwd=tmp_path)
    assert [case.follows_size for case in cases] == [True, False, True]
