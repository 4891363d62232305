"""From `torch.export` into TVM's Relax, compiled for the CPU."""

from typing import Any

import torch
import tvm
from tvm.relax.frontend.torch import from_exported_program


def export(function: Any, inputs: list[Any], members: dict[str, Any], opset: Any) -> Any:
    class Model(torch.nn.Module):  # type: ignore[misc]
        def forward(self, *inputs: Any) -> Any:
            return function(*inputs)

    model = Model().eval()
    for name, member in members.items():
        setattr(model, name, member)
    module = from_exported_program(torch.export.export(model, tuple(inputs)))
    main = tvm.relax.VirtualMachine(tvm.compile(module, "llvm"), tvm.cpu())["main"]
    return lambda *tensors: [y.numpy() for y in main(*(tvm.runtime.tensor(x.numpy()) for x in tensors))]
