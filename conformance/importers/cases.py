"""Turns a model's pooling, padding, convolution and resizing layers into a case file of native calls."""

import importlib.util
import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from conformance.core.dtypes import Shape
from conformance.core.errors import BadInput, RunError
from conformance.importers.entries import printable
from conformance.importers.keras_file import read_keras
from conformance.importers.layer import Layer, Reading, Skipped
from conformance.importers.listing import Listing
from conformance.operators.chain import MOST_LINKS

_ONNX_SECONDS = 600


class Imported(NamedTuple):
    listing: Listing
    layers: int
    """How many became cases. Those that are alike share one."""
    has_open_sizes: bool


def import_model(path: Path, shapes: Sequence[Shape] = ()) -> Imported:
    """Ids start with the file's stem, so that the cases of several models can run together."""
    readers = {".onnx": _read_onnx, ".onnxtxt": _read_onnx, ".keras": read_keras}
    if not path.is_file():
        raise BadInput(f"there is no file {path}")
    if path.suffix.lower() not in readers:
        raise BadInput(f"{path}: a model must be an .onnx or a .keras file. Export it in one of those formats")
    readings = readers[path.suffix.lower()](path, shapes)
    listing, alike, runs = Listing(), dict[Layer, dict[str, str]](), list[list[Layer]]()
    for reading in readings:
        sizes = ",".join("x".join(map(str, shape)) for shape in reading.inputs.values())
        by_name: dict[str, Layer] = {}
        for layer in reading.layers:
            label = f"{layer.name}[{sizes}]" if len(readings) > 1 else layer.name
            if isinstance(layer, Skipped):
                listing.leave_out([label], layer.reason)
            else:
                by_name[layer.name] = msgspec.structs.replace(layer, name="")
                alike.setdefault(by_name[layer.name], {})[label] = layer.name
        feeds = [pair for pair in reading.feeds if by_name.keys() >= set(pair)]
        runs += ([by_name[name] for name in run] for run in _runs(feeds))
    count = 0
    for layer, names in alike.items():
        origin = [printable(f"{path.name}:{label}") for label in names]
        own = list(dict.fromkeys(map(printable, names.values())))
        if reason := listing.add(layer, f"{path.stem}/{next(iter(names)).strip('/')}", layers=own, origin=origin):
            listing.leave_out(names, reason)
        else:
            count += len(names)
    listing.add_chains(runs)
    return Imported(listing, count, any(None in layer.shape[1:] for layer in alike))


def _runs(feeds: Sequence[tuple[str, str]]) -> Iterator[list[str]]:
    """For each layer that is fed by another: the few that lead up to it."""
    fed_by = {second: first for first, second in feeds}
    for run in ([name] for name in fed_by):
        while run[0] in fed_by and len(run) < MOST_LINKS:
            run.insert(0, fed_by[run[0]])
        yield run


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
