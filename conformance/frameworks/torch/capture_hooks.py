"""Hooks for `conformance capture`. Reading a tensor must leave no trace in a graph that is being made."""

from __future__ import annotations

import functools
import re
import sys
import types
from collections.abc import Iterable
from typing import Any

import torch

_tracing_state = torch._C._get_tracing_state
_ORDINARY = (torch.Tensor, torch.nn.Parameter)
_CHANNELS_LAST = {4: torch.channels_last, 5: torch.channels_last_3d}
_FUNCTION_GUARDS = {
    "func_defaults_manager": "__defaults__",
    "func_kwdefaults_manager": "__kwdefaults__",
    "code_manager": "__code__",
    "closure_manager": "__closure__",
}
_WRAPPERS = ("torch._dynamo.", "torch.export.", "torch._export.")
"""Where the modules are defined that compilers put around a user's model."""
_OPERATOR_NAMESPACES = ("aten", "quantized")


def exempt(code: types.CodeType) -> None:
    frames: Any = getattr(getattr(torch._C, "_dynamo", None), "eval_frame", None)
    if hasattr(frames, "set_code_exec_strategy"):
        skip = frames._FrameAction.SKIP
        frames.set_code_exec_strategy(code, frames._FrameExecStrategy(skip, skip))
    elif hasattr(frames, "skip_code"):
        frames.skip_code(code)
    # Dynamo's guards reach into a function's C structure, which a stand-in lacks. Its attributes say the same.
    manager = getattr(getattr(getattr(torch._C, "_dynamo", None), "guards", None), "GuardManager", None)
    for method, attribute in _FUNCTION_GUARDS.items():
        if hasattr(manager, method):
            setattr(manager, method, _guarding(attribute))


def _guarding(attribute: str) -> Any:
    return lambda manager, *args, **kwargs: manager.getattr_manager(attribute, *args, **kwargs)


def introduce(functions: Iterable[tuple[Any, Any]]) -> None:
    builtins, allow_in_graph = torch.jit._builtins, getattr(sys.modules.get("torch._dynamo"), "allow_in_graph", None)
    for stand_in, function in functions:
        # TorchScript would take it for Python code, and a model that calls such code cannot be saved.
        if operator := builtins._find_builtin(function):
            builtins._register_builtin(stand_in, operator)
        # Dynamo would read a Python function's bytecode, and never call it.
        if allow_in_graph and type(function) is types.FunctionType and function.__module__ == "torch.nn.functional":
            allow_in_graph(stand_in)


def _unseen(read: Any) -> Any:
    """Calls `read` where neither the tracer nor a `__torch_function__` can record it."""
    state = _tracing_state()
    torch._C._set_tracing_state(None)
    try:
        with torch._C.DisableTorchFunction():
            return read()
    finally:
        torch._C._set_tracing_state(state)


def describe(tensor: Any) -> tuple[tuple[Any, ...], Any]:
    if not torch.overrides.has_torch_function_unary(tensor) and type(tensor) in _ORDINARY and not _tracing_state():
        return tensor.shape, tensor.dtype
    if not isinstance(tensor, torch.Tensor):
        raise TypeError
    shape, dtype = _unseen(lambda: (tensor.shape, tensor.dtype))
    return tuple(size if type(size) is int else size.node.hint for size in shape), dtype


def plain(value: Any) -> Any:
    if isinstance(value, (torch.SymInt, torch.SymFloat)):
        return value if value.node.hint is None else value.node.hint
    return _unseen(value.tolist) if type(value) in _ORDINARY or type(value).__module__ == "numpy" else value


def arguments(layer: Any, names: Iterable[str]) -> dict[str, Any]:
    found = {name: vars(layer)[name] for name in names if name in vars(layer)}
    if "bias" in names:
        found["bias"] = layer._parameters.get("bias", True) is not None
    # Pruning replaces the weights, and leaves the attributes as they were.
    if shape := weights(layer):
        whole, per_group = ("in_channels", "out_channels") if layer.transposed else ("out_channels", "in_channels")
        found.update({whole: shape[0], per_group: shape[1] * layer.groups, "kernel_size": shape[2:]})
    return found


def weights(layer: Any) -> Any:
    weight = layer._parameters.get("weight", vars(layer).get("weight"))
    return None if weight is None else tuple(describe(weight)[0])


