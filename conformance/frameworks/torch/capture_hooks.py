"""Hooks for `conformance capture`. Reading a tensor must leave no trace in a graph that is being made."""

from __future__ import annotations

import re
import sys
import types
from collections.abc import Iterable
from typing import Any

import torch

_tracing_state = torch._C._get_tracing_state


def exempt(code: types.CodeType) -> None:
    frames = getattr(getattr(torch._C, "_dynamo", None), "eval_frame", None)
    if hasattr(frames, "set_code_exec_strategy"):
        skip = frames._FrameAction.SKIP
        frames.set_code_exec_strategy(code, frames._FrameExecStrategy(skip, skip))
    elif hasattr(frames, "skip_code"):
        frames.skip_code(code)


def _unseen(read: Any) -> Any:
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


_ORDINARY = (torch.Tensor, torch.nn.Parameter)


def plain(value: Any) -> Any:
    if isinstance(value, (torch.SymInt, torch.SymFloat)):
        return value if value.node.hint is None else value.node.hint
    return _unseen(value.tolist) if type(value) in _ORDINARY or type(value).__module__ == "numpy" else value


def arguments(layer: Any, names: Iterable[str]) -> dict[str, Any]:
    found = {name: vars(layer)[name] for name in names if name in vars(layer)}
    if "bias" in names:
        found["bias"] = layer._parameters.get("bias", True) is not None
    return found


def model_name(candidate: Any) -> str | None:
    return type(candidate).__name__ if issubclass(type(candidate), torch.nn.Module) else None


def layer_name(layer: Any, model: Any) -> str | None:
    members = () if model is None else model.named_modules()
    return next((name for name, member in members if member is layer), None)


def source(frame: types.FrameType) -> Iterable[tuple[str, int]]:
    context = getattr(sys.modules.get("torch._guards"), "TracingContext", None)
    return [(one.filename, one.lineno) for one in reversed(context.extract_stack())] if context else ()


def hides_calls(path: str, args: tuple[Any, ...]) -> bool:
    return not path.startswith("torch._C") or bool(
        re.search(r"::\w*(pool|pad|conv(?!ert))", str(args[0].inlined_graph))
    )
