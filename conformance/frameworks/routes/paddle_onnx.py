"""paddle2onnx, on a saved static graph."""

import tempfile
from typing import Any

import paddle
import paddle2onnx


def export(function: Any, inputs: list[Any], members: dict[str, Any], opset: Any, open_axes: Any = None) -> bytes:
    class Model(paddle.nn.Layer):  # type: ignore[misc]
        def forward(self, inputs: list[Any]) -> Any:
            return function(*inputs)

    model = Model()
    for name, member in members.items():
        setattr(model, name, member)
    shapes = [
        [None if axis in axes else size for axis, size in enumerate(x.shape)]
        for x, axes in zip(inputs, open_axes or [()] * len(inputs))
    ]
    specs = [paddle.static.InputSpec(shapes[i], x.dtype, f"x{i}") for i, x in enumerate(inputs)]
    with tempfile.TemporaryDirectory() as folder:
        paddle.jit.save(model, f"{folder}/model", [specs])
        # Asked for a file, paddle2onnx would also run an optimiser that installs packages.
        files = f"{folder}/model.json", f"{folder}/model.pdiparams"
        return bytes(paddle2onnx.export(*files, opset_version=opset or 9, auto_upgrade_opset=not opset))
