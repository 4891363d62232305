"""The kinds of value in a case file. Each reads a node however people spell it, and knows its own JSON Schema."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from conformance.casefile import limits
from conformance.casefile.document import Mistakes, Node, mistake
from conformance.core.errors import suggestion
from conformance.core.scope import out_of_scope

_INTEGER = re.compile(r"[-+]?\d{1,20}", re.ASCII)
_DECIMAL = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?", re.ASCII)
_NOT_FINITE = re.compile(r"([-+]?)\.?(nan|inf)(?:(?<=inf)inity)?")
_BRACKETS = {"(": 1, "[": 1, ")": -1, "]": -1}
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True)
class Kind:
    wanted: str
    """Completes "kernel must be ..."."""
    schema: Mapping[str, Any]
    parse: Callable[[Node, str], Any]
    """Takes a node and its field's name. Raises `Unfit` for another kind of value, `Mistakes` for a fault in it."""
    words: tuple[str, ...] = ()
    """The spellings to suggest for a mistyped one."""
    parts: Mapping[str, "Kind"] = field(default_factory=dict)

    def read(self, node: Node, name: str) -> Any:
        try:
            return self.parse(node, name)
        except Unfit:
            is_word = self.words and isinstance(node.value, str)
            hint = out_of_scope(node.value) or did_you_mean(node.value, self.words) if is_word else ""
            raise mistake(node, f"{name} must be {self.wanted}, not {shown(node)}.{hint}") from None

    def described(self, description: str) -> "Kind":
        return replace(self, schema={"description": description, **self.schema})


class Unfit(Exception):
    """The node holds another kind of value. `Kind.read` turns this into a message."""


# What frameworks call our keys and words, where the spelling is no clue.
_FRAMEWORK_WORDS = {
    "ksize": "kernel",
    "pool_size": "kernel",
    "window_shape": "kernel",
    "return_indices": "indices",
    "return_mask": "indices",
    "divisor_override": "divisor",
    "norm_type": "p",
    "pad_width": "pads",
    "padding": "pads",
    "pads": "padding",
    "constant_values": "value",
    "data_format": "layout",
    "data": "values",
    "w": "weights",
    "filters": "weights",
    "grad": "dy",
    "gradient": "dy",
    "gradients": "dy",
    "grad_output": "dy",
    "opset_version": "opset",
    "name": "id",
    "description": "note",
    "replicate": "edge",
    "circular": "wrap",
    "zeros": "constant",
    "same_upper": "same",
    "sizes": "size",
    "scale_factor": "scale",
    "method": "mode",
    "interpolation": "mode",
    "coordinate_transformation_mode": "coordinates",
    "align_corners": "coordinates",
    "nearest_mode": "rounding",
}


def did_you_mean(word: str, known: Iterable[str]) -> str:
    names, ours = list(known), _FRAMEWORK_WORDS.get(word.lower())
    return suggestion(ours if ours in names else word, names)


def shown(node: Node) -> str:
    if isinstance(node.value, str):
        return f'"{node.value[:60]}..."' if len(node.value) > 60 else f'"{node.value}"'
    if isinstance(node.value, list):
        return f"a list of {len(node.value)}"
    return "null" if node.value is None else "a mapping"


def read_all(readings: Iterable[tuple[Kind, Node, str]]) -> list[Any]:
    """Reads them all, and raises all their mistakes together."""
    values: list[Any] = []
    found: list[tuple[int, str]] = []
    for kind, node, name in readings:
        try:
            values.append(kind.read(node, name))
        except Mistakes as error:
            found += error.found
    if found:
        raise Mistakes(*found)
    return values


def text_of(node: Node, name: str = "") -> str:
    if not isinstance(node.value, str):
        raise Unfit
    return node.value.strip()


def number_of(node: Node, name: str = "") -> float:
    text = text_of(node).lower().replace("\N{MINUS SIGN}", "-")
    if _INTEGER.fullmatch(text):
        return int(text)
    if special := _NOT_FINITE.fullmatch(text):
        return math.nan if special[2] == "nan" else float(special[1] + "inf")
    if not _DECIMAL.fullmatch(text):
        raise Unfit
    if math.isinf(number := float(text)):
        raise mistake(node, f"{shown(node)} is too large for any dtype. Write inf for infinity")
    return number


def _whole(node: Node, name: str) -> int:
    number = number_of(node)
    if isinstance(number, float) and not (number.is_integer() and abs(number) <= 2**53):
        raise Unfit
    return int(number)


def _look_up(meanings: Mapping[str, Any], node: Node, name: str) -> Any:
    if (text := text_of(node).lower()) not in meanings:
        raise Unfit
    return meanings[text]


def _null(node: Node, name: str) -> None:
    if node.value is not None and text_of(node).lower() not in ("none", "null"):
        raise Unfit


