"""MindSpore's own ONNX exporter, which chooses the opset."""

import tempfile
from pathlib import Path
from typing import Any

import mindspore


def export(function: Any, inputs: list[Any], members: dict[str, Any], opset: Any) -> bytes:
    class Model(mindspore.nn.Cell):  # type: ignore[misc]
        def construct(self, *inputs):  # type: ignore[no-untyped-def]
            return function(*inputs)

    model = Model()
    for name, member in members.items():
        setattr(model, name, member)
    with tempfile.TemporaryDirectory() as folder:
        mindspore.onnx.export(model, *inputs, file_name=f"{folder}/model")
        return Path(folder, "model.onnx").read_bytes()
