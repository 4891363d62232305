"""PyTorch's compiler, with its default backend."""

from typing import Any

import torch


def export(function: Any, inputs: list[Any], members: dict[str, Any], opset: Any) -> Any:
    torch.compiler.reset()
    # Without fullgraph, a call that cannot be compiled would run eagerly, and match.
    return torch.compile(function, fullgraph=True, dynamic=False)
