"""Writes reports/findings.md, and a bug report for each fault, by running each file of cases/found on its own target.

A file is named for its target: `paddle.yaml`, or for a route `torch+onnx+tvm.yaml`. A case's first tag is its nature.
One that is also tagged `repeat` is another symptom of a fault that is listed already, and is left out.
"""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from conformance.casefile.case import Case
from conformance.casefile.load import load_cases
from conformance.casefile.spelling import case_record
from conformance.judge import planning
from conformance.judge.examples import example
from conformance.judge.routed import judge_for
from conformance.programs.program import Program
from conformance.report import overview
from conformance.report.markdown import code
from conformance.report.text import capitalised
from conformance.results.files import replace_atomically
from conformance.results.findings import build_finding
from conformance.results.natures import labelled
from conformance.results.records import Finding, Result, TargetRecord
from conformance.sweep.bug_report import bug_report
from conformance.workers import describe
from conformance.workers.observing import Care
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target

ROOT = Path(__file__).resolve().parents[1]
REPORTS = ROOT / "reports/findings"
INTRODUCTION = """\
# Findings

These are the faults that sweeps and the built-in cases have found in frameworks and exporters. Each link leads to a bug
report with the smallest call, both answers, and a script that needs nothing of ours. A fault that several APIs share is
listed once. No maintainer has confirmed them.

The calls are kept in [cases/found](../cases/found), and `make findings` runs them to write these pages. The sentences
and the contradictions are model-labelled, from the documentation in the installed packages."""
SECTIONS = {
    "fault": (
        "Faults",
        "It dies, hangs, varies, touches memory that is not its own, or contradicts its own shape or forward pass.",
    ),
    "contradiction": ("Contradictions", "Its own documentation promises another answer."),
    "route": (
        "Changed by a route",
        "An exporter, a compiler or a runtime changes the answer, or breaks on a valid call.",
    ),
    "unknown": ("Other differences", "It departs from our definition by no known rule, and its manual is silent."),
}


@dataclass(frozen=True)
class Entry:
    case: Case
    target: TargetRecord
    result: Result
    finding: Finding

    @property
    def kind(self) -> str:
        return "route" if self.result.blame else self.result.nature or "unknown"

    @property
    def package(self) -> str:
        """A note opens with the package that is at fault and its version. On a route, that may be no framework."""
        package, version, _ = self.case.note.split(" ", 2)
        return f"{package} {version.partition('+')[0]}"

    @property
    def where(self) -> str:
        route = self.target.name.partition("+")[2]
        return self.package + (route and f", on the route `{route}`")


def measured(path: Path) -> Iterator[Entry]:
    # What TensorFlow and OpenVINO choose by themselves goes by the CPU, and these pages must not.
    spelling = "tensorflow:mode=eager" if path.stem == "tensorflow" else path.stem.replace("+", ":route=", 1)
    with session_for(parse_target(spelling).at_float32) as session:
        judge, target = judge_for(session), describe.target_record(session)
        for case in (case for case in load_cases([path]) if "repeat" not in case.tags):
            program = next(program for program in planning.programs_for(session, case) if isinstance(program, Program))
            judgement, stored = judge.judge(case, program, Care.AFRESH), case_record(case)
            if judgement.verdict in ("match", "unsupported"):
                print(f"{case.id} did not show this time, and is left out")
                continue
            result = labelled(judge.record(case, judgement), stored, target)
            finding = build_finding([result], {case.id: stored}, example(judge, case, judgement))
            yield Entry(case, target, result, finding)


def page(entries: list[Entry]) -> Iterator[str]:
    yield f"{INTRODUCTION}\n"
    yield from counts(entries)
    for kind in ("fault", "contradiction", "route"):
        yield from section(kind, entries)
    yield from conventions([entry for entry in entries if entry.kind == "convention"])
    yield from section("unknown", entries)


def counts(entries: list[Entry]) -> Iterator[str]:
    titles = [title for title, _ in SECTIONS.values()]
    links = [f"[{title}](#{title.lower().replace(' ', '-')})" for title in titles]
    yield f"| Package at fault | {' | '.join(links)} |"
    yield "|---|" + "--:|" * len(titles)
    groups = defaultdict(list)
    for entry in entries:
        groups[entry.package].append(entry)
    for label, members in (*sorted(groups.items()), ("**All**", entries)):
        counted = Counter(entry.kind for entry in members)
        yield f"| {label} | {' | '.join(str(counted[kind]) for kind in SECTIONS)} |"


def section(kind: str, entries: list[Entry]) -> Iterator[str]:
    title, meaning = SECTIONS[kind]
    yield f"\n## {title}\n\n{meaning}\n\n| Where | API | What happens |\n|---|---|---|"
    for entry in entries:
        if entry.kind == kind:
            yield f"| {entry.where} | [{code(entry.result.api)}](findings/{entry.case.id}.md) | {what_happens(entry)} |"


def what_happens(entry: Entry) -> str:
    """The rest of the note. Notes are ours, and are written in Markdown."""
    return capitalised(entry.case.note.split(" ", 2)[2])


def conventions(entries: list[Entry]) -> Iterator[str]:
    yield "\n## Conventions\n\nThese are choices, not faults. They still change a ported model's numbers.\n"
    yield "| A framework that | Causes | Seen in |\n|---|---|---|"
    rows = defaultdict(list)
    for entry in entries:
        causes = entry.result.causes
        said = entry.case.note.split(" ", 2)[2].rstrip(".")
        sentence = said if "accepts_invalid" in causes else overview.sentence(entry.result.verdict, causes)
        rows[", ".join(map(code, causes)), sentence].append(code(entry.result.api))
    for (causes, sentence), apis in sorted(rows.items()):
        yield f"| {sentence} | {causes} | {', '.join(dict.fromkeys(apis))} |"


def main() -> None:
    entries = [entry for path in sorted((ROOT / "cases/found").glob("*.yaml")) for entry in measured(path)]
    shutil.rmtree(REPORTS, ignore_errors=True)
    for entry in entries:
        if entry.kind != "convention":
            report = bug_report(entry.finding, entry.target, summary=what_happens(entry))
            replace_atomically(REPORTS / f"{entry.case.id}.md", report)
    replace_atomically(ROOT / "reports/findings.md", "\n".join(page(entries)) + "\n")


if __name__ == "__main__":
    main()
