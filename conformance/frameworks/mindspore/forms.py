"""The three ways in which MindSpore is called: functions, layers and primitives."""

from typing import Any

from conformance.adapters import Api, Input
from conformance.frameworks.spellings import Parameters


def function(name: str, op: str, first: str, parameters: Parameters, **more: Any) -> Api:
    return Api(f"mindspore.{name}", op, {first: Input(), **parameters}, **more)


def layer(name: str, op: str, first: str, parameters: Parameters, **more: Any) -> Api:
    return Api(f"mindspore.{name}", op, parameters, applied={first: Input()}, **more)


def primitive(
    name: str, op: str, first: str, parameters: Parameters, inputs: Parameters | None = None, **more: Any
) -> Api:
    return Api(
        f"mindspore.ops.{name}",
        op,
        parameters,
        applied={first: Input(), **(inputs or {})},
        applied_by_position=True,
        **more,
    )
