"""A model's layer as an entry of a case file."""

import itertools
import unicodedata
from collections.abc import Mapping
from typing import Any

from conformance.casefile import limits
from conformance.casefile.document import Mistakes, node_of
from conformance.casefile.entries import read_cases
from conformance.casefile.operands import FileContext
from conformance.importers.layer import Layer


def entry_of(case_id: str, layer: Layer, note: str = "") -> dict[str, Any]:
    """An open batch becomes 1, and any other open size a symbol."""
    shape = [(1 if axis == 0 else f"d{axis}") if size is None else size for axis, size in enumerate(layer.shape)]
    entry = {
        "id": case_id,
        "call": layer.call,
        "input": {"shape": shape} | ({} if layer.dtype == "float32" else {"dtype": layer.dtype}),
        "weights": layer.weights and {"shape": list(layer.weights)},
        "opset": layer.opset,
        "note": f"{printable(layer.note)} {note}".strip(),
    }
    return {key: value for key, value in entry.items() if value}


def why_unreadable(entry: Mapping[str, Any]) -> str | None:
    """A model is as little trusted as a case file, so it goes through the same reader."""
    try:
        read_cases(node_of(entry), FileContext(None))
    except Mistakes as error:
        return error.found[0][1].split(" If it is invalid")[0]
    return None


def printable(name: str) -> str:
    return unicodedata.normalize("NFC", "".join(c if c.isprintable() else "_" for c in name)).strip()


def new_id(name: str, taken: set[str]) -> str:
    name = printable(name[-limits.ID_LENGTH // 2 :])
    numbered = (name if number == 1 else f"{name}-{number}" for number in itertools.count(1))
    taken.add(chosen := next(candidate for candidate in numbered if candidate not in taken))
    return chosen
