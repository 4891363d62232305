"""A baseline as text: TOML, sorted, with one self-contained line for each entry, so that its diffs read well."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import tomlkit

from conformance.core.errors import BadInput
from conformance.gate.baseline import Baseline, Entry, Environment, StoredSignature
from conformance.results.records import PASSING

FORMAT = 1

_HEADER = """\
# Written by `conformance baseline` and read by `conformance check`.
# To say why a result is accepted, add `reason = "..."` inside its braces. An update keeps reasons, but not comments.
"""
_FORMAT_LINE = re.compile(r"^format *= *([0-9]{1,9}) *(?:#.*)?\r?$", re.MULTILINE)
_T = TypeVar("_T")


class _Sections(msgspec.Struct, forbid_unknown_fields=True):
    format: int
    targets: dict[str, Any]
    cases: dict[str, str]
    results: dict[str, dict[str, dict[str, Any]]]
    signatures: dict[str, dict[str, Any]]
    end: dict[str, Any]
    revision: int = 1


def baseline_text(baseline: Baseline) -> str:
    return "\n".join(_lines(baseline)) + "\n"


def _lines(baseline: Baseline) -> Iterator[str]:
    yield f"{_HEADER}format = {FORMAT}"
    if baseline.revision > 1:
        yield f"revision = {baseline.revision}"
    yield "\n[targets]"
    for name, environment in sorted(baseline.targets.items()):
        yield from (_line((name, key), value) for key, value in msgspec.to_builtins(environment).items())
    yield "\n[results]"
    for key, entry in sorted(baseline.entries()):
        bare = entry == Entry(entry.verdict) and entry.verdict in PASSING
        yield _line(key, entry.verdict if bare else msgspec.to_builtins(entry))
    yield "\n[signatures]"
    for name, signatures in sorted(baseline.signatures.items()):
        for api, signature in sorted(signatures.items()):
            yield _line((name, api), msgspec.to_builtins(signature) if signature.documented else signature.parameters)
    yield "\n[cases]"
    yield from (_line((case,), digest) for case, digest in sorted(baseline.cases.items()))
    yield "\n[end]"


def _line(key: tuple[str, ...], value: object) -> str:
    line = f"{_dotted(key)} = {_inline(value)}"
    # TOML lets U+2028 and the like stand bare in a string, where they would break the line or hide in a diff.
    return line if line.isprintable() else "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in line)


def _dotted(key: tuple[str, ...]) -> str:
    return ".".join(map(_key, key))


@cache
def _key(name: str) -> str:
    return tomlkit.key(name).as_string()


@cache
def _string(words: str) -> str:
    return tomlkit.string(words).as_string()


def _inline(value: object) -> str:
    """tomlkit quotes keys and strings. Its containers are much slower, and space their braces unlike format 1."""
    if isinstance(value, dict):
        return "{ " + ", ".join(_line((key,), item) for key, item in value.items()) + " }"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_inline, value))}]"
    return _string(value) if isinstance(value, str) else str(value).lower()


def read_baseline(path: Path) -> Baseline:
    """Raises `BadInput` for a file that is absent, damaged or of a newer format."""
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        raise BadInput(f"{path}: there is no such baseline. Write one with `conformance baseline`") from None
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    try:
        text = data.decode("utf-8-sig")
        # Looked for before parsing, since a later format need not parse.
        if (found := _FORMAT_LINE.search(text)) and int(found[1]) > FORMAT:
            raise BadInput(f"{path}: this release reads baseline format {FORMAT}, not {found[1]}. Upgrade conformance")
        if re.search(r"^<{7} ", text, re.MULTILINE):
            raise ValueError("it holds an unresolved merge conflict")
        return _baseline(tomllib.loads(text))
    except UnicodeDecodeError as error:
        raise BadInput(f"{path}: {error}. TOML must be saved as UTF-8") from None
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)[:400]
        raise BadInput(f"{path} is damaged, or is not a baseline: {cause}") from None


def _baseline(document: dict[str, Any]) -> Baseline:
    if document.get("format") != FORMAT:
        raise ValueError(f"it must start with format = {FORMAT}")
    if "end" not in document:
        raise ValueError("it stops before its last line, [end]")
    sections = msgspec.convert(document, _Sections)
    if sections.end:
        raise ValueError("it goes on after its last line, [end]")
    if not sections.cases:
        raise ValueError("it has no cases")
    targets = {name: _checked((name,), value, Environment) for name, value in sections.targets.items()}
    if unpaired := (sections.results.keys() ^ targets.keys()) | (sections.signatures.keys() - targets.keys()):
        raise ValueError(f"the target {_inline(min(unpaired))} must be in both [targets] and [results]")
    baseline = Baseline(
        sections.cases,
        targets,
        signatures={name: {} for name in targets},
        results={name: {} for name in targets},
        revision=sections.revision,
    )
    for name, signatures in sections.signatures.items():
        for api, value in signatures.items():
            whole = {"parameters": value} if isinstance(value, list) else value
            baseline.signatures[name][api] = _checked((name, api), whole, StoredSignature)
    for name, cases in sections.results.items():
        for case, apis in cases.items():
            if case not in sections.cases:
                raise ValueError(f"the case {_inline(case)} has results, but is not in [cases]")
            baseline.results[name][case] = {api: _entry((name, case, api), value) for api, value in apis.items()}
    return baseline


def _entry(key: tuple[str, ...], value: object) -> Entry:
    entry = _checked(key, {"verdict": value} if isinstance(value, str) else value, Entry)
    numbers = [*(entry.sums or ()), *(entry.values or ())]
    numbers += [number for cell in entry.cells for number in (cell.actual, cell.expected, cell.bound)]
    if any(isinstance(number, int) and abs(number) > 1 << 128 for number in numbers):
        raise ValueError(f"{_dotted(key)}: a number is too large")
    return entry


def _checked(key: tuple[str, ...], value: object, kind: type[_T]) -> _T:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise ValueError(f"{_dotted(key)}: {error}") from None
