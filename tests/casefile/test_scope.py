"""What is real but not ours is never called invalid, and never taken for a typing slip."""

import json

import pytest
from fakes.harness import records, run

from conformance.casefile.calls import parse_call
from conformance.casefile.spelling import case_record
from conformance.core.errors import BadInput

WINDOW = "(1, 1, 2), (1, 1, 1), 'VALID'"


def case(call, shape=(1, 1, 4), **more):
    return json.dumps({"id": "c", "call": call, "input": {"shape": shape}, **more})


@pytest.mark.parametrize(
    ("call", "shape", "named"),
    [
        (f"lax.reduce_window(x, 0.0, lax.add, {WINDOW}, base_dilation=(1, 1, 2))", (1, 1, 4), "base_dilation"),
        (f"lax.reduce_window(x, 0.0, lax.max, {WINDOW})", (1, 1, 4), "init_value=0.0"),
        (f"lax.reduce_window(x, jnp.inf, lax.min, {WINDOW})", (1, 1, 4), "computation=jax.lax.min"),
        ("lax.pad(x, 0.0, [(1, 1, 2)])", (3,), "padding_config"),
        ("jnp.pad(x, 1, 'mean', stat_length=2)", (3,), "mode='mean'"),
        ("jnp.pad(x, 1, 'reflect', reflect_type='odd')", (3,), "reflect_type"),
        ("mindspore.numpy.pad(x, 1, constant_values=(1, 2))", (3,), "constant_values"),
        ("torch.nn.LPPool1d(-np.inf, 2)(x)", (1, 1, 4), "norm_type"),
        ("onnx.MaxPool(x, kernel_shape=[1, 1, 1, 1])", (1,) * 6, "6 axes"),
        ("tvm.relax.op.nn.max_pool2d(x, 2, layout='NCHW4c')", (1, 1, 4, 4, 4), "NCHW4c"),
        ("tf.nn.max_pool2d(x, 2, 2, 'VALID', 'NCHW_VECT_C')", (1, 1, 4, 4, 4), "NCHW_VECT_C"),
    ],
)
def test_a_valid_call_that_no_operator_expresses_is_unsupported(load, call, shape, named):
    [loaded] = load(case(call, shape))
    assert (loaded.invalid, loaded.operation) == (None, None)
    assert named in loaded.unsupported


@pytest.mark.parametrize(
    "call",
    [
        f"lax.reduce_window(x, 0.0, lax.add, {WINDOW}, base_dilation=(1, 1, 0))",
        f"lax.reduce_window(x, 0.0, lax.add, {WINDOW}, base_dilation=(2,))",
        "lax.pad(x, 0.0, [(0, 0, 0), (0, 0, 0), (1, 1, -1)])",
        "jnp.pad(x, 1, 'unknown')",
        "torch.nn.LPPool1d(0, 2)(x)",
        "tvm.relax.op.nn.max_pool1d(x, 2, layout='unknown')",
    ],
)
def test_a_call_that_its_api_does_not_define_is_still_invalid(load, call):
    [loaded] = load(case(call, expect={"error": True}))
    assert loaded.invalid and not loaded.unsupported


@pytest.mark.parametrize(
    ("call", "released_digest"),
    [
        (f"lax.reduce_window(x, 0.0, lax.add, {WINDOW}, base_dilation=(1, 1, 2))", "90a920e048d3891a"),
        ("torch.nn.LPPool1d(-1, 2)(x)", "27fa21c8bac939f3"),
        ("torch.nn.LPPool1d(np.inf, 2)(x)", "3172e6ab3ea9848a"),
    ],
)
def test_a_stored_case_that_was_invalid_opens_with_its_digest_and_its_expectation(load, call, released_digest):
    [loaded] = load(case(call, expect={"error": True}))
    assert (loaded.expect.error, case_record(loaded).digest) == (True, released_digest)


