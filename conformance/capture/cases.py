"""Runs a program, and makes a case file of the calls in its log."""

import tempfile
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from conformance.adapters import Api, Composite
from conformance.capture import plan, program
from conformance.casefile.calls import parse_call
from conformance.core.errors import BadInput, InvalidCase
from conformance.core.quantization import Quantization
from conformance.core.scope import out_of_scope
from conformance.importers.composites import parts_of
from conformance.importers.entries import printable
from conformance.importers.geometry import geometric_call, global_pool
from conformance.importers.layer import Layer, PartialShape, filled_in
from conformance.importers.listing import Listing
from conformance.programs import catalog
from conformance.programs.translation import always_written

_Origin = tuple[str, int] | None
_Grid = tuple[str, float, int] | None
"""A quantised input's dtype, scale and zero point. The output stays on it."""


class _Started(msgspec.Struct, tag="started"):
    pass


class _LoggedCall(msgspec.Struct, tag="call"):
    api: str
    arguments: str
    """As source, with their brackets."""
    shapes: dict[str, PartialShape]
    dtype: str
    origin: _Origin
    model: str
    layer: str
    """For a function, the layer that calls it."""
    name: str = ""
    """By which a `_Run` knows it."""
    output: PartialShape | None = None
    memory_format: str = ""
    lacks: str = ""
    follows_size: bool = False
    """The source shows that its arguments are computed from a tensor's size."""
    grid: _Grid = None


class _Reduction(msgspec.Struct, tag="reduction"):
    api: str
    op: str
    axes: list[int]
    shape: PartialShape
    dtype: str
    output: PartialShape
    origin: _Origin
    model: str
    layer: str
    grid: _Grid = None


class _Run(msgspec.Struct, tag="run"):
    calls: list[str]


class _Missed(msgspec.Struct, tag="missed"):
    api: str
    reason: str
    """Empty for an API that is not declared."""
    origin: _Origin


_Seen = _LoggedCall | _Reduction
_Line = _Started | _LoggedCall | _Reduction | _Run | _Missed


class Captured(NamedTuple):
    status: int
    """The program's."""
    watched: bool
    """Whether the command started a Python that took up the recorder."""
    listing: Listing


def capture(command: Sequence[str]) -> Captured:
    with tempfile.TemporaryDirectory(prefix="conformance-capture-", ignore_cleanup_errors=True) as folder:
        log = plan.prepare(Path(folder))
        status, lines = program.run(command, Path(folder)), list(_lines(log))
    listing, alike = Listing(), dict[Layer, list[_Seen]]()

    def leave_out(seen: _Seen | _Missed, reason: str) -> None:
        named = reason if reason.startswith(seen.api) else f"{seen.api}: {reason}"
        listing.leave_out([place(seen.origin)] if seen.origin else [], named)

    parts: dict[str, list[str]] = {}  # By the name of a composite's call: the names of its parts' calls.
    for line in lines:
        if isinstance(line, _Missed):
            leave_out(line, line.reason or f"{line.api} is not a catalogued API.{out_of_scope(line.api)}")
        elif isinstance(line, _LoggedCall | _Reduction):
            try:
                if isinstance(line, _LoggedCall) and (found := catalog.find_composite(line.api)):
                    each = list(_parts(found[1], line))
                    parts[line.name] = [part.name for _, part in each]
                    for own, part in each:
                        alike.setdefault(own, []).append(part)
                elif layer := _layer(line) if isinstance(line, _LoggedCall) else _global_pool(line):
                    alike.setdefault(layer, []).append(line)
            except (BadInput, InvalidCase) as error:
                leave_out(line, str(error))
    by_name: dict[str, Layer] = {}
    for layer, calls in _with_open_sizes_merged(alike).items():
        by_name |= {call.name: layer for call in calls if isinstance(call, _LoggedCall)}
        name, naming = _naming(calls)
        if reason := listing.add(layer, name, **naming):
            for call in calls:
                leave_out(call, reason)
    logged = [*(line.calls for line in lines if isinstance(line, _Run)), *([name] for name in parts)]
    runs = ([part for name in run for part in parts.get(name, [name])] for run in logged)
    listing.add_chains([by_name[name] for name in run] for run in runs if by_name.keys() >= set(run))
    return Captured(status, bool(lines), listing)


def logged_calls(log: Path, known: Container[str] = ()) -> dict[str, Layer | None]:
    """By their names in the log, but for those that are `known`. None for one that cannot be written down."""
    found: dict[str, Layer | None] = {}
    for line in _lines(log):
        if isinstance(line, _LoggedCall) and line.name not in known:
            found[line.name] = None
            with suppress(BadInput, InvalidCase):
                found[line.name] = _layer(line)
    return found


def _lines(log: Path) -> Iterator[_Line]:
    for line in log.read_bytes().splitlines():
        try:
            yield msgspec.json.decode(line, type=_Line)
        except msgspec.DecodeError:
            yield _Missed("", "a call could not be written down, as when the disk is full", None)


