"""The source text that turns a call such as `onnx.MaxPool(x, ...)` into a model and runs it."""

import json
from functools import partial
from textwrap import indent
from typing import Any

from conformance.adapters import Arguments, Call, Dialect, Options, Symbol, literal
from conformance.frameworks.beyond import whole_numbers
from conformance.frameworks.onnxruntime.graph import graph_idioms
from conformance.frameworks.onnxruntime.idioms import idioms
from conformance.frameworks.onnxruntime.quantizing import DEFINITIONS, quantizing
from conformance.frameworks.onnxruntime.resizing import AT_OPSET_10
from conformance.frameworks.spellings import operands_by_position, without_tf32

MODES = ("optimized", "unoptimized")
# For source that is written without an installed version to ask: the first opset with every attribute we use.
PORTABLE_OPSET = 19
LAST_OPSET_OF_UPSAMPLE = 9

BUILDING = '''\
def run_node(op_type, x, *constants, outputs=1, opset={opset}, **attributes):
    """Runs one ONNX operator on NumPy arrays. A constant of None leaves that input out."""
    names = ["" if array is None else f"c{{i}}" for i, array in enumerate(constants)]
    results = [f"y{{i}}" for i in range(outputs)]
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node(op_type, ["x", *names], results, **attributes)],
        op_type,
        [onnx.helper.make_tensor_value_info("x", onnx.helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)],
        [onnx.helper.make_empty_tensor_value_info(name) for name in results],
        [onnx.numpy_helper.from_array(np.asarray(array), name) for name, array in zip(names, constants) if name],
    )
    opsets = [onnx.helper.make_opsetid("", opset)]
    ir_version = max(onnx.helper.find_min_ir_version_for(opsets), 4)
    opsets += [onnx.helper.make_opsetid(attributes["domain"], 1)] if "domain" in attributes else []
    model = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=ir_version)
'''
"""The start of `run_node`, as far as its `model`."""
_IMPORTS = "import ctypes\n\nimport onnx\nimport onnxruntime\n\n\n" + BUILDING
_IMPORTS += """\
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
{settings}    session = onnxruntime.InferenceSession(model.SerializeToString(), options, [{provider}])
    if x.dtype.name == "bfloat16":  # session.run converts it neither way
        value = onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type(x.copy(), onnx.TensorProto.BFLOAT16)
        y, *rest = session.run_with_ort_values(None, {{"x": value}})
        data = np.frombuffer(ctypes.string_at(y.data_ptr(), y.tensor_size_in_bytes()), x.dtype)
        arrays = [data.reshape(y.shape()), *(other.numpy() for other in rest)]
    else:
        arrays = session.run(None, {{"x": x}})
    return arrays[0] if outputs == 1 else tuple(arrays)
"""
_LOADING_CUDA = 'if hasattr(onnxruntime, "preload_dlls"):\n    onnxruntime.preload_dlls()'
_DECLARING = """\
from unittest import mock

with mock.patch.object(onnxruntime, "InferenceSession", wraps=onnxruntime.InferenceSession) as sessions:
    run(x)
model = onnx.shape_inference.infer_shapes(onnx.load_from_string(sessions.call_args.args[0]))
print("declared", [axis.dim_value for axis in model.graph.output[0].type.tensor_type.shape.dim])"""


def dialect(options: Options) -> Dialect:
    opset, settings, provider = options.opset or PORTABLE_OPSET, "", '"CPUExecutionProvider"'
    if options.mode == "unoptimized":
        settings += "options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL\n"
    if options.device != "cpu":
        settings += 'options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")\n'
        chosen = {"device_id": int(options.device.partition(":")[2] or 0)}
        chosen |= {"use_tf32": 0} if options.precision == "float32" else {}
        provider = f'("CUDAExecutionProvider", {json.dumps(chosen)})'
    grids = quantizing(opset, has_qlinear=options.device == "cpu" and options.mode == "optimized")
    return Dialect(
        _IMPORTS.format(opset=opset, settings=indent(settings, "    "), provider=provider),
        setup="" if options.device == "cpu" else _LOADING_CUDA,
        environment=without_tf32(options),
        declaring=_DECLARING,
        statement=partial(_statement, "run_node", opset),
        idioms=idioms(opset),
        quantizing=grids,
        graph=Dialect(
            "import onnx\nimport onnxruntime",
            statement=partial(_statement, "graph.node", opset),
            idioms=graph_idioms(idioms(opset), opset, indent(settings, "    "), provider) | DEFINITIONS,
            quantizing=grids,
        ),
    )


