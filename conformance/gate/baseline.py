"""A baseline: what of a run is worth comparing with a later one, and nothing that may vary between two runs."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

import msgspec

from conformance.core.probe import PROBES
from conformance.operators.causes import (
    ACCEPTS_INVALID,
    INVENTS_VALUES,
    OTHER_CAUSES,
    OTHER_DTYPE,
    Cause,
    kind_of,
    read_causes,
)
from conformance.results import records
from conformance.results.changes import AFTER_ANOTHER_CALL, AT_OPEN_SIZES, REVISION, Evidence
from conformance.results.parts import Cell
from conformance.results.store import REFERENCE, Results

Key = tuple[str, str, str]
"""Target, case and API."""

_SHOWN_VALUES = 8
_KEPT_CELLS, _KEPT_CALLS = 4, 8
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")

UNKNOWN: Literal["?"] = "?"
"""A length that a framework left open in the shape that it declared."""
Number = int | float | Literal["nan", "inf", "-inf"]


class _Table(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A table of the file. People edit it, so an unknown key is a mistake."""


class StoredCell(_Table, frozen=True):
    at: list[int]
    actual: Number
    expected: Number
    bound: Number = 0
    of: Literal["values", "indices"] = "values"


class Entry(_Table, frozen=True):
    """How one API of one target treats one case. Most verdicts come with nothing but a reason.

    `differs` has the answer. So has the `match` of a route whose framework differs: that answer may change too.
    """

    verdict: Literal["match", "differs", "rejected", "unsupported", "crash", "timeout", "erratic"]
    reason: str = ""
    """Why it is accepted, as a person wrote it."""
    causes: list[str] = []
    """Where they predict every cell, they also stand for the answer: see `comparing.recorded`."""
    facts: list[str] = []
    """Those of the causes that are seen and not inferred, and so are compared."""
    after: list[tuple[str, str]] = []
    """The case and the API of each earlier call that the fault needs."""
    shape: list[int] | None = None
    right_shape: list[int] | None = None
    """Where `shape` is wrong."""
    dtype: str | None = None
    invalid: bool = False
    """The case has no answer. Its numbers are often stray memory, and are kept only if they were steady."""
    inferred: list[int | Literal["?"]] | None = None
    """The wrong shape that the framework declared."""
    right_values: bool = False
    """The answer is right. What is wrong is the declared shape, or one of the facts."""
    values: list[Number] | None = None
    """A short answer in full, for the reader."""
    wrong: Annotated[int, msgspec.Meta(ge=0, le=1 << 62)] = 0
    """How many cells are wrong. This and the rest are as in `Evidence`."""
    cells: list[StoredCell] = []
    digest: str | None = None
    sums: tuple[Number, Number] | None = None
    probe: str | None = None
    probes: dict[str, "Entry"] = {}
    """As in a result."""

    @property
    def has_wrong_values(self) -> bool:
        return self.verdict == "differs" and not self.right_values

    @property
    def against_reference(self) -> "Entry":
        """The entry as judged by the reference: a route that matches its framework's wrong answer then differs."""
        return msgspec.structs.replace(self, verdict="differs") if self.verdict == "match" and self.dtype else self


class Environment(_Table, frozen=True):
    framework: str
    version: str
    device: str
    mode: str
    cpu: str
    opset: int | None = None
    opset_was_named: bool = False
    """By the target. It then held also for the cases that have an opset of their own."""
    lacks: list[str] = []
    """APIs that we declared and the framework did not have. Any other that turns up later is our addition."""
    route: str = ""
    packages: dict[str, str] = {}
    """Of the route."""
    settings: dict[str, str] = {}


class StoredSignature(_Table, frozen=True):
    parameters: list[str]
    """As Python lists them: `name` or `name=default`, and `*` before those that take only a keyword."""
    documented: list[str] = []
    """Names that come from our declaration and not from the framework."""


