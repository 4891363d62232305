"""OpenVINO's own converter for PyTorch, run on the CPU."""

import sys
from typing import Any

sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # Older versions ignore the variable that opts out.

import openvino  # noqa: E402
import torch  # noqa: E402


def export(function: Any, inputs: list[Any], members: dict[str, Any], opset: Any) -> Any:
    class Model(torch.nn.Module):  # type: ignore[misc]
        def forward(self, *inputs: Any) -> Any:
            return function(*inputs)

    model = Model().eval()
    for name, member in members.items():
        setattr(model, name, member)
    converted = openvino.convert_model(model, example_input=tuple(inputs), input=[x.shape for x in inputs])
    # On a CPU that has bfloat16, OpenVINO otherwise computes in that.
    compiled = openvino.compile_model(converted, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return lambda *tensors: compiled([x.numpy() for x in tensors]).to_tuple()
