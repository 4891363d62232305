"""Hooks for `conformance compare`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import Any
from unittest import mock

import torch

OPTIONS: dict[str, Any] = globals()["OPTIONS"]  # Given by the worker.


def is_tensor(value: Any) -> bool:
    return isinstance(value, torch.Tensor)


def layer_classes() -> tuple[type, ...]:
    return (torch.nn.Module,)


def layers(model: Any) -> Iterable[tuple[str, Any]]:
    return [(name, layer) for name, layer in model.named_modules() if name]


def weights(layer: Any) -> Iterable[tuple[str, Any]]:
    stored = [*layer.named_parameters(), *layer.named_buffers()]
    return [(name, tensor) for name, tensor in stored if not torch.nn.parameter.is_lazy(tensor)]


def seed() -> None:
    torch.manual_seed(0)


class _Exported(torch.nn.Module):  # type: ignore[misc]
    """An exported program, run node by node so that each has the name of the layer that it came from."""

    def __init__(self, program: Any) -> None:
        super().__init__()
        self.program, self.graph = program, program.module()

    def train(self, mode: bool = True) -> Any:
        return self  # It keeps the mode that it was exported in.

    def forward(self, *inputs: Any) -> Any:
        if _TRACERS:
            return _Interpreter(self.graph).run(*inputs)
        return self.graph(*inputs)


_TRACERS: list[Any] = []


class _Interpreter(torch.fx.Interpreter):  # type: ignore[misc]
    def run_node(self, node: Any) -> Any:
        if node.op != "call_function" or not isinstance(node.target, torch._ops.OpOverload):
            return super().run_node(node)
        kind, paths = node.target.__name__.partition(".")[0], list(node.meta.get("nn_module_stack", {}).values())
        # These take the same arguments under either name, and only a call by this one is written down.
        is_ours = kind.startswith(("conv1", "conv2", "conv3", "conv_t", "max_pool", "avg_pool", "adaptive_avg", "pad"))
        call = getattr(torch.nn.functional, kind, node.target) if is_ours else node.target
        args, kwargs = self.fetch_args_kwargs_from_env(node)
        return _TRACERS[-1].function(kind, call, args, kwargs, name=(paths and paths[-1][0]) or node.name)


def open_file(path: str) -> Any:
    with mock.patch.dict(os.environ, TORCH_FORCE_WEIGHTS_ONLY_LOAD="1"):
        return _Exported(torch.export.load(path))


def inputs(model: Any) -> list[dict[str, Any]] | None:
    if not isinstance(model, _Exported):
        return None
    given = (node for node in model.program.graph.nodes if node.name in model.program.graph_signature.user_inputs)
    return [
        {
            "name": node.name,
            "shape": [size if isinstance(size, int) else None for size in node.meta["val"].shape],
            "dtype": str(node.meta["val"].dtype).rpartition(".")[2].replace("bfloat16", "float32"),
        }
        for node in given
    ]


def for_inference(layer: Any) -> None:
    layer.eval()
    layer.to(OPTIONS["device"])


def completed(model: Any, tensors: Sequence[Any]) -> Any:
    if isinstance(model, torch.nn.Module) and any(map(torch.nn.parameter.is_lazy, model.parameters())):
        model(*tensors)
    return model


def method(model: Any) -> Any:
    return model.forward if isinstance(model, torch.nn.Module) else model


def without_gradients() -> Any:
    return torch.no_grad()


def is_composite(layer: Any) -> bool:
    return isinstance(layer, (_Exported, torch.fx.GraphModule)) or any(True for _ in layer.children())


class _Functions(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __init__(self, tracer: Any) -> None:
        super().__init__()
        self._tracer = tracer

    def __enter__(self) -> Any:
        _TRACERS.append(self._tracer)
        return super().__enter__()

    def __exit__(self, *error: Any) -> Any:
        _TRACERS.pop()
        return super().__exit__(*error)

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(function, "__name__", "function")
        name = function.__self__.__name__ if name == "__get__" else name.partition(".")[0]
        return self._tracer.function(name, function, args, kwargs or {})


def tracing(tracer: Any) -> Any:
    return _Functions(tracer)


def as_graph(function: Any, tensors: Sequence[Any]) -> Any:
    if OPTIONS["route"] != "compile":
        return function
    from torch.fx.experimental.proxy_tensor import make_fx

    with torch.no_grad():
        return make_fx(function)(*tensors)


def assign(weight: Any, tensor: Any) -> None:
    weight.data.copy_(tensor)


def grid(tensor: Any) -> tuple[str, float, int] | None:
    if not tensor.is_quantized or tensor.qscheme() != torch.per_tensor_affine:
        return None
    return str(tensor.dtype).removeprefix("torch.q"), tensor.q_scale(), tensor.q_zero_point()


def dequantized(tensor: Any) -> Any:
    return tensor.dequantize()


def quantized_like(tensor: Any, other: Any) -> Any:
    return torch.quantize_per_tensor(tensor, other.q_scale(), other.q_zero_point(), other.dtype)


def cast(tensor: Any, dtype: Any) -> Any:
    return tensor.to(dtype)


def laid_out_like(tensor: Any, other: Any) -> Any:
    is_alike = tensor.shape != other.shape or tensor.stride() == other.stride()
    return tensor if is_alike else torch.empty_like(other).copy_(tensor)


def overwrite(tensor: Any, other: Any) -> Any:
    return tensor.copy_(other) if tensor.shape == other.shape and not other.requires_grad else other


def gradients(loss: Any, tensors: Sequence[Any], weights: Sequence[Any]) -> Sequence[Any]:
    learned = [weight for weight in weights if isinstance(weight, torch.nn.Parameter)]
    leaves = [tensor.requires_grad_() for tensor in (*tensors, *learned)]
    found = dict(zip(map(id, leaves), torch.autograd.grad(loss(tensors), leaves, allow_unused=True)))
    return [found.get(id(tensor)) for tensor in (*tensors, *weights)]
