"""Finds case files and reads them, reporting all their mistakes together."""

import os
import shlex
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from conformance.casefile import limits, matrix
from conformance.casefile.build import GRADIENT_SUFFIXES, gradients_of
from conformance.casefile.case import Case
from conformance.casefile.document import Mistakes, Node, line_and_column, mistake, read_documents
from conformance.casefile.entries import read_cases
from conformance.casefile.fields import WHOLE, did_you_mean, shown
from conformance.casefile.model import CASE, FILE_KEYS, FORMAT, LEFT_OUT, PRIVATE_PREFIXES
from conformance.casefile.operands import FileContext
from conformance.core.errors import BadInput, suggestion

SUFFIXES = (".yaml", ".yml", ".json")
MODEL_SUFFIXES = (".onnx", ".onnxtxt", ".keras", ".h5")
_MISTAKES_SHOWN = 200
_TOO_MANY = f"too many cases once matrices and symbols are expanded: the limit is {limits.CASES:,} in a run"


@dataclass
class _CaseFile:
    path: Path
    entries: list[Node] = field(default_factory=list)
    mistakes: list[tuple[int, str]] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    def where(self, at: int) -> str:
        return "{}:{}:{}".format(self.path, *line_and_column(at)) if at else str(self.path)


def built_in_cases() -> Path:
    package = Path(__file__).resolve().parents[1]
    return package / "cases" if (package / "cases").is_dir() else package.parent / "cases"


class Loaded(NamedTuple):
    cases: list[Case]
    left_out: list[str]
    """What the files say that their models have, and they lack."""


def load_cases(paths: Sequence[Path], *keywords: str, gradients: bool = False) -> list[Case]:
    return load_files(paths, *keywords, gradients=gradients).cases


def load_files(paths: Sequence[Path], *keywords: str, gradients: bool = False) -> Loaded:
    """The cases of these files and folders, or the built-in ones, whose id, a tag or a layer's name holds a keyword.

    With `gradients`, each case is followed by those of its gradients. A keyword that names a gradient finds it without.
    """
    files = list(_files(paths or [built_in_cases()]))
    total = 0
    for file in files:
        if not file.mistakes:
            _read_entries(file)
        for entry in file.entries:
            total += matrix.size(entry)
            if total > limits.CASES:
                file.mistakes.append((entry.at, _TOO_MANY))
                raise BadInput(_report(files))
    cases: dict[str, Case] = {}
    for file in files:
        _add_cases(file, cases)
    if any(file.mistakes for file in files):
        raise BadInput(_report(files))
    left_out = dict.fromkeys(sentence for file in files for sentence in file.left_out)
    return Loaded(_selected(cases, keywords or [""], gradients=gradients), list(left_out))


def _with_gradients(cases: dict[str, Case]) -> Iterator[Case]:
    for case in cases.values():
        yield case
        yield from (gradient for gradient in gradients_of(case) if gradient.id not in cases)


def _files(paths: Sequence[Path]) -> Iterator[_CaseFile]:
    seen = set()
    for path in map(Path, paths):
        inside = _case_files_in(path) if os.path.isdir(path) else [path]  # noqa: PTH112 (never raises)
        if not inside:
            yield _CaseFile(path, mistakes=[(0, f"this folder has no case files ({', '.join(SUFFIXES)})")])
        for file in inside:
            if (real := os.path.realpath(file)) not in seen:
                seen.add(real)
                yield _CaseFile(file)


def _case_files_in(folder: Path) -> list[Path]:
    """Hidden files are left out: editors and macOS leave their own beside ours."""
    found: list[Path] = []
    # A folder that cannot be listed is kept, so that opening it reports why.
    for parent, folders, names in os.walk(folder, onerror=lambda error: found.append(Path(error.filename))):
        folders[:] = [name for name in folders if not name.startswith(".")]
        visible = [name for name in names if not name.startswith(".") and not name.endswith(".schema.json")]
        named = [Path(parent, name) for name in visible if name.lower().endswith(SUFFIXES)]
        found.extend(path for path in named if not path.is_fifo())
    return sorted(found)


def _read_entries(file: _CaseFile) -> None:
    if file.path.suffix.lower() in MODEL_SUFFIXES:
        advice = f"conformance import {shlex.quote(str(file.path))} --out layers.yaml"
        file.mistakes.append((0, f"this is a model, and not a case file. Make one: {advice}"))
        return
    try:
        documents = read_documents(file.path, file.mistakes)
    except Mistakes as error:
        file.mistakes += error.found
        return
    except OSError as error:
        file.mistakes.append((0, f"{error.strerror}.{_similar_path(file.path)}"))
        return
    for document in documents:
        try:
            file.entries += _entries(document, file.mistakes)
            if isinstance(document.value, dict) and document.value.get("left_out", Node(None)).value:
                file.left_out += LEFT_OUT.read(document.value["left_out"], "left_out")
        except Mistakes as error:
            file.mistakes += error.found
    if not file.entries and not file.mistakes:
        file.mistakes.append((0, "this file has no cases"))


