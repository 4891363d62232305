"""What a framework's `model_hooks` file may define, and what happens where it does not."""

from __future__ import annotations

import contextlib
import runpy
from collections.abc import Callable, Iterable, Sequence
from typing import Any


class Hooks:
    """The file defines these as plain functions. Its globals gain `OPTIONS` (device, mode, precision).

    A *layer* is any part of a model that is called, and so is the model. The first four hooks have no default.
    """

    def __init__(self, path: str, options: dict[str, Any]) -> None:
        hooks = runpy.run_path(path, {"OPTIONS": options})
        vars(self).update({name: hook for name, hook in hooks.items() if name in vars(Hooks) and name[0] != "_"})

    def is_tensor(self, value: Any) -> bool:
        raise NotImplementedError

    def layer_classes(self) -> tuple[type, ...]:
        """Those that every layer derives from."""
        raise NotImplementedError

    def layers(self, model: Any) -> Iterable[tuple[str, Any]]:
        """Every layer inside it, at any depth, with the name that its user knows it by."""
        raise NotImplementedError

    def weights(self, layer: Any) -> Iterable[tuple[str, Any]]:
        """All that it stores, at any depth, by name. They come in the same order each time that it is built."""
        raise NotImplementedError

    def seed(self) -> None:
        """Makes the weights that a model is built with the same each time."""

    def open_file(self, path: str) -> Any:
        """The model in a file of the framework's own kind."""
        raise NotImplementedError

    def for_inference(self, layer: Any) -> None:
        """Switches off dropout and the like, and moves it to the target's device."""

    def completed(self, model: Any, tensors: Sequence[Any]) -> Any:
        """What to call, for a model that has no weights until it has seen an input."""
        return model

    def inputs(self, model: Any) -> list[dict[str, Any]] | None:
        """The `name`, `shape` and `dtype` of each, if it declares them. An open size is None."""
        return None

    def method(self, model: Any) -> Any:
        """What has the signature that the model is called with."""
        return model

    def is_called_plainly(self, model: Any) -> bool:
        """Whether `call` is just `model(*args)`."""
        return True

    def call(self, model: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        return model(*args, **kwargs)

    def without_gradients(self) -> Any:
        """A context."""
        return contextlib.nullcontext()

    def tracing(self, tracer: Any) -> Any:
        """A context in which layers run one by one, and the framework hands its functions to `tracer.function`."""
        return contextlib.nullcontext()

    def as_graph(self, function: Any, tensors: Sequence[Any]) -> Any:
        """The function as plain operations, for a compiler that would read the tracer's own code and give up."""
        return function

    def namespaces(self) -> list[Any] | None:
        """Where it does not: the modules and tensor classes whose functions a model calls."""
        return None

    def name(self, layer: Any) -> str | None:
        """For a layer that knows its name only while it runs."""
        return None

    def is_composite(self, layer: Any) -> bool:
        """Whether it calls other layers."""
        return any(True for _ in self.layers(layer))

    def value(self, weight: Any) -> Any:
        """As a tensor."""
        return weight

    def assign(self, weight: Any, tensor: Any) -> None:
        weight.assign(tensor)

    def grid(self, tensor: Any) -> tuple[str, float, int] | None:
        """The dtype, scale and zero point of a quantised tensor. None for any other."""
        return None

    def dequantized(self, tensor: Any) -> Any:
        """For a tensor that has a grid."""
        raise NotImplementedError

    def quantized_like(self, tensor: Any, other: Any) -> Any:
        """On the other's grid."""
        raise NotImplementedError

    def cast(self, tensor: Any, dtype: Any) -> Any:
        return tensor.astype(dtype)

    def laid_out_like(self, tensor: Any, other: Any) -> Any:
        """With the other's strides, where a model's code can depend on them."""
        return tensor

    def total(self, tensor: Any) -> Any:
        return tensor.sum()

    def overwrite(self, tensor: Any, other: Any) -> Any:
        """What stands for `tensor` from now on, with the other's numbers, after a function has changed it in place."""
        return other

    def gradients(
        self, loss: Callable[[Sequence[Any]], Any], tensors: Sequence[Any], weights: Sequence[Any]
    ) -> Sequence[Any]:
        """Of the number `loss(tensors)`: by each tensor, and then by each weight. None where there is none."""
        raise NotImplementedError

    def load(self, model: bytes) -> Any:
        """For a framework that runs ONNX models: as a `Runtime`'s file defines it."""
        raise NotImplementedError
