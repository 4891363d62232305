"""`conformance baseline`."""

from pathlib import Path

import click

from conformance.cli import options


@click.command("baseline", short_help="Record how the frameworks behave today, for `check`.")
@options.paths
@options.baseline
@options.targets
@options.gradients
@click.option("--prune", is_flag=True, help="Remove the cases and the targets that this run does not have.")
@options.timeout
@options.jobs
def command(
    paths: tuple[Path, ...], file: Path, targets: tuple[str, ...], timeout: float, jobs: int | None, **choices: bool
) -> None:
    """Run the cases in each PATH, or the built-in ones, and write what the frameworks do to a file for `check`.

    Run it again to accept a change: reasons that you have added stay, and so does every line that has not changed
    or was not run.

    \b
    Example:
      conformance baseline layers.yaml --baseline baseline.toml -t onnxruntime
    """
    from conformance.gate.running import MissedExpectations, record_baseline
    from conformance.judge.run import Settings
    from conformance.report import screen, text

    console = screen.console()
    try:
        *counts, outcome = record_baseline(file, paths, targets, Settings(timeout, jobs), **choices)
    except MissedExpectations as missed:
        for line in (*missed.args, "The baseline was not written: mend each case's `expect` first."):
            console.print(text.line(line))
        raise click.exceptions.Exit(1) from None
    for line in counts:
        console.print(text.line(line))
    console.print(text.line(outcome), soft_wrap=True)
