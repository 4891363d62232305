"""Writes reports/findings.md by running each file of cases/found on its own framework."""

import math
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from conformance.lowering import catalog
from conformance.render import overview, text
from conformance.results.files import replace_atomically
from conformance.results.parts import Cell
from conformance.results.reading import read_results
from conformance.results.records import Case, Result, Target, Tensor

ROOT = Path(__file__).resolve().parents[1]
HEADINGS = {
    "fault": "Faults",
    "contradiction": "Contradictions of its documentation",
    "convention": "Conventions",
    "unknown": "Other differences",
}
INTRODUCTION = """\
# Findings

`conformance sweep` found these differences. Their calls, some with plainer numbers, are kept in
[cases/found](../cases/found), and `make findings` ran them to write this page. "Expected" is the answer under
[our definition](../docs/operators.md), from which a framework is free to differ. Refusals are left out.

Each is listed under the [nature](../docs/reports.md#natures) that `conformance run` gives it. The contradictions and
the notes are model-labelled, from the documentation in the installed packages. No maintainer has confirmed them. One
call stands for each finding, and sibling APIs often share it."""


@dataclass(frozen=True)
class Entry:
    case: Case
    expected: Tensor | None
    result: Result

    @property
    def kind(self) -> str:
        return self.result.nature or "unknown"

    @property
    def may_vary(self) -> bool:
        return self.kind == "fault" and "infers_other_shape" not in self.result.causes


def measured(path: Path) -> tuple[Target, list[Entry]]:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "conformance", "run", str(path), "-t", path.stem, "--out", out]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        run = read_results([Path(out)])
    results = {(result.case, result.target): result for result in run.results}
    entries = [
        Entry(case, results[case.id, "reference"].output, results[case.id, path.stem]) for case in run.cases.values()
    ]
    return run.targets[path.stem], entries


def numbers(values: list[Cell], digits: int) -> str:
    return f"`{text.clipped(', '.join(text.number(n, digits) for n in values), 120)}`"


def shown(tensor: Tensor, digits: int) -> str:
    parts = [f"{tensor.dtype} {text.shape(tensor.shape)}"]
    if tensor.values:
        parts.append(numbers(tensor.values, digits))
    if tensor.indices:
        parts.append(f"at {numbers([*tensor.indices], digits)}")
    return " ".join(parts)


def actual(entry: Entry, digits: int) -> str:
    result = entry.result
    if entry.may_vary and result.output:
        # The numbers themselves would change the page on every run.
        return f"{result.output.dtype} {text.shape(result.output.shape)}, with stray or varying numbers"
    if result.output and result.evidence and result.evidence.inferred_shape:
        return f"{shown(result.output, digits)}, declared as {text.shape(result.evidence.inferred_shape)}"
    return shown(result.output, digits) if result.output else text.line(result.reason, 200)


def described(entry: Entry) -> Iterator[str]:
    case, expected, result = entry.case, entry.expected, entry.result
    pairs = zip((expected and expected.values) or [], (result.output and result.output.values) or [], strict=False)
    digits = 6 if entry.may_vary else text.digits_apart(pairs, 6)
    shape = case.input["shape"]
    cells = np.array(case.input["values"], object).reshape(math.prod(shape)).tolist() if "values" in case.input else []
    fill = f", fill `{case.input['fill']}`" if "fill" in case.input and 0 not in shape else ""
    causes = f" (`{'`, `'.join(result.causes)}`)" * bool(result.causes)
    cause = (
        "none: this version agrees" if result.verdict == "match" else overview.sentence(result.verdict, result.causes)
    )
    yield f"#### {case.id}\n\n```python\n{case.call}\n```\n"
    yield f"- Input: {shown(Tensor(shape, case.input['dtype'], cells), digits)}{fill}"
    yield f"- Expected: {shown(expected, digits) if expected else f'an error, as {case.invalid}'}"
    yield f"- Actual: {actual(entry, digits)}"
    yield f"- Cause: {cause}{causes}"
    if result.contradicts:
        yield f"- Contradicts: {result.contradicts}"
    yield f"\n{case.note}\n"


def page(runs: list[tuple[Target, list[Entry]]]) -> Iterator[str]:
    titles = [f"{catalog.framework(target.framework).label} {target.version}" for target, _ in runs]
    yield f"{INTRODUCTION}\n\n| Framework | Faults | Contradictions | Conventions | Others |\n|---|--:|--:|--:|--:|"
    for title, (_, entries) in zip(titles, runs, strict=True):
        counts = Counter(entry.kind for entry in entries)
        anchor = title.lower().replace(" ", "-").replace(".", "").replace("+", "")
        yield f"| [{title}](#{anchor}) | {' | '.join(str(counts[kind]) for kind in HEADINGS)} |"
    yield ""
    for title, (target, entries) in zip(titles, runs, strict=True):
        yield f"## {title}\n\nRun with: {text.setting(target)}, NumPy {target.numpy}.\n"
        for kind, heading in HEADINGS.items():
            if own := [entry for entry in entries if entry.kind == kind]:
                yield f"### {heading}\n"
                for entry in own:
                    yield from described(entry)


if __name__ == "__main__":
    measurements = [measured(path) for path in sorted((ROOT / "cases/found").glob("*.yaml"))]
    replace_atomically(ROOT / "reports/findings.md", "\n".join(page(measurements)))
