"""`conformance check`."""

from pathlib import Path

import click

from conformance.cli import gating, options


@click.command("check", short_help="Fail if a framework has changed since the baseline.")
@options.paths
@gating.baseline
@options.targets
@gating.allow
@options.out
@options.timeout
@options.jobs
def command(
    paths: tuple[Path, ...],
    file: Path,
    targets: tuple[str, ...],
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
    from conformance.casefile.load import load_cases
    from conformance.cli.running import Emit, execute
    from conformance.compare import gate
    from conformance.engine.confirm import repeated
    from conformance.engine.run import Settings
    from conformance.results.baseline import baseline_of
    from conformance.results.baseline_file import read_baseline
    from conformance.results.store import Results
    from conformance.runner.targets import choose_targets

    old, chosen, cases = read_baseline(file), choose_targets(targets), load_cases(paths)
    gate.require_targets(old, [target.name for target in chosen])
    settings = Settings(timeout, jobs, "check", findings=False)

    def compare(results: Results, emit: Emit) -> None:
        new = baseline_of(results)
        moved = gate.moved(old, new)
        gating.announce_repeats(len(moved))
        repeats = repeated(moved, cases, chosen, settings)
        for change in [*gate.changes(old, new, results.results, repeats, allowed), *gate.idle(results)]:
            emit(change)

    results = execute(cases, chosen, settings, out, compare)
    failed = gating.report(results, out)
    gate.require_compared(results)
    if failed:
        raise click.exceptions.Exit(1)
