"""Replaces each call to a model's local function by the function's nodes.

`onnx.inliner` will not do: it loses an attribute's default, and passes over a function that names another opset.
"""

import itertools
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import onnx

_NESTING = 64
_NODES = 200_000
"""Functions that call each other twice can stand for any number of nodes."""


def subgraphs(node: Any) -> Iterator[Any]:
    for attribute in node.attribute:
        yield from [attribute.g] if attribute.HasField("g") else attribute.graphs


def node_name(node: Any) -> str:
    return str(node.name or "".join(node.output[:1]) or node.op_type)


def inline_functions(model: Any) -> None:
    """The nodes then have the model's opsets, as they do in a runtime. Each is named `CALLER/NODE`."""
    if not model.functions:
        return
    _Inliner({(one.domain, one.name, one.overload): one for one in model.functions}).expand(model.graph, 0)
    for entry in (entry for function in model.functions for entry in function.opset_import):
        if all(entry.domain != own.domain for own in model.opset_import):
            model.opset_import.append(entry)
    model.ClearField("functions")


class _Inliner:
    def __init__(self, functions: Mapping[tuple[str, str, str], Any]) -> None:
        self._functions, self._calls, self._nodes = functions, itertools.count(), 0

    def expand(self, graph: Any, depth: int) -> None:
        nodes = [inlined for node in graph.node for inlined in self._expanded(node, depth)]
        graph.ClearField("node")
        graph.node.extend(nodes)

    def _expanded(self, node: Any, depth: int) -> Iterator[Any]:
        if (function := self._functions.get((node.domain, node.op_type, node.overload))) is None:
            for body in subgraphs(node):
                self.expand(body, depth)
            yield node
            return
        self._nodes += len(function.node)
        if depth > _NESTING or self._nodes > _NODES:
            sys.exit(f"its functions are nested over {_NESTING} deep, or stand for over {_NODES:,} nodes")
        values = dict(zip(function.output, node.output, strict=False))
        call = _FunctionCall(
            name=node_name(node),
            prefix=f"call{next(self._calls)}::",
            values=dict.fromkeys(function.input, "")
            | dict(zip(function.input, node.input, strict=False))
            | {formal: actual for formal, actual in values.items() if actual},
            attributes={attribute.name: attribute for attribute in (*function.attribute_proto, *node.attribute)},
        )
        for original in function.node:
            inner = onnx.NodeProto()
            inner.CopyFrom(original)
            call.bind(inner)
            yield from self._expanded(inner, depth + 1)


@dataclass(frozen=True)
class _FunctionCall:
    name: str
    prefix: str
    """Keeps the function's own values apart from all others."""
    values: Mapping[str, str]
    attributes: Mapping[str, Any]

    def bind(self, node: Any) -> None:
        """Puts this call's values and attributes into a copy of one of the function's nodes."""
        node.name = f"{self.name}/{node_name(node)}"
        node.input[:], node.output[:] = list(map(self._value, node.input)), list(map(self._value, node.output))
        for body in subgraphs(node):
            for value in (*body.input, *body.output, *body.value_info, *body.initializer):
                value.name = self._value(value.name)
            for inner in body.node:
                self.bind(inner)
        for attribute in [attribute for attribute in node.attribute if attribute.ref_attr_name]:
            if (given := self.attributes.get(attribute.ref_attr_name)) is None:
                node.attribute.remove(attribute)
            else:
                name = attribute.name
                attribute.CopyFrom(given)
                attribute.name = name

    def _value(self, name: str) -> str:
        return name and self.values.get(name, self.prefix + name)
