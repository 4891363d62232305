"""The three ways in which MindSpore is called: functions, layers and primitives."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from conformance.adapters import Api, Input
from conformance.adapters.call import Arguments, Call
from conformance.adapters.parameters import Parameter

Parameters = dict[str, Parameter]


class Primitive(Api):
    """A layer whose second call takes no keywords."""

    def call(self, values: Mapping[str, Any]) -> Call:
        inputs = tuple(values[name] for name in self.applied or {} if name in values)
        return replace(super().call(values), applied=Arguments(inputs))


def function(name: str, op: str, first: str, parameters: Parameters, **more: Any) -> Api:
    return Api(f"mindspore.{name}", op, {first: Input(), **parameters}, **more)


def layer(name: str, op: str, first: str, parameters: Parameters, **more: Any) -> Api:
    return Api(f"mindspore.{name}", op, parameters, applied={first: Input()}, **more)


def primitive(
    name: str, op: str, first: str, parameters: Parameters, inputs: Parameters | None = None, **more: Any
) -> Api:
    return Primitive(f"mindspore.ops.{name}", op, parameters, applied={first: Input(), **(inputs or {})}, **more)
