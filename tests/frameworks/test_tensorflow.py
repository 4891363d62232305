import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache

import numpy as np
import pytest
from frameworks.signatures import declared_signature, live_signature, public_callables
from frameworks.trials import as_written, disagreement, distinct, refusal_of_invalid, trials
from shorthands import observe

from conformance.core.dtypes import numpy_dtype
from conformance.core.errors import RunError
from conformance.core.operation import LAST
from conformance.frameworks.tensorflow import FRAMEWORK
from conformance.operators import resolve
from conformance.programs import scripts
from conformance.programs.direct import direct_programs
from conformance.programs.printer import Printer
from conformance.workers.describe import signature_record
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target

CPP = FRAMEWORK.by_name["tensorflow::ops::MaxPool"]
PYTHON = [api for api in FRAMEWORK.apis if api is not CPP]
LACKING_IN_3D = ("tf.nn.conv3d", "tf.nn.convolution")
"""The CPU's kernel for three axes has neither groups nor dilation."""
EXCLUDED = {
    "Grad": "gradients",
    "Quantized": "takes quantised tensors and their ranges",
    r"raw_ops\..*Conv|^tf\.conv$": "the kernels behind the declared convolutions",
    "ThreadPool|Queue|Dataset|Decode": "input pipelines",
    "(?i)crop_?and_?resize|resize_(image_)?with_|Resize_?Area": "resize a region, or by a filter that we do not have",
    "ResizeMethod|TensorListResize|suppression_padded": "these resize no tensor",
    r"image\.pad_": "place an image on a canvas, by calling a declared pad",
    "required_space_to_batch_paddings": "computes widths, and pads nothing",
}


@pytest.fixture(scope="module")
def in_mode():
    with ExitStack() as sessions:
        yield cache(lambda mode: sessions.enter_context(session_for(parse_target(f"tensorflow:mode={mode}"))))


def lowered(name, op, params, x):
    return next(direct_programs(FRAMEWORK.by_name[name], resolve(op, params, x.ndim, LAST), x.shape, x.dtype.name))


def test_every_public_callable_is_declared_or_excluded(in_mode):
    modules = ["tf", "tf.nn", "tf.raw_ops", "tf.experimental.numpy", "tf.keras.layers", "tf.keras.ops"]
    modules += ["tf.keras.ops.nn", "tf.keras.ops.numpy", "tf.keras.ops.image", "tf.image", "tf.compat.v1.image"]
    found = public_callables(in_mode("eager"), modules, EXCLUDED)
    assert found == {api.name for api in PYTHON}


@pytest.mark.parametrize("api", PYTHON, ids=lambda api: api.name)
def test_the_declaration_equals_the_live_signature(in_mode, api):
    declared = declared_signature(api)
    if api.name.startswith("tf.keras.layers.AveragePooling"):
        # The declaration keeps the default of Keras 2.
        declared[0] = ("pool_size", None, False)
    assert declared == live_signature(in_mode("eager"), api)
    assert signature_record(in_mode("eager"), api).drift == []


@pytest.mark.parametrize("api", PYTHON, ids=lambda api: api.name)
def test_lowered_calls_equal_the_definition(in_mode, api):
    # Only the cropping layers take negative widths.
    tried = [
        (program, x)
        for program, x in trials(api, LAST)
        if "Cropping" in api.name or np.min([*getattr(program.meaning, "pads", ()), (0, 0)]) >= 0
    ]
    outcomes = {disagreement(in_mode("eager"), program, x) for program, x in tried}
    assert None in outcomes
    refused = outcomes - {None}
    assert bool(refused) == (api.name in LACKING_IN_3D)
    assert [outcome for outcome in refused if not re.search("Number of channels|dilated rates of 1", outcome)] == []


@pytest.mark.parametrize(
    "call",
    [
        "tensorflow.nn.max_pool2d(x, [1, 3, 2, 1], [2], 'SAME')",
        "tf.nn.max_pool(x, 2, None, 'VALID')",
        "tf.nn.max_pool_with_argmax(x, 2, 2, 'SAME', output_dtype=tf.int64, include_batch_in_index=True)",
        "tf.raw_ops.MaxPool(input=x, ksize=[1, 1, 1, 2], strides=[1, 1, 1, 2], padding='VALID')",
        "tf.pad(x, [[0, 0], [1, 2], [0, 1], [0, 0]], 'reflect')",
        "keras.layers.MaxPool2D(3, 2, 'same')(x)",
        "tf.keras.layers.GlobalAvgPool2D(name='head')(x)",
        "tf.keras.layers.Cropping2D((1, 2), 'channels_first')(x)",
        "keras.ops.pad(x, ((1, 2),))",
        "keras.ops.pad(x, 1)",
    ],
)
def test_other_spellings_mean_what_tensorflow_computes(in_mode, call):
    x = distinct((2, 5, 7, 6))
    assert disagreement(in_mode("eager"), as_written(call, x, FRAMEWORK), x) is None


