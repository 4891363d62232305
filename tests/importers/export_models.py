"""Exports real models into a folder, with the shapes that the framework itself saw at each layer.

Run in a process of its own: `python export_models.py keras|applications|torch FOLDER`.
"""

import json
import sys
from pathlib import Path


def export_keras(folder):
    import keras
    from keras import layers

    def seen(model):
        return {layer.name: list(layer.input.shape) for layer in model.layers[1:] if hasattr(layer, "input")}

    sequential = keras.Sequential(
        [
            keras.Input((33, 40, 3)),
            layers.ZeroPadding2D(((1, 2), (0, 3)), name="pad"),
            layers.Conv2D(4, 3, strides=2, padding="same", activation="relu", name="conv"),
            layers.BatchNormalization(),
            layers.ReLU(),
            layers.MaxPooling2D(3, 2, "same", name="stem"),
            layers.Conv2DTranspose(5, 3, strides=2, padding="same", output_padding=0, name="up"),
            layers.SeparableConv2D(3, 2, name="separable"),
            layers.Dropout(0.1),
            layers.AveragePooling2D(2, name="transition"),
            layers.DepthwiseConv2D(2, depth_multiplier=2, dilation_rate=2, name="depthwise"),
            layers.UpSampling2D((2, 1)),
            layers.Cropping2D(1, name="crop"),
            layers.Dense(6),
            layers.Reshape((-1, 3)),
            layers.Permute((2, 1)),
            layers.MaxPooling1D(2, data_format="channels_first", name="row"),
            layers.Conv1D(2, 2, padding="causal", dilation_rate=2, name="causal"),
            layers.GlobalAveragePooling1D(name="head"),
        ]
    )
    sequential.save(folder / "sequential.keras")

    inner = keras.Sequential([layers.Activation("relu"), layers.MaxPooling2D(2, name="inside")], name="block")
    shared = layers.AveragePooling2D(2, 1, name="shared")
    x = keras.Input((12, 10, 2))
    y = shared(shared(inner(x)))
    y = layers.MaxPooling2D(1, name="first")(y)
    y = layers.MaxPooling2D(1, name="second")(y)
    y = layers.Lambda(lambda t: t * 2, name="opaque")(y)
    y = keras.ops.pad(y, [[0, 0], [1, 1], [2, 0], [0, 0]], mode="reflect")
    y = keras.ops.max_pool(y, 2)
    y = layers.GlobalMaxPooling2D(name="half", dtype="mixed_float16")(y)
    video, free = keras.Input((4, 6, 8, 3)), keras.Input((None, None, 3))
    frames = layers.TimeDistributed(layers.MaxPooling2D(2, name="frame"), name="frames")(video)
    keras.Model([x, video, free], [y, frames, layers.MaxPooling2D(3, name="any size")(free)]).save(
        folder / "nested.keras"
    )
    branching(keras, (None, None, 3)).save(folder / "open.keras")
    return seen(sequential) | {"open": input_shapes(branching(keras, (37, 50, 3)))}


def branching(keras, shape):
    layers = keras.layers
    x = keras.Input((None, None, 4))
    fine = layers.MaxPooling2D(2, name="fine")(x)
    backbone = keras.Model(x, [fine, layers.Conv2D(4, 3, 2, name="coarse")(fine)], name="backbone")
    shared, image = layers.AveragePooling2D(3, 2, "same", name="shared"), keras.Input(shape)
    y = layers.Conv2D(4, 3, 2, "same", name="stem")(layers.Rescaling(0.5)(image))
    y = shared(layers.ZeroPadding2D(((0, 1), (2, 0)), name="between")(shared(y)))
    gate = layers.Reshape((1, 1, 4))(layers.GlobalAveragePooling2D(name="squeeze")(y))
    y = layers.UpSampling2D(3)(layers.Multiply()([gate, y]) + keras.ops.relu(y))
    fine, coarse = backbone(y)
    y = layers.MaxPooling2D(1, name="joined")(layers.Concatenate()([coarse, coarse]))
    return keras.Model(image, [y, layers.MaxPooling2D(1, 2, name="side")(fine)])


def input_shapes(model):
    """By the layer's name, for each call."""
    calls = {layer.name: [node.input_tensors for node in layer._inbound_nodes] for layer in model.layers}
    return {name: [[1, *tensors[0].shape[1:]] for tensors in each if tensors] for name, each in calls.items()}


def export_applications(folder):
    import keras

    seen = {}
    for name in ("EfficientNetV2B0", "MobileNetV2", "InceptionV3", "DenseNet121", "ResNet50"):
        model = getattr(keras.applications, name)(include_top=False, weights=None, input_shape=(None, None, 3))
        model.save(folder / f"{name}.keras")
        seen[name] = input_shapes(keras.models.clone_model(model, keras.Input((227, 227, 3))))
    return seen


def export_torch(folder):
    import torch
    from torch import nn

    model = nn.Sequential()
    for name, layer in {
        "mirror": nn.ReflectionPad2d((1, 2, 3, 0)),
        "conv": nn.Conv2d(3, 4, 3),
        "stem": nn.MaxPool2d(2, 2, 1, ceil_mode=True),
        "fill": nn.ConstantPad2d((0, 1, -1, 2), 1.5),
        "branch": nn.AvgPool2d(3, 1, 1),
        "again": nn.AvgPool2d(3, 1, 1),
        "head": nn.AdaptiveAvgPool2d(1),
    }.items():
        model.add_module(name, layer)
    x = torch.zeros(1, 3, 16, 20)
    for opset in (10, 17):
        options = {"input_names": ["x"], "dynamic_axes": {"x": {0: "batch"}}, "opset_version": opset, "dynamo": False}
        torch.onnx.export(model, (x,), folder / f"opset{opset}.onnx", **options)
    seen = {}
    for name, layer in model.named_children():
        seen[name] = list(x.shape)
        x = layer(x)
    return seen


if __name__ == "__main__":
    folder = Path(sys.argv[2])
    seen = {"keras": export_keras, "applications": export_applications, "torch": export_torch}[sys.argv[1]](folder)
    (folder / "seen.json").write_text(json.dumps(seen))
