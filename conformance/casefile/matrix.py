"""`defaults` and `matrix`: from one entry of a file to the settings of each case that it stands for."""

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any

from conformance.casefile.document import Mistakes, Node, mistake
from conformance.casefile.fields import Kind, Unfit, close_to, each, number_of, shown
from conformance.casefile.model import CASE

# Giving a key puts aside the defaults that say the same thing another way.
_REPLACES = {
    "call": ("op", "params"),
    "op": ("call",),
    "values": ("fill", "seed", "file"),
    "file": ("fill", "seed", "values", "shape"),
    "fill": ("values", "file"),
    "error": ("shape", "values", "indices"),
}
_VARIABLE = {key: kind for key, kind in CASE.parts.items() if key not in ("id", "matrix")}
_KINDS = _VARIABLE | {f"{key}.{name}": part for key, kind in _VARIABLE.items() for name, part in kind.parts.items()}


def with_defaults(defaults: Node, entry: Node) -> Node:
    """Mappings merge deeply; lists and scalars are replaced."""
    if not isinstance(defaults.value, dict) or not isinstance(entry.value, dict):
        return entry
    aside = {name for key, item in entry.value.items() for name in _replaced(key, item)}
    merged = {key: item for key, item in defaults.value.items() if key not in aside}
    if "call" in entry.value and "input" in merged and isinstance(merged["input"].value, dict):
        rest = {key: item for key, item in merged["input"].value.items() if key != "layout"}
        merged["input"] = Node(rest, merged["input"].at, merged["input"].key_at)
    for key, item in entry.value.items():
        merged[key] = with_defaults(merged[key], item) if key in merged else item
    return Node(merged, entry.at, entry.key_at)


def _replaced(key: str, item: Node) -> tuple[str, ...]:
    if item.value is None or (key == "error" and str(item.value).lower() in ("false", "no", "off")):
        return ()
    nested = key == "values" and isinstance(item.value, list) and any(isinstance(n.value, list) for n in item.value[:1])
    return _REPLACES.get(key, ()) + ("shape",) * nested


def size(entry: Node) -> int:
    """How many combinations there are, without making them."""
    axes = _matrix(entry).value
    lists = [item.value for item in axes.values()] if isinstance(axes, dict) else []
    return math.prod(len(values) for values in lists if isinstance(values, list))


def combinations(entry: Node) -> Iterator[tuple[str, Node]]:
    """For each combination, what its id ends with and its settings."""
    matrix = _matrix(entry)
    if not matrix.value:
        yield "", entry
        return
    if not isinstance(matrix.value, dict):
        raise mistake(matrix, f"matrix must be a mapping such as {{params.stride: [1, 2]}}, not {shown(matrix)}")
    axes = each((_AXIS, item, key) for key, item in sorted(matrix.value.items()))
    for combination in itertools.product(*axes):
        settings = entry
        for _, change in combination:
            settings = _overlaid(settings, change)
        yield f"[{','.join(label for label, _ in combination)}]", settings


def _matrix(entry: Node) -> Node:
    matrix: Node = entry.value.get("matrix", Node(None)) if isinstance(entry.value, dict) else Node(None)
    return matrix


def _overlaid(base: Node, change: Node) -> Node:
    if not isinstance(base.value, dict) or not isinstance(change.value, dict):
        return change
    changed = {key: _overlaid(base.value.get(key, Node(None)), item) for key, item in change.value.items()}
    return Node(base.value | changed, base.at, base.key_at)


def _axis(node: Node, key: str) -> list[tuple[str, Node]]:
    if key not in _KINDS:
        whole = [name for name in _KINDS if name.endswith(f".{key}")]
        raise Mistakes((node.key_at, f'unknown matrix key "{key[:60]}".{close_to(whole[0] if whole else key, _KINDS)}'))
    if not isinstance(node.value, list) or not node.value:
        raise mistake(node, f"the matrix key {key} needs a list with at least one value, not {shown(node)}")
    choices: dict[str, Node] = {}
    for item, value in zip(node.value, each((_KINDS[key], item, key) for item in node.value), strict=True):
        if (label := f"{key}={_canonical(value)}") in choices:
            raise mistake(item, f"the matrix gives {label[:100]} twice")
        change = Node(item.value, item.at, node.key_at)
        for name in reversed(key.split(".")):
            change = Node({name: change}, item.at, node.key_at)
        choices[label] = change
    return list(choices.items())


_AXIS = Kind("", {}, _axis)


def _canonical(value: Any) -> str:
    """Part of case ids, so it can never change."""
    if isinstance(value, Node):
        try:
            return _canonical(value.value if isinstance(value.value, list) else number_of(value))
        except Unfit:
            raise mistake(value, f"a tensor holds numbers, not {shown(value)}") from None
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{_canonical(item)}" for key, item in sorted(value.items())) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(_canonical, value))}]"
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) and str(value) != "-0.0" else str(value)