def _similar_path(path: Path) -> str:
    try:
        return "" if path.exists() else suggestion(path.name, (other.name for other in path.parent.iterdir()))
    except OSError:
        return ""


def _entries(document: Node, found: list[tuple[int, str]]) -> list[Node]:
    """A document is a mapping with `cases`, a bare list of cases, or one case."""
    if isinstance(document.value, list):
        return document.value
    if not isinstance(document.value, dict):
        raise mistake(document, f"a case file holds a mapping with cases, or a list of cases, not {shown(document)}")
    parts: dict[str, Node] = document.value
    if "version" in parts and (version := WHOLE.read(parts["version"], "version")) != FORMAT:
        advice = "Upgrade conformance" if version > FORMAT else f"Write version: {FORMAT}"
        raise mistake(parts["version"], f"this release reads version {FORMAT} of the format, not {version}. {advice}")
    own = {key: item for key, item in parts.items() if key not in FILE_KEYS and not key.startswith(PRIVATE_PREFIXES)}
    if "cases" not in parts and own.keys() & CASE.parts.keys():
        entries = [Node(own, document.at)]
    else:
        for key, item in own.items():
            if not _holds_anchor(item):
                hint = did_you_mean(key, FILE_KEYS) or " Known: version, defaults, cases, left_out."
                found.append((item.key_at, f'unknown key "{key[:60]}" at the top of the file.{hint}'))
        cases = parts.get("cases", Node(None))
        if isinstance(cases.value, str | dict):
            raise mistake(cases, f'cases must be a list, each starting with "- ", not {shown(cases)}')
        entries = cases.value or []
    defaults = parts.get("defaults", Node(None))
    if isinstance(defaults.value, str | list):
        raise mistake(defaults, f"defaults must be a mapping, not {shown(defaults)}")
    return [matrix.with_defaults(defaults, entry) for entry in entries]


def _holds_anchor(node: Node) -> bool:
    """Whether an alias uses this node or one directly in it. Its key is then the user's own, and not a typo."""
    inside = list(node.value.values()) if isinstance(node.value, dict) else node.value
    return node.aliased or (isinstance(inside, list) and any(item.aliased for item in inside))


def _add_cases(file: _CaseFile, cases: dict[str, Case]) -> None:
    source = FileContext(file.path.parent)
    # Taken off the list one by one, so that the tree is freed while the cases grow.
    file.entries.reverse()
    while file.entries and len(cases) <= limits.CASES:
        entry = file.entries.pop()
        try:
            _add_entry(entry, source, f"{file.path}:{line_and_column(entry.at)[0]}", cases)
        except Mistakes as error:
            file.mistakes += error.found


def _add_entry(entry: Node, source: FileContext, origin: str, cases: dict[str, Case]) -> None:
    found: list[tuple[int, str]] = []
    for suffix, settings in matrix.combinations(entry):
        try:
            for case in read_cases(settings, source, suffix, origin):
                if (first := cases.setdefault(case.id, case)) is not case:
                    raise mistake(settings.value["id"], f'duplicate id "{case.id}", first used at {first.origin}')
        except Mistakes as error:
            # The combinations of a matrix repeat one mistake in different words.
            reported = {at for at, _ in found}
            found += [(at, message) for at, message in error.found if at not in reported]
        if len(cases) > limits.CASES:
            raise mistake(entry, _TOO_MANY)
    if found:
        raise Mistakes(*found)


def _report(files: Sequence[_CaseFile]) -> str:
    lines = [f"{file.where(at)}: {message}" for file in files for at, message in sorted(set(file.mistakes))]
    if len(lines) == 1:
        return lines[0]
    more = [f"... and {len(lines) - _MISTAKES_SHOWN:,} more"] if len(lines) > _MISTAKES_SHOWN else []
    return "\n".join([f"{len(lines):,} mistakes in the case files", *lines[:_MISTAKES_SHOWN], *more])


def _selected(cases: dict[str, Case], keywords: Sequence[str], *, gradients: bool) -> list[Case]:
    """The cases that each keyword would select alone, together, in the order of the files."""
    finding_gradients = {keyword for keyword in keywords if gradients or keyword.endswith(GRADIENT_SUFFIXES)}
    written = list(cases.values())
    every = list(_with_gradients(cases)) if finding_gradients else written
    ids: set[str] = set()
    for keyword in keywords:
        ids.update(case.id for case in _matching(every if keyword in finding_gradients else written, keyword))
    return [case for case in every if case.id in ids]


def _matching(cases: list[Case], keyword: str) -> list[Case]:
    if not keyword:
        return cases
    wanted = unicodedata.normalize("NFC", keyword).casefold()
    chosen = [case for case in cases if any(wanted in name.casefold() for name in (case.id, *case.tags, *case.layers))]
    if not chosen:
        names = {name for case in cases[:5000] for name in (case.id.partition("[")[0], *case.tags)}
        raise BadInput(f'no case has "{keyword}" in its id or tags.{suggestion(keyword, sorted(names))}')
    return chosen
