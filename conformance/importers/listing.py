"""A model's layers as a case file: its cases, the chains between them, and what it leaves out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from conformance.casefile.case import Case
from conformance.casefile.document import Mistakes, node_of
from conformance.casefile.entries import UnexpectedlyInvalid, read_cases
from conformance.casefile.operands import FileContext
from conformance.casefile.spelling import dump_entries
from conformance.core.errors import InvalidCase
from conformance.core.quantization import Quantization
from conformance.importers.entries import entry_of, new_id, printable
from conformance.importers.layer import Layer, PartialShape, fits
from conformance.report import text

_NAMED_PLACES = 3


@dataclass
class Listing:
    entries: list[dict[str, Any]] = field(default_factory=list)
    chains: int = 0
    """How many of the entries are chains."""
    _written: dict[Layer, dict[str, Any]] = field(default_factory=dict)
    places: dict[str, list[str]] = field(default_factory=dict)
    """By what is left out there, and why."""
    _ids: set[str] = field(default_factory=set)

    @property
    def left_out(self) -> list[str]:
        """A sentence for each reason, however many layers it concerns."""
        each = self.places.items()
        return [f"{text.listed(places, _NAMED_PLACES)}: {why}" if places else why for why, places in each]

    @property
    def extent(self) -> str:
        cases = text.counted(len(self.entries) - self.chains, "case")
        return f"{cases} and {text.counted(self.chains, 'chain')}" if self.chains else cases

    @property
    def source(self) -> str:
        return dump_entries(self.entries, self.left_out)

    def leave_out(self, places: Iterable[str], why: str) -> None:
        known = self.places.setdefault(printable(why), [])
        known += [place for place in dict.fromkeys(map(printable, places)) if place not in known]

    def add(self, layer: Layer, name: str, **naming: Sequence[str]) -> str | None:
        """Returns why it cannot be a case. `naming` has its `layers` and its `origin`."""
        entry = entry_of("unnamed", layer)
        if isinstance(cases := _read(entry), str):
            return cases
        if layer.output and None not in layer.shape and not _can_give(cases[0], layer.output):
            sizes = ", ".join("?" if size is None else str(size) for size in layer.output)
            return f"its output has the shape [{sizes}], which its settings do not give"
        entry |= {"id": new_id(name, self._ids), **{key: tuple(names) for key, names in naming.items() if names}}
        self.entries.append(entry)
        self._written[layer] = entry
        if reason := cases[0].unsupported:
            self.leave_out([entry["id"]], reason)
        if None in layer.shape[1:]:
            self.leave_out([entry["id"]], "the size of its input is not known, so it runs at a few small sizes only")
        if layer.follows_size:
            why = "its arguments follow the input's size. Its case has those of one size, which an export may keep"
            self.leave_out([entry["id"]], why)
        return None

    def add_chains(self, runs: Iterable[Sequence[Layer]]) -> None:
        """Of layers that feed one another. A run that a longer one holds is not written again."""
        covered: set[tuple[Layer, ...]] = set()
        parts = (part for run in runs for part in _parts(tuple(run)))
        for run in sorted(dict.fromkeys(parts), key=len, reverse=True):
            if run not in covered and (entry := self._chain(run)):
                covered.update(_parts(run))
                self.entries.append(entry)
                self.chains += 1

    def _chain(self, run: Sequence[Layer]) -> dict[str, Any] | None:
        """None unless the calls alone make of the first input what each was seen to get."""
        links = [self._written.get(layer, {}) for layer in run]
        if not all(links) or any(layer.lacks for layer in run[:-1]) or len({layer.dtype for layer in run}) > 1:
            return None
        grids = [layer.quantized for layer in run]
        quantized = Quantization(grids[0].input, grids[-1].output) if grids[0] and grids[-1] else None
        if any(grids) and not (quantized and grids == quantized.of_links(len(run))):
            return None
        first, *others = links
        weights: dict[str, Any] = next(({"weights": link["weights"]} for link in links if "weights" in link), {})
        entry: dict[str, Any] = {
            "id": "unnamed",
            "calls": [link["call"] for link in links],
            **{key: first[key] for key in ("input", "opset", "memory_format") if key in first},
            **weights,
            **({"quantized": quantized.spelt()} if quantized else {}),
            **({"follows_size": True} if any(layer.follows_size for layer in run) else {}),
            "origin": tuple(dict.fromkeys(place for link in links for place in link.get("origin", ()))),
        }
        if isinstance(cases := _read(entry), str):
            return None
        if not all(fits(link.input.shape, layer.shape) for link, layer in zip(cases[0].links, run, strict=True)):
            return None
        name = "+".join([first["id"], *(link["id"].partition("/")[2] or link["id"] for link in others)])
        return entry | {"id": new_id(name, self._ids)}


def case_of(layer: Layer) -> Case | None:
    """As a case file would hold it. None if that would refuse it."""
    cases = _read(entry_of("layer", layer))
    return None if isinstance(cases, str) else cases[0]


def _parts(run: tuple[Layer, ...]) -> list[tuple[Layer, ...]]:
    return [run[start:stop] for start in range(len(run)) for stop in range(start + 2, len(run) + 1)]


def _read(entry: dict[str, Any]) -> list[Case] | str:
    """A model is as little trusted as a case file, so it goes through the same reader."""
    try:
        return read_cases(node_of(entry), FileContext(None))
    except UnexpectedlyInvalid as error:
        return error.reason
    except Mistakes as error:
        return error.found[0][1]


def _can_give(case: Case, output: PartialShape) -> bool:
    """By the definition, or by a framework's known way of placing windows."""
    if case.operation is None:
        return True
    for conventions in ([], *([known.name] for known in case.operation.operator.conventions if known.geometry)):
        try:
            if fits(case.operation.output_shape(case.input.shape, frozenset(conventions)), output):
                return True
        except InvalidCase:
            continue
    return False
