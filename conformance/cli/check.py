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
    from conformance.cli.running import execute
    from conformance.gate import compare
    from conformance.gate.baseline import baseline_of
    from conformance.gate.baseline_file import read_baseline
    from conformance.gate.repeats import repeated
    from conformance.judge.run import Settings
    from conformance.results.recorder import Recorder
    from conformance.runner.targets import choose_targets

    old, chosen, cases = read_baseline(file), choose_targets(targets), load_cases(paths)
    compare.require_targets(old, [target.name for target in chosen])
    settings = Settings(timeout, jobs, findings=False)

    def find_changes(recorder: Recorder) -> None:
        results = recorder.results
        new = baseline_of(results)
        moved = compare.moved(old, new)
        gating.announce_repeats(len(moved))
        repeats = repeated(moved, cases, chosen, settings)
        for change in [*compare.changes(old, new, results.results, repeats, allowed), *compare.idle(results)]:
            recorder.add(change)

    results = execute(cases, chosen, settings, out, "check", before_end=find_changes)
    failed = gating.report(results, out)
    compare.require_compared(results)
    if failed:
        raise click.exceptions.Exit(1)
