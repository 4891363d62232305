"""ONNX Runtime: each call is a model of one node, run on NumPy arrays."""

from pathlib import Path

from conformance.adapters import Framework
from conformance.frameworks.onnxruntime import convolution, operators, resizing
from conformance.frameworks.onnxruntime.dialect import MODES, dialect

APIS = [*operators.APIS, *convolution.APIS, *resizing.APIS]

FRAMEWORK = Framework(
    "onnxruntime",
    APIS,
    dialect,
    module="onnxruntime",
    conventions=(
        "ceil_divides_by_kernel",
        "divisor_mirrors_begin_padding",
        "float32_quotient",
        "float32_quotient_snaps_halves",
        "integers_truncated",
        "length_in_float32",
        "oversized_kernel_pools",
        "same_ignores_dilation",
        "same_pads_negatively",
        "same_rounds_up",
        "same_shape_is_copied",
        "same_stops_short",
    ),
    title="ONNX Runtime",
    install="onnxruntime onnx",
    install_gpu="'onnxruntime-gpu[cuda,cudnn]' onnx",
    requires={"onnx": "onnx"},
    modes=MODES,
    devices=("cpu", "cuda"),
    has_opset=True,
    shorthands={api.name.removeprefix("onnx."): api.name for api in APIS},
    environment={"ORT_DISABLE_TELEMETRY": "1"},
    driver=Path(__file__).with_name("driver.py"),
    model_hooks=Path(__file__).with_name("model_hooks.py"),
)
