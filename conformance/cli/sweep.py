"""`conformance sweep`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from conformance.cli import options
from conformance.core.errors import BadInput, RunError
from conformance.results.records import Finding, Result

if TYPE_CHECKING:
    from conformance.sweep.search import Coverage


@click.command("sweep", short_help="Search for differences that no case covers.")
@options.targets
@click.option(
    "--budget",
    type=click.FloatRange(0, 1e7, min_open=True),
    default=120,
    show_default=True,
    metavar="SECONDS",
    help="For all targets together.",
)
@click.option("--seed", type=int, default=0, show_default=True, metavar="N", help="Fixes the order of the calls.")
@options.out
@click.option("--baseline", type=click.Path(path_type=Path), metavar="FILE", help="Hide the faults that it has.")
@click.option("--scheduler", metavar="ADDRESS", help="Spread the calls over this Dask cluster.")
@options.timeout_of(10.0)
@options.jobs
def command(
    targets: tuple[str, ...],
    budget: float,
    seed: int,
    out: Path,
    baseline: Path | None,
    scheduler: str | None,
    timeout: float,
    jobs: int | None,
) -> None:
    """Generate calls to every API, and write each fault found as a smallest case and a bug report.

    \b
    Example:
      conformance sweep -t paddle --budget 120 --out reports/paddle
    """
    from conformance.gate.baseline import is_known
    from conformance.gate.baseline_file import read_baseline
    from conformance.render import html, text
    from conformance.render.screen import console, progress_bars
    from conformance.results.recorder import recording
    from conformance.runner.targets import choose_targets
    from conformance.sweep.run import Settings, Sweep

    chosen, known = choose_targets(targets), read_baseline(baseline) if baseline else None
    if not chosen:
        raise BadInput("a sweep needs a framework. `conformance doctor` says how to install one")

    def in_baseline(result: Result) -> bool:
        return known is not None and is_known(known, result.target, result.api, result.verdict, result.causes)

    names = [target.name for target in chosen]
    with recording(out, "sweep", names, page=html.page) as recorder, progress_bars() as advance:
        settings = Settings(budget, seed, timeout, jobs, scheduler, is_known=in_baseline, progress=advance)
        sweep = Sweep(settings, out, recorder)
        sweep.run(chosen)
    lines = []
    for name, coverage in sweep.coverage.items():
        findings = [finding for finding in recorder.results.findings if finding.target == name]
        findings.sort(key=lambda finding: (finding.verdict == "rejected", -finding.count))
        lines += [f"{name}: {text.counted(len(findings), 'finding')} from {_extent(coverage)}", *map(_row, findings)]
    if baseline:
        lines.append(f"{text.counted(sweep.hidden, 'finding')} hidden by the baseline")
    for line in (*lines, "", f"Report: {out / 'index.html'}", f"Cases: {out / 'findings.yaml'}"):
        console().print(text.visible(line), soft_wrap=True)
    if idle := [name for name, coverage in sweep.coverage.items() if not coverage.bounds]:
        raise RunError(f"no value was compared for {', '.join(idle)}. Is the budget long enough for it to start?")


def _row(finding: Finding) -> str:
    from conformance.render.overview import sentence

    more = f" and {len(finding.apis) - 1} more" if len(finding.apis) > 1 else ""
    what = ", ".join(filter(None, (sentence(finding.verdict, finding.causes), finding.condition)))
    if finding.example and (invalid := finding.example.case.invalid):
        what += f" ({invalid})"
    return f"  {finding.count:6,}  {finding.apis[0]}{more}: {what}"


def _extent(coverage: "Coverage") -> str:
    bounds = sorted(Counter(coverage.bounds.values()).items(), reverse=True)
    complete = ", ".join(f"up to {bound} on {apis} of the APIs" for bound, apis in bounds if bound)
    paired = f"complete on {coverage.paired} of the APIs" if coverage.paired else "only sampled"
    idle = f", of which {len(coverage.idle)} answered none" if coverage.idle else ""
    unexamined = f"\n  The time ran out on {coverage.unexamined} suspects." if coverage.unexamined else ""
    return (
        f"{coverage.calls:,} calls to {len(coverage.bounds) + len(coverage.idle)} APIs{idle}."
        f"\n  Single-axis geometries were {f'complete {complete}' if complete else 'only sampled'}."
        f"\n  Pairs of options were {paired}.{unexamined}"
    )
