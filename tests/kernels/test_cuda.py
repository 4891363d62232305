"""The CUDA kernels: built for the host by default, and on a real GPU with `-m gpu`."""

import contextlib
import ctypes
import importlib
import importlib.metadata
import random
import re
import sys
from dataclasses import replace

import numpy as np
import pytest
from kernels import host_cupy
from kernels.drawing import (
    ON_KERNELS,
    assert_follows_definition,
    assert_same_bits,
    draw_case,
    draw_dy,
    draw_input,
    fills,
)
from operators.drawn_problems import draw_problem
from shorthands import compute, problem, task_for

from conformance import reference
from conformance.core.dtypes import DTYPES, FLOATS, numpy_dtype, unit_roundoff
from conformance.core.errors import InvalidCase
from conformance.core.operation import FIRST, LAST
from conformance.core.problem import Output
from conformance.kernels.cuda import plan as planning
from conformance.kernels.task import PAD_MODES
from conformance.operators import resolve


@pytest.fixture(scope="module", params=["host", pytest.param("gpu", marks=pytest.mark.gpu)])
def cupy(request):
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "host":
            patch.setitem(sys.modules, "cupy", host_cupy)
        importlib.reload(importlib.import_module("conformance.kernels.cuda.launch"))
        yield importlib.import_module("cupy")


@pytest.fixture
def specialised(monkeypatch):
    """Small inputs get the kernels of large ones."""
    monkeypatch.setattr(planning, "CONSTANT_WORK", 0)
    planning.plan.cache_clear()
    planning.backward_plan.cache_clear()
    yield
    planning.plan.cache_clear()
    planning.backward_plan.cache_clear()


def through(cupy):
    def run(operation, x, conventions=frozenset()):
        values, indices = compute(operation, cupy.asarray(x), conventions)
        return Output(cupy.asnumpy(values), None if indices is None else cupy.asnumpy(indices))

    return run


def launch_for(op, params, shape, layout=FIRST, dtype="float32", aligned=True, conventions=frozenset()):
    return planning.plan(task_for(resolve(op, params, len(shape), layout), shape, dtype, conventions), aligned)


@pytest.mark.parametrize("op", ON_KERNELS)
def test_random_cases_follow_the_definition(cupy, op):
    rng = random.Random(f"cuda {op}")
    assert [assert_follows_definition(through(cupy), *draw_case(rng, op)) for _ in range(250)].count("values") > 125


STEM = {"kernel": 3, "stride": 2, "padding": 1}
WIDTHS = [[0, 0], [1, 0], [-1, 7], [3, 2]]
OTHER_FLOATS = [dtype for dtype in FLOATS if dtype != "float32"]
KINDS = [
    ("tiles", "max_pool", STEM, (2, 2, 19, 24), FIRST, "float32"),
    ("tiles", "max_pool", STEM, (2, 9, 6, 8), LAST, "float32"),
    ("tiles", "max_pool", STEM | {"indices": "image"}, (2, 2, 5, 6, 10), FIRST, "float32"),
    ("tiles", "max_pool", STEM | {"indices": "image", "dilation": 2}, (2, 7, 6, 6), LAST, "float16"),
    ("tiles", "max_pool", {"kernel": 13, "stride": 1, "padding": 6}, (1, 2, 9, 12), FIRST, "float64"),
    ("tiles", "max_pool", {"kernel": 2, "ceil_mode": True, "indices": "tensor"}, (2, 3, 48), FIRST, "uint8"),
    ("tiles", "avg_pool", {"kernel": 3, "stride": 1, "padding": "same"}, (1, 3, 11, 7), FIRST, "float32"),
    ("tiles", "avg_pool", {"kernel": 3, "stride": 1, "padding": 4}, (1, 5, 5, 16), LAST, "bfloat16"),
    ("tiles", "avg_pool", STEM | {"ceil_mode": True, "count_include_pad": True}, (1, 2, 8, 12), FIRST, "int32"),
    ("tiles", "lp_pool", {"kernel": 2, "p": 3}, (2, 4, 6, 3), LAST, "float32"),
    ("teams", "adaptive_avg_pool", {"output_size": 1}, (2, 5, 9, 11), FIRST, "int64"),
    ("teams", "adaptive_max_pool", {"output_size": [2, 3], "indices": True}, (1, 3, 5, 130), FIRST, "float32"),
    ("teams", "max_pool", {"kernel": 32, "padding": 3}, (1, 3, 100), FIRST, "int8"),
    ("tiles", "max_pool", {"kernel": 31, "padding": 3}, (1, 3, 101), FIRST, "int8"),
    ("general_maximum", "max_pool", {"kernel": 24, "indices": True}, (2, 25, 48, 2), LAST, "float32"),
    ("general_maximum", "max_pool", STEM | {"indices": "tensor_transposed"}, (2, 2, 5, 6), FIRST, "float32"),
    ("general_sum", "adaptive_avg_pool", {"output_size": 7}, (1, 2, 20, 9), FIRST, "float32"),
    *[("gather", "pad", {"pads": WIDTHS, "mode": mode}, (1, 2, 4, 6), FIRST, "float32") for mode in PAD_MODES[1:3]],
    ("gather", "pad", {"pads": [*WIDTHS[1:], [0, 0]], "value": 7}, (1, 3, 2, 12), FIRST, "int8"),
]


