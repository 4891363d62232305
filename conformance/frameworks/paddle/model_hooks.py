"""Hooks for `conformance compare`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import paddle


def is_tensor(value: Any) -> bool:
    return isinstance(value, (paddle.Tensor, paddle.pir.Value))


def layer_classes() -> tuple[type, ...]:
    return (paddle.nn.Layer,)


def layers(model: Any) -> Iterable[tuple[str, Any]]:
    return list(model.named_sublayers())


def weights(layer: Any) -> Iterable[tuple[str, Any]]:
    return [*layer.named_parameters(), *layer.named_buffers()]


def seed() -> None:
    paddle.seed(0)


def for_inference(layer: Any) -> None:
    layer.eval()


def method(model: Any) -> Any:
    return model.forward if isinstance(model, paddle.nn.Layer) else model


def without_gradients() -> Any:
    return paddle.no_grad()


def namespaces() -> list[Any]:
    return [paddle, paddle.nn.functional, paddle.Tensor]


def assign(weight: Any, tensor: Any) -> None:
    weight.set_value(tensor)


def gradients(loss: Any, tensors: Sequence[Any], weights: Sequence[Any]) -> Sequence[Any]:
    for tensor in tensors:
        tensor.stop_gradient = False
    leaves = [tensor for tensor in (*tensors, *weights) if not tensor.stop_gradient]
    found = dict(zip(map(id, leaves), paddle.grad(loss(tensors), leaves, allow_unused=True)))
    return [found.get(id(tensor)) for tensor in (*tensors, *weights)]
