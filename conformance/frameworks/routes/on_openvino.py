"""OpenVINO's ONNX frontend, run on the CPU."""

import sys
from typing import Any

sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # Older versions ignore the variable that opts out.

import openvino  # noqa: E402

CONFIG: dict[str, str] = {}


def settings() -> dict[str, str]:
    usual = openvino.Core().get_property("CPU", "INFERENCE_PRECISION_HINT").get_type_name()
    return {"INFERENCE_PRECISION_HINT": usual, **CONFIG}


def load(model: bytes) -> Any:
    core = openvino.Core()
    compiled = core.compile_model(core.read_model(model), "CPU", CONFIG)
    return lambda *arrays: list(compiled(list(arrays)).to_tuple())
