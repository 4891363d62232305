"""The records of a run, or of its shards, in memory."""

from collections.abc import Iterable
from pathlib import Path

from conformance.core.errors import BadInput, suggestion
from conformance.results.changes import Change
from conformance.results.records import (
    AnyRecord,
    CaseRecord,
    End,
    Finding,
    MappingRecord,
    Pair,
    Result,
    RunRecord,
    Signature,
    TargetRecord,
)

REFERENCE = "reference"
"""The target name of the reference's own results."""


class Results:
    def __init__(self, records: Iterable[AnyRecord] = ()) -> None:
        self.runs: list[RunRecord] = []
        self.ends: list[End] = []
        self.targets: dict[str, TargetRecord] = {}
        """By name."""
        self.cases: dict[str, CaseRecord] = {}
        """By id."""
        self.signatures: list[Signature] = []
        self.results: list[Result] = []
        self.pairs: list[Pair] = []
        self.findings: list[Finding] = []
        self.mappings: list[MappingRecord] = []
        self.changes: list[Change] = []
        self.against = ""
        """The target that reports hold the others to; empty for the reference."""
        self.files: list[Path] = []
        """Where the records were read from; empty for a run in progress."""
        self.superseded: list[Path] = []
        """Those of the files that a later run set out to replace, and did not."""
        for record in records:
            self.add(record)

    def add(self, record: AnyRecord) -> None:
        match record:
            case Result():
                self.results.append(record)
            case CaseRecord():
                self.cases[record.id] = record
            case TargetRecord():
                self.targets[record.name] = record
            case Signature():
                self.signatures.append(record)
            case Pair():
                self.pairs.append(record)
            case Finding():
                self.findings.append(record)
            case MappingRecord():
                self.mappings.append(record)
            case Change():
                self.changes.append(record)
            case RunRecord():
                self.runs.append(record)
                self.against = self.against or ("" if record.against == REFERENCE else record.against)
            case End():
                self.ends.append(record)

    @property
    def target_names(self) -> list[str]:
        """Those that were asked for or ran, without the reference."""
        asked = (name for run in self.runs for name in run.targets)
        names = dict.fromkeys((*asked, *self.targets, *(result.target for result in self.results)))
        return [name for name in names if name != REFERENCE]

    @property
    def comparable_cases(self) -> set[str]:
        """The ids of those that have numbers for a target to give. One that names conventions is the reference's."""
        return {case.id for case in self.cases.values() if not (case.invalid or case.conventions)}

    @property
    def compared(self) -> list[Result]:
        """The results that gave numbers for such a case. A refusal or a crash says nothing about a target's."""
        cases = self.comparable_cases
        answers = (r for r in self.results if r.verdict in ("match", "differs") or r.output or r.passed_its_own_input)
        return [result for result in answers if result.case in cases]

    @property
    def left_out(self) -> list[str]:
        return list(dict.fromkeys(sentence for run in self.runs for sentence in run.left_out))

    def hold_to(self, name: str) -> None:
        """Makes reports compare the other targets with this one. Raises `BadInput`."""
        names = [*self.target_names, REFERENCE]
        if name not in names:
            hint = suggestion(name, names) or f" They have: {', '.join(names)}"
            raise BadInput(f'--against: these results have no target "{name}".{hint}')
        if self.target_names == [name]:
            raise BadInput(f"--against: these results have no other target to hold to {name}")
        self.against = "" if name == REFERENCE else name

    @property
    def interrupted(self) -> bool:
        """Whether a run, or one of its shards, lacks its `end`."""
        return len(self.ends) < len(self.runs)

    @property
    def missing_shards(self) -> str | None:
        """Which shards are absent, in words."""
        present: dict[tuple[frozenset[str], int], set[int]] = {}
        for run in self.runs:
            if run.shard:
                present.setdefault((frozenset(run.targets), run.shard[1]), set()).add(run.shard[0])
        for (_, total), numbers in present.items():
            if absent := total - len(numbers):
                first = [str(n) for n in range(1, min(total, len(numbers) + 8) + 1) if n not in numbers]
                listed = ", ".join(first) + (", ..." if absent > len(first) else "")
                noun, verb = ("shard", "is") if absent == 1 else ("shards", "are")
                return f"{noun} {listed} of {total} {verb} missing"
        return None

    @property
    def unfinished(self) -> str | None:
        """Why these are not all the results, or None."""
        what = "part of the run" if len(self.runs) > 1 else "the run"
        stopped = f"{what} stopped before its end" if self.interrupted else None
        stale = (f"the last run into {file.parent} failed, and left earlier results" for file in self.superseded[:3])
        return ", and ".join(filter(None, (*stale, stopped, self.missing_shards))) or None
