"""PyTorch's older ONNX exporter, which is built on TorchScript."""

import io
from typing import Any

import torch


def export(function: Any, inputs: list[Any], members: dict[str, Any], opset: Any) -> bytes:
    class Model(torch.nn.Module):  # type: ignore[misc]
        def forward(self, *inputs: Any) -> Any:
            return function(*inputs)

    model = Model().eval()
    for name, member in members.items():
        setattr(model, name, member)
    file = io.BytesIO()
    torch.onnx.export(model, tuple(inputs), file, dynamo=False, opset_version=opset)
    return file.getvalue()
