"""PyTorch's ONNX exporter, which is built on `torch.export`."""

from typing import Any

import torch


def export(function: Any, inputs: list[Any], members: dict[str, Any], opset: Any, open_axes: Any = None) -> bytes:
    class Model(torch.nn.Module):  # type: ignore[misc]
        def forward(self, *inputs: Any) -> Any:
            return function(*inputs)

    model = Model().eval()
    for name, member in members.items():
        setattr(model, name, member)
    sizes = open_axes and {"inputs": tuple(dict.fromkeys(axes, torch.export.Dim.AUTO) for axes in open_axes)}
    program = torch.onnx.export(
        model, tuple(inputs), dynamo=True, opset_version=opset, dynamic_shapes=sizes, verbose=False
    )
    return bytes(program.model_proto.SerializeToString())
