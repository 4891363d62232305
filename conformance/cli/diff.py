"""`conformance diff`."""

from pathlib import Path

import click

from conformance.cli import options, printing


@click.command("diff", short_help="Compare two stored runs or baselines.")
@click.argument("old", type=click.Path(path_type=Path))
@click.argument("new", type=click.Path(path_type=Path))
@options.allow
@options.out
def command(old: Path, new: Path, allowed: frozenset[str], out: Path) -> None:
    """Compare two stored runs, as `check` would.

    OLD and NEW are each a results file, a folder of shards or a baseline. No framework is needed, so a change is not
    confirmed by running it again.

    \b
    Example:
      conformance diff reports/before reports/after --out reports/diff
    """
    from conformance.gate.diff import diff

    results = diff(old, new, allowed=allowed, out=out)
    printing.summary(results, out)
    if any(change.fails for change in results.changes):
        raise click.exceptions.Exit(1)
