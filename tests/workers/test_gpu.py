"""What a GPU target must cope with, on fakes and on the CPU builds. No test here has a GPU."""

import subprocess
import tomllib

import pytest
from fakes.harness import ROOT, conformance, records, run

from conformance.adapters import Options
from conformance.programs import catalog
from conformance.workers.advice import cannot_start
from conformance.workers.targets import parse_target

ILLEGAL = "CUDA error: an illegal memory access was encountered"
CUDNN = "cuDNN error: CUDNN_STATUS_EXECUTION_FAILED"


def on_fake_gpu(folder, cases, error="", sticks=False):
    """The process, the verdicts in order, and how many workers were started."""
    env = {"GPU_ERROR": error, "GPU_STICKS": "1" * sticks, "GPU_STARTS": str(folder / "starts")}
    done, results = run(folder, cases, "-t", "fakegpu:device=cuda", PYTHONPATH=str(ROOT / "tests/fakes/gpu"), **env)
    verdicts = [result["verdict"] for (_, target), result in results.items() if target == "fakegpu"]
    return done, verdicts, len((folder / "starts").read_text())


def pools(*kernels):
    case = "- {{id: c{}, op: max_pool, params: {{kernel: {}}}, input: {{shape: [1, 1, {}]}}}}\n"
    return "".join(case.format(number, kernel, 8 + number) for number, kernel in enumerate(kernels))


@pytest.mark.parametrize(("error", "verdict"), [(ILLEGAL, "crash"), (CUDNN, "rejected")])
def test_an_error_that_sticks_is_not_blamed_on_later_cases(tmp_path, error, verdict):
    done, verdicts, _ = on_fake_gpu(tmp_path, pools(3, 2, 3, 4, 3, 5), error, sticks=True)
    assert verdicts == [verdict, "match"] * 3, done.stderr
    assert all(error in found["reason"] for found in records(tmp_path / "out", "result") if found["verdict"] == verdict)


def test_an_ordinary_refusal_does_not_cost_a_worker_each_time(tmp_path):
    _, verdicts, workers = on_fake_gpu(tmp_path, pools(2, *[3] * 12, 4), "a kernel of 3 is not supported")
    assert verdicts == ["match", *["rejected"] * 12, "match"]
    assert workers < 6


@pytest.mark.parametrize(("width", "status"), [(0, 0), (1, 0), (2, 3)])
def test_an_input_that_is_handed_back_is_no_fallback_to_the_cpu(tmp_path, width, status):
    case = f"- {{id: c, op: pad, params: {{pads: [[0, {width}]]}}, input: {{shape: [4]}}}}"
    done, _, _ = on_fake_gpu(tmp_path, case)
    assert (done.returncode, "ran on cpu" in done.stderr) == (status, status == 3)


def test_mindspore_may_not_fall_back_to_the_cpu():
    dialect = catalog.framework("mindspore").dialect
    on_gpu, on_cpu = (dialect(Options(device, "pynative")).environment for device in ("cuda", "cpu"))
    assert (on_gpu["MS_DISABLE_KERNEL_BACKOFF"], on_cpu) == ("1", {})


def nvidia_driver(folder, version):
    """The environment in which a driver for this CUDA is found."""
    source = f'extern "C" int cuDriverGetVersion(int* version) {{ *version = {version}; return 0; }}'
    command = ["g++", "-shared", "-fPIC", "-x", "c++", "-", "-o", folder / "libcuda.so.1"]
    subprocess.run(command, input=source, text=True, check=True)
    return {"LD_LIBRARY_PATH": str(folder)}


CUPY = """
from types import SimpleNamespace

def count():
    raise RuntimeError({words!r})

cuda = SimpleNamespace(runtime=SimpleNamespace(getDeviceCount=count, runtimeGetVersion=lambda: 13020))
"""
INSUFFICIENT = "cudaErrorInsufficientDriver: CUDA driver version is insufficient for CUDA runtime version"


@pytest.mark.parametrize(
    ("version", "words", "said"),
    [
        (12040, INSUFFICIENT, "driver is too old: it runs CUDA up to 12.4, and this build is for CUDA 13"),
        (12040, "initialization error", "install a build for CUDA 12"),
        (0, INSUFFICIENT, "driver is missing or too old"),
        (13000, "cudaErrorNoDevice: no CUDA-capable device is detected", "finds no GPU"),
    ],
)
def test_a_driver_that_is_too_old_is_told_from_no_gpu(tmp_path, version, words, said):
    (tmp_path / "cupy.py").write_text(CUPY.format(words=words))
    env = nvidia_driver(tmp_path, version)
    done = conformance("doctor", "-t", "gpu=reference:device=cuda", PYTHONPATH=str(tmp_path), **env)
    assert (done.returncode, said in done.stdout, words in done.stdout) == (3, True, True), done.stdout
    assert ("finds no GPU" in done.stdout) == (version == 13000)