def test_a_run_compares_what_it_can_and_says_why_not_the_rest(tmp_path):
    cases = f"""
    - {{id: largest, call: "torch.nn.functional.lp_pool1d(x, np.inf, 2)", input: {{values: [[[1, -3, 2, 5]]]}},
        expect: {{values: [3, 5]}}}}
    - {{id: stored, op: lp_pool, params: {{kernel: 2, p: inf}}, input: {{shape: [1, 1, 4]}}}}
    - {{id: overflows, op: lp_pool, params: {{kernel: 2, p: 200}}, input: {{values: [[[100, 100, 0.01, 0.01]]]}}}}
    - {{id: spread, call: "lax.reduce_window(x, 0.0, lax.add, {WINDOW}, (1, 1, 2))", input: {{shape: [1, 1, 3]}}}}
    """
    done, results = run(tmp_path, cases, "-t", "torch", "-t", "onnxruntime")
    assert done.returncode == 0, done.stderr
    for target in ("reference", "torch", "onnxruntime"):
        assert [results[name, target]["verdict"] for name in ("largest", "stored")] == ["match", "match"]
        assert results["spread", target]["verdict"] == "unsupported"
    assert results["overflows", "torch"]["causes"] == ["narrow_accumulator"]
    assert [one["id"] for one in records(tmp_path / "out", "case") if one.get("unsupported")] == ["spread"]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("np.pad", "NumPy is out of scope"),
        ("cv2.copyMakeBorder", 'library "cv2" is out of scope'),
        ("cupy.pad", 'library "cupy" is out of scope'),
        ("torch.nn.functional.fractional_max_pool2d", "Fractional pooling is out of scope"),
        ("tf.raw_ops.FractionalAvgPool", "Fractional pooling is out of scope"),
        ("torchvision.ops.roi_pool", "ROI pooling is out of scope"),
        ("onnx.MaxRoiPool", "ROI pooling is out of scope"),
        ("torch.quantized_max_pool2d", "give the call on floats"),
        ("torch.ao.nn.quantized.MaxPool2d", "give the call on floats"),
        ("torch.ao.nn.quantized.Conv2d", "Quantised convolutions are out of scope"),
        ("torch.ao.nn.qat.Conv2d", "Quantised convolutions are out of scope"),
        ("onnx.QLinearConv", "Quantised convolutions are out of scope"),
        ("tf.nn.separable_conv2d", "A separable convolution is two calls"),
        ("paddle.vision.ops.deform_conv2d", "Deformable convolution is out of scope"),
        ("mindspore.ops.deformable_conv2d", "Deformable convolution is out of scope"),
        ("keras.layers.ConvLSTM2D", "Recurrent convolution is out of scope"),
        ("flax.linen.ConvLocal", "Locally connected layers are out of scope"),
        ("torch.nn.functional.grid_sample", "out of scope"),
        ("tf.image.crop_and_resize", "out of scope"),
    ],
)
def test_an_api_outside_our_scope_is_called_so(name, said):
    with pytest.raises(BadInput, match=said) as raised:
        parse_call(f"{name}(x, 2)")
    assert "Did you mean" not in str(raised.value)


def test_a_quantised_dtype_is_pointed_to_its_key(refusal):
    message = refusal("{id: c, op: max_pool, params: {kernel: 2}, input: {shape: [1, 1, 4], dtype: quint8}}")
    assert "the key quantized" in message and "Did you mean" not in message


@pytest.mark.parametrize(("op", "dtype"), [("max_pool", "uint16"), ("fractional_max_pool", "float32")])
def test_an_operator_or_dtype_outside_our_scope_is_called_so(refusal, op, dtype):
    message = refusal(f"{{id: c, op: {op}, params: {{kernel: 2}}, input: {{shape: [1, 1, 4], dtype: {dtype}}}}}")
    assert "out of scope" in message and "Did you mean" not in message


@pytest.mark.parametrize("name", ["troch.nn.MaxPool2d", "nn.MaxPool2d", "torch.nn.Maxpool2d", "torch.MaxPool2d"])
def test_a_slip_still_gets_its_suggestion(name):
    with pytest.raises(BadInput, match=r'Did you mean "torch\.nn\.MaxPool2d"'):
        parse_call(f"{name}(2)(x)")
