"""ONNX Runtime on the CPU, with its default optimisations."""

from typing import Any

import onnxruntime


def load(model: bytes) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    return lambda *arrays: session.run(None, {one.name: x for one, x in zip(session.get_inputs(), arrays)})
