"""Which files `--out` may replace: only those of the same kind that we wrote."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from conformance.core.errors import BadInput

_READ_BYTES = 8 << 20


class FileKind(NamedTuple):
    name: str
    is_ours: Callable[[str], object]
    """Given the file's text."""

    def describes(self, path: Path) -> bool:
        with suppress(OSError):
            if path.is_file():
                with path.open(encoding="utf-8-sig", errors="replace") as file:
                    return bool(self.is_ours(file.read(_READ_BYTES)))
        return False


def _holding(*patterns: str) -> Callable[[str], object]:
    return re.compile("|".join(patterns), re.MULTILINE).search


def _lists_a_models_layers(text: str) -> bool:
    """A case that someone has added has no `origin`."""
    return 0 < len(re.findall(r"^ *- +\{? *id:", text, re.MULTILINE)) == text.count("\n    origin: [")


RESULTS = FileKind("results", _holding(r'\A\s*\{\s*"type": *"run"'))
PAGE = FileKind("a page", _holding("· conformance</title>"))
JUNIT = FileKind("a JUnit report", _holding(r'<testsuites [^>]*name="conformance"'))
LAYERS = FileKind("a list of layers", _lists_a_models_layers)
PORT = FileKind("a port", _holding(r"^Written by `conformance port`", r"^# Verified.* against "))
BUG_REPORT = FileKind("a bug report", _holding(r"^## Versions\n\n- .*\n- NumPy: "))
REPORT = FileKind(
    "a report",
    _holding(
        "· conformance</title>",
        r'<testsuites [^>]*name="conformance"',
        r"^\S.* \((cpu|cuda)\S*, .*\)$",
        r"^Measured on .*, on the |^Unverified[,:] ",
        r'\A\{\s+"source": "[^"]*",\s+"target": ',
        r"\A# The gate did not finish",
        r"\A# (.* fails? the gate|Nothing changed|The comparison is incomplete)(, but .*)?$",
    ),
)
"""In any format. A run's lists its targets' devices, a gate's has its verdict, and a mapping page what it ran on."""


def require_ours(path: Path, kind: FileKind) -> None:
    """Raises `BadInput` if writing there would destroy something. An empty file or a device holds nothing to lose."""
    with suppress(OSError):
        if path.is_file() and path.stat().st_size and not kind.describes(path):
            raise BadInput(f"{path} is not {kind.name} that conformance wrote. Remove it, or give --out another name")


def require_our_folder(folder: Path, also: Iterable[str] = ()) -> None:
    """For the results and the page, and for the further files that a command writes beside them."""
    kinds = {"results.jsonl": RESULTS, "index.html": PAGE, "junit.xml": JUNIT}
    # These bear no mark, and are ours if the file that is always written with them is.
    companions = {"summary.md": ("junit.xml", JUNIT), "findings.yaml": ("results.jsonl", RESULTS)}
    for name in ("results.jsonl", "index.html", *also):
        beside, kind = companions.get(name) or (name, kinds[name])
        if not kind.describes(folder / beside):
            require_ours(folder / name, kinds.get(name, REPORT))
