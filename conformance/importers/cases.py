"""Turns a model's pooling, padding and convolution layers into a case file of native calls."""

import importlib.util
import json
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from conformance.casefile.spelling import dump_entries
from conformance.core.dtypes import Shape
from conformance.core.errors import BadInput, RunError
from conformance.importers.entries import entry_of, new_id, printable, why_unreadable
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
        entry = entry_of(new_id(f"{path.stem}/{names[0].strip('/')}", taken), layer, _also(names))
        entry["origin"] = tuple(printable(f"{path.name}:{name}") for name in dict.fromkeys(names))
        if reason := why_unreadable(entry):
            skipped += [Skipped(name, reason) for name in names]
        else:
            entries.append(entry)
            layers += len(names)
    open_sized = [entry["id"] for entry in entries if any(isinstance(n, str) for n in entry["input"]["shape"])]
    text = dump_entries(entries)
    return Imported(text=text, layers=layers, entries=len(entries), open_sized=open_sized, skipped=skipped)


def _also(names: list[str]) -> str:
    others = list(map(printable, names[1:]))
    more = f" and {len(others) - _NAMES_IN_NOTE} more" if len(others) > _NAMES_IN_NOTE else ""
    return f"Also {', '.join(others[:_NAMES_IN_NOTE])}{more}" if others else ""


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
