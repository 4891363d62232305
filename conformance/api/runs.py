"""`conformance.run`, and the run itself, which the command makes too."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from conformance.api import arguments
from conformance.casefile.load import load_files
from conformance.casefile.shards import selection_digest, shard_of
from conformance.comparing.pairs import pair_records
from conformance.guides.run_tables import tables_of_run
from conformance.judge.against import fails_against, require_pairs, with_source
from conformance.judge.run import Settings, require_comparisons, run_cases
from conformance.report import against as held_to
from conformance.report import brief, comparison, html, overview, screen, summary, text, web
from conformance.results.changes import Invocation
from conformance.results.recorder import preparing, recording
from conformance.results.records import PASSING, Finding, Pair, Result
from conformance.results.store import Results
from conformance.workers.supervisor import DEFAULT_TIMEOUT
from conformance.workers.targets import choose_targets


@dataclass(frozen=True, repr=False)
class Run:
    """A finished run. Its records have the keys of `results.jsonl` as attributes."""

    _records: Results

    @property
    def results(self) -> list[Result]:
        """One for each case, target and API. The reference's own have the target `reference`."""
        return self._records.results

    @property
    def findings(self) -> list[Finding]:
        """The results that share a fault, each with its smallest case."""
        return self._records.findings

    @property
    def pairs(self) -> list[Pair]:
        """With `against`: whether each other target agrees with that one, case by case."""
        return self._records.pairs

    @property
    def ok(self) -> bool:
        """Whether `--strict` would pass."""
        return passes(self._records, strict=True)

    def __repr__(self) -> str:
        records = self._records
        if records.against:
            headline = comparison.headline(comparison.compare(records, records.against))
        else:
            headline = overview.arrange(records).headline
        return f"<Run: {text.line(headline, 100)} ({overview.extent(records)})>"

    def __str__(self) -> str:
        records = self._records
        return screen.as_text(
            held_to.document(records, on_one_screen=True) if records.against else brief.document(records)
        )

    def _repr_html_(self) -> str:
        return web.for_notebook((held_to if self._records.against else summary).document(self._records))


def run(
    paths: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None = None,
    targets: str | Sequence[str] = (),
    *,
    against: str | None = None,
    keyword: str = "",
    gradients: bool = False,
    out: str | os.PathLike[str] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    jobs: int | None = None,
) -> Run:
    """Runs case files and folders, or the built-in cases, on the reference and on each target.

    `targets` are spelt as for `-t`; by default those in `pyproject.toml`, or else every installed framework. `against`
    holds the others to that target. `keyword` keeps the cases whose id or a tag holds it, and `gradients` adds a
    gradient case for each. Results and the page are written only if `out` names a folder. A difference is no error:
    see `ok`.
    """
    with arguments.as_a_library(timeout) as seconds:
        records, required = recorded_run(
            arguments.paths(paths),
            arguments.words(targets),
            against="" if against is None else str(against),
            keywords=[str(keyword)],
            gradients=bool(gradients),
            out=None if out is None else arguments.path(out),
            settings=Settings(seconds, arguments.converted("jobs", jobs, arguments.COUNT)),
        )
    require_values(records, required)
    return Run(records)


def recorded_run(
    paths: Sequence[Path],
    targets: Sequence[str],
    *,
    against: str,
    keywords: Sequence[str],
    gradients: bool,
    out: Path | None,
    settings: Settings,
    shard: tuple[int, int] | None = None,
) -> tuple[Results, set[str]]:
    """The run's records, and the targets that the user asked for by name."""
    with preparing(out):
        chosen = choose_targets(targets)
        if against:
            chosen, against = with_source(chosen, against)
        cases, left_out = load_files(paths, *keywords, gradients=gradients)
    given = Invocation(list(map(str, paths)), list(targets), gradients=gradients)
    names, selection = [target.name for target in chosen], selection_digest(case.id for case in cases)
    if shard:
        part, parts = shard
        cases = [case for case in cases if shard_of(case.id, parts) == part]
    with recording(
        out,
        "run",
        names,
        page=html.page,
        shard=shard,
        selection=selection,
        against=against,
        invocation=given,
        left_out=left_out,
    ) as recorder:
        run_cases(cases, chosen, recorder, settings)
        recorder.add(*tables_of_run(recorder.results))
        if against:
            recorder.add(*pair_records(recorder.results, against))
    return recorder.results, {target.name for target in chosen if target.named}


def require_values(records: Results, required: set[str]) -> None:
    """Raises `RunError` where nothing was compared, which must not pass for agreement."""
    require_comparisons(records, records.target_names, required)
    if against := records.runs[0].against:
        require_pairs(records, against, required)


def passes(records: Results, *, strict: bool) -> bool:
    """A missed expectation always fails a run. A difference, or a layer that was left out, does only if `strict`."""
    if overview.missed_expectations(records) or (strict and records.left_out):
        return False
    if against := records.runs[0].against:
        return not (strict and fails_against(records, against))
    return not strict or all(result.verdict in PASSING for result in records.results)
