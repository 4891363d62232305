"""tf2onnx, on a traced function."""

from typing import Any

import tensorflow as tf
import tf2onnx


def export(function: Any, inputs: list[Any], members: dict[str, Any], opset: Any) -> bytes:
    signature = [tf.TensorSpec(x.shape, x.dtype) for x in inputs]
    model, _ = tf2onnx.convert.from_function(tf.function(function, autograph=False), signature, opset=opset)
    return bytes(model.SerializeToString())