@pytest.mark.parametrize(
    "call",
    [
        "tf.nn.pool(x, [2, 2], 'MAX', strides=[2, 2], dilations=[2, 2])",
        "tf.nn.pool(x, [2, 2], 'MAX', padding='SAME', dilations=[2, 2])",
        "tf.nn.avg_pool2d(x, 2, 2, [[0, 0], [1, 1], [1, 1], [0, 0]])",
        "tf.nn.max_pool2d(x, 2, 2, 'same')",
        "tf.raw_ops.MaxPool(x, [1, 2, 2, 1], [1, 2, 2, 1], 'VALID')",
        "tf.raw_ops.MaxPool(input=x, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding='EXPLICIT')",
        "tf.keras.layers.Cropping2D(-1)(x)",
    ],
)
def test_tensorflow_refuses_what_the_declaration_calls_invalid(in_mode, call):
    assert refusal_of_invalid(in_mode("eager"), call, distinct((2, 5, 7, 6)))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float64", "int32"])
@pytest.mark.parametrize("name", ["tf.nn.max_pool2d", "tf.keras.layers.MaxPooling2D", CPP.name])
def test_a_lowered_call_keeps_the_dtype(in_mode, name, dtype):
    x = distinct((1, 4, 5, 2), numpy_dtype(dtype))
    session = in_mode("cpp" if name == CPP.name else "eager")
    assert disagreement(session, lowered(name, "max_pool", {"kernel": [2, 3]}, x), x) is None


def test_a_whole_fill_is_written_as_an_integer_for_an_integer_tensor(in_mode):
    x = distinct((3,), "int32")
    assert disagreement(in_mode("eager"), lowered("tf.pad", "pad", {"pads": [[1, 2]], "value": 2.0}, x), x) is None


@pytest.mark.parametrize(("mode", "has_kernel"), [("eager", False), ("graph", False), ("xla", True), ("onednn", True)])
def test_only_xla_and_onednn_pool_channels_first_on_the_cpu(in_mode, mode, has_kernel):
    x = distinct((1, 2, 5, 6))
    program = as_written("tf.nn.avg_pool2d(x, [3, 2], 2, 'SAME', 'NCHW')", x, FRAMEWORK)
    assert (disagreement(in_mode(mode), program, x) is None) == has_kernel


@pytest.mark.parametrize("mode", ["graph", "xla"])
def test_a_graph_declares_its_shape_before_it_runs(in_mode, mode):
    x = distinct((2, 5, 6, 3))
    program = as_written("tf.keras.layers.MaxPooling2D(3, 2, 'same')(x)", x, FRAMEWORK)
    assert disagreement(in_mode(mode), program, x) is None
    assert observe(in_mode(mode), program, x, symbolic=()).inferred == (2, 3, 3, 3)
    assert observe(in_mode(mode), program, x, symbolic=(0, 2)).inferred == (None, 3, None, 3)
    assert observe(in_mode("eager"), program, x, symbolic=()).inferred is None


@pytest.mark.parametrize("mode", ["eager", "graph"])
def test_a_refusal_starts_with_its_reason(in_mode, mode):
    x = distinct((1, 1, 2, 1))
    program = as_written("tf.nn.max_pool2d(x, [1, 2], 2, [[0, 0], [0, 0], [2, 2], [0, 0]])", x, FRAMEWORK)
    assert observe(in_mode(mode), program, x).failure.startswith(
        "InvalidArgumentError: Left padding 2 needs to be smaller"
    )


def test_the_cpp_api_is_offered_in_cpp_mode_and_nowhere_else(in_mode):
    assert in_mode("cpp").apis == [CPP]
    assert in_mode("eager").apis == PYTHON


def test_the_cpp_declaration_equals_the_installed_header(in_mode):
    assert declared_signature(CPP) == live_signature(in_mode("cpp"), CPP)


def test_cpp_calls_equal_the_definition(in_mode):
    assert {disagreement(in_mode("cpp"), program, x) for program, x in trials(CPP, LAST)} == {None}


def test_a_cpp_status_becomes_an_error(in_mode):
    x = distinct((1, 4, 4, 1))
    (answer,) = observe(in_mode("cpp"), lowered(CPP.name, "max_pool", {"kernel": 2, "stride": 0}, x), x).answers
    assert "INVALID_ARGUMENT" in answer.words


def test_without_a_compiler_cpp_mode_says_so(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(RunError, match=r"needs a C\+\+17 compiler"), session_for(parse_target("tensorflow:mode=cpp")):
        pass


@pytest.mark.accept
def test_two_targets_that_start_together_compile_once(monkeypatch, tmp_path):
    compiler = tmp_path / "counting-c++"
    compiler.write_text(f'#!/bin/sh\necho built >> "{tmp_path}/builds"\nexec c++ "$@"\n')
    compiler.chmod(0o755)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("CXX", str(compiler))

    def outcome(_):
        with session_for(parse_target("tensorflow:mode=cpp")) as session:
            return disagreement(session, *next(trials(CPP, LAST)))

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(outcome, range(2))) == [None, None]
    assert (tmp_path / "builds").read_text() == "built\n"


@pytest.mark.accept
def test_a_cpp_script_stands_alone(in_mode, tmp_path):
    x = np.array([1, 4, 3, 2], "float32").reshape(1, 1, 4, 1)
    program, dialect = lowered(CPP.name, "max_pool", {"kernel": [1, 2]}, x), in_mode("cpp").dialect
    ending = f"print(run(np.float32({x.tolist()}))[0].ravel().tolist())"
    script = scripts.script(scripts.head(dialect), Printer(FRAMEWORK, dialect).runnable(program, "float32"), ending)
    assert subprocess.check_output([sys.executable, "-c", script], text=True, cwd=tmp_path) == "[4.0, 3.0]\n"
