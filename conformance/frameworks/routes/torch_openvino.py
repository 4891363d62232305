"""OpenVINO's own converter for PyTorch, run on the CPU."""

import sys
from typing import Any

sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # Older versions ignore the variable that opts out.

import openvino  # noqa: E402
import torch  # noqa: E402

CONFIG: dict[str, str] = {}


def settings() -> dict[str, str]:
    usual = openvino.Core().get_property("CPU", "INFERENCE_PRECISION_HINT").get_type_name()
    return {"INFERENCE_PRECISION_HINT": usual, **CONFIG}


def export(function: Any, inputs: list[Any], members: dict[str, Any], opset: Any, open_axes: Any = None) -> Any:
    class Model(torch.nn.Module):  # type: ignore[misc]
        def forward(self, *inputs: Any) -> Any:
            return function(*inputs)

    model = Model().eval()
    for name, member in members.items():
        setattr(model, name, member)
    shapes = [
        [-1 if axis in axes else size for axis, size in enumerate(x.shape)]
        for x, axes in zip(inputs, open_axes or [()] * len(inputs))
    ]
    converted = openvino.convert_model(
        model, example_input=tuple(inputs), input=list(map(openvino.PartialShape, shapes))
    )
    compiled = openvino.compile_model(converted, "CPU", CONFIG)
    return lambda *tensors: compiled([x.numpy() for x in tensors]).to_tuple()
