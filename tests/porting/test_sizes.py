"""The sizes at which a port is tried, and the sentence about those at which it holds."""

import pytest

from conformance.core.operation import LAST
from conformance.operators import resolve
from conformance.porting.limits import limit_of, only_where
from conformance.porting.sizes import Sizes


def sizes_of(shape, **params):
    return Sizes.of(resolve("max_pool", params, len(shape)), shape)


@pytest.mark.parametrize(("kernel", "stride"), [([10, 10], [10, 10]), ([3, 7], [2, 13]), ([1, 1], [1, 1])])
def test_each_axis_gets_every_small_size_and_every_remainder_beyond_two_windows(kernel, stride):
    shapes = sizes_of((1, 4, 60, 60), kernel=kernel, stride=stride).sweep()
    assert shapes[0] == (1, 4, 60, 60)
    for axis, window, step in zip((2, 3), kernel, stride, strict=True):
        tried = {shape[axis] for shape in shapes}
        assert tried >= set(range(1, 2 * window + 1))
        assert {size % step for size in tried if size > 2 * window} == set(range(step))


def test_small_strides_get_every_combination_of_remainders_and_another_batch():
    shapes = sizes_of((1, 3, 8, 8), kernel=3, stride=[2, 3]).sweep()
    assert len({(height % 2, width % 3) for _, _, height, width in shapes}) == 6
    assert {shape[0] for shape in shapes} == {1, 2}


def test_a_range_gets_both_its_ends_and_every_remainder_and_nothing_outside_it():
    given, other_batch, *shapes = sizes_of((1, 3, 8, 8), kernel=7).within(range(200, 521))
    assert other_batch == (2, 2, 8, 8)
    heights = {shape[2] for shape in shapes}
    assert (given, min(heights), max(heights)) == ((1, 3, 8, 8), 200, 520)
    assert {height % 7 for height in heights} == set(range(7))


@pytest.mark.parametrize(
    ("holds", "sentence"),
    [
        (lambda n: n % 2 == 0, "Only where the height is even."),
        (lambda n: n >= 5, "Only where the height is at least 5."),
        (lambda n: n % 5 == 0 and n > 10, "Only where the height is a multiple of 5 and at least 11."),
        (lambda n: n % 10 not in (7, 8), "Only where the height is 0 to 6 or 9 modulo 10."),
        (lambda n: n == 60, "Only where the height is 60."),
        (lambda n: n in (60, 70), "Only where the height is 60."),
    ],
)
def test_the_sentence_gives_the_rule_behind_the_sizes_that_held(holds, sentence):
    sizes = Sizes.of(resolve("max_pool", {"kernel": 10}, 4, LAST), (1, 60, 60, 3))
    height = sizes.axes[0]
    held = {shape[1]: holds(shape[1]) for shape in sizes.along(height)}
    assert only_where({height: limit_of(height, held)}) == sentence
