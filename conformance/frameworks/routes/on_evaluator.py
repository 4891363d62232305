"""The evaluator that comes with the onnx package."""

from typing import Any

import onnx.reference


def load(model: bytes) -> Any:
    parsed = onnx.load_from_string(model)
    stored = {tensor.name for tensor in parsed.graph.initializer}
    names = [one.name for one in parsed.graph.input if one.name not in stored]
    evaluator = onnx.reference.ReferenceEvaluator(parsed)
    return lambda *arrays: evaluator.run(None, dict(zip(names, arrays)))
