"""Saves the small network as each kind of file, into the working directory: `save_files.py torch|keras`."""

import sys

import small_net

if sys.argv[1] == "torch":
    sys.modules["openvino_telemetry"] = None
    import openvino
    import torch

    model, example = small_net.in_torch().eval(), (torch.ones(2, 3, 16, 16),)
    torch.export.save(torch.export.export(model, example, dynamic_shapes=[{0: torch.export.Dim.AUTO}]), "net.pt2")
    sizes = {"input_names": ["x"], "dynamic_axes": {"x": [0, 2, 3]}}
    torch.onnx.export(model, example, "net.onnx", dynamo=False, opset_version=17, **sizes)
    openvino.save_model(openvino.convert_model("net.onnx"), "net.xml", compress_to_fp16=False)
    openvino.save_model(openvino.convert_model("net.onnx"), "halved.xml")
    model.pool.count_include_pad = False
    torch.onnx.export(model, example, "stale.onnx", dynamo=False, opset_version=17, **sizes)
else:
    from pathlib import Path

    import tensorflow as tf

    small_net.in_keras().save("net.keras")
    for name, model in (("net", small_net.in_keras()), ("same", small_net.in_keras_with_same_padding())):
        Path(f"{name}.tflite").write_bytes(tf.lite.TFLiteConverter.from_keras_model(model).convert())
