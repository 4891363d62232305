"""The built-in exporters and runtimes. Each is declared here, and has a file that its worker imports."""

from pathlib import Path

from conformance.adapters import Exporter, Quantizing, Runtime

_HERE = Path(__file__).parent
_ONNX, _TVM, _OPENVINO = {"onnx": "onnx"}, {"tvm": "apache-tvm"}, {"openvino": "openvino"}
_NO_OPENVINO_TELEMETRY = {"OPENVINO_TELEMETRY_OPTOUT": "1"}
_FAKE_QUANT = "tf.quantization.fake_quant_with_min_max_args({x}, {ends})"
_NO_BFLOAT16 = {"INFERENCE_PRECISION_HINT": "f32"}

EXPORTERS = [
    Exporter(
        "compile",
        _HERE / "torch_compile.py",
        framework="torch",
        title="torch.compile",
        packages={},
        programs=("g++",),
        # Otherwise each child starts a pool of compilers.
        environment={"TORCHINDUCTOR_COMPILE_THREADS": "1"},
        warm_up="import torch._inductor.compile_fx",
        batch=16,
        differentiable=True,
    ),
    Exporter(
        "onnx",
        _HERE / "torch_onnx.py",
        framework="torch",
        title="torch.onnx.export",
        packages={"onnxscript": "onnxscript", **_ONNX},
        warm_up="export(lambda x: x + x, [torch.ones(1)], {}, None)",
        writes_onnx=True,
        batch=32,
        open_sizes=True,
    ),
    Exporter(
        "onnx-legacy",
        _HERE / "torch_onnx_legacy.py",
        framework="torch",
        title="torch.onnx.export(dynamo=False)",
        packages=_ONNX,
        writes_onnx=True,
        open_sizes=True,
    ),
    Exporter(
        "tvm",
        _HERE / "torch_tvm.py",
        framework="torch",
        title="TVM's PyTorch frontend",
        packages=_TVM,
        warm_up="import torch._dynamo",
        batch=8,
    ),
    Exporter(
        "openvino",
        _HERE / "torch_openvino.py",
        framework="torch",
        title="OpenVINO's PyTorch frontend",
        packages=_OPENVINO,
        environment=_NO_OPENVINO_TELEMETRY,
        float32=_NO_BFLOAT16,
        open_sizes=True,
    ),
    Exporter(
        "onnx",
        _HERE / "tensorflow_onnx.py",
        framework="tensorflow",
        title="tf2onnx",
        packages={"tf2onnx": "tf2onnx", **_ONNX},
        to_weights="tf.Variable({x})",
        writes_onnx=True,
        open_sizes=True,
    ),
    Exporter(
        "litert",
        _HERE / "tensorflow_litert.py",
        framework="tensorflow",
        title="LiteRT",
        packages={"ai_edge_litert": "ai-edge-litert"},
        quantizing=Quantizing(_FAKE_QUANT, requantize=_FAKE_QUANT),
        open_sizes=True,
    ),
    Exporter(
        "onnx",
        _HERE / "paddle_onnx.py",
        framework="paddle",
        title="paddle2onnx",
        # It pins an old onnx, which only its optional optimisers use.
        packages={"paddle2onnx": "--no-deps paddle2onnx"},
        writes_onnx=True,
        open_sizes=True,
    ),
    Exporter(
        "onnx",
        _HERE / "mindspore_onnx.py",
        framework="mindspore",
        title="mindspore.onnx.export",
        packages={},
        writes_onnx=True,
    ),
]

RUNTIMES = [
    Runtime(
        "onnxruntime",
        _HERE / "on_onnxruntime.py",
        title="ONNX Runtime",
        packages={"onnxruntime": "onnxruntime", **_ONNX},
        environment={"ORT_DISABLE_TELEMETRY": "1"},
    ),
    Runtime("tvm", _HERE / "on_tvm.py", title="TVM", packages=_TVM | _ONNX),
    Runtime(
        "openvino",
        _HERE / "on_openvino.py",
        title="OpenVINO",
        packages=_OPENVINO | _ONNX,
        environment=_NO_OPENVINO_TELEMETRY,
        float32=_NO_BFLOAT16,
    ),
    Runtime("evaluator", _HERE / "on_evaluator.py", title="onnx.reference", packages=_ONNX),
]
