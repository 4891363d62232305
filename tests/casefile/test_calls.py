import math

import pytest

from conformance.adapters.call import Arguments, Call, Symbol, X
from conformance.casefile.calls import parse_call
from conformance.core.errors import BadInput
from conformance.programs import catalog

PAD = "torch.nn.functional.pad"


def test_a_call_keeps_its_arguments_as_written():
    arguments = Arguments((X, (-1, 2), "constant"), (("value", -0.5),))
    assert parse_call(f' {PAD}(x, (-1, +2), "constant", value=-5e-1) ') == Call(PAD, arguments)


def test_a_layer_has_two_pairs_of_brackets():
    assert parse_call("torch.nn.MaxPool2d([3, 2])(x)") == Call(
        "torch.nn.MaxPool2d", Arguments(([3, 2],)), Arguments((X,))
    )


def test_aliases_are_spelt_out_and_shorthands_need_their_framework():
    assert parse_call("tensorflow.pad(x, [[1, 1]])") == parse_call("tf.pad(x, [[1, 1]])")
    assert parse_call("F.pad(x, (1, 1))", catalog.framework("torch")).api == PAD
    with pytest.raises(BadInput, match="unknown API"):
        parse_call("F.pad(x, (1, 1))")


@pytest.mark.parametrize("text", ['-float("inf")', "float('-Inf')", "-np.inf", "-jnp.inf", "-math.inf", "-1e999"])
def test_minus_infinity_has_several_spellings(text):
    assert parse_call(f"{PAD}(x, (1, 1), value={text})").arguments.keywords == (("value", -math.inf),)


def test_a_constant_belongs_to_its_framework():
    assert Symbol("jax.lax.max") in parse_call("jax.lax.reduce_window(x, 0, jax.lax.max, (2,))").arguments.positional
    with pytest.raises(BadInput, match="must be x or a literal"):
        parse_call(f"{PAD}(x, jax.lax.max)")


@pytest.mark.parametrize(
    "argument",
    [
        "__import__('os').getcwd()",
        "open('marker', 'w')",
        "x.shape",
        "x[0]",
        "9 ** 9 ** 9",
        "[0] * 4",
        "[n for n in x]",
        "lambda: 0",
        "f'{x}'",
        "(y := 1)",
        "float('1')",
        "-x",
        "-True",
        "b'a'",
        "1j",
        "...",
        "*x",
        "**x",
        "mode='a', mode='b'",
        "0x" + "f" * 3000,
        "[" * 50 + "]" * 50,
        "-" * 3000 + "1",
        "(" * 1000,
        "1" + "+1" * 1900,
        "'\0'",
        "'" + "a" * 5000 + "'",
    ],
    ids=lambda text: text[:20],
)
def test_anything_but_a_literal_is_refused(argument):
    with pytest.raises(BadInput):
        parse_call(f"{PAD}(x, {argument})")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "cannot read the call"),
        (PAD, "must look like"),
        (f"{PAD}(x, (1, 1)); print(1)", "cannot read the call"),
        (f"{PAD}(x, (1, 1)).sum()", "must start with the name of an API"),
        ("os.getcwd()", 'unknown API "os.getcwd"'),
        ("torch.nn.functional.maxpool2d(x, 2)", 'Did you mean "torch.nn.functional.max_pool2d"'),
        ("torch.nn.MaxPool2d(2)", r"is written torch.nn.MaxPool2d\(...\)\(x\)"),
        (f"{PAD}(images, (1, 1))", "The input is called x"),
        (f"{PAD}(x, (1, 1), true)", 'Did you mean "True"'),
    ],
)
def test_a_wrong_call_says_what_is_wrong(text, message):
    with pytest.raises(BadInput, match=message):
        parse_call(text)


def test_a_padded_unpool_without_an_output_size_takes_the_default_one(load):
    [case] = load('{id: c, call: "torch.nn.MaxUnpool1d(3, 2, 1)(x, indices)", input: {shape: [1, 1, 4]}}')
    assert case.operation.output_shape(case.input.shape) == (1, 1, 7)