@pytest.mark.parametrize(("kernel", "op", "params", "shape", "layout", "dtype"), KINDS)
def test_specialised_kernels_follow_the_definition(cupy, specialised, kernel, op, params, shape, layout, dtype):
    assert launch_for(op, params, shape, layout, dtype).kernel == kernel
    rng, operation = random.Random(0), resolve(op, params, len(shape), layout)
    for fill in fills(op):
        assert assert_follows_definition(through(cupy), operation, draw_input(rng, shape, dtype, [fill])) == "values"


@pytest.mark.parametrize("count", [12, pytest.param(600, marks=pytest.mark.accept)])
def test_random_specialised_cases_follow_the_definition(cupy, specialised, count):
    rng = random.Random(count)
    for _ in range(count):
        operation, x, conventions = draw_case(rng, rng.choice(ON_KERNELS))
        shape = (*x.shape[:-1], x.shape[-1] * rng.choice([1, 2, 8])) if x.ndim else ()
        x = draw_input(rng, shape, x.dtype.name, fills(operation.op))
        assert_follows_definition(through(cupy), operation, x, conventions if rng.random() < 0.3 else frozenset())


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_halves_round_as_defined_at_every_magnitude(cupy, dtype):
    x = np.arange(0, 2**16, 13, dtype=np.uint16).view(numpy_dtype(dtype))[None, None]
    with np.errstate(invalid="ignore"):
        assert_follows_definition(through(cupy), resolve("avg_pool", {"kernel": 2, "divisor": 1}, 3), x)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_the_passes_around_the_kernels_keep_subnormals(cupy, dtype):
    least = 2.0**-133  # Of bfloat16. Its small multiples are subnormal in float32 too.

    def row(*numbers, unit=least):
        return cupy.asarray((np.array([[numbers]]) * unit).astype(numpy_dtype(dtype)))

    def multiples(array):
        return (cupy.asnumpy(array).astype("float64").ravel() / least).tolist()

    rescaled = reference.avg_pool(row(2, 4), 2, padding=1, divisor=4, conventions=["divisor_rescales_average"])
    assert multiples(rescaled) == [1, 2]
    assert multiples(reference.conv(row(1, 2, 3), row(1, 2, unit=1))) == [5, 8]
    assert multiples(reference.conv(row(1, 2, 3, unit=1), np.array([[[least, 2 * least]]]))) == [5, 8]
    assert multiples(reference.vjp(reference.conv, row(0, 0, 0), row(1, 2, unit=1), dy=row(1, 3))) == [1, 5, 6]


@pytest.mark.parametrize("op", ["conv", "conv_transpose", "max_unpool"])
def test_operators_without_a_kernel_give_the_cpus_answers_and_gradients(cupy, op):
    rng, compared = random.Random(op), 0
    for _ in range(60):
        forward = draw_problem(rng, op).under([])
        with contextlib.suppress(InvalidCase):
            forward.output_shape()
            for on_cpu in [forward, forward.backward()] if forward.dtype in FLOATS else [forward]:
                moved = replace(on_cpu, operands={name: cupy.asarray(a) for name, a in on_cpu.operands.items()})
                expected, found = on_cpu.answer().values, cupy.asnumpy(moved.answer().values)
                np.testing.assert_array_equal(found.astype("float64"), expected.astype("float64"))
                assert found.dtype == expected.dtype
                compared += 1
    assert compared > 30


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_nvrtc_compiles_the_casts_without_flushing(dtype):
    ptx = ptx_of(planning.conversion_plan("widen", dtype, 1).source, 75)
    assert ".entry widen(" in ptx and ".entry narrow(" in ptx and ".ftz" not in ptx


def test_a_large_misaligned_or_strided_input_gives_an_array_of_its_own_kind(cupy):
    x = draw_input(random.Random(0), (1, 4, 512, 512), "float32", ["spread"])
    if cupy is host_cupy:
        views = [cupy.asarray(x, offset=4), cupy.ndarray(np.asfortranarray(x))]
    else:
        views = [cupy.asarray(np.append(x[0, 0, 0, 0], x))[1:].reshape(x.shape), cupy.asarray(x, order="F")]
    for view in views:
        pooled = reference.max_pool(view, 2)
        assert isinstance(pooled, cupy.ndarray)
        np.testing.assert_array_equal(cupy.asnumpy(pooled), x.reshape(1, 4, 256, 2, 256, 2).max((3, 5)))