class Baseline(msgspec.Struct, frozen=True):
    cases: dict[str, str]
    """Digests by id."""
    targets: dict[str, Environment]
    signatures: dict[str, dict[str, StoredSignature]]
    """By target, then API."""
    results: dict[str, dict[str, dict[str, Entry]]]
    """By target, then case, then API. The reference has none, as it is what the others are measured against."""
    revision: int = REVISION
    """Of the reference and the probes that measured it. The others are not stored: see `revisions.migrated`."""
    redefined: frozenset[str] = frozenset()
    """The cases whose entries a change of ours has made incomparable."""
    sketchy: frozenset[Key] = frozenset()
    """The entries that hold less than is stored today."""
    unprobed: frozenset[Cause] = frozenset()
    """The faults that its probes could not see."""
    untried: frozenset[str] = frozenset()
    """The names of the probes that it was not measured on."""
    unasked: frozenset[str] = frozenset()
    """The cases that the command which recorded it did not yet make."""

    def entries(self) -> Iterator[tuple[Key, Entry]]:
        for target, cases in self.results.items():
            for case, apis in cases.items():
                yield from (((target, case, api), entry) for api, entry in apis.items())

    def entry(self, key: Key) -> Entry | None:
        target, case, api = key
        return self.results.get(target, {}).get(case, {}).get(api)

    def with_entries(self, entries: Iterable[tuple[Key, Entry]]) -> "Baseline":
        """The same, with these entries in place of all its own."""
        results: dict[str, dict[str, dict[str, Entry]]] = {target: {} for target in self.targets}
        for (target, case, api), entry in entries:
            results[target].setdefault(case, {})[api] = entry
        return msgspec.structs.replace(self, results=results)


MATCH, ERRATIC = Entry("match"), Entry("erratic")


def baseline_of(run: Results) -> Baseline:
    targets = {
        name: Environment(
            framework=target.framework,
            version=target.version,
            device=target.device,
            mode=target.mode,
            cpu=target.cpu,
            opset=target.opset,
            lacks=sorted(target.lacks),
            route=target.route,
            packages=target.packages,
            settings=target.settings,
        )
        for name, target in run.targets.items()
        if name != REFERENCE
    }
    signatures = {
        name: {s.api: _signature(s.parameters) for s in run.signatures if s.target == name} for name in targets
    }
    revision = min((one.revision for one in run.runs), default=REVISION)
    baseline = Baseline({case.id: case.digest for case in run.cases.values()}, targets, signatures, {}, revision)
    return baseline.with_entries(((r.target, r.case, r.api), entry_of(r)) for r in run.results if r.target in targets)


def entry_of(result: records.Result) -> Entry:
    entry, exposed_by = _own_entry(result), result.evidence and result.evidence.probe
    probes = {name: _probe_entry(probed) for name, probed in result.probes.items()}
    if entry.verdict not in ("match", "differs") and exposed_by in (*PROBES, AT_OPEN_SIZES):
        return msgspec.structs.replace(entry, probe=exposed_by)
    return msgspec.structs.replace(entry, probes=probes) if probes else entry


def _probe_entry(probed: records.Probed) -> Entry:
    if probed.verdict == "unstable":
        return ERRATIC
    return Entry(probed.verdict, causes=probed.causes, digest=probed.digest, sums=_sums(probed.sums))


def _sums(sums: list[Cell] | None) -> tuple[Number, Number] | None:
    return (_rounded(sums[0], 17), _rounded(sums[1], 2)) if sums else None


