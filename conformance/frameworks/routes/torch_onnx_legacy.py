"""PyTorch's older ONNX exporter, which is built on TorchScript."""

import io
from typing import Any

import torch


def export(function: Any, inputs: list[Any], members: dict[str, Any], opset: Any, open_axes: Any = None) -> bytes:
    class Model(torch.nn.Module):  # type: ignore[misc]
        def forward(self, *inputs: Any) -> Any:
            return function(*inputs)

    model = Model().eval()
    for name, member in members.items():
        setattr(model, name, member)
    file = io.BytesIO()
    sizes = {f"x{i}": {axis: f"x{i}_{axis}" for axis in axes} for i, axes in enumerate(open_axes or ())}
    torch.onnx.export(
        model, tuple(inputs), file, dynamo=False, opset_version=opset, input_names=list(sizes), dynamic_axes=sizes
    )
    return file.getvalue()
