"""YAML or JSON text as a tree that knows its positions.

Scalars stay text. What `no`, `1e-5` or `007` means depends on the field that holds it, so the fields decide.
"""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from conformance.casefile import limits
from conformance.core.errors import BadInput

_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_TAGS = {None, "!", *(f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "seq", "map"))}
_TOO_DEEP = f"the nesting is too deep: the limit is {limits.NESTING} levels"
_TOO_MANY = f"the file is too large with its aliases expanded: the limit is {limits.NODES:,} values"
_FOREIGN_COMMENT = re.compile(r"^[ \t]*(//|/\*)", re.MULTILINE)
_SURROGATES = re.compile(r"\\\\|(\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})", re.IGNORECASE)


def position(line: int, column: int) -> int:
    """Packs both, counted from 1, into one integer, as a large file has millions. Position 0 means the whole file."""
    return line << 32 | column


def line_and_column(at: int) -> tuple[int, int]:
    return divmod(at, 1 << 32)


@dataclass(slots=True, eq=False)
class Node:
    value: Any
    """Text, None, a list of nodes, or nodes by key."""
    at: int = 0
    key_at: int = 0
    """The position of the key, if this node is a mapping's value."""
    aliased: bool = False


class Mistakes(Exception):
    """Messages, each with the position that it is about."""

    def __init__(self, *found: tuple[int, str]) -> None:
        super().__init__(*found)
        self.found = found


def mistake(node: Node, message: str) -> Mistakes:
    return Mistakes((node.at, message))


def node_of(value: Any) -> Node:
    """Data that did not come from a file, so that the same fields can read it."""
    if isinstance(value, dict):
        return Node({key: node_of(item) for key, item in value.items()})
    if isinstance(value, list | tuple):
        return Node([node_of(item) for item in value])
    return Node(None if value is None else str(value))


def read_documents(path: Path, found: list[tuple[int, str]]) -> list[Node]:
    """Adds to `found` the mistakes that leave the rest readable, and raises `Mistakes` for one that does not."""
    text = _read_text(path)
    try:
        return list(_Composer(text, found).documents())
    except yaml.MarkedYAMLError as error:
        raise Mistakes(_syntax_mistake(error, text)) from None
    except yaml.reader.ReaderError as error:
        character = chr(error.character) if isinstance(error.character, int) else error.character
        at = _end_of(text[: max(text.find(character), 0)])
        raise Mistakes((at, f"the character {character!a} cannot stand in a case file")) from None


def _read_bytes(path: Path) -> bytearray:
    data = bytearray()
    with path.open("rb") as file:
        # In pieces, because a pipe has no size to ask for beforehand.
        while piece := file.read(1 << 20):
            data += piece
            if len(data) > limits.FILE_BYTES:
                raise Mistakes((0, f"the file is too large: the limit is {limits.FILE_BYTES >> 20} MiB"))
    return data


class _Decoder(yaml.reader.Reader):
    """Decodes as YAML prescribes, and ends the text with a NUL."""

    def check_printable(self, data: str) -> None:
        """Left to the parser, whose error can be given a line."""


def _read_text(path: Path) -> str:
    data = bytes(_read_bytes(path))
    try:
        text: str = _Decoder(data).prefix(len(data) + 1)[:-1].removeprefix("\ufeff")
    except yaml.reader.ReaderError as error:
        at = _end_of(data[: error.position].decode(error.encoding, "replace").removeprefix("\ufeff"))
        raise Mistakes((at, "this is not UTF-8 or UTF-16 text. Save the file as UTF-8")) from None
    # Text copied from a web page has no-break spaces, which YAML does not take for indentation.
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    if path.suffix.lower() == ".json":
        # A character escaped as a surrogate pair is the one thing in JSON that the YAML parser refuses.
        return _SURROGATES.sub(lambda found: json.loads(f'"{found[1]}"') if found[1] else found[0], text)
    return text


def _end_of(text: str) -> int:
    return position(text.count("\n") + 1, len(text) - text.rfind("\n"))


def _at(mark: Any) -> int:
    return position(mark.line + 1, mark.column + 1)


def _syntax_mistake(error: yaml.MarkedYAMLError, text: str) -> tuple[int, str]:
    mark, start = error.problem_mark, error.context_mark
    line = "".join(text.splitlines()[mark.line : mark.line + 1]) if mark else ""
    if mark and "\t" in line[: max(mark.column + 1, len(line) - len(line.lstrip()))]:
        return position(mark.line + 1, line.index("\t") + 1), "YAML does not allow a tab here. Indent with spaces"
    message = f"invalid YAML: {error.problem}"
    # In JSON a comment is read as text, so the parser stumbles only on a later line.
    is_json = text.lstrip().startswith(("{", "[", "/"))
    if mark and is_json and (comment := _FOREIGN_COMMENT.search(text, 0, mark.index + len(line))):
        return _end_of(text[: comment.start(1)]), f"a case file cannot hold a {comment[1]} comment. Remove it"
    if "mapping values are not allowed" in message:
        message += '. Check the indentation, and quote text that holds ": "'
    elif line.startswith("```"):
        message = "a case file cannot hold Markdown's ``` lines. Remove them"
    elif "maximum nesting" in message:
        message = _TOO_DEEP
    elif error.context and start:
        message += f" ({error.context} that starts on line {start.line + 1})"
    return _at(mark) if mark else 0, message