def _statement(function: str, usual_opset: int, call: Call) -> str:
    op_type, opset = call.api.removeprefix("onnx."), call.opset or usual_opset
    inputs, keywords = operands_by_position(call)
    keywords.pop("B", None)
    if op_type == "MaxUnpool" and (shape := keywords.pop("output_shape", None)) is not None:
        inputs.append(Symbol(f"np.array({literal(shape)}, np.int64)"))
    elif op_type == "Pad" and opset >= 11:
        inputs += _pad_inputs(keywords)
    elif op_type == "Pad":
        for name in ("constant_value", "value"):
            if type(fill := keywords.pop(name, None)) in (int, float):
                keywords["value"] = float(fill)
    elif op_type == "Resize":
        inputs += _resize_inputs(keywords, opset)
    elif op_type == "Upsample":
        opset = min(opset, LAST_OPSET_OF_UPSAMPLE)
        inputs += _upsample_inputs(keywords, opset)
    if (call.opset or opset != usual_opset) and function == "run_node":  # A graph has one for all its nodes.
        keywords["opset"] = opset
    return f"{function}({Arguments((op_type, *inputs), tuple(keywords.items()))})"


def _pad_inputs(keywords: dict[str, Any]) -> list[Symbol | None]:
    """Takes Pad's constant inputs out of the keywords."""
    return _inputs(keywords, pads="np.int64", constant_value="x.dtype", axes="np.int64")


def _resize_inputs(keywords: dict[str, Any], opset: int) -> list[Symbol | None]:
    """Takes Resize's inputs out of the keywords, and leaves those as that opset spells them."""
    for name in ("cubic_coeff_a", "extrapolation_value"):
        if type(keywords.get(name)) is int:
            keywords[name] = float(keywords[name])
    if opset < 18 and whole_numbers(keywords.get("sizes")) and whole_numbers(keywords.get("axes")):
        given = f"dict(zip(np.arange(len(x.shape))[{list(keywords['axes'])}], {literal(keywords['sizes'])}))"
        keywords["sizes"] = Symbol(f"[{given}.get(*axis) for axis in enumerate(x.shape)]")
        del keywords["axes"]
    if opset < 11:
        # An attribute that it lacks stays unless it says what that opset does, so that the node is refused.
        keywords.setdefault("coordinate_transformation_mode", "half_pixel")
        if keywords.get("mode", "nearest") == "nearest":
            keywords.setdefault("nearest_mode", "round_prefer_floor")
        for name in [name for name, value in AT_OPSET_10.items() if keywords.get(name) == value]:
            del keywords[name]
        return _inputs(keywords, scales="np.float32", sizes="np.int64")
    if opset < 13:
        keywords.update({name: [] for name in ("roi", "scales") if keywords.get(name) is None})
    return _inputs(keywords, roi="np.float32", scales="np.float32", sizes="np.int64")


def _upsample_inputs(keywords: dict[str, Any], opset: int) -> list[Symbol | None]:
    """Its scales are an attribute before opset 9."""
    if opset < 9 and isinstance(scales := keywords.get("scales"), list | tuple):
        keywords["scales"] = [float(one) if type(one) is int else one for one in scales]
        return []
    return _inputs(keywords, scales="np.float32")


def _inputs(keywords: dict[str, Any], **dtypes: str) -> list[Symbol | None]:
    """Takes these constant inputs out of the keywords."""
    inputs = [
        None if (value := keywords.pop(name, None)) is None else Symbol(f"np.array({literal(value)}, {dtype})")
        for name, dtype in dtypes.items()
    ]
    while inputs and inputs[-1] is None:
        inputs.pop()
    return inputs