# The real ONNX Runtime, behind a CUDA provider that needs its libraries loaded, and lags in two operators.
WITH_CUDA_PROVIDER = """
import onnx, onnxruntime

NEWEST, loaded = {"Pad": 20, "MaxPool": 21}, []


class Session(onnxruntime.InferenceSession):
    def __init__(self, model, options, providers):
        self.on_gpu = bool(loaded) and providers[0][0] == "CUDAExecutionProvider" and not providers[0][1]["device_id"]
        parsed = onnx.load_from_string(model)
        if self.on_gpu and parsed.opset_import[0].version > NEWEST.get(parsed.graph.node[0].op_type, 99):
            raise RuntimeError("nodes are assigned to the CPU, but fallback is disabled")
        super().__init__(model, onnxruntime.SessionOptions(), ["CPUExecutionProvider"])

    def get_providers(self):
        return ["CUDAExecutionProvider"] * self.on_gpu + ["CPUExecutionProvider"]


onnxruntime.InferenceSession, onnxruntime.preload_dlls = Session, lambda: loaded.append(True)
onnxruntime.get_available_providers = lambda: ["CUDAExecutionProvider", "CPUExecutionProvider"]
"""


def test_onnx_runtime_loads_cuda_and_takes_the_newest_opset_that_has_kernels_there(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(WITH_CUDA_PROVIDER)
    cases = pools(2) + "- {id: pad, op: pad, params: {pads: [[0, 1]]}, input: {shape: [4]}}"
    done, results = run(tmp_path, cases, "-tgpu=onnxruntime:device=cuda", "-tonnxruntime", PYTHONPATH=str(tmp_path))
    assert {result["verdict"] for result in results.values()} == {"match"}, done.stderr
    opsets = {target["name"]: target.get("opset") for target in records(tmp_path / "out", "target")}
    assert opsets["gpu"] == 20 < opsets["onnxruntime"]


@pytest.mark.accept
@pytest.mark.parametrize(
    ("name", "cause", "remedy"),
    [
        ("tensorflow", "built for the CPU only", "pip install 'tensorflow[and-cuda]'"),
        ("paddle", "built for the CPU only", "pip install paddlepaddle-gpu"),
        ("onnxruntime", "no CUDA provider", "onnxruntime-gpu"),
        ("tvm", "cannot compile for a GPU", "'apache-tvm[cuda]'"),
        ("jax", "cuda", "'jax[cuda13]'"),
        ("mindspore", "CUDA 11.1 or 11.6", "libraries of CUDA 11"),
        ("torch", "not compiled with CUDA", "finds no GPU"),
    ],
)
def test_a_build_for_the_cpu_says_what_it_lacks(tmp_path, name, cause, remedy):
    done = conformance("doctor", "-t", f"{name}:device=cuda", **nvidia_driver(tmp_path, 13000))
    assert (done.returncode, cause in done.stdout, remedy in done.stdout) == (3, True, True), done.stdout


@pytest.mark.parametrize(
    ("target", "module", "packages"),
    [
        ("onnxruntime", "onnx", "onnx"),
        ("onnxruntime:device=cuda", "onnx", "onnx"),
        ("onnxruntime", "onnxruntime", "onnxruntime onnx"),
        ("onnxruntime:device=cuda", "onnxruntime", "'onnxruntime-gpu[cuda,cudnn]' onnx"),
        ("paddle:device=cuda", "paddle", "paddlepaddle-gpu"),
        ("paddle", "setuptools", ""),
        ("tensorflow", "keras", ""),
        ("onnx:route=openvino", "onnx", "onnx"),
    ],
)
def test_a_hint_names_only_what_is_missing_and_the_build_for_the_device(target, module, packages):
    message = cannot_start(parse_target(target), f"ModuleNotFoundError: No module named '{module}'")
    assert message.partition("pip install ")[2] == packages


def test_only_the_extra_of_its_own_name_holds_a_build_that_would_overwrite_a_gpu_build():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    cpu_builds = ("tensorflow-cpu>", "paddlepaddle>", "onnxruntime>")
    holders = {extra for extra, packages in extras.items() if any(one.startswith(cpu_builds) for one in packages)}
    assert holders == {"tensorflow-cpu", "paddle", "onnxruntime"}
