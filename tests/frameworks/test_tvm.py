import numpy as np
import pytest
from frameworks.probing import apis_that_match, as_written, meaning, sample
from frameworks.signatures import declared_signature, live_signature, public_callables

from conformance.core.errors import InvalidCase
from conformance.core.operation import FIRST, LAST
from conformance.frameworks.tvm import FRAMEWORK
from conformance.kernels.task import PAD_MODES
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target

EXCLUDED = {
    "tvm.topi.nn.pool_grad": "a gradient",
    "tvm.topi.nn.get_pad_tuple": "these compute widths, not a tensor",
    r"image\.(get_pad_tuple|pad)$": "imported there from topi.nn",
    "crop_and_resize": "resizes regions",
    "tvm.topi.nn.get_padded_shape": "computes a shape, not a tensor",
    r"topi\.nn\.(?!conv2d_nchw$|conv2d_transpose_nchw$|conv3d_ncdhw$).*conv": "other forms of the declared ones",
}


@pytest.fixture(scope="module")
def session():
    with session_for(parse_target("tvm")) as started:
        yield started


def windowed(rank):
    window = {
        "kernel": [2, 3, 2][:rank],
        "stride": [2, 1, 3][:rank],
        "dilation": [2, 1, 1][:rank],
        "padding": [[1, 0], [2, 1], [0, 1]][:rank],
    }
    yield "conv", {**window, "out_channels": 2}
    yield "max_pool", {**window, "ceil_mode": True}
    yield "avg_pool", {**window, "dilation": 1, "count_include_pad": rank == 2}
    yield "adaptive_avg_pool", {"output_size": [4, 3, 2][:rank]}
    yield "adaptive_max_pool", {"output_size": 1}


def test_every_public_pooling_and_padding_function_is_declared_or_excluded(session):
    modules = ["tvm.relax.op.nn", "tvm.relax.op.image", "tvm.topi.nn", "tvm.topi.image"]
    assert public_callables(session, modules, EXCLUDED) == set(FRAMEWORK.by_name)


@pytest.mark.parametrize("api", FRAMEWORK.apis, ids=lambda api: api.name)
def test_declared_signature_are_the_live_ones(session, api):
    assert live_signature(session, api) == declared_signature(api)


@pytest.mark.parametrize("layout", [FIRST, LAST])
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_every_pooling_convolution_and_resize_equals_the_reference(session, rank, layout):
    x = sample((2, 7, 6, 5, 4)[: rank + 2])
    calls = [*windowed(rank), ("resize", {"scale": 2, "coordinates": "asymmetric", "rounding": "floor"})]
    ran = set().union(*(apis_that_match(session, op, params, x, layout) for op, params in calls))
    apis = (api for api in FRAMEWORK.apis if api.spatial == rank and api.op != "conv_transpose")
    assert ran == {api.name for api in apis if layout == FIRST or "_nc" not in api.name}


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_a_transposed_convolution_compiles_only_with_channels_first(session, rank):
    params = {"kernel": [2, 3, 2][:rank], "stride": [2, 1, 3][:rank], "padding": [[1, 0], [2, 1], [0, 1]][:rank]}
    x = sample((2, 7, 6, 5, 4)[: rank + 2])
    ran = apis_that_match(session, "conv_transpose", params, x)
    assert ran == {api.name for api in FRAMEWORK.apis if api.spatial == rank and api.op == "conv_transpose"}
    with pytest.raises(AssertionError, match="cannot emit this Relax operator"):
        apis_that_match(session, "conv_transpose", params, x, LAST)


def test_every_pad_equals_the_reference(session):
    x, params = sample((2, 4, 5), "int32"), {"pads": [[0, 1], [1, 2], [3, 0]], "value": 7}
    ran = set().union(*(apis_that_match(session, "pad", {**params, "mode": mode}, x) for mode in PAD_MODES))
    assert ran == {api.name for api in FRAMEWORK.apis if api.op == "pad"}


@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "float64", "uint8"])
def test_a_max_keeps_its_dtype(session, dtype):
    assert len(apis_that_match(session, "max_pool", {"kernel": 2}, sample((1, 2, 6), dtype))) == 2


def test_relax_and_topi_share_the_compile_of_one_kernel(session):
    session.refresh()
    assert len(apis_that_match(session, "max_pool", {"kernel": 3}, sample((1, 2, 9)))) == 2
    assert session.evaluate("def main():\n    return len(compiled)") == 1


def test_old_kernels_are_dropped_from_both_caches(session):
    session.refresh()
    session.evaluate("def main():\n    for i in range(100):\n        compiled[i] = machines[i] = None")
    as_written(session, "tvm.relax.op.nn.pad(x, [1, 0])", np.float32([1]))
    assert list(session.evaluate("def main():\n    return len(compiled), len(machines)")) == [64, 64]


def test_kernels_that_differ_in_a_tiny_constant_are_compiled_apart(session):
    for fill in (0.0, 1e-30, 2e-30):
        seen = as_written(session, f"tvm.relax.op.nn.pad(x, [1, 0], pad_value={fill})", np.float64([1]))
        assert seen.output.values.tolist() == [fill, 1]


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("tvm.relax.op.nn.pad(data=x, pad_width=[-1, -1, -2, -2, 1, -3, 4, 4])", (2, 2, 3, 15)),
        ("tvm.topi.nn.pad(x, [-1, -2, 1, 4], [-1, -2, -3, 4])", (2, 2, 3, 15)),
        ("tvm.relax.op.nn.max_pool2d(x, (2, 3), 2)", (4, 6, 2, 3)),
        ("tvm.topi.nn.pool2d(x, (2, 3), (2, 2), (1, 1), (0, 0, 0, 0), 'avg')", (4, 6, 2, 3)),
    ],
)
def test_symbolic_lengths_are_reported_at_the_inputs_sizes(session, text, shape):
    assert as_written(session, text, sample((4, 6, 5, 7)), symbolic=[0, 1, 2, 3]).inferred == shape


@pytest.mark.parametrize(
    "text",
    [
        "tvm.relax.op.nn.pad(x, [0, 0, 0, 0, 2, 1], 'edge')",
        "tvm.relax.op.nn.pad(x, [[0, 0], [0, 0], [2, 1]])",
        "tvm.relax.op.nn.max_pool1d(x, 2, out_layout='NWC')",
        "tvm.topi.nn.pad(x, [1])",
        "tvm.topi.nn.adaptive_pool1d(x, [None], 'max')",
    ],
)
def test_a_call_outside_the_declaration_has_no_meaning(text):
    with pytest.raises(InvalidCase):
        meaning(FRAMEWORK, text, (1, 2, 5))


def test_optimized_mode_equals_the_reference():
    with session_for(parse_target("tvm:mode=optimized")) as optimized:
        assert "opt-level" not in optimized.dialect.imports
        for op, params in windowed(2):
            assert apis_that_match(optimized, op, params, sample((2, 3, 6, 5)))