def _arguments(seen: _LoggedCall) -> dict[str, Any]:
    framework, api = catalog.find_callable(seen.api)
    arguments = api.bind(parse_call(seen.api + seen.arguments))
    if "x" not in seen.shapes or None in seen.shapes.get("w", ()):
        raise InvalidCase("the shapes of its operands are not known")
    reads_attributes = api.applied is not None and framework.capturing and framework.capturing.reads_attributes
    return _without_defaults(api, arguments) if reads_attributes else arguments


def _parts(composite: Composite, seen: _LoggedCall) -> Iterator[tuple[Layer, _LoggedCall]]:
    """Each as a layer, and as the call that it would have been logged as. The last gives the output that was seen."""
    parts = list(parts_of(composite, _arguments(seen), seen.shapes["x"], seen.dtype))
    lacks = ", and ".join(filter(None, (parts[-1].lacks, seen.lacks)))
    parts[-1] = msgspec.structs.replace(parts[-1], output=seen.output, lacks=lacks)
    for part in parts:
        names = {"name": f"{seen.name}/{part.name}", "layer": seen.layer and f"{seen.layer}/{part.name}"}
        yield (
            msgspec.structs.replace(part, name="", follows_size=seen.follows_size),
            msgspec.structs.replace(seen, **names),
        )


def _layer(seen: _LoggedCall) -> Layer:
    api, arguments, weights = catalog.find_api(seen.api)[1], _arguments(seen), seen.shapes.get("w")
    seen = msgspec.structs.replace(seen, dtype="float32") if seen.grid else seen
    call, lacks = geometric_call(api, arguments, seen.shapes["x"], seen.dtype)
    return Layer(
        "",
        str(call),
        seen.shapes["x"],
        seen.dtype,
        weights=None if weights is None else tuple(size or 0 for size in weights),
        lacks=", and ".join(filter(None, (lacks, seen.lacks))),
        follows_size=seen.follows_size,
        memory_format=seen.memory_format,
        quantized=seen.grid and Quantization.of(*seen.grid),
        output=seen.output,
    )


def _global_pool(seen: _Reduction) -> Layer | None:
    framework = next(
        one for one in catalog.frameworks().values() if one.capturing and seen.api in one.capturing.reductions
    )
    found = global_pool(framework, seen.op, seen.shape, seen.axes, keeps_axes=len(seen.output) == len(seen.shape))
    dtype, quantized = ("float32", Quantization.of(*seen.grid)) if seen.grid else (seen.dtype, None)
    return found and Layer("", str(found[0]), seen.shape, dtype, lacks=found[1], quantized=quantized)


def _without_defaults(api: Api, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """A layer's attributes do not tell which arguments were given, and often spell a default for each axis."""

    def is_default(name: str, value: Any) -> bool:
        kind = api.all_parameters[name]
        if value is not None and always_written(api).intersection(kind.means):
            return False
        entries = value if isinstance(value, list | tuple) and value else [value]
        return bool(value == kind.default) or all(entry == kind.default for entry in entries)

    return {name: value for name, value in arguments.items() if not is_default(name, value)}


def _with_open_sizes_merged(alike: Mapping[Layer, list[_Seen]]) -> dict[Layer, list[_Seen]]:
    """A traced call with open sizes adds nothing where the same call was also made with sizes that fit them."""

    def unsized(layer: Layer) -> Layer:
        return msgspec.structs.replace(layer, shape=(), output=None)

    sized: dict[Layer, list[Layer]] = {}
    for layer in (layer for layer in alike if None not in layer.shape):
        sized.setdefault(unsized(layer), []).append(layer)
    merged: dict[Layer, list[_Seen]] = {}
    for layer, calls in alike.items():
        known = sized.get(unsized(layer), []) if None in layer.shape else []
        merged.setdefault(
            next((one for one in known if filled_in(layer.shape, one.shape) == one.shape), layer), []
        ).extend(calls)
    return merged


def _naming(calls: Sequence[_Seen]) -> tuple[str, dict[str, list[str]]]:
    """The id is `MODEL/LAYER`. The program's file stands in for a model, and the API for a layer."""
    layers = [
        call
        for call in calls
        if isinstance(call, _LoggedCall) and catalog.find_callable(call.api)[1].applied is not None
    ]
    first = next((call for call in calls if call.layer), calls[0])
    file = Path(first.origin[0]).stem if first.origin and not first.origin[0].startswith("<") else ""
    parts = [first.model or file, first.layer, "" if first in layers and first.layer else first.api.rpartition(".")[2]]
    return "/".join(filter(None, parts)), {
        "layers": list(dict.fromkeys(printable(call.layer) for call in layers if call.layer)),
        "origin": list(dict.fromkeys(place(call.origin) for call in calls if call.origin)),
    }


def place(origin: tuple[str, int]) -> str:
    """Relative to the working directory, if it lies in it."""
    file = Path(origin[0])
    return printable(f"{file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file}:{origin[1]}")
