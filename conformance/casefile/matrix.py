"""`defaults` and `matrix`: from one entry of a file to the settings of each case that it stands for."""

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any

from conformance.casefile.document import Mistakes, Node, mistake
from conformance.casefile.fields import Kind, Unfit, did_you_mean, number_of, read_all, shown
from conformance.casefile.model import CASE

# A key in an entry cancels the defaults that say the same thing another way.
_CANCELS = {
    "call": ("op", "params", "calls"),
    "calls": ("op", "params", "call"),
    "op": ("call", "calls"),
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
    cancelled = {name for key, item in entry.value.items() for name in _cancelled_by(key, item)}
    merged = {key: item for key, item in defaults.value.items() if key not in cancelled}
    if entry.value.keys() & {"call", "calls"} and "input" in merged and isinstance(merged["input"].value, dict):
        rest = {key: item for key, item in merged["input"].value.items() if key != "layout"}
        merged["input"] = Node(rest, merged["input"].at, merged["input"].key_at)
    for key, item in entry.value.items():
        merged[key] = with_defaults(merged[key], item) if key in merged else item
    return Node(merged, entry.at, entry.key_at)


def _cancelled_by(key: str, item: Node) -> tuple[str, ...]:
    if item.value is None or (key == "error" and str(item.value).lower() in ("false", "no", "off")):
        return ()
    if key == "values" and isinstance(item.value, list) and item.value and isinstance(item.value[0].value, list):
        return (*_CANCELS[key], "shape")  # Nested values have a shape of their own.
    return _CANCELS.get(key, ())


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
    axes = read_all((_AXIS, item, key) for key, item in sorted(matrix.value.items()))
    for combination in itertools.product(*axes):
        settings = entry
        for _, change in combination:
            settings = _overlaid(settings, change)
        yield f"[{','.join(label for label, _ in combination)}]", settings


def _matrix(entry: Node) -> Node:
    parts: dict[str, Node] = entry.value if isinstance(entry.value, dict) else {}
    return parts.get("matrix", Node(None))


def _overlaid(base: Node, change: Node) -> Node:
    if not isinstance(base.value, dict) or not isinstance(change.value, dict):
        return change
    changed = {key: _overlaid(base.value.get(key, Node(None)), item) for key, item in change.value.items()}
    return Node(base.value | changed, base.at, base.key_at)


def _axis(node: Node, key: str) -> list[tuple[str, Node]]:
    """For each value of one matrix key, its label in the id and the change that it makes to the entry."""
    if key not in _KINDS:
        dotted = next((name for name in _KINDS if name.endswith(f".{key}")), key)
        raise Mistakes((node.key_at, f'unknown matrix key "{key[:60]}".{did_you_mean(dotted, _KINDS)}'))
    if not isinstance(node.value, list) or not node.value:
        raise mistake(node, f"the matrix key {key} needs a list with at least one value, not {shown(node)}")
    choices: dict[str, Node] = {}
    for item, value in zip(node.value, read_all((_KINDS[key], item, key) for item in node.value), strict=True):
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
