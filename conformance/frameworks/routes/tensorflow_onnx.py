"""tf2onnx, on a traced function."""

from typing import Any

import tensorflow as tf
import tf2onnx


def export(function: Any, inputs: list[Any], members: dict[str, Any], opset: Any, open_axes: Any = None) -> bytes:
    shapes = [
        [None if axis in axes else size for axis, size in enumerate(x.shape)]
        for x, axes in zip(inputs, open_axes or [()] * len(inputs))
    ]
    signature = [tf.TensorSpec(shape, x.dtype) for shape, x in zip(shapes, inputs)]
    model, _ = tf2onnx.convert.from_function(tf.function(function, autograph=False), signature, opset=opset)
    return bytes(model.SerializeToString())
