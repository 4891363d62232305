"""TVM's ONNX frontend for Relax, compiled for the CPU."""

from typing import Any

import onnx
import tvm
from tvm.relax.frontend.onnx import from_onnx


def load(model: bytes) -> Any:
    module = tvm.relax.transform.DecomposeOpsForInference()(from_onnx(onnx.load_from_string(model)))
    main = tvm.relax.VirtualMachine(tvm.compile(module, "llvm"), tvm.cpu())["main"]

    def run(*arrays: Any) -> list[Any]:
        result = main(*map(tvm.runtime.tensor, arrays))
        return [y.numpy() for y in ([result] if isinstance(result, tvm.runtime.Tensor) else result)]

    return run
