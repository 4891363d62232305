"""Worker hooks for TVM."""

from __future__ import annotations

import importlib
import itertools
from typing import Any
from unittest import mock

import numpy as np
import tvm

OPTIONS: dict[str, Any] = globals()["OPTIONS"]  # Given by the worker.
SCOPE: dict[str, Any] = globals()["SCOPE"]  # Given by the worker.
_KEPT_COMPILES = 64


def devices() -> list[str]:
    present = itertools.takewhile(lambda number: tvm.cuda(number).exist, itertools.count())
    return ["cpu", *(f"cuda:{number}" for number in present)]


def check_gpu() -> None:
    # Without it every compile fails, and would pass for a refusal.
    try:
        importlib.import_module("cuda.bindings.nvrtc")
    except ImportError:
        raise RuntimeError("TVM cannot compile for a GPU without its extra: pip install 'apache-tvm[cuda]'") from None


def device_of(tensor: Any) -> str:
    # Results are NumPy arrays, but a kernel that was compiled for a GPU refuses tensors that lie anywhere else.
    return str(OPTIONS["device"])


def settle() -> None:
    # Both of the dialect's caches hold each compiled kernel, so it is freed only once both have dropped it.
    for cache in (SCOPE["compiled"], SCOPE["machines"]):
        while len(cache) > _KEPT_COMPILES:
            del cache[next(iter(cache))]


def infer(program: dict[str, Any], x: Any, symbolic: list[int]) -> list[int | None] | None:
    recorder = mock.Mock(return_value=x)
    sizes = [tvm.te.var(f"axis{axis}", "int64") if axis in symbolic else size for axis, size in enumerate(x.shape)]
    try:
        with mock.patch.dict(program, run_op=recorder):
            result = program["operator"](x, *program["others"])
        op, data, *args = recorder.call_args.args
        if recorder.call_count != 1 or data is not x or result is not x:
            return None
        declared = _declared_shape(op, sizes, x.dtype.name, args, dict(recorder.call_args.kwargs))
    except Exception:  # An operator that needs concrete sizes declares nothing.
        return None
    analyzer = tvm.sym.Analyzer()
    for axis in symbolic:
        analyzer.bind(sizes[axis], tvm.tirx.const(x.shape[axis], "int64"))
    return [getattr(analyzer.simplify(length), "value", None) for length in declared]


def _declared_shape(op: Any, sizes: list[Any], dtype: str, args: list[Any], kwargs: dict[str, Any]) -> list[Any]:
    is_topi = op.__module__.startswith("tvm.topi")

    def symbol(shape: Any) -> Any:
        return tvm.te.placeholder(shape, dtype) if is_topi else tvm.relax.Var("x", tvm.relax.TensorType(shape, dtype))

    result = op(symbol(sizes), *(symbol(arg.shape) if isinstance(arg, np.ndarray) else arg for arg in args), **kwargs)
    return list(result.shape if is_topi else tvm.relax.BlockBuilder().normalize(result).ty.shape.values)
