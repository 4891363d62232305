"""Hooks for `conformance compare`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import mindspore


def is_tensor(value: Any) -> bool:
    return isinstance(value, mindspore.Tensor)


def layer_classes() -> tuple[type, ...]:
    return (mindspore.nn.Cell,)


def layers(model: Any) -> Iterable[tuple[str, Any]]:
    return [(name, cell) for name, cell in model.cells_and_names() if cell is not model]


def weights(layer: Any) -> Iterable[tuple[str, Any]]:
    return list(layer.parameters_and_names())


def seed() -> None:
    mindspore.set_seed(0)


def for_inference(layer: Any) -> None:
    layer.set_train(False)
    layer.init_parameters_data()


def method(model: Any) -> Any:
    return model.construct if isinstance(model, mindspore.nn.Cell) else model


def namespaces() -> list[Any]:
    return [mindspore.ops, mindspore.mint, mindspore.mint.nn.functional, mindspore.Tensor]


def assign(weight: Any, tensor: Any) -> None:
    weight.set_data(tensor)


def gradients(loss: Any, tensors: Sequence[Any], weights: Sequence[Any]) -> Sequence[Any]:
    learned = [weight for weight in weights if weight.requires_grad]
    of = mindspore.grad(lambda *given: loss(given), tuple(range(len(tensors))), learned or None)
    by_tensors, by_weights = of(*tensors) if learned else (of(*tensors), ())
    found = dict(zip(map(id, learned), by_weights))
    return [*(by_tensors if len(tensors) > 1 else [by_tensors]), *(found.get(id(weight)) for weight in weights)]
