"""What a framework's `Capturing.hooks` file may define, and what happens where it does not."""

from __future__ import annotations

import types
from collections.abc import Iterable
from typing import Any


class Hooks:
    """The file defines these as plain functions. It runs once the program has imported the framework."""

    def __init__(self, path: str | None) -> None:
        if path:
            defined: dict[str, Any] = {"__name__": f"{__package__}.hooks"}
            with open(path, "rb") as file:  # noqa: PTH123
                exec(compile(file.read(), path, "exec"), defined)
            vars(self).update({name: hook for name, hook in defined.items() if name in vars(Hooks) and name[0] != "_"})

    def exempt(self, code: types.CodeType) -> None:
        """Keeps a compiler that watches frames away from this code of ours, and from all that it calls."""

    def introduce(self, functions: Iterable[tuple[Any, Any]]) -> None:
        """Makes each stand-in known to compilers as its function is. Called with all the pairs after each import."""

    def describe(self, tensor: Any) -> tuple[tuple[Any, ...], Any]:
        """Its shape, with None or -1 for an open size, and its dtype. Raises for what is no tensor."""
        return tuple(tensor.shape), tensor.dtype

    def circumstances(self, x: Any) -> dict[str, Any]:
        """What bears on a call beside its arguments: x's `memory_format`, and the dtype of any `autocast`.

        A quantised tensor has a `grid` too: a tuple of its dtype, its scale and its zero point.
        """
        return {}

    def version(self, tensor: Any) -> Any:
        """What changes when the tensor is written to in place."""
        return None

    def calling(self, stand_in: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Where the framework would tell a program's own code which function is called: what to call in its place.

        That code must be told of the stand-in, which is what it finds under the function's name.
        """
        return None

    def plain(self, value: Any) -> Any:
        """An argument that is no literal, such as a tensor of widths, as one. Raises if that cannot be had."""
        return value.tolist()

    def arguments(self, layer: Any, names: Iterable[str]) -> dict[str, Any]:
        """The constructor's arguments of these names, where `Capturing.reads_attributes`."""
        return {name: getattr(layer, name) for name in names if hasattr(layer, name)}

    def weights(self, layer: Any) -> Any:
        """The shape of its weights, where `arguments` goes by that."""
        return None

    def identity(self, layer: Any) -> Any:
        """What tells a layer from the others of its model."""
        return id(layer)

    def model_name(self, candidate: Any) -> str | None:
        """None for an object that is no model, and no layer."""
        return None

    def layer_name(self, layer: Any, model: Any) -> str | None:
        """None where the model, which may be None, does not hold the layer."""
        return None

    def source(self, frame: types.FrameType) -> Iterable[tuple[str, int]]:
        """The files and lines that a frame stands for while a compiler is at work, the innermost first."""
        return ()

    def operators(self, pattern: str) -> Iterable[tuple[str, Any, str]]:
        """The low-level operators whose names match, which a program may call in place of the declared APIs.

        Each as its name, its object, and the attribute that holds the function which the object's `__call__` calls.
        Compilers know the objects by their identity, so only that function is replaced.
        """
        return ()

    def relays(self, frame: types.FrameType) -> bool:
        """Whether the framework has handed an operator's call to this frame, which only passes it on."""
        return False

    def replays(self, frame: types.FrameType) -> bool:
        """Whether this frame runs a compiler's graph, whose calls were recorded when the compiler read them."""
        return False

    def repeats_source(self, frame: types.FrameType) -> bool:
        """Whether this is the frame in which a compiler makes a call that it has read in the line of `source`."""
        return False

    def hides_calls(self, path: str, args: tuple[Any, ...]) -> bool:
        """Whether this call to one of `Capturing.opaque` may pool, pad or convolve."""
        return True