def circumstances(x: Any) -> dict[str, Any]:
    if type(x) not in _ORDINARY:
        return {}
    if torch.overrides.has_torch_function_unary(x) or _tracing_state():
        return dict(_unseen(lambda: _grid(x)))
    found = _grid(x)
    if not x.is_contiguous() and x.dim() in _CHANNELS_LAST and x.is_contiguous(memory_format=_CHANNELS_LAST[x.dim()]):
        found["memory_format"] = "channels_last"
    if torch._C._is_any_autocast_enabled():
        found["autocast"] = str(torch.get_autocast_dtype(x.device.type) if hasattr(torch, "get_autocast_dtype") else "")
    return found


def _grid(x: Any) -> dict[str, Any]:
    if not x.is_quantized or x.qscheme() != torch.per_tensor_affine:
        return {}
    return {"grid": (str(x.dtype).removeprefix("torch.q"), x.q_scale(), x.q_zero_point())}


def version(tensor: Any) -> Any:
    """A tensor of inference mode has none, so an activation in place would go unseen. Its first cells must serve."""
    if type(tensor) is not torch.Tensor or torch.overrides.has_torch_function_unary(tensor) or _tracing_state():
        return _unseen(lambda: tensor._version)
    if not tensor.is_inference():
        return tensor._version
    first = tensor.as_strided([min(tensor.numel(), 256)], [1])
    return (first.int_repr() if tensor.is_quantized else first).tolist()


def calling(stand_in: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """A built-in function gives `__torch_function__` its own self, and not what its name now stands for."""
    tensors = (*args, *kwargs.values())
    if not torch.overrides.has_torch_function(tensors) or type(stand_in.__wrapped__) is not types.BuiltinFunctionType:
        return None
    if str(stand_in.__module__).startswith("torch._ops"):
        return None  # An operator gives its object in `torch.ops`, which is not replaced.
    return functools.partial(torch.overrides.handle_torch_function, stand_in, tensors)


def model_name(candidate: Any) -> str | None:
    kind = type(candidate)
    return kind.__name__ if issubclass(kind, torch.nn.Module) and not kind.__module__.startswith(_WRAPPERS) else None


def layer_name(layer: Any, model: Any) -> str | None:
    members = () if model is None else model.named_modules()
    return next((name for name, member in members if member is layer), None)


def source(frame: types.FrameType) -> Iterable[tuple[str, int]]:
    context = getattr(sys.modules.get("torch._guards"), "TracingContext", None)
    traced = [(one.filename, one.lineno) for one in reversed(context.extract_stack())] if context else []
    return [*traced, (frame.f_code.co_filename, frame.f_lineno)] if traced else ()


def operators(pattern: str) -> Iterable[tuple[str, Any, str]]:
    """Each operator of `torch.ops` and each of its overloads, but for those that compute gradients."""
    matches = re.compile(pattern).search
    for qualified in torch._C._dispatch_get_all_op_names():
        namespace, _, overloaded = qualified.partition("::")
        name, _, overload = overloaded.partition(".")
        if namespace in _OPERATOR_NAMESPACES and "backward" not in name and matches(name):
            packet = getattr(getattr(torch.ops, namespace), name)
            for operator in (packet, getattr(packet, overload or "default")):
                yield f"torch.ops.{namespace}.{name}", operator, "_op"


def relays(frame: types.FrameType) -> bool:
    return frame.f_code.co_name == "__torch_dispatch__"


def replays(frame: types.FrameType) -> bool:
    """Dynamo's graph runs as generated code or in an interpreter. Unlike `torch.fx`'s own, it has example values."""
    is_interpreted = frame.f_code.co_name == "call_function"
    if not is_interpreted and not frame.f_code.co_filename.startswith("<eval_with_key>"):
        return False
    graph = getattr(frame.f_locals.get("self"), "graph", None)
    return isinstance(graph, torch.fx.Graph) and "example_value" in next(iter(graph.nodes)).meta


def repeats_source(frame: types.FrameType) -> bool:
    return (frame.f_globals.get("__name__"), frame.f_code.co_name) == ("torch._dynamo.utils", "run_node")


def hides_calls(path: str, args: tuple[Any, ...]) -> bool:
    return not path.startswith("torch._C") or bool(
        re.search(r"::\w*(pool|pad|upsample|interpolate|conv(?!ert))", str(args[0].inlined_graph))
    )
