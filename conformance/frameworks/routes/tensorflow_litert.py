"""TensorFlow's converter for LiteRT, with the built-in operators only, and LiteRT's interpreter."""

from typing import Any

import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter


def export(function: Any, inputs: list[Any], members: dict[str, Any], opset: Any, open_axes: Any = None) -> Any:
    shapes = [
        [None if axis in axes else size for axis, size in enumerate(x.shape)]
        for x, axes in zip(inputs, open_axes or [()] * len(inputs))
    ]
    signature = [tf.TensorSpec(shapes[i], x.dtype, f"x{i}") for i, x in enumerate(inputs)]
    module = tf.Module()
    # A module does not see the variables inside a Keras layer, and the converter would leave them uninitialised.
    module.weights = [weight.value for member in members.values() for weight in getattr(member, "weights", [])]
    traced = tf.function(function, autograph=False).get_concrete_function(*signature)
    converter = tf.lite.TFLiteConverter.from_concrete_functions([traced], module)
    if any(node.type.startswith("FakeQuant") for node in traced.graph.get_operations()):
        converter.optimizations = [tf.lite.Optimize.DEFAULT]  # Only then does it compute on those grids, in int8.
    runner = Interpreter(model_content=converter.convert()).get_signature_runner()

    def run(*tensors: Any) -> list[Any]:
        outputs = runner(**{f"x{i}": x.numpy() for i, x in enumerate(tensors)})
        return [outputs[f"output_{i}"] for i in range(len(outputs))]

    return run