def _own_entry(result: records.Result) -> Entry:
    if _follows_a_quirk(result):
        own = _own_entry(msgspec.structs.replace(result, verdict="differs", causes=result.quirks))
        return msgspec.structs.replace(own, verdict="match")
    output, evidence, causes = result.output, result.evidence or Evidence(0), read_causes(result.causes)
    # Invented numbers without a digest were not shown to be steady.
    if result.verdict == "unstable" or (INVENTS_VALUES in causes and not evidence.digest):
        return ERRATIC
    if result.verdict != "differs":
        return MATCH if result.verdict == "match" else Entry(result.verdict)
    can_replay = len(result.after) <= _KEPT_CALLS and all(case for case, _ in result.after)
    entry = Entry(
        "differs",
        causes=result.causes,
        facts=[name for name, cause in OTHER_CAUSES.items() if cause.is_fact and cause in causes],
        after=result.after if can_replay else [],
        shape=output.shape if output else None,
    )
    if evidence.inferred_shape is not None:
        inferred = [UNKNOWN if length is None else length for length in evidence.inferred_shape]
        entry = msgspec.structs.replace(entry, inferred=inferred)
    if evidence.probe == AFTER_ANOTHER_CALL:
        return msgspec.structs.replace(entry, shape=evidence.expected_shape or entry.shape, right_values=True)
    if (
        causes
        and all(cause.is_beside_answer for cause in causes)
        and not evidence.count
        and evidence.expected_shape is None
    ):
        return msgspec.structs.replace(entry, right_values=True)
    dtype, invalid = output.dtype if output else None, ACCEPTS_INVALID in causes
    digits = 17 if dtype == "float64" else 9
    values = None if evidence.probe or (invalid and not evidence.digest) else few_values(output)
    return msgspec.structs.replace(
        entry,
        right_shape=evidence.expected_shape,
        dtype=dtype,
        invalid=invalid,
        values=None if values is None else [_rounded(value, 7) for value in values],
        wrong=evidence.count,
        cells=[
            StoredCell(c.at, _rounded(c.actual, digits), _rounded(c.expected, digits), _rounded(c.bound, 2), c.of)
            for c in evidence.cells[:_KEPT_CELLS]
        ],
        digest=evidence.digest,
        sums=_sums(evidence.sums),
        probe=evidence.probe,
    )


def _follows_a_quirk(result: records.Result) -> bool:
    """Whether a route gives its framework's answer to a valid case, and that is not the reference's."""
    if result.verdict != "match" or result.quirks is None or result.evidence is None:
        return False
    is_wrong = bool(result.evidence.count) or result.evidence.expected_shape is not None
    quirks = read_causes(result.quirks)
    return (is_wrong or OTHER_DTYPE in quirks) and not any(quirk.is_fact or quirk.is_garbage for quirk in quirks)


def few_values(answer: records.Tensor | None) -> list[Cell] | None:
    """Its numbers, if they are few enough to be shown in full."""
    return answer.values if answer and len(answer.values or ()) <= _SHOWN_VALUES else None


def _rounded(value: Cell, digits: int) -> Number:
    if not isinstance(value, float):
        return value  # type: ignore[return-value]
    short = float(f"{value:.{digits}g}")
    return short if math.isfinite(short) else value


def _signature(parameters: list[records.ParameterRecord]) -> StoredSignature:
    def spelt(one: records.ParameterRecord) -> str:
        return one.name if one.default is None else f"{one.name}={_ADDRESS.sub('', one.default)}"

    by_position = [spelt(one) for one in parameters if not one.keyword_only]
    by_keyword = sorted(spelt(one) for one in parameters if one.keyword_only)
    documented = sorted(one.name for one in parameters if one.origin == "documented")
    return StoredSignature(by_position + (["*", *by_keyword] if by_keyword else []), documented)


def is_known(baseline: Baseline, target: str, api: str, verdict: str, causes: Iterable[str]) -> bool:
    """Whether the baseline already shows this kind of fault in this API, on any case."""

    def fault(verdict: str, stored: Iterable[str]) -> tuple[str, set[str]]:
        causes = read_causes(stored)
        # A read of stray memory gives one of these on one case and another on the next.
        if verdict in ("crash", "unstable", "erratic") or INVENTS_VALUES in causes:
            return "erratic", set()
        return verdict, set(kind_of(causes) if verdict == "differs" else ())

    wanted = fault(verdict, list(causes))
    entries = (apis[api] for apis in baseline.results.get(target, {}).values() if api in apis)
    return any(fault(entry.verdict, entry.causes) == wanted for entry in entries)