def test_small_inputs_share_one_kernel_and_huge_ones_count_in_64_bits():
    assert launch_for("max_pool", STEM, (1, 2, 8, 8)).source == launch_for("max_pool", {"kernel": 2}, (1, 1, 5)).source
    assert "using Index = int;" in launch_for("max_pool", STEM, (256, 64, 112, 112)).source
    assert "using Index = long long;" in launch_for("max_pool", STEM, (4096, 64, 112, 112)).source


def test_64_bit_positions_give_the_same_answer(cupy, specialised, monkeypatch):
    monkeypatch.setattr(planning, "NARROW_INDEX", 0)
    x = draw_input(random.Random(0), (2, 2, 9, 8), "int32", ["ties"])
    assert_follows_definition(through(cupy), resolve("max_pool", STEM | {"indices": True}, 4), x)


def test_a_kernel_that_prefers_the_last_of_equal_maxima_is_caught(cupy, specialised, monkeypatch):
    text = planning._text
    monkeypatch.setattr(planning, "_text", lambda name: text(name).replace("other.at < (Uns", "other.at > (Uns"))
    x = draw_input(random.Random(0), (1, 1, 9, 8), "float32", ["ties"])
    with pytest.raises(AssertionError):
        assert_follows_definition(through(cupy), resolve("max_pool", STEM | {"indices": True}, 4), x)


def assert_gradient_is_the_cpus(cupy, rng, operation, x, conventions=frozenset()):
    """Bit for bit, but for a GPU's own powers. Returns whether any cell got a gradient."""
    try:
        problem(operation, x, conventions).output_shape()
    except InvalidCase:
        return False
    dy = draw_dy(rng, task_for(operation, x.shape, x.dtype.name, conventions))
    on_cpu = problem(operation, x, conventions).backward(dy)
    on_gpu = problem(operation, cupy.asarray(x), conventions).backward(cupy.asarray(dy))
    actual, expected = cupy.asnumpy(on_gpu.answer().values), on_cpu.answer().values
    note = (operation, x.dtype, x.shape, conventions)
    if operation.op == "lp_pool" and operation.p not in (2, np.inf) and cupy is not host_cupy:
        allowed = (64 + 8 * operation.p) * unit_roundoff(x.dtype.name) * on_cpu.contributions.astype(np.float64)
        assert not (abs(actual.astype(np.float64) - expected.astype(np.float64)) > allowed).any(), note
    else:
        assert_same_bits(actual, expected, note)
    return bool(expected.any())


@pytest.mark.parametrize("op", ON_KERNELS)
@pytest.mark.parametrize("dtype", ["float32", *(pytest.param(each, marks=pytest.mark.accept) for each in OTHER_FLOATS)])
def test_random_gradients_are_the_cpus(cupy, op, dtype):
    rng, nonzero = random.Random(f"cuda gradient {op} {dtype}"), 0
    for _ in range(250):
        operation, x, conventions = draw_case(rng, op)
        # Those that only change the finished answer are not the kernels'.
        conventions -= {each.name for each in operation.operator.conventions if each.amend}
        nonzero += assert_gradient_is_the_cpus(cupy, rng, operation, draw_input(rng, x.shape, dtype), conventions)
    assert nonzero > 100


BACKWARD_KINDS = [
    ("max_pool", STEM, (2, 2, 19, 24), FIRST, "float32", []),
    ("max_pool", STEM | {"dilation": 2}, (2, 9, 6, 8), LAST, "float16", ["ties_split"]),
    ("avg_pool", {"kernel": 3, "stride": 1, "padding": "same"}, (1, 5, 7, 3), LAST, "bfloat16", []),
    ("adaptive_avg_pool", {"output_size": [7, 3]}, (1, 2, 5, 9), FIRST, "float64", []),
    ("lp_pool", {"kernel": 2, "p": 3}, (2, 3, 5, 6), FIRST, "float64", []),
    ("lp_pool", {"kernel": 3, "stride": 1, "p": np.inf}, (2, 3, 9), FIRST, "bfloat16", []),
    ("pad", {"pads": WIDTHS, "mode": "reflect"}, (1, 2, 4, 6), FIRST, "float32", []),
    ("pad", {"pads": [*WIDTHS[1:], [0, 0]], "mode": "edge"}, (1, 3, 2, 24), FIRST, "float16", []),
]


