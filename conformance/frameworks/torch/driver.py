"""Worker hooks for PyTorch."""

from __future__ import annotations

import inspect
from typing import Any

import torch


def devices() -> list[str]:
    return ["cpu", *(f"cuda:{number}" for number in range(torch.cuda.device_count()))]


def check_gpu() -> None:
    # `device_count` also counts GPUs whose driver is too old for this build.
    torch.cuda.init()


def cuda_version() -> str | None:
    return str(torch.version.cuda) if torch.version.cuda else None


def device_of(tensor: Any) -> str:
    return str(tensor.device)


def signature(api: str) -> dict[str, Any] | None:
    name = api.rpartition(".")[2]
    function = getattr(torch if api == f"torch.{name}" else torch.nn.functional, name, None)
    if inspect.isbuiltin(function):
        overloads = getattr(torch.ops.aten, name)
        arguments = (overloads.default if hasattr(overloads, "default") else overloads.input)._schema.arguments
        return _described("schema", [(one.name, _default(one), one.kwarg_only) for one in arguments])
    # The max pools are `(*args, **kwargs)` wrappers that choose between two functions by `return_indices`.
    if function is not None and function in torch._jit_internal.boolean_dispatched:
        found = inspect.signature(torch._jit_internal.boolean_dispatched[function]["if_false"]).parameters.values()
        return _described(
            "signature", [(one.name, None if one.default is one.empty else repr(one.default), False) for one in found]
        )
    return None


def _default(argument: Any) -> str | None:
    """A schema's default as Python callers write it: `int[2] padding=0` is stored as [0, 0], and None as []."""
    if not argument.has_default_value():
        return None
    value = argument.default_value
    if isinstance(value, list) and len(set(value)) <= 1:
        value = value[0] if value else None
    return repr(value)


def _described(origin: str, parameters: list[tuple[str, str | None, bool]]) -> dict[str, Any]:
    listed = [
        {"name": "input" if name == "self" else name, "default": default, "keyword_only": keyword_only}
        for name, default, keyword_only in parameters
    ]
    return {"origin": origin, "open": False, "parameters": listed}
