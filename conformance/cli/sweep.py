"""`conformance sweep`."""

from pathlib import Path

import click

from conformance.api import arguments
from conformance.cli import options
from conformance.core.errors import BadInput, RunError
from conformance.results.records import Result


@click.command("sweep", short_help="Search for differences that no case covers.")
@options.targets
@click.option(
    "--budget",
    type=arguments.Seconds(1e7),
    default=120,
    show_default=True,
    metavar="SECONDS",
    help="For all targets together.",
)
@click.option("--seed", type=int, default=0, show_default=True, metavar="N", help="Fixes the order of the calls.")
@options.gradients
@options.out
@click.option("--baseline", type=click.Path(path_type=Path), metavar="FILE", help="Hide the faults that it has.")
@click.option("--scheduler", metavar="ADDRESS", help="Spread the calls over this Dask cluster.")
@options.timeout_of(10.0)
@options.jobs
def command(
    targets: tuple[str, ...],
    budget: float,
    seed: int,
    gradients: bool,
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
    from conformance.report import html, text
    from conformance.report.document import Code
    from conformance.report.screen import progress_bars, show
    from conformance.results.ownership import require_our_folder
    from conformance.results.recorder import preparing, recording
    from conformance.sweep.run import Sweep, SweepSettings
    from conformance.sweep.summary import document
    from conformance.workers.targets import choose_targets

    require_our_folder(out, ["findings.yaml"])
    with preparing(out):
        chosen, known = choose_targets(targets), read_baseline(baseline) if baseline else None
        if not chosen:
            raise BadInput("a sweep needs a framework. `conformance doctor` says how to install one")

    def in_baseline(result: Result) -> bool:
        return known is not None and is_known(known, result.target, result.api, result.verdict, result.causes)

    names = [target.name for target in chosen]
    with recording(out, "sweep", names, page=html.page) as recorder, progress_bars() as advance:
        settings = SweepSettings(
            budget, seed, timeout, jobs, scheduler, gradients=gradients, is_known=in_baseline, progress=advance
        )
        sweep = Sweep(settings, out, recorder)
        sweep.run(chosen)
    hidden = f"{text.counted(sweep.hidden, 'finding')} hidden by the baseline" if baseline else ""
    files = Code(f"Report: {out / 'index.html'}\nCases: {out / 'findings.yaml'}", "text")
    show([*document(sweep.coverage, recorder.results.findings), hidden, files])
    if idle := [name for name, coverage in sweep.coverage.items() if not coverage.apis]:
        raise RunError(f"no value was compared for {', '.join(idle)}. Is the budget long enough for it to start?")