@pytest.mark.parametrize(("op", "params", "shape", "layout", "dtype", "conventions"), BACKWARD_KINDS)
def test_specialised_gradients_are_the_cpus(cupy, specialised, op, params, shape, layout, dtype, conventions):
    rng, operation = random.Random(0), resolve(op, params, len(shape), layout)
    for fill in ("spread", "ties"):
        x = draw_input(rng, shape, dtype, [fill])
        assert assert_gradient_is_the_cpus(cupy, rng, operation, x, frozenset(conventions))


def test_the_gradient_of_an_array_on_the_gpu_stays_there(cupy):
    x, dy = (cupy.asarray(np.float32([[cells]])) for cells in ([1, 5, 2, 7], [10, 20, 30]))
    dx = reference.vjp(reference.max_pool, x, dy=dy, kernel=2, stride=1)
    assert isinstance(dx, cupy.ndarray)
    assert cupy.asnumpy(dx).tolist() == [[[0, 30, 0, 30]]]


def ptx_of(source, architecture):
    """Compiled as CuPy does it, which is with flushing of subnormals switched on."""
    files = {path.name: str(path.locate()) for path in importlib.metadata.files("nvidia-cuda-nvrtc")}
    ctypes.CDLL(next(path for name, path in files.items() if name.startswith("libnvrtc-builtins.so")))
    nvrtc = ctypes.CDLL(next(path for name, path in files.items() if name.startswith("libnvrtc.so")))
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    options = [option.encode() for option in (*planning.OPTIONS, "-ftz=true", f"-arch=sm_{architecture}")]
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"kernel.cu", 0, None, None)
    failed = nvrtc.nvrtcCompileProgram(program, len(options), (ctypes.c_char_p * len(options))(*options))
    part = "ProgramLog" if failed else "PTX"
    getattr(nvrtc, f"nvrtcGet{part}Size")(program, ctypes.byref(size))
    text = ctypes.create_string_buffer(size.value)
    getattr(nvrtc, f"nvrtcGet{part}")(program, text)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    assert not failed, text.value.decode()
    return text.value.decode()


@pytest.mark.parametrize(("kernel", "op", "params", "shape", "layout", "dtype"), KINDS)
def test_nvrtc_compiles_each_specialised_kernel(specialised, kernel, op, params, shape, layout, dtype):
    assert f".entry {kernel}(" in ptx_of(launch_for(op, params, shape, layout, dtype).source, 90)


@pytest.mark.parametrize("dtype", DTYPES)
def test_nvrtc_compiles_the_shared_kernels_for_an_old_gpu(dtype):
    for op, params in [("max_pool", STEM | {"indices": True}), ("avg_pool", STEM), ("pad", {"pads": WIDTHS})]:
        launch = launch_for(op, params, (1, 2, 4, 6), dtype=dtype)
        assert f".entry {launch.kernel}(" in ptx_of(launch.source, 75)


@pytest.mark.parametrize("dtype", ["float16", "float32", "uint8"])
def test_nvrtc_compiles_the_blend_of_a_resize(dtype):
    task = task_for(resolve("resize", {"scale": 2, "mode": "cubic"}, 4), (1, 2, 4, 6), dtype, frozenset())
    ptx = ptx_of(planning.blend_plan(task).source, 75)
    assert ".entry blend(" in ptx and ".ftz" not in ptx


@pytest.mark.parametrize("op", ["max_pool", "avg_pool"])
@pytest.mark.parametrize(("shape", "layout"), [((256, 64, 112, 112), FIRST), ((256, 112, 112, 64), LAST)])
def test_a_tile_stays_in_registers_loads_vectors_and_keeps_subnormals(op, shape, layout):
    ptx = ptx_of(launch_for(op, STEM, shape, layout).source, 90)
    assert "ld.global.nc.v4" in ptx
    assert ".local" not in ptx
    assert ".ftz" not in ptx


@pytest.mark.parametrize(("op", "params", "shape", "layout", "dtype", "conventions"), BACKWARD_KINDS)
def test_nvrtc_compiles_each_backward_kernel_without_atomics(op, params, shape, layout, dtype, conventions):
    operation = resolve(op, params, len(shape), layout)
    for batch, architecture in ((1, 75), (2**16, 90)):
        task = task_for(operation, (batch, *shape[1:]), dtype, conventions)
        launches = planning.backward_plan(task, True).launches
        ptx = ptx_of(launches[0].source, architecture)
        assert bool(launches[0].numbers) == (batch == 1)
        assert all(f".entry {launch.kernel}(" in ptx for launch in launches)
        assert not re.search(r"\s(atom|red)\.", ptx)
        # The library's pow looks at the high word of a float64 as if it were a float32.
        assert ".ftz" not in ptx or op == "lp_pool"
