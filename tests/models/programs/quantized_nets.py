"""Quantised models, as their frameworks' own tools make them. As a program, it writes the files asked for."""

import sys
from pathlib import Path

import numpy as np


def padded_max():
    import keras

    pad = keras.layers.Lambda(
        lambda x: keras.ops.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]], constant_values=np.finfo("float32").min),
        name="pad",
    )
    return keras.Sequential([keras.Input((4, 4, 1), 1), pad, keras.layers.MaxPool2D(3, 2, name="pool")])


def save_padded_max():
    import tensorflow as tf

    x, net = np.arange(1, 17, dtype="float32").reshape(1, 4, 4, 1), padded_max()
    traced = tf.function(lambda x: net(x)).get_concrete_function(tf.TensorSpec(x.shape))
    converter = tf.lite.TFLiteConverter.from_concrete_functions([traced], tf.Module())
    converter.optimizations, converter.representative_dataset = [tf.lite.Optimize.DEFAULT], lambda: [[x]]
    Path("padded_max.tflite").write_bytes(converter.convert())
    np.savez("x.npz", x)


def small():
    import torch
    from torch import nn

    torch.manual_seed(0)
    net = nn.Sequential()
    net.conv, net.relu, net.pool = nn.Conv2d(3, 8, 3), nn.ReLU(), nn.AvgPool2d(3, 2, 1, count_include_pad=False)
    net.last = nn.Conv2d(8, 4, 3)
    return net.eval()


def small_in_torch():
    import torch
    from torch.ao import quantization

    net = quantization.QuantWrapper(quantization.fuse_modules(small(), ["conv", "relu"]))
    net.qconfig = quantization.get_default_qconfig("qnnpack")
    net = quantization.prepare(net.eval())
    net(torch.randn(4, 3, 16, 16))
    return quantization.convert(net)


def save_resnet18():
    """Beside the sound file, one whose grid after a layer is too narrow, and one whose weights' scale is wrong."""
    import onnx
    import real_nets
    import torch
    from onnxruntime import quantization

    images = np.random.default_rng(0).standard_normal((5, 1, 3, 96, 96), "float32")
    torch.onnx.export(real_nets.resnet18(), torch.tensor(images[0]), "float.onnx", input_names=["x"], dynamo=False)
    np.savez("x.npz", images[0])

    class Reader(quantization.CalibrationDataReader):
        def __init__(self):
            self.left = iter(images)

        def get_next(self):
            return next(({"x": x} for x in self.left), None)

    quantization.quantize_static("float.onnx", "sound.onnx", Reader(), activation_type=quantization.QuantType.QUInt8)
    quantization.quantize_static(
        "float.onnx",
        "operators.onnx",
        Reader(),
        quantization.QuantFormat.QOperator,
        activation_type=quantization.QuantType.QUInt8,
    )
    for file, factor in (("narrow.onnx", 1 / 8), ("wide.onnx", 40), ("weights.onnx", 2)):
        model = onnx.load("sound.onnx")
        conv = next(node for node in model.graph.node if node.name.endswith("layer3.0/conv1/Conv"))
        is_chosen = (
            (lambda node: node.output[0] == conv.input[1])  # noqa: B023
            if file == "weights.onnx"
            else (lambda node: node.input[0] == conv.output[0])  # noqa: B023
        )
        scale = next(filter(is_chosen, model.graph.node)).input[1]
        tensor = next(one for one in model.graph.initializer if one.name == scale)
        tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor) * np.float32(factor), scale))
        onnx.save(model, file)


if __name__ == "__main__":
    globals()[f"save_{sys.argv[1]}"]()
