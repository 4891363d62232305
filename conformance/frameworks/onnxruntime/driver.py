"""Worker hooks for ONNX Runtime. What an operator takes, and the shape that it declares, come from the onnx package."""

from __future__ import annotations

import functools
import itertools
import runpy
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import onnxruntime

# isort: split
# Second, so that a user who has neither is told to install both.
import onnx

OPTIONS: dict[str, Any] = globals()["OPTIONS"]  # Given by the worker.
_OLDEST_OPSET, _PADS_AS_INPUT = 7, 11
_SCHEMAS = runpy.run_path(str(Path(__file__).with_name("schemas.py")))
_CUDA = "CUDAExecutionProvider"
_PROBES: dict[str, tuple[dict[str, Any], list[Any]]] = {
    "Relu": ({}, []),
    "MaxPool": ({"kernel_shape": [2, 2]}, []),
    "AveragePool": ({"kernel_shape": [2, 2]}, []),
    "LpPool": ({"kernel_shape": [2, 2]}, []),
    "GlobalMaxPool": ({}, []),
    "GlobalAveragePool": ({}, []),
    "Pad": ({}, [np.array([0, 0, 1, 1] * 2, np.int64)]),
    "Conv": ({}, [np.ones((1, 1, 2, 2), np.float32)]),
    "ConvTranspose": ({}, [np.ones((1, 1, 2, 2), np.float32)]),
}
"""The attributes and further inputs of a plainest node."""


def _can_load(version: int, op_type: str = "Relu", gpu: int | None = None) -> bool:
    """Whether a model of one such node gets a session: on the CPU, or with that GPU alone."""
    helper, (attributes, arrays) = onnx.helper, _PROBES[op_type]
    constants = [onnx.numpy_helper.from_array(array, "constant") for array in arrays]
    node = helper.make_node(op_type, ["x", *(constant.name for constant in constants)], ["y"], **attributes)
    x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [1, 1, 4, 4])
    graph = helper.make_graph([node], "probe", [x], [helper.make_empty_tensor_value_info("y")], constants)
    opsets = [helper.make_opsetid("", version)]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # No thread pool, as the worker has yet to fork.
    if gpu is not None:
        _load_cuda()
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    provider = "CPUExecutionProvider" if gpu is None else (_CUDA, {"device_id": gpu})
    try:
        model = helper.make_model(
            graph, opset_imports=opsets, ir_version=max(helper.find_min_ir_version_for(opsets), 4)
        )
        session = onnxruntime.InferenceSession(model.SerializeToString(), options, [provider])
    except Exception:
        return False
    return gpu is None or _CUDA in session.get_providers()


@functools.cache
def _load_cuda() -> None:
    """The provider does not look among pip's packages for CUDA and cuDNN by itself."""
    if hasattr(onnxruntime, "preload_dlls"):  # From 1.21.
        onnxruntime.preload_dlls()


@functools.cache
def opset() -> int:
    # Refusals come back as exceptions; logged as well, they fill megabytes.
    onnxruntime.set_default_logger_severity(4)
    versions = f"onnxruntime {onnxruntime.__version__} with onnx {onnx.__version__}"
    newest = next(filter(_can_load, range(onnx.defs.onnx_opset_version(), _OLDEST_OPSET - 1, -1)), None)
    if newest is None:
        raise RuntimeError(f"{versions} loads no model at any opset")
    asked = OPTIONS["opset"] or min(OPTIONS["default_opset"] or 0, newest)
    chosen: int = asked or (newest if OPTIONS["device"] == "cpu" else _best_on_gpu(newest))
    if not _OLDEST_OPSET <= chosen <= newest:
        raise ValueError(f"{versions} runs opsets {_OLDEST_OPSET} to {newest}, not {chosen}")
    return chosen


def _best_on_gpu(newest: int) -> int:
    """The newest opset of those at which the most operators have a CUDA kernel. Kernels lag behind the CPU's."""
    if _CUDA not in onnxruntime.get_available_providers():
        return newest
    gpu = int(OPTIONS["device"].partition(":")[2] or 0)
    versions = range(newest, _PADS_AS_INPUT - 1, -1)
    return max(versions, key=lambda version: sum(_can_load(version, op_type, gpu) for op_type in _PROBES))


def devices() -> list[str]:
    if _CUDA not in onnxruntime.get_available_providers():
        return ["cpu"]
    usable = itertools.takewhile(lambda number: _can_load(_PADS_AS_INPUT, gpu=number), range(64))
    return ["cpu", *(f"cuda:{number}" for number in usable)]


def check_gpu() -> None:
    if _CUDA not in onnxruntime.get_available_providers():
        raise RuntimeError("This ONNX Runtime has no CUDA provider.")


def cuda_version() -> str | None:
    return getattr(onnxruntime, "cuda_version", None) or None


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
