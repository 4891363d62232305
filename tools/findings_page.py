"""Writes reports/findings.md, and a bug report for each fault, by running each file of cases/found on its own target.

A file is named for its target: `paddle.yaml`, or for a route `torch+onnx+tvm.yaml`. A case's first tag is its nature,
and its note opens with the package that is at fault and that package's version. Further tags:

- `repeat`: another symptom of a fault that is listed already. It is left out.
- `convention`: whatever its manual says, it follows a convention that is listed for other frameworks.
- `broken-promise`: it follows a convention, but this call is documented not to.
- `documented`: the package's own documentation warns of it.
- `refusal`: it raises no error, and yet amounts to one.
- `KEY=VALUE`: a key of the target, without which it does not show.
"""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from conformance.casefile.case import Case
from conformance.casefile.load import load_cases
from conformance.casefile.spelling import case_record
from conformance.judge.examples import example
from conformance.judge.judge import Judge
from conformance.judge.judgement import Judgement
from conformance.judge.prepared import PreparedCase
from conformance.judge.routed import judge_for
from conformance.programs.program import Program
from conformance.report import overview
from conformance.report.markdown import code
from conformance.report.text import capitalised, listed
from conformance.results.files import replace_atomically
from conformance.results.findings import build_finding
from conformance.results.natures import labelled
from conformance.results.records import CaseRecord, Finding, Result, TargetRecord
from conformance.sweep.bug_report import bug_report
from conformance.sweep.traits import traits
from conformance.workers import describe, planning
from conformance.workers.observing import Care
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target

ROOT = Path(__file__).resolve().parents[1]
REPORTS = ROOT / "reports/findings"
INTRODUCTION = """\
# Findings

These are the faults that sweeps and the built-in cases have found in frameworks and exporters, each listed once, under
the package that is at fault. Each link leads to a bug report with the smallest call, both answers, and a script that
needs nothing of ours. No maintainer has confirmed them.

All but those [under other settings](#under-other-settings) show with the packages' default settings, on the CPU that
the report names. The calls are kept in [cases/found](../cases/found), and `make findings` runs them to write these
pages. The sentences and the contradictions are model-labelled, from the packages' documentation."""
SECTIONS = {
    "fault": (
        "Faults",
        "It dies, hangs, varies, touches memory that is not its own, or contradicts its own shape or forward pass.",
    ),
    "contradiction": ("Contradictions", "Its own documentation promises another answer."),
    "route": ("Changed by a route", "An exporter, a compiler or a runtime changes the answer, and raises no error."),
    "unknown": ("Other differences", "It departs from our definition, and its manual promises nothing about that."),
    "setting": ("Under other settings", "These need a setting that is not the default on this CPU."),
    "refusal": ("Refusals", "A valid call ends in an error, at once or when its export is loaded. No number is wrong."),
    "documented": ("Documented limits", "The answer is wrong, but the package's documentation warns of it."),
}
COUNTED = ("fault", "contradiction", "route", "unknown")
ODD_INPUTS = ("NaN", "infinities", "huge numbers", "an empty input")


@dataclass(frozen=True)
class Entry:
    case: CaseRecord
    target: TargetRecord
    result: Result
    finding: Finding
    needs: list[str]
    """What it takes beside the call, each in a few words."""

    @property
    def kind(self) -> str:
        if "documented" in self.case.tags:
            return "documented"
        if "refusal" in self.case.tags or self.result.verdict == "rejected":
            return "refusal"
        if "broken-promise" in self.case.tags:
            return "contradiction"
        if "convention" in self.case.tags:
            return "convention"
        if keys_of(self.case.tags):
            return "setting"
        if self.result.blame:
            return "route"
        return self.result.nature if self.result.nature in SECTIONS else "unknown"

    @property
    def package(self) -> str:
        """On a route, that may be no framework."""
        package, version, _ = self.case.note.split(" ", 2)
        return f"{package} {version.partition('+')[0]}"


def keys_of(tags: Sequence[str]) -> tuple[str, ...]:
    return tuple(tag for tag in tags if "=" in tag)


def measured(path: Path) -> Iterator[Entry]:
    by_keys = defaultdict(list)
    for case in (case for case in load_cases([path]) if "repeat" not in case.tags):
        by_keys[keys_of(case.tags)].append(case)
    framework, _, route = path.stem.partition("+")
    for keys, cases in by_keys.items():
        spelt = ",".join(filter(None, (route and f"route={route}", *keys)))
        with session_for(parse_target(framework + (spelt and f":{spelt}"))) as session:
            judge, target = judge_for(session), describe.target_record(session)
            yield from filter(None, (entry_for(judge, target, case) for case in cases))


