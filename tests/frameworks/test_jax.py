import numpy as np
import pytest
from fakes.harness import run
from frameworks.probing import apis_that_match, as_written, meaning, sample
from frameworks.signatures import declared_signature, live_signature, public_callables

from conformance.core.errors import InvalidCase
from conformance.core.operation import FIRST, LAST
from conformance.frameworks.jax import FRAMEWORK
from conformance.operators import resolve
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target

EXCLUDED = {
    "jax.lax.padtype_to_pads": "computes widths, not a tensor",
    r"ResizeMethod|numpy\.resize": "a list of names, and a reshape that repeats",
    "_shape_tuple|_permutations": "these compute shapes and orders, not a tensor",
    "conv_general_dilated_(local|patches)": "one has other weights for each window, and one has none",
    r"flax\.\w+\.(min_)?pool$": "other reductions than a max or an average",
}
WINDOW = {"kernel": [2, 3], "stride": [2, 1], "dilation": [1, 2], "padding": [[1, 0], [2, 1]]}
PADS = [[0, 1], [0, 0], [1, 2], [3, 0]]


@pytest.fixture(scope="module")
def session():
    with session_for(parse_target("jax")) as started:
        yield started


def test_every_public_pooling_and_padding_function_is_declared_or_excluded(session):
    modules = ["jax.lax", "jax.numpy", "jax.nn", "jax.image", "flax.linen", "flax.nnx"]
    assert public_callables(session, modules, EXCLUDED, "import flax.linen, flax.nnx") == set(FRAMEWORK.by_name)


def test_64_bits_are_switched_on_only_for_a_call_that_needs_them(session):
    """With them, Flax divides by float64 counts, and so widens a float32 average."""
    call = "flax.linen.avg_pool(x, (2,), count_include_pad=False)"
    for dtype in ("float64", "float32", "float64"):
        x = np.array([[[1], [2]]], dtype)
        values = as_written(session, call, x).output.values
        assert (values.dtype, values.tolist()) == (dtype, [[[1.5]]])


