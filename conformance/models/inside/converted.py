"""A model of code, put through an exporter or a compiler. Nothing of ours is in the way unless it is looked into."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from conformance.capture.inside.places import Places
from conformance.models.inside.code import CodeModel
from conformance.models.inside.storing import Store, dtype_name, jittered
from conformance.models.inside.tracebacks import Refused
from conformance.models.inside.tracer import Tracer


class ConvertedModel(CodeModel):
    """`export` is as an `Exporter`'s file defines it."""

    def __init__(self, given: dict[str, Any], places: Places, scope: dict[str, Any], export: Any) -> None:
        super().__init__(given, places, scope)
        self._export, self._opset = export, given["options"]["opset"]
        self._looking: tuple[Any, Any, list[Any]] | None = None
        """What was hidden, the model that gives the other layers' outputs too, and the tracer that saw them."""

    def convert(self, inputs: list[Any], names: list[str], open_axes: Any, file: str | None) -> dict[str, Any]:
        """An ONNX model goes to the `file`."""
        self._example, self._names, self._open_axes = inputs, names, open_axes
        model, call = self.model, self.caller(names)
        with self.hooks.without_gradients():
            result = call(self.tensors(inputs))
        self._outputs = [name for name, _ in self.outputs(result)]

        # Some exporters compile this function's source, and cannot read that of `outputs`.
        def plain(*tensors):  # type: ignore[no-untyped-def]
            return model(*tensors)

        def flat(*tensors: Any) -> tuple[Any, ...]:
            return tuple(tensor for _, tensor in self.outputs(call(tensors)))

        is_flat = all(map(self.hooks.is_tensor, result if isinstance(result, (tuple, list)) else [result]))
        is_plain = is_flat and self.hooks.is_called_plainly(model) and not self.takes_by_name(names)
        self._converted = self._exported(plain if is_plain else flat)
        if file:
            Path(file).write_bytes(self._converted)
            self._converted = None
        return {"names": self._outputs}

    def _exported(self, function: Callable[..., Any]) -> Any:
        members = {f"model{number or ''}": root for number, root in enumerate(self.context.roots)}
        open_axes = [self._open_axes] if self._open_axes else []
        return self._export(function, self.tensors(self._example), members, self._opset, *open_axes)

    def run_unconverted(self, inputs: list[Any], names: list[str]) -> dict[str, Any]:
        return super().run(inputs, names, False, None, {}, None)

    def run(
        self, inputs: list[Any], names: list[str], look: bool, hidden: Any, patches: dict[str, Any], jitter: Any
    ) -> dict[str, Any]:
        if look and (self._looking is None or self._looking[0] != hidden):
            self._looking = hidden, *self._exposing(hidden)
        function, (tracer, keys, ends) = self._looking[1:] if look and self._looking else (self._converted, _NO_LOOK)
        with self.hooks.without_gradients():
            results = function(*self.tensors([jittered(x, jitter) for x in inputs]))
        results = list(results) if isinstance(results, (tuple, list)) else [results]
        count, store = len(self._outputs), Store()
        if len(results) != count + len(keys):
            raise Refused(f"it gives {len(results)} outputs, where the model has {count + len(keys)}")
        for key, tensor in zip([*(f"output {number}" for number in range(count)), *keys], results):
            store.put(key, self.array(tensor), getattr(tensor, "dtype", None))
        self.made = tracer.made if tracer else self.made
        outputs = [{"name": name, "key": key} for name, key in zip(self._outputs, ends or [None] * count)]
        return store.reply(steps=tracer.steps if tracer else [], outputs=outputs)

    def _exposing(self, hidden: Sequence[str] | None) -> tuple[Any, list[Any]]:
        """With None, the pads' outputs are hidden: they are what runtimes most often fuse wrongly."""
        call, latest = self.caller(self._names), list[Any]()

        def function(*tensors: Any) -> tuple[Any, ...]:
            copies = {}

            def seen(key: str, tensor: Any) -> Any:
                if "float" in dtype_name(tensor.dtype):
                    copies[key] = tensor * 1  # A later layer may work in place.
                return tensor

            tracer = Tracer(self.context, seen, functions=False)
            outputs = [tensor for _, tensor in self.outputs(tracer.run(call, tensors))]
            pads = [key for step in tracer.steps if re.search("Pad", step["kind"]) for key in step["outputs"]]
            keys = [key for key in copies if key not in (pads if hidden is None else hidden)]
            latest[:] = tracer, keys, list(map(tracer.key_of, outputs))
            return (*outputs, *(copies[key] for key in keys))

        converted = self._exported(self.hooks.as_graph(function, self.tensors(self._example)))
        if not latest:  # A compiler that waits for the first call.
            converted(*self.tensors(self._example))
        return converted, latest


_NO_LOOK: list[Any] = [None, [], []]


def decorating(decorator: str, scope: dict[str, Any]) -> Callable[..., Any]:
    """The `export` of a mode such as `jit`."""
    apply = eval(decorator.lstrip("@"), scope)
    return lambda function, *_: apply(function)
