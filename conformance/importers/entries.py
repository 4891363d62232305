"""A model's layer as an entry of a case file."""

import itertools
import unicodedata
from typing import Any

from conformance.casefile import limits
from conformance.importers.layer import Layer


def entry_of(case_id: str, layer: Layer) -> dict[str, Any]:
    """An open batch becomes 1, and any other open size a symbol."""
    shape = [(1 if axis == 0 else f"d{axis}") if size is None else size for axis, size in enumerate(layer.shape)]
    entry = {
        "id": case_id,
        "call": layer.call,
        "input": {"shape": shape} | ({} if layer.dtype == "float32" else {"dtype": layer.dtype}),
        "weights": layer.weights and {"shape": list(layer.weights)},
        "quantized": layer.quantized and layer.quantized.spelt(),
        "opset": layer.opset,
        "memory_format": layer.memory_format,
        "follows_size": layer.follows_size,
        "lacks": printable(layer.lacks),
        "note": layer.lacks and f"The model's layer also has: {printable(layer.lacks)}.",
    }
    return {key: value for key, value in entry.items() if value}


def printable(name: str) -> str:
    return unicodedata.normalize("NFC", "".join(c if c.isprintable() else "_" for c in name)).strip()


def new_id(name: str, taken: set[str]) -> str:
    name = printable(name[-limits.ID_LENGTH // 2 :])
    numbered = (name if number == 1 else f"{name}-{number}" for number in itertools.count(1))
    taken.add(chosen := next(candidate for candidate in numbered if candidate not in taken))
    return chosen