def entry_for(judge: Judge, target: TargetRecord, case: Case) -> Entry | None:
    program = next(program for program in planning.programs_for(judge.session, case) if isinstance(program, Program))
    judgement, stored = judge.judge(case, program, Care.AFRESH), case_record(case)
    if judgement.verdict == "match" and target.has_exporter:
        judgement = judge.probed(PreparedCase(case), judgement)  # That tries open sizes.
    if judgement.verdict in ("match", "unsupported"):
        print(f"{case.id} did not show this time, and is left out")
        return None
    result = labelled(judge.record(case, judgement), stored, target)
    shown = example(judge, case, judgement)
    needs = list(conditions(case, target, judgement))
    finding = build_finding([result], {case.id: stored}, shown)
    condition = f"with {listed(needs)}".replace("`", "") if needs else ""
    # A bug report names the route by itself.
    route = [f"the route `{name}`" for name in target.name.split("+", 1)[1:]]
    return Entry(stored, target, result, replace(finding, condition=condition), [*route, *needs])


def conditions(case: Case, target: TargetRecord, judgement: Judgement) -> Iterator[str]:
    """Beside its route. The geometry is left to the note."""
    yield from settings(case.tags, target)
    if judgement.exposed_by and judgement.on_probe:
        yield judgement.exposed_by
    if case.links:
        yield "both calls in one model"
    if case.quantized:
        yield f"a grid of {case.quantized.input.dtype}"
    elif case.input.dtype != "float32":
        yield case.input.dtype
    if case.is_gradient:
        yield "a backward pass"
    if case.invalid:
        yield "an invalid call"
    yield from (trait for trait in ODD_INPUTS if trait in traits(case))


def settings(tags: Sequence[str], target: TargetRecord) -> list[str]:
    """What a case's keys set, in the framework's own words where the target has them."""
    own = [f"{name} {value}" for name, value in target.settings.items() if not name.isupper()]
    return (own or list(map(code, keys_of(tags)))) if keys_of(tags) else []


def page(entries: list[Entry]) -> Iterator[str]:
    yield f"{INTRODUCTION}\n"
    yield from counts(entries)
    for kind in SECTIONS:
        yield from section(kind, entries)
    yield from conventions([entry for entry in entries if entry.kind == "convention"])


def counts(entries: list[Entry]) -> Iterator[str]:
    titles = [SECTIONS[kind][0] for kind in COUNTED]
    links = [f"[{title}](#{title.lower().replace(' ', '-')})" for title in titles]
    yield f"| Package at fault | {' | '.join(links)} |"
    yield "|---|" + "--:|" * len(titles)
    groups = defaultdict(list)
    entries = [entry for entry in entries if entry.kind in COUNTED]
    for entry in entries:
        groups[entry.package].append(entry)
    for label, members in (*sorted(groups.items()), ("**All**", entries)):
        counted = Counter(entry.kind for entry in members)
        yield f"| {label} | {' | '.join(str(counted[kind]) for kind in COUNTED)} |"


def section(kind: str, entries: list[Entry]) -> Iterator[str]:
    title, meaning = SECTIONS[kind]
    yield f"\n## {title}\n\n{meaning}\n\n| At fault | API | What happens | It needs |\n|---|---|---|---|"
    for entry in sorted((entry for entry in entries if entry.kind == kind), key=lambda entry: entry.package):
        link = f"[{code(entry.result.api)}](findings/{entry.case.id}.md)"
        yield f"| {entry.package} | {link} | {what_happens(entry)} | {listed(entry.needs) or '-'} |"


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
        setting = listed(settings(entry.case.tags, entry.target))
        rows[", ".join(map(code, causes)), sentence].append(code(entry.result.api) + (setting and f" ({setting})"))
    for (causes, sentence), apis in sorted(rows.items()):
        yield f"| {sentence} | {causes} | {', '.join(dict.fromkeys(apis))} |"


def write(entries: list[Entry]) -> None:
    shutil.rmtree(REPORTS, ignore_errors=True)
    for entry in entries:
        if entry.kind != "convention":
            report = bug_report(entry.finding, entry.target, summary=entry.case.note)
            replace_atomically(REPORTS / f"{entry.case.id}.md", report)
    replace_atomically(ROOT / "reports/findings.md", "\n".join(page(entries)) + "\n")


if __name__ == "__main__":
    write([entry for path in sorted((ROOT / "cases/found").glob("*.yaml")) for entry in measured(path)])
