"""A model's ports as one module to keep: a function that builds each layer, and tables that find them by name."""

import builtins
import keyword
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from conformance.porting.forms import with_header
from conformance.porting.records import CasePort, is_whole_model
from conformance.porting.report import NO_LAYER, against, differs_with, reproduced
from conformance.porting.verifier import ALL
from conformance.porting.written import LOADER, Written, class_name, commented
from conformance.programs.printer import block
from conformance.programs.scripts import paragraphs
from conformance.report import text
from conformance.report.coverage import left_out_lines
from conformance.workers.session import Session

_NAME_LENGTH = 60


@dataclass
class _PortGroup:
    """The cases that have one call and one port, and so share a function of the module."""

    written: Written | None
    ports: list[CasePort] = field(default_factory=list)
    name: str = ""


def module(session: Session, ported: Sequence[tuple[CasePort, Written | None]], left_out: Sequence[str] = ()) -> str:
    """The module's source. A layer that is not verified raises when it is built, so it cannot be used by mistake."""
    groups: dict[object, _PortGroup] = {}
    for port, written in ported:
        usable = written if port.verified else None
        key = port.call, usable, port.reason, port.holds_for, tuple(port.notes), port.lacks
        groups.setdefault(key, _PortGroup(usable)).ports.append(port)
    layers = [group.written for group in groups.values() if group.written]
    imports = sorted({line for layer in layers for line in layer.imports})
    shared = list(dict.fromkeys(definition for layer in layers for definition in layer.shared))
    loaders = _loader_names(layers)
    headers = [layer.header for layer in layers]
    # A function must not hide any name that the layers' code uses.
    used = "\n".join([*headers, *imports, *shared, *loaders.values(), *(layer.subclass for layer in layers)])
    taken = {
        *dir(builtins),
        *keyword.kwlist,
        "np",
        "layer",
        *re.findall(r"(?:^|def |class |import |as )(\w+)", used, re.M),
    }
    notes = [port.notes for port, _ in ported if port.verified]
    common = [note for note in notes[0] if all(note in own for own in notes)] if len(notes) > 1 else []
    definitions = ["\n".join(imports), "\n".join(commented([*left_out_lines(left_out), *common])), *shared]
    for group in groups.values():
        group.name = _new_name(group.ports[0], taken)
        definitions += _definitions(group, common)
    definitions += [f"def {name}{loader}" for loader, name in loaders.items()]
    definitions.append(_tables(list(groups.values()), loaders))
    source = with_header(session, headers, paragraphs(definitions), [port.dtype for port, _ in ported])
    return f"{_docstring([port for port, _ in ported], left_out, bool(loaders))}\n\n{source}"


def _loader_names(layers: Sequence[Written]) -> dict[str, str]:
    texts = dict.fromkeys(layer.loader for layer in layers if layer.loader)
    return {loader: LOADER if number == 1 else f"{LOADER}_{number}" for number, loader in enumerate(texts, 1)}


def _new_name(port: CasePort, taken: set[str]) -> str:
    given = port.layers[0] if port.layers else port.case.partition("/")[2] or port.case
    plain = unicodedata.normalize("NFKD", given).encode("ascii", "ignore").decode().lower()
    stem = re.sub(r"[^a-z0-9]+", "_", plain)[-_NAME_LENGTH:].strip("_")
    stem = name = stem if stem[:1].isalpha() else f"layer_{stem}".rstrip("_")
    number = 1
    while name in taken or class_name(name) in taken:
        number += 1
        name = f"{stem}_{number}"
    taken.update((name, class_name(name)))
    return name


def _definitions(group: _PortGroup, common: Sequence[str]) -> list[str]:
    comments = [remark for remark in _remarks(group) if remark not in common]
    if group.written:
        return group.written.builder(group.name, comments)
    port = group.ports[0]
    reason = NO_LAYER if port.verified else port.reason
    return [
        f"def {group.name}():\n" + block([*commented(comments), f"raise NotImplementedError({text.line(reason)!r})"])
    ]


def _remarks(group: _PortGroup) -> Iterator[str]:
    port = group.ports[0]
    places = text.listed(dict.fromkeys(place for one in group.ports for place in one.origin), 3)
    yield f"{places or port.case}: {port.call.removesuffix('(x)')}"
    if group.written is None:
        return
    if port.lacks:
        yield f"INCOMPLETE: add {port.lacks}."
    yield from port.changes
    if port.conventions:
        yield reproduced(port)
    # A missing argument has been explained already.
    for trap in [trap for trap in port.traps if not trap.needs][:1]:
        yield f"Not {trap.call.removesuffix('(x)')}: {trap.why}."
    if port.holds_for != ALL:
        yield port.holds_for
    if port.weights and not group.written.loader:
        yield port.weights
    if port.gradient == "differs":
        yield f"Still differs: {port.gradient_note}"
    yield from filter(None, (*port.notes, *port.settings, differs_with(port)))


def _tables(groups: Sequence[_PortGroup], loaders: dict[str, str]) -> str:
    """By the names in the model. The case's id serves where there is none, or where a name has several ports."""
    owners: dict[str, set[str]] = {}
    for group in groups:
        for name in (name for port in group.ports for name in (*port.layers, port.case)):
            owners.setdefault(name, set()).add(group.name)
    keyed: dict[str, _PortGroup] = {}
    for group in groups:
        for port in group.ports:
            clear = [name for name in port.layers if len(owners[name]) == 1]
            keyed |= dict.fromkeys(clear if clear and len(clear) == len(port.layers) else [*clear, port.case], group)
    loading = {key: loaders[one.written.loader] for key, one in keyed.items() if one.written and one.written.loader}
    tables = {"LAYERS": {key: group.name for key, group in keyed.items()}, "LOADERS": loading}
    return "\n\n".join(
        f"{title} = {{\n{block(f'{key!r}: {name},' for key, name in table.items())}\n}}"
        for title, table in tables.items()
        if table
    )


def _docstring(ports: Sequence[CasePort], left_out: Sequence[str], has_weights: bool) -> str:
    sources = text.listed(dict.fromkeys(against(port) for port in ports if port.verified))
    scope = ", some for inference only" if any(port.gradient == "differs" for port in ports) else ""
    title = f"Layers for {ports[0].target}" + (f", verified against {sources}{scope}." if sources else ".")
    lines = [re.sub(r"[^\w .,+-]", "", title), "", "Written by `conformance port`. `LAYERS[name]()` builds a layer."]
    if has_weights:
        lines.append("`LOADERS[name](layer, w, ...)` gives it the source's weights, and its bias if it has one.")
    if not is_whole_model(ports, left_out):
        lines.append("Not the whole model: look below for `Left out`, `INCOMPLETE` and `NotImplementedError`.")
    return '"""' + "\n".join(lines) + '\n"""'
