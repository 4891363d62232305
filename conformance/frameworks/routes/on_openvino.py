"""OpenVINO's ONNX frontend, run on the CPU."""

import sys
from typing import Any

sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # Older versions ignore the variable that opts out.

import openvino  # noqa: E402


def load(model: bytes) -> Any:
    core = openvino.Core()
    # On a CPU that has bfloat16, OpenVINO otherwise computes in that.
    compiled = core.compile_model(core.read_model(model), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return lambda *arrays: list(compiled(list(arrays)).to_tuple())
