"""`conformance check`."""

from pathlib import Path

import click

from conformance.cli import options, printing


@click.command("check", short_help="Fail if a framework has changed since the baseline.")
@options.paths
@options.baseline
@options.targets
@options.gradients
@options.allow
@options.out
@options.timeout
@options.jobs
def command(
    paths: tuple[Path, ...],
    file: Path,
    targets: tuple[str, ...],
    gradients: bool,
    allowed: frozenset[str],
    out: Path,
    timeout: float,
    jobs: int | None,
) -> None:
    """Run the cases in each PATH, or the built-in ones, and say what has changed since the baseline.

    Any change in behaviour exits 1, a fix too, unless --allow names its kind. Besides the report, DIR gets junit.xml
    and summary.md.

    \b
    Example:
      conformance check layers.yaml --baseline baseline.toml -t onnxruntime --allow fixed,new
    """
    from conformance.gate.compare import require_compared
    from conformance.gate.running import check
    from conformance.guides.run_tables import tables_of_run
    from conformance.judge.run import Settings

    results = check(
        file,
        paths,
        targets,
        Settings(timeout, jobs),
        gradients=gradients,
        allowed=allowed,
        out=out,
        mappings=tables_of_run,
    )
    printing.summary(results, out)
    require_compared(results)
    if any(change.fails for change in results.changes):
        raise click.exceptions.Exit(1)