TEXT = Kind("text", {"type": "string"}, text_of)
NUMBER = Kind("a number", {"anyOf": [{"type": "number"}, {"enum": ["nan", "inf", "-inf"]}]}, number_of)
WHOLE = Kind("a whole number", {"type": "integer"}, _whole)
FLAG = Kind("true or false", {"type": "boolean"}, partial(_look_up, _FLAGS))
NULL = Kind("null", {"type": "null"}, _null)


def bounded(kind: Kind, low: float, high: float, wanted: str) -> Kind:
    def parse(node: Node, name: str) -> Any:
        if not low <= (number := kind.parse(node, name)) <= high:
            raise Unfit
        return number

    return Kind(wanted, {"type": kind.schema.get("type", "number"), "minimum": low}, parse)


def word(known: Iterable[str], aliases: Mapping[str, str] | None = None) -> Kind:
    """One of a few words in any letter case, read as its canonical spelling."""
    words = tuple(known)
    spellings = {name: name for name in words} | dict(aliases or {})
    folded = {spelling.lower(): name for spelling, name in spellings.items()}
    wanted = f"one of {', '.join(words)}" if len(words) < 10 else "a known name"
    return Kind(wanted, {"enum": list(spellings)}, partial(_look_up, folded), words=tuple(spellings))


def either(wanted: str, *kinds: Kind) -> Kind:
    def parse(node: Node, name: str) -> Any:
        for kind in kinds:
            try:
                return kind.parse(node, name)
            except Unfit:
                continue
        raise Unfit

    words = tuple(spelling for kind in kinds for spelling in kind.words)
    return Kind(wanted, {"anyOf": [kind.schema for kind in kinds]}, parse, words=words)


def _items_of(node: Node) -> list[Node]:
    """The entries of a list, or of a Python tuple such as `(3, 3)`."""
    if isinstance(node.value, list):
        return node.value
    text = text_of(node)
    if text[:1] + text[-1:] not in ("()", "[]") or len(text) > limits.CALL_LENGTH:
        raise Unfit
    pieces, depth = [""], 0
    for character in text[1:-1]:
        depth += _BRACKETS.get(character, 0)
        if not 0 <= depth < limits.NESTING:
            raise Unfit
        if character == "," and not depth:
            pieces.append("")
        else:
            pieces[-1] += character
    return [Node(piece, node.at) for piece in (pieces if pieces[-1].strip() else pieces[:-1])]


def list_of(kind: Kind, wanted: str, length: int | None = None) -> Kind:
    def parse(node: Node, name: str) -> list[Any]:
        items = _items_of(node)
        if length not in (None, len(items)):
            raise Unfit
        return read_all((kind, item, f"an entry of {name.removeprefix('an entry of ')}") for item in items)

    counts = {} if length is None else {"minItems": length, "maxItems": length}
    return Kind(wanted, {"type": "array", "items": kind.schema, **counts}, parse)


def one_or_many(kind: Kind, wanted: str) -> Kind:
    """A list, whose brackets may be left out when it has one entry."""
    many = list_of(kind, wanted)

    def parse(node: Node, name: str) -> Any:
        return many.parse(node if isinstance(node.value, list) else Node([node], node.at), name)

    return Kind(wanted, {"anyOf": [many.schema, kind.schema]}, parse)


def record(
    parts: Mapping[str, Kind],
    *,
    noun: str = "key",
    owner: str = "",
    keeps_null: bool = False,
    hints: Mapping[str, str] | None = None,
) -> Kind:
    """A mapping with known keys. A null entry counts as left out, unless it `keeps_null`.

    `hints` has advice for unknown keys, by how they start: that for `kernel` also serves `kernel_size`.
    """

    def refuse(node: Node, key: str) -> None:
        where = f" {owner}" if owner else ""
        meant = _FRAMEWORK_WORDS.get(key.lower(), key.lower())
        advice = next((f" {sentence}" for start, sentence in (hints or {}).items() if meant.startswith(start)), "")
        hint = advice or did_you_mean(key, parts) or f" Known: {', '.join(parts)}."
        if node.value is None and (":" in key or "=" in key):
            hint = ' Write "key: value", with a space after the colon.'
        raise Mistakes((node.key_at or node.at, f'unknown {noun} "{key[:60]}"{where}.{hint}'))

    unknown = Kind("", {}, refuse)

    def parse(node: Node, name: str) -> dict[str, Any]:
        if not isinstance(node.value, dict):
            raise Unfit
        given = {k: item for k, item in node.value.items() if keeps_null or item.value is not None or k not in parts}
        values = read_all((parts.get(key, unknown), item, key) for key, item in given.items())
        return dict(zip(given, values, strict=True))

    properties = {key: kind.schema for key, kind in parts.items()}
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return Kind(f"a mapping with keys from {', '.join(parts)}", schema, parse, parts=parts)
