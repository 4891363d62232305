"""Reading results files, and putting shards together."""

import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import get_args

import msgspec

from conformance.core.errors import BadInput
from conformance.results.files import is_superseded
from conformance.results.natures import labelled
from conformance.results.records import (
    FORMAT,
    AnyRecord,
    CaseRecord,
    End,
    Finding,
    MappingRecord,
    Result,
    RunRecord,
    Signature,
    TargetRecord,
)
from conformance.results.store import REFERENCE, Results

_DECODER = msgspec.json.Decoder(AnyRecord)
_TYPES = {kind.__struct_config__.tag for kind in get_args(AnyRecord)}
_MAX_LINE = 64 << 20
_NOT_RESULTS = 'not a results file: its first line is not a "run" record'


class _Head(msgspec.Struct):
    """What every line has, in any format."""

    type: str
    format: object = None


def read_results(paths: Iterable[Path]) -> Results:
    """Reads files and folders: one run, its shards, or runs of different targets. Anything else is `BadInput`."""
    merger = _Merger()
    for file in (file for path in paths for file in _files(Path(path))):
        try:
            merger.read(file)
        except OSError as error:
            raise BadInput(f"{file}: {error.strerror or error}") from None
    return merger.finish()


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if not (files := sorted(path.glob("*.jsonl")) or sorted(path.rglob("*.jsonl"))):
        raise BadInput(f"{path}: this folder holds no results (*.jsonl)")
    return files


def _records(path: Path) -> Iterator[tuple[int, AnyRecord]]:
    """The file's records, each with its line number."""
    previous: AnyRecord | None = None
    with path.open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(_MAX_LINE), b""), 1):
            if len(line) == _MAX_LINE:
                raise BadInput(f"{path}:{number}: a line of more than {_MAX_LINE >> 20} MiB is no record")
            if line.isspace():
                continue
            try:
                record = _decode(line, first=previous is None)
            except (ValueError, RecursionError) as error:
                if previous is not None and not isinstance(previous, End) and not line.endswith(b"\n"):
                    return  # The run was killed in the middle of this line.
                raise BadInput(f"{path}:{number}: {error}") from None
            if isinstance(previous, End) and record is not None and not isinstance(record, RunRecord):
                raise BadInput(f"{path}:{number}: a record follows the run's end")
            if record is not None:
                previous = record
                yield number, record
    if previous is None:
        raise BadInput(f"{path}: the file is empty")


def _decode(line: bytes, first: bool) -> AnyRecord | None:
    """None for a type from a later release."""
    try:
        record: AnyRecord = _DECODER.decode(line.decode("utf-8-sig"))
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        head = _head(line)
        if head and head.type == "run":
            _check_format(head.format)
        elif first:
            raise ValueError(_NOT_RESULTS) from None
        elif head and head.type not in _TYPES:
            return None
        raise ValueError(f"corrupt record: {error}") from None
    if isinstance(record, RunRecord):
        _check_format(record.format)
        if record.shard is not None and not (len(record.shard) == 2 and 1 <= record.shard[0] <= record.shard[1]):
            raise ValueError(f"corrupt record: {record.shard} is no shard")
    elif first:
        raise ValueError(_NOT_RESULTS)
    return record


def _head(line: bytes) -> _Head | None:
    try:
        return msgspec.json.decode(line.decode("utf-8-sig"), type=_Head)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


def _check_format(number: object) -> None:
    if isinstance(number, int) and number > FORMAT:
        raise ValueError(f"format {number} is newer than this release reads ({FORMAT}). Upgrade op-conformance")
    if number != FORMAT:
        raise ValueError(f"corrupt record: the format must be {FORMAT}, not {number!r}")


