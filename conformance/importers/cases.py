"""Turns a model's pooling and padding layers into a case file of native calls."""

import importlib.util
import itertools
import json
import subprocess
import sys
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from conformance.casefile import limits
from conformance.casefile.document import Mistakes, node_of
from conformance.casefile.entries import read_cases
from conformance.casefile.operands import FileContext
from conformance.casefile.spelling import dump_entries
from conformance.core.dtypes import Shape
from conformance.core.errors import BadInput, RunError
from conformance.importers.keras_file import read_keras
from conformance.importers.layer import Layer, Reading, Skipped

_ONNX_SECONDS = 600
_NAMES_IN_NOTE = 20


@dataclass(frozen=True)
class Imported:
    text: str
    """The case file."""
    layers: int
    entries: int
    """Fewer than `layers` where some are alike."""
    open_sized: list[str]
    """Ids whose input has a size that the model does not fix, and which is therefore a symbol."""
    skipped: list[Skipped]


def import_model(path: Path, shapes: Sequence[Shape] = ()) -> Imported:
    """Ids start with the file's stem, so that the cases of several models can run together."""
    readers = {".onnx": _read_onnx, ".onnxtxt": _read_onnx, ".keras": read_keras}
    if not path.is_file():
        raise BadInput(f"there is no file {path}")
    if path.suffix.lower() not in readers:
        raise BadInput(f"{path}: a model must be an .onnx or a .keras file. Export it in one of those formats")
    readings = readers[path.suffix.lower()](path, shapes)
    skipped: list[Skipped] = []
    alike: dict[Layer, list[str]] = {}
    for reading in readings:
        sizes = ",".join("x".join(map(str, shape)) for shape in reading.inputs.values())
        for layer in reading.layers:
            name = f"{layer.name}[{sizes}]" if len(readings) > 1 else layer.name
            if isinstance(layer, Skipped):
                skipped.append(Skipped(name, layer.reason))
            else:
                alike.setdefault(msgspec.structs.replace(layer, name=""), []).append(name)
    entries, layers = [], 0
    taken: set[str] = set()
    for layer, names in alike.items():
        entry: dict[str, Any] = {"id": _new_id(f"{path.stem}/{names[0].strip('/')}", taken), "call": layer.call}
        entry |= _input(layer) | ({"opset": layer.opset} if layer.opset else {}) | _note(names)
        entry["origin"] = tuple(_printable(f"{path.name}:{name}") for name in dict.fromkeys(names))
        try:
            # A model is as little trusted as a case file, so it goes through the same reader.
            read_cases(node_of(entry), FileContext(None))
        except Mistakes as error:
            skipped += [Skipped(name, error.found[0][1].split(" If it is invalid")[0]) for name in names]
        else:
            entries.append(entry)
            layers += len(names)
    open_sized = [entry["id"] for entry in entries if any(isinstance(n, str) for n in entry["input"]["shape"])]
    text = dump_entries(entries)
    return Imported(text=text, layers=layers, entries=len(entries), open_sized=open_sized, skipped=skipped)


def _printable(name: str) -> str:
    return unicodedata.normalize("NFC", "".join(c if c.isprintable() else "_" for c in name)).strip()


def _new_id(name: str, taken: set[str]) -> str:
    name = _printable(name[-limits.ID_LENGTH // 2 :])
    numbered = (name if number == 1 else f"{name}-{number}" for number in itertools.count(1))
    taken.add(chosen := next(candidate for candidate in numbered if candidate not in taken))
    return chosen


def _input(layer: Layer) -> dict[str, Any]:
    """An open batch becomes 1, and any other open size a symbol."""
    shape = [(1 if axis == 0 else f"d{axis}") if size is None else size for axis, size in enumerate(layer.shape)]
    return {"input": {"shape": shape} | ({} if layer.dtype == "float32" else {"dtype": layer.dtype})}


def _note(names: list[str]) -> dict[str, Any]:
    others = list(map(_printable, names[1:]))
    more = f" and {len(others) - _NAMES_IN_NOTE} more" if len(others) > _NAMES_IN_NOTE else ""
    return {"note": f"Also {', '.join(others[:_NAMES_IN_NOTE])}{more}"} if others else {}


def _read_onnx(path: Path, shapes: Sequence[Shape]) -> list[Reading]:
    if importlib.util.find_spec("onnx") is None:
        raise RunError("reading an .onnx file needs the onnx package. Install it with: pip install onnx")
    # A process of its own, because onnx's shape inference can crash on a damaged model.
    command = [sys.executable, "-P", "-m", "conformance.importers.onnx_file", str(path), json.dumps(list(shapes))]
    try:
        done = subprocess.run(command, capture_output=True, timeout=_ONNX_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        raise RunError(f"{path}: onnx did not finish reading it in {_ONNX_SECONDS} s") from None
    if done.returncode:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "onnx crashed on it"
        raise BadInput(f"{path} cannot be read as an ONNX model: {last_words[:300]}")
    answer: list[Reading] | str = msgspec.json.decode(done.stdout, type=list[Reading] | str)
    if isinstance(answer, str):
        raise BadInput(answer)
    return answer
