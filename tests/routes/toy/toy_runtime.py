"""ONNX Runtime, which is right unless `TOY_RUNTIME` says otherwise."""

import os

import onnx
import onnxruntime

__version__ = os.environ.get("TOY_RUNTIME_VERSION", "1.0")
RUNTIME_FAULT = os.environ.get("TOY_RUNTIME", "")


def load(model):
    parsed = onnx.load_from_string(model)
    for attribute in (attribute for node in parsed.graph.node for attribute in node.attribute):
        if attribute.name == "kernel_shape" and attribute.ints == [3] and RUNTIME_FAULT == "refuses":
            raise NotImplementedError("no kernel for a window of 3")
        if attribute.name == "ceil_mode" and RUNTIME_FAULT == "drops_ceil":
            attribute.i = 0
    session = onnxruntime.InferenceSession(parsed.SerializeToString(), providers=["CPUExecutionProvider"])
    names = [one.name for one in session.get_inputs()]
    return lambda *arrays: session.run(None, dict(zip(names, arrays, strict=True)))