class _Merger:
    """Gathers the records of several files, and refuses those that do not belong together."""

    def __init__(self) -> None:
        self._results = Results()
        self._runs: list[tuple[RunRecord, Path]] = []
        self._seen: set[tuple[str, ...]] = set()
        self._findings: dict[str, Finding] = {}

    def read(self, path: Path) -> None:
        self._results.files.append(path)
        if is_superseded(path):
            self._results.superseded.append(path)
        undeclared: dict[str, int] = {}
        for number, record in _records(path):
            try:
                if self._is_new(record, path):
                    self._results.add(record)
            except ValueError as error:
                raise BadInput(f"{path}:{number}: {error}") from None
            if isinstance(record, Result) and record.case not in self._results.cases:
                undeclared.setdefault(record.case, number)
        for case, number in undeclared.items():
            if case not in self._results.cases:
                raise BadInput(f'{path}:{number}: a result for the case "{case}", which the file does not hold')

    def finish(self) -> Results:
        results = self._results
        results.findings = list(map(_migrated_finding, self._findings.values()))
        results.results = [
            labelled(_migrated(r), results.cases[r.case], results.targets.get(r.target)) for r in results.results
        ]
        return results

    def _is_new(self, record: AnyRecord, path: Path) -> bool:
        """False for what shards rightly repeat. Raises `ValueError` where they contradict each other."""
        match record:
            case Result():
                new = self._first_time("result", record.case, record.target, record.api)
                if not new and (record.target != REFERENCE or len(self._runs) == 1):
                    raise ValueError(f'a second result for "{record.case}" on {record.target} {record.api}'.rstrip())
                return new
            case CaseRecord() if self._results.cases.get(record.id, record).digest != record.digest:
                raise ValueError(f'the case "{record.id}" is not the one that an earlier file has under that id')
            case TargetRecord() if (known := self._results.targets.get(record.name)) is not None:
                if record.name != REFERENCE and _setup(known) != _setup(record):
                    raise ValueError(f"{record.name} is {_setup(record)} here, but {_setup(known)} in an earlier file")
                return False
            case Signature():
                return self._first_time("signature", record.target, record.api)
            case MappingRecord():
                return self._first_time("mapping", record.source, record.target)
            case Finding():
                earlier = self._findings.get(record.id)
                self._findings[record.id] = _merged(earlier, record) if earlier else record
                return False
            case RunRecord():
                for other, origin in self._runs:
                    _check_together(record, other, origin)
                self._runs.append((record, path))
        return True

    def _first_time(self, *key: str) -> bool:
        new = key not in self._seen
        self._seen.add(key)
        return new


def _migrated(result: Result) -> Result:
    """Release 0.1 said these two things only at the start of the reason."""
    if result.verdict == "unsupported" and result.reason.startswith("has no kernel on"):
        return msgspec.structs.replace(result, lacks_kernel=True)
    if result.reason.startswith("fails without the route"):
        return msgspec.structs.replace(result, fails_without_route=True)
    return result


def _migrated_finding(finding: Finding) -> Finding:
    """The first results of format 1 gave a declared shape only in words."""
    example = finding.example
    said = example and re.fullmatch(r"declared before it ran: \[(.*)\]", example.reason)
    if not example or not said or example.declared_shape is not None:
        return finding
    shape = [None if size == "None" else int(size) for size in re.findall(r"-?\d{1,18}|None", said[1])]
    return msgspec.structs.replace(finding, example=msgspec.structs.replace(example, declared_shape=shape or None))


def _setup(target: TargetRecord) -> str:
    opset = f", opset {target.opset}" if target.opset else ""
    return f"{target.framework} {target.version} ({target.device.partition(':')[0]}, {target.mode}{opset})"


def _check_together(run: RunRecord, other: RunRecord, origin: Path) -> None:
    ours, theirs = set(run.targets) - {REFERENCE}, set(other.targets) - {REFERENCE}
    if ours != theirs and not ours & theirs:
        return
    if not run.shard or not other.shard:
        raise ValueError(f"this run and {origin} are not shards of one run. To compare them, use `conformance diff`")
    for what, differs in (
        ("number of shards", run.shard[1] != other.shard[1]),
        ("cases", run.selection != other.selection),
        ("targets", ours != theirs),
        ("command", run.command != other.command),
        ("--against", run.against != other.against),
    ):
        if differs:
            raise ValueError(f"this shard belongs to another run than {origin}: they differ in their {what}")
    if run.shard == other.shard:
        raise ValueError(f"shard {run.shard[0]}/{run.shard[1]} is given twice, also in {origin}")


def _merged(first: Finding, second: Finding) -> Finding:
    smaller = min(first, second, key=lambda f: math.prod(f.example.input.shape) if f.example else math.inf)
    return msgspec.structs.replace(
        smaller,
        apis=list(dict.fromkeys(first.apis + second.apis)),
        count=first.count + second.count,
        cases=list(dict.fromkeys(first.cases + second.cases)),
        condition=first.condition if first.condition == second.condition else "",
        ordinary=first.ordinary or second.ordinary,
    )
