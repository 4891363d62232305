"""Writes seeded random ONNX models into a folder, and prints the shapes that ONNX Runtime computes at each layer.

Run in a process of its own: `python generate_onnx.py FOLDER COUNT`. It imports each model too, as that would otherwise
start a process for each.
"""

import json
import os
import random
import sys
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import msgspec
import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from conformance.importers.onnx_file import read_onnx

CHANNELS = 2


def window(rng, op, opset, axes):
    kernel = [rng.randint(1, 3) for _ in range(axes)]
    given = {"kernel_shape": kernel, "strides": [rng.randint(1, min(size + 1, 3)) for size in kernel]}
    if rng.random() < 0.3:
        # ONNX Runtime departs from the specification where SAME meets a dilation, or a stride above the kernel.
        given |= {"auto_pad": rng.choice(["SAME_UPPER", "SAME_LOWER"]), "strides": [min(k, 2) for k in kernel]}
        if op == "ConvTranspose" and rng.random() < 0.5:
            given["output_padding"] = [rng.randrange(stride) for stride in given["strides"]]
        return given
    given["pads"] = [rng.randrange(size) for size in kernel * 2]
    if opset >= {"MaxPool": 10, "AveragePool": 10, "LpPool": 18}.get(op, 99):
        given["ceil_mode"] = rng.randint(0, 1)
    if opset >= {"MaxPool": 10, "AveragePool": 19, "LpPool": 18}.get(op, 1) and rng.random() < 0.3:
        given["dilations"] = [rng.randint(1, 2) for _ in kernel]
    if op == "ConvTranspose":
        given["output_padding"] = [rng.randrange(stride) for stride in given["strides"]]
    return given


def constant(name, array):
    return helper.make_node("Constant", [], [name], value=numpy_helper.from_array(array))


def unpool(rng, axes, source, result):
    """All its indices are 0. The output's shape, if it is given, is computed from the input's, as exporters do."""
    kernel = [rng.randint(1, 3) for _ in range(axes)]
    given = {"kernel_shape": kernel, "strides": kernel, "pads": [rng.randrange(size) // 2 for size in kernel * 2]}
    shape, indices, steps, wanted = (f"{result}_{name}" for name in ("shape", "indices", "steps", "wanted"))
    nodes = [
        helper.make_node("Shape", [source], [shape]),
        helper.make_node("ConstantOfShape", [shape], [indices], value=numpy_helper.from_array(np.array([0]))),
    ]
    if rng.random() < 0.5:
        return [*nodes, helper.make_node("MaxUnpool", [source, indices], [result], **given)]
    nodes += [constant(steps, np.array([1, 1, *kernel])), helper.make_node("Mul", [shape, steps], [wanted])]
    return [*nodes, helper.make_node("MaxUnpool", [source, indices, wanted], [result], **given)]


def layer(rng, opset, axes, source, result):
    """Nodes from `source` to `result`. The last is the layer itself."""
    op = rng.choice(["MaxPool", "MaxPool", "AveragePool", "LpPool", "Pad", "Conv", "ConvTranspose", "MaxUnpool"])
    if op == "MaxUnpool" and opset >= 11:
        return unpool(rng, axes, source, result)
    op = op.replace("MaxUnpool", "Conv")
    if op == "Pad":
        pads = [width for _ in "be" for width in (0, 0, *(rng.randint(0, 2) for _ in range(axes)))]
        if opset < 11:
            return [helper.make_node(op, [source], [result], pads=pads)]
        return [constant(f"{result}_pads", np.array(pads)), helper.make_node(op, [source, f"{result}_pads"], [result])]
    given = window(rng, op, opset, axes)
    if "Conv" not in op:
        return [helper.make_node(op, [source], [result], **given)]
    groups = rng.choice([1, CHANNELS])
    kernel = given["kernel_shape"] if rng.random() < 0.5 else given.pop("kernel_shape")
    weights = constant(f"{result}_w", np.ones((CHANNELS, CHANNELS // groups, *kernel), "float32"))
    bias, inputs = constant(f"{result}_b", np.ones(CHANNELS, "float32")), [source, f"{result}_w", f"{result}_b"]
    return [weights, bias, helper.make_node(op, inputs[: rng.randint(2, 3)], [result], group=groups, **given)]


def in_function(rng, nodes, opset, functions):
    """A call for the nodes. Some of the last one's attributes come from the call, and some from defaults."""
    last, passed, defaults = nodes[-1], [], []
    for attribute in last.attribute:
        if (way := rng.choice(["own", "passed", "default", "overridden"])) == "own":
            continue
        formal = onnx.AttributeProto()
        formal.CopyFrom(attribute)
        formal.name = f"the_{attribute.name}"
        (defaults if way == "default" else passed).append(formal)
        if way == "overridden" and attribute.ints:
            defaults.append(helper.make_attribute(formal.name, [1] * len(attribute.ints)))
        attribute.CopyFrom(onnx.AttributeProto(name=attribute.name, type=attribute.type, ref_attr_name=formal.name))
    source, result, name = last.input[0], last.output[0], f"Block{len(functions)}"
    # No operator that is used here changed between these opsets.
    opsets = [helper.make_opsetid("", {17: 16, 20: 19}.get(opset, opset)), helper.make_opsetid("local", 1)]
    required = [one.name for one in passed if one.name not in {default.name for default in defaults}]
    functions.append(helper.make_function("local", name, [source], [result], nodes, opsets, required, defaults))
    call = helper.make_node(name, [source], [result], domain="local")
    call.attribute.extend(passed)
    return [call]


def model_of(rng):
    opset, axes = rng.choice([7, 10, 11, 13, 17, 18, 19, 20, 22]), rng.randint(1, 3)
    nodes, functions, count = [], [], rng.randint(2, 4)
    for number in range(count):
        more = layer(rng, opset, axes, f"v{number}", f"v{number + 1}")
        for _ in range(rng.choice([0, 0, 1, 2]) if opset >= 13 else 0):
            more = in_function(rng, more, opset, functions)
        nodes += more
    shape = [rng.randint(1, 2), CHANNELS, *(rng.randint(9, 24) for _ in range(axes))]
    is_open = rng.random() < 0.5
    declared = ["n", CHANNELS, *"hwd"[:axes]] if is_open else shape
    x = helper.make_tensor_value_info("v0", onnx.TensorProto.FLOAT, declared)
    outputs = [helper.make_tensor_value_info(f"v{number + 1}", onnx.TensorProto.FLOAT, None) for number in range(count)]
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("local", 1)]
    graph = helper.make_graph(nodes, "generated", [x], outputs)
    return helper.make_model(graph, opset_imports=opsets, functions=functions, ir_version=10), opset, shape, is_open


def main(folder, count):
    onnxruntime.set_default_logger_severity(4)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.graph_optimization_level = (
        1,
        onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL,
    )
    for seed in range(count):
        model, opset, shape, is_open = model_of(random.Random(seed))
        onnx.save(model, path := folder / f"model{seed}.onnx")
        try:
            outputs = onnxruntime.InferenceSession(path, options).run(None, {"v0": np.ones(shape, "float32")})
        except Exception:  # The input has become smaller than a window.
            continue
        readings = read_onnx(str(path), [tuple(shape)] if is_open else [])
        computed = [shape, *(output.shape for output in outputs)]
        seen = {"seed": seed, "opset": opset, "functions": len(model.functions), "shapes": computed}
        print(json.dumps(seen | {"readings": msgspec.to_builtins(readings)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