class _Composer:
    """Builds nodes from the parser's events, so that limits apply while the file is still being read."""

    def __init__(self, text: str, found: list[tuple[int, str]]) -> None:
        self.next_event: Any = _Parser(text).get_event
        self.found = found
        self.anchors: dict[str, tuple[Node, int, int]] = {}  # With its count of nodes, and its height.
        self.nodes = 0
        self.deepest = 0

    def documents(self) -> Iterator[Node]:
        while not isinstance(event := self.next_event(), yaml.StreamEndEvent):
            if isinstance(event, yaml.NodeEvent) and (node := self.node(event, 0)).value is not None:
                yield node

    def node(self, event: Any, depth: int) -> Node:
        kind, node = type(event), Node(None, _at(event.start_mark))
        if kind is yaml.AliasEvent:
            return self.alias(event.anchor, node, depth)
        if event.tag not in _TAGS:
            raise mistake(node, f"the tag {event.tag.replace('tag:yaml.org,2002:', '!!')} is not allowed")
        nodes_before, deepest_before = self.nodes, self.deepest
        self.deepest = depth
        self.count_toward_limits(node, 1, depth)
        if kind is yaml.ScalarEvent:
            node.value = None if not event.style and event.value in _NULLS else sys.intern(event.value)
        elif kind is yaml.SequenceStartEvent:
            node.value = self.sequence(depth + 1, event.flow_style)
        else:
            node.value = self.mapping(depth + 1, event.flow_style)
        if event.anchor:
            self.anchors[event.anchor] = node, self.nodes - nodes_before, self.deepest - depth
        self.deepest = max(self.deepest, deepest_before)
        return node

    def count_toward_limits(self, node: Node, nodes: int, depth: int) -> None:
        self.nodes += nodes
        if depth > limits.NESTING:
            raise mistake(node, _TOO_DEEP)
        if self.nodes > limits.NODES:
            raise mistake(node, _TOO_MANY)

    def alias(self, name: str, node: Node, depth: int) -> Node:
        if name not in self.anchors:
            raise mistake(node, f"the alias *{name} has no complete anchor &{name} above it")
        anchored, nodes, height = self.anchors[name]
        self.count_toward_limits(node, nodes, depth + height)
        self.deepest = max(self.deepest, depth + height)
        anchored.aliased = True
        return Node(anchored.value, anchored.at)

    def sequence(self, depth: int, flow: bool) -> list[Node]:
        items = []
        while type(event := self.next_event()) is not yaml.SequenceEndEvent:
            items.append(self.node(self.rejoin_tuple(event, in_mapping=False) if flow else event, depth))
        return items

    def mapping(self, depth: int, flow: bool) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        while type(event := self.next_event()) is not yaml.MappingEndEvent:
            at = _at(event.start_mark)
            if type(event) is not yaml.ScalarEvent:
                raise Mistakes((at, "a key must be plain text"))
            key = sys.intern(event.value.strip())
            event = self.next_event()
            item = self.node(self.rejoin_tuple(event, in_mapping=True) if flow else event, depth)
            item.key_at = at
            if key in entries:
                first, _ = line_and_column(entries[key].key_at)
                self.found.append((at, f'duplicate key "{key}", first given on line {first}'))
            entries[key] = item
        return _with_merge_key(entries) if "<<" in entries else entries

    def rejoin_tuple(self, event: Any, *, in_mapping: bool) -> Any:
        """Inside brackets or braces, YAML cuts `(3, 3)` at the comma. This joins the pieces again."""
        if type(event) is not yaml.ScalarEvent or event.style or not event.value.startswith("("):
            return event
        while event.value.count("(") > event.value.count(")"):
            piece = self.next_event()
            # In a mapping, each further piece arrives as a key with an empty value.
            fits = type(piece) is yaml.ScalarEvent and (not in_mapping or getattr(self.next_event(), "value", 0) == "")
            if not fits or len(event.value) > limits.CALL_LENGTH:
                raise Mistakes((_at(event.start_mark), 'this "(" is not closed. Write a list as [3, 3]'))
            event.value += f", {piece.value}"
        return event


def _with_merge_key(entries: dict[str, Node]) -> dict[str, Node]:
    merge = entries.pop("<<")
    for source in merge.value if isinstance(merge.value, list) else [merge]:
        if not isinstance(source.value, dict):
            raise Mistakes((merge.key_at, '"<<" takes a mapping or a list of mappings'))
        for key, item in source.value.items():
            entries.setdefault(key, item)
    return entries


def child(node: Node, *keys: str) -> Node:
    """The node at these keys, or the nearest one above it."""
    for key in keys:
        if not isinstance(node.value, dict) or key not in node.value:
            break
        node = node.value[key]
    return node


@contextmanager
def blaming(node: Node, *keys: str) -> Iterator[None]:
    """Turns `BadInput` into a mistake at these keys."""
    try:
        yield
    except BadInput as error:
        raise mistake(child(node, *keys), str(error)) from None
