import pytest

from conformance.casefile.symbols import parse_expression
from conformance.core.errors import BadInput


def pool(shape, kernel=2, expect="[1]"):
    return f"id: a\nop: max_pool\nparams: {{kernel: {kernel}}}\ninput: {{shape: {shape}}}\nexpect: {{shape: {expect}}}"


def test_the_sizes_given_to_symbols_never_change(load):
    cases = load("""
id: a
op: pad
input: {shape: [n, 2, 3, w]}
params: {pads: [[1, 1], [2, 2], [3, 3], [4, 4]]}
expect: {shape: [n + 2, 6, 9, w + 8]}
""")
    assert [(case.id, case.input.shape, case.expect.shape) for case in cases] == [
        ("a[n=3,w=5]", (3, 2, 3, 5), (5, 6, 9, 13)),
        ("a[n=4,w=6]", (4, 2, 3, 6), (6, 6, 9, 14)),
        ("a[n=11,w=6]", (11, 2, 3, 6), (13, 6, 9, 14)),
    ]
    assert {case.input.symbolic_axes for case in cases} == {(0, 3)}


def test_only_the_symbols_that_need_to_grow_do_and_they_keep_their_parity(load):
    shapes = [case.input.shape for case in load(pool("[n, c, h, w]", "[100, 1]"))]
    assert shapes == [(3, 5, 263, 9), (4, 6, 264, 10), (11, 6, 265, 4)]


def test_a_repeated_symbol_is_one_size_and_a_size_may_be_a_formula(load):
    cases = load(pool("[1, 1, s, 2 * s + 1]", expect="[1, 1, s // 2, s]"))
    assert [(case.input.shape[2:], case.expect.shape[2:]) for case in cases] == [
        ((5, 11), (2, 5)),
        ((4, 9), (2, 4)),
        ((11, 23), (5, 11)),
    ]


@pytest.mark.parametrize(
    ("text", "size"),
    [("(n + 2 - 3) // 2 + 1", 4), ("ceil(n / 2)", 4), ("floor(-n / 2)", -4), ("n % 4 * 2", 6), ("n / 2 * 2", 7)],
)
def test_an_expression_is_exact_arithmetic(text, size):
    assert parse_expression(text).at({"n": 7}) == size


@pytest.mark.parametrize("text", ["n ** n", "1 << n", "abs(n)", "n.real", "__import__('os')", "2.5", "True", "n" * 300])
def test_an_expression_holds_nothing_else(text):
    with pytest.raises(BadInput):
        parse_expression(text)


@pytest.mark.parametrize(
    ("expect", "message"),
    [("widht", 'Did you mean "width"?'), ("width / 2", "not a whole number at width=5"), ("1 // (0 * width)", "zero")],
)
def test_an_expected_size_that_has_no_value_is_a_mistake(refusal, expect, message):
    assert message in refusal(pool("[1, 1, width]", expect=f"[1, 1, {expect}]"))
