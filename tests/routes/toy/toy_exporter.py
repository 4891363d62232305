"""Traces `fakelib.max_pool1d` into ONNX. It is right unless `TOY_EXPORT` says otherwise."""

import os
from pathlib import Path
from unittest import mock

import fakelib
import onnx

__version__ = os.environ.get("TOY_EXPORTER_VERSION", "1.0")
FAULT = os.environ.get("TOY_EXPORT", "")


def export(function, inputs, members, opset):
    nodes = []

    def node(op_type, *operands, **attributes):
        nodes.append(onnx.helper.make_node(op_type, operands, [f"t{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    class Input(str):
        def __add__(self, other):
            return node("Add", self, other)

    def max_pool1d(x, kernel, stride, padding=0, ceil_mode=False):
        if kernel == 3 and FAULT == "refuses":
            raise NotImplementedError("no translation for a kernel of 3")
        if kernel == 3 and FAULT == "aborts":
            os.abort()
        is_dropped = FAULT == "drops_ceil" or (FAULT == "drops_ceil_in_company" and len(inputs) > 1)
        is_dropped |= fakelib.FAULT == "ignores_ceil" and FAULT != "follows_definition"
        if kernel == 3 and FAULT == "varies" and not Path("varied").exists() and len(inputs) == 1:
            Path("varied").touch()
            x = node("Sin", x)
        window = {"kernel_shape": [kernel], "strides": [max(stride, 1)], "pads": [padding] * 2}
        return node("MaxPool", x, **window, ceil_mode=int(ceil_mode and not is_dropped))

    names = [Input(f"x{number}") for number in range(len(inputs))]
    with mock.patch.object(fakelib, "max_pool1d", max_pool1d):
        results = function(*names)
    graph = onnx.helper.make_graph(
        nodes,
        "toy",
        [onnx.helper.make_tensor_value_info(names[i], onnx.TensorProto.FLOAT, x.shape) for i, x in enumerate(inputs)],
        [onnx.helper.make_empty_tensor_value_info(y) for y in (results if isinstance(results, tuple) else [results])],
    )
    Path("litter").touch()
    if log := os.environ.get("TOY_LOG"):
        with Path(log).open("a") as file:
            print(len(inputs), file=file)
    model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", opset or 22)], ir_version=10)
    return onnx.shape_inference.infer_shapes(model).SerializeToString()