def test_jax_works_without_flax(tmp_path, monkeypatch):
    (tmp_path / "flax.py").write_text("raise ModuleNotFoundError(name='flax')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with session_for(parse_target("jax")) as session:
        ran = apis_that_match(session, "max_pool", {"kernel": 2}, sample((1, 2, 6)))
        assert {api.name for api in session.apis} == {name for name in FRAMEWORK.by_name if "flax" not in name}
    assert ran == {"jax.lax.reduce_window"}


@pytest.mark.parametrize("api", FRAMEWORK.apis, ids=lambda api: api.name)
def test_declared_signature_are_the_live_ones(session, api):
    declared, is_open = declared_signature(api), session.signatures[api.name]["open"]
    named = [entry for entry in declared if not entry[2]] if is_open else declared
    assert live_signature(session, api) == named
    assert is_open == (named != declared)


@pytest.mark.parametrize(
    ("op", "params", "dtype", "layout"),
    [
        ("max_pool", WINDOW, "float32", FIRST),
        ("max_pool", WINDOW, "int8", LAST),
        ("max_pool", {"kernel": [2, 2], "stride": 2, "padding": "same_lower"}, "bfloat16", FIRST),
        ("max_pool", {"kernel": [1, 1, 1, 2]}, "float16", LAST),
        ("avg_pool", {**WINDOW, "divisor": 1}, "float64", LAST),
    ],
)
def test_reduce_window_equals_the_reference(session, op, params, dtype, layout):
    assert apis_that_match(session, op, params, sample((2, 5, 7, 6), dtype), layout) == {"jax.lax.reduce_window"}


@pytest.mark.parametrize("mode", ["constant", "reflect", "symmetric", "edge", "wrap"])
def test_the_pads_equal_the_reference(session, mode):
    ran = apis_that_match(session, "pad", {"pads": PADS, "mode": mode, "value": 7}, sample((2, 2, 4, 5), "int64"))
    assert ran == ({"jax.numpy.pad", "jax.lax.pad"} if mode == "constant" else {"jax.numpy.pad"})


@pytest.mark.parametrize("widths", [1, (2,), (1, 2), ((1, 2),), ((0, 1), (2, 3))])
def test_pad_widths_broadcast_as_in_numpy(widths):
    pads = meaning(FRAMEWORK, f"jnp.pad(x, {widths})", (2, 3)).pads
    np.testing.assert_array_equal(np.pad(np.ones((2, 3)), pads), np.pad(np.ones((2, 3)), widths))


@pytest.mark.parametrize(("window", "layout"), [((1, 1, 3, 2), FIRST), ((1, 3, 2, 1), LAST)])
def test_the_window_tells_the_layout(window, layout):
    read = meaning(FRAMEWORK, f"lax.reduce_window(x, -jnp.inf, lax.max, {window})", (1, 4, 5, 6))
    assert read == resolve("max_pool", {"kernel": [3, 2], "stride": 1}, 4, layout)


def test_a_vector_is_pooled_as_it_is(session):
    seen = as_written(session, "lax.reduce_window(x, 0, lax.add, (2,))", np.float32([1, 2, 4]))
    assert seen.output.values.tolist() == [3, 6]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("lax.reduce_window(x, 0, lax.max, (1, 1, 2))", "init_value must be -128"),
        ("lax.reduce_window(x, 0, lax.add, (1, 1, 2), base_dilation=(1, 1, 2))", "base_dilation"),
        ("lax.pad(x, 0, [(0, 0, 0), (0, 0, 0), (1, 1, 1)])", "padding_config"),
        ("lax.pad(x, 1.5, [(0, 0, 0), (0, 0, 0), (1, 1, 0)])", "int8 holds"),
        ("jnp.pad(x, 1, 'edge', constant_values=2)", "needs mode='constant'"),
        ("jnp.pad(x, 1, 'reflect', reflect_type='odd')", "reflect_type"),
    ],
)
def test_a_call_that_neither_pools_nor_pads_has_no_meaning(text, reason):
    with pytest.raises(InvalidCase, match=reason):
        meaning(FRAMEWORK, text, (1, 1, 4), "int8")


def test_jit_mode_equals_the_reference():
    with session_for(parse_target("jax:mode=jit")) as jitted:
        assert jitted.dialect.decorator == "@jax.jit"
        assert apis_that_match(jitted, "max_pool", WINDOW, sample((1, 2, 5, 7), "int32"))
        assert len(apis_that_match(jitted, "pad", {"pads": PADS, "value": 1.5}, sample((1, 2, 4, 5), "float64"))) == 2


SPREAD = """
defaults: {input: {shape: [1, 2, 4, 5]}}
cases:
  - id: lax
    call: jax.lax.conv_general_dilated(x, w, (1, 1), ((1, 2), (0, 0)), (2, 3))
    weights: {shape: [3, 2, 3, 2]}
  - {id: flax, call: "flax.linen.Conv(3, (2, 3), padding=1, input_dilation=2)(x)", bias: true}
  - {id: worded, call: "flax.linen.Conv(3, (2, 3), input_dilation=2)(x)", expect: {error: true}}
  - {id: strided, call: "flax.linen.Conv(3, (2, 3), 2, padding=1, input_dilation=2)(x)"}
"""


def test_a_convolution_of_a_dilated_input_is_a_transposed_one(tmp_path):
    _, results = run(tmp_path, SPREAD, "-t", "jax", "-t", "torch")
    verdicts = {case: result["verdict"] for (case, target), result in results.items() if target == "jax"}
    assert verdicts == {"lax": "match", "flax": "match", "worded": "match", "strided": "unsupported"}
    assert results["lax", "torch"]["verdict"] == "match" and "conv_transpose" in results["lax", "reference"]["call"]
