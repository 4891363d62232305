"""Worker hooks for ONNX Runtime. What an operator takes, and the shape that it declares, come from the onnx package."""

from __future__ import annotations

import functools
import itertools
import runpy
from pathlib import Path
from typing import Any
from unittest import mock

import onnx
import onnxruntime

OPTIONS: dict[str, Any] = globals()["OPTIONS"]  # Given by the worker.
_OLDEST_OPSET = 7
_SCHEMAS = runpy.run_path(str(Path(__file__).with_name("schemas.py")))


def _can_load(version: int, provider: Any = "CPUExecutionProvider") -> bool:
    """Whether a trivial model of this opset gets a session on that provider."""
    x, y = (onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1]) for name in "xy")
    graph = onnx.helper.make_graph([onnx.helper.make_node("Relu", ["x"], ["y"])], "probe", [x], [y])
    opsets = [onnx.helper.make_opsetid("", version)]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # No thread pool, as the worker has yet to fork.
    try:
        ir_version = max(onnx.helper.find_min_ir_version_for(opsets), 4)
        model = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=ir_version)
        session = onnxruntime.InferenceSession(model.SerializeToString(), options, [provider])
    except Exception:
        return False
    return provider == "CPUExecutionProvider" or provider[0] in session.get_providers()


@functools.cache
def opset() -> int:
    # Refusals come back as exceptions; logged as well, they fill megabytes.
    onnxruntime.set_default_logger_severity(4)
    versions = f"onnxruntime {onnxruntime.__version__} with onnx {onnx.__version__}"
    newest = next(filter(_can_load, range(onnx.defs.onnx_opset_version(), _OLDEST_OPSET - 1, -1)), None)
    if newest is None:
        raise RuntimeError(f"{versions} loads no model at any opset")
    chosen: int = OPTIONS["opset"] or newest
    if not _OLDEST_OPSET <= chosen <= newest:
        raise ValueError(f"{versions} runs opsets {_OLDEST_OPSET} to {newest}, not {chosen}")
    return chosen


def devices() -> list[str]:
    if "CUDAExecutionProvider" not in onnxruntime.get_available_providers():
        return ["cpu"]
    usable = itertools.takewhile(lambda n: _can_load(opset(), ("CUDAExecutionProvider", {"device_id": n})), range(64))
    return ["cpu", *(f"cuda:{number}" for number in usable)]


def device_of(tensor: Any) -> str:
    # Results are NumPy arrays, but the session forbids the CPU provider: a node that the GPU cannot run raises.
    return str(OPTIONS["device"])


def has(api: str) -> bool:
    return bool(_SCHEMAS["has"](api, opset()))


def signature(api: str) -> Any:
    return _SCHEMAS["signature"](api, opset())


def infer(program: dict[str, Any], x: Any, symbolic: list[int]) -> list[int | None] | None:
    with mock.patch.object(onnxruntime, "InferenceSession", wraps=onnxruntime.InferenceSession) as sessions:
        try:
            program["operator"](x, *program["others"])
        except Exception:
            return None
    if sessions.call_count != 1:
        return None
    model = onnx.load_from_string(sessions.call_args.args[0])
    concrete = _declared_shape(model, {})
    if concrete is None or not symbolic:
        return concrete
    sizes = {f"axis{axis}": x.shape[axis] for axis in symbolic}
    for axis, name in zip(symbolic, sizes):
        model.graph.input[0].type.tensor_type.shape.dim[axis].dim_param = name
    # ONNX passes symbols through but does no arithmetic on them, so other lengths are those it declares for x itself.
    general = _declared_shape(model, sizes) or concrete
    return [fallback if length is None else length for length, fallback in zip(general, concrete)]


def _declared_shape(model: Any, sizes: dict[str, int]) -> list[int | None] | None:
    declared = onnx.shape_inference.infer_shapes(model).graph.output[0].type.tensor_type
    if not declared.HasField("shape"):
        return None
    return [dim.dim_value if dim.HasField("dim_value") else sizes.get(dim.dim_param) for dim in declared.shape.dim]
