"""tf2onnx, on a traced function."""

from typing import Any

import onnx
import tensorflow as tf
import tf2onnx


def export(function: Any, inputs: list[Any], members: dict[str, Any], opset: Any, open_axes: Any = None) -> bytes:
    shapes = [
        [None if axis in axes else size for axis, size in enumerate(x.shape)]
        for x, axes in zip(inputs, open_axes or [()] * len(inputs))
    ]
    signature = [tf.TensorSpec(shape, x.dtype) for shape, x in zip(shapes, inputs)]
    traced = tf.function(function, autograph=False)
    model, _ = tf2onnx.convert.from_function(traced, signature, opset=opset)
    # tf2onnx makes an input of each tensor that the function holds, such as a Normalization layer's mean.
    held = {inner.name: outer for outer, inner in traced.get_concrete_function(*signature).graph.captures}
    for one in [one for one in model.graph.input if one.name in held]:
        model.graph.initializer.append(onnx.numpy_helper.from_array(held[one.name].numpy(), one.name))
        model.graph.input.remove(one)
    return bytes(model.SerializeToString())
