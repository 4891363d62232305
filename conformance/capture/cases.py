"""Runs a program, and makes a case file of the calls in its log."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from conformance.adapters import Api
from conformance.capture import plan, program
from conformance.casefile.calls import parse_call
from conformance.casefile.spelling import dump_entries
from conformance.core.errors import BadInput, InvalidCase
from conformance.core.scope import out_of_scope
from conformance.importers.entries import entry_of, new_id, printable, why_unreadable
from conformance.importers.geometry import geometric_call
from conformance.importers.layer import Layer, PartialShape, filled_in
from conformance.programs import catalog
from conformance.programs.translation import always_written

_Origin = tuple[str, int] | None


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


class _Missed(msgspec.Struct, tag="missed"):
    api: str
    reason: str
    """Empty for an API that is not declared."""
    origin: _Origin


@dataclass
class Captured:
    status: int
    """The program's."""
    watched: bool = False
    """Whether the command started a Python that took up the recorder."""
    entries: list[dict[str, Any]] = field(default_factory=list)
    missed: dict[str, list[str]] = field(default_factory=dict)
    """The places, by what was not recorded there and why."""

    @property
    def missed_lines(self) -> list[str]:
        return [
            f"Not recorded: {', '.join(places)}: {what}" if places else f"Not recorded: {what}"
            for what, places in self.missed.items()
        ]

    @property
    def text(self) -> str:
        """The case file. It repeats what was not recorded, for those who did not see the program run."""
        return "".join(f"# {line}\n" for line in self.missed_lines) + dump_entries(self.entries)

    def miss(self, api: str, reason: str, origin: _Origin) -> None:
        named = reason if reason.startswith(api) else f"{api}: {reason}"
        places = self.missed.setdefault(printable(named), [])
        if origin and _place(origin) not in places:
            places.append(_place(origin))


def capture(command: Sequence[str]) -> Captured:
    with tempfile.TemporaryDirectory(prefix="conformance-capture-", ignore_cleanup_errors=True) as folder:
        log = plan.prepare(Path(folder))
        captured = Captured(program.run(command, Path(folder)))
        alike: dict[Layer, list[_LoggedCall]] = {}
        for line in _lines(log):
            captured.watched = True
            if isinstance(line, _Missed):
                undeclared = f"{line.api} is not a catalogued API.{out_of_scope(line.api)}"
                captured.miss(line.api, line.reason or undeclared, line.origin)
            elif isinstance(line, _LoggedCall):
                try:
                    alike.setdefault(_layer(line), []).append(line)
                except (BadInput, InvalidCase) as error:
                    captured.miss(line.api, str(error), line.origin)
    taken: set[str] = set()
    for layer, calls in _with_open_sizes_merged(alike).items():
        entry = entry_of("unnamed", layer)
        if reason := why_unreadable(entry):
            for call in calls:
                captured.miss(call.api, reason, call.origin)
        else:
            captured.entries.append(entry | _naming(calls, taken))
    return captured


def _lines(log: Path) -> Iterator[_Started | _LoggedCall | _Missed]:
    for line in log.read_bytes().splitlines():
        try:
            yield msgspec.json.decode(line, type=_Started | _LoggedCall | _Missed)
        except msgspec.DecodeError:
            yield _Missed("", "a call could not be written down, as when the disk is full", None)


def _layer(seen: _LoggedCall) -> Layer:
    framework, api = catalog.find_api(seen.api)
    arguments = api.bind(parse_call(seen.api + seen.arguments))
    if api.applied is not None and framework.capturing and framework.capturing.reads_attributes:
        arguments = _without_defaults(api, arguments)
    weights = seen.shapes.get("w")
    if "x" not in seen.shapes or None in (weights or ()):
        raise InvalidCase("the shapes of its operands are not known")
    call, note = geometric_call(api, arguments, seen.shapes["x"], seen.dtype)
    sizes = None if weights is None else tuple(size or 0 for size in weights)
    return Layer("", str(call), seen.shapes["x"], seen.dtype, weights=sizes, note=note)


def _without_defaults(api: Api, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """A layer's attributes do not tell which arguments were given, and often spell a default for each axis."""

    def is_default(name: str, value: Any) -> bool:
        kind = api.all_parameters[name]
        if value is not None and always_written(api).intersection(kind.means):
            return False
        entries = value if isinstance(value, list | tuple) and value else [value]
        return bool(value == kind.default) or all(entry == kind.default for entry in entries)

    return {name: value for name, value in arguments.items() if not is_default(name, value)}


def _with_open_sizes_merged(alike: Mapping[Layer, list[_LoggedCall]]) -> dict[Layer, list[_LoggedCall]]:
    """A traced call with open sizes adds nothing where the same call was also made with sizes that fit them."""
    shapes: dict[Layer, list[PartialShape]] = {}
    for layer in (layer for layer in alike if None not in layer.shape):
        shapes.setdefault(msgspec.structs.replace(layer, shape=()), []).append(layer.shape)
    merged: dict[Layer, list[_LoggedCall]] = {}
    for layer, calls in alike.items():
        known = shapes.get(msgspec.structs.replace(layer, shape=()), []) if None in layer.shape else []
        shape = next((shape for shape in known if filled_in(layer.shape, shape) == shape), layer.shape)
        merged.setdefault(msgspec.structs.replace(layer, shape=shape), []).extend(calls)
    return merged


def _naming(calls: Sequence[_LoggedCall], taken: set[str]) -> dict[str, Any]:
    """The id is `MODEL/LAYER`. The program's file stands in for a model, and the API for a layer."""
    is_layer = catalog.find_api(calls[0].api)[1].applied is not None
    first = next((call for call in calls if call.layer), calls[0])
    file = Path(first.origin[0]).stem if first.origin and not first.origin[0].startswith("<") else ""
    parts = [first.model or file, first.layer, "" if is_layer and first.layer else first.api.rpartition(".")[2]]
    naming = {
        "id": new_id("/".join(filter(None, parts)), taken),
        "layers": tuple(dict.fromkeys(printable(call.layer) for call in calls if is_layer and call.layer)),
        "origin": tuple(dict.fromkeys(_place(call.origin) for call in calls if call.origin)),
    }
    return {key: value for key, value in naming.items() if value}


def _place(origin: tuple[str, int]) -> str:
    """Relative to the working directory, if it lies in it."""
    file = Path(origin[0])
    return printable(f"{file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file}:{origin[1]}")
