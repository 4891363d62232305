"""What `baseline`, `check` and `diff` share: their options, and the reports of a gate."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from conformance.core.errors import suggestion

if TYPE_CHECKING:
    from conformance.results.store import Results

_KINDS = ("regressed", "fixed", "changed", "new", "missing", "edited")


def _kinds(_context: click.Context, _parameter: click.Parameter, given: tuple[str, ...]) -> frozenset[str]:
    kinds = {kind.strip().lower() for text in given for kind in text.split(",")} - {""}
    for kind in sorted(kinds.difference(_KINDS)):
        raise click.BadParameter(f'unknown kind "{kind}".{suggestion(kind, _KINDS) or " Kinds: " + ", ".join(_KINDS)}')
    return frozenset(kinds)


allow = click.option(
    "--allow",
    "allowed",
    multiple=True,
    callback=_kinds,
    metavar="KINDS",
    help=f"Kinds of change that pass, separated by commas: {', '.join(_KINDS)}.",
)
baseline = click.option(
    "--baseline",
    "file",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="The baseline, such as baseline.toml.",
)


def announce_repeats(count: int) -> None:
    if count:
        click.echo(f"Confirming {count:,} result{'s' * (count > 1)} in fresh processes", err=True)


def report(results: "Results", out: Path) -> bool:
    """Writes the summaries and shows the changes. True if one of them fails."""
    from conformance.cli.running import console
    from conformance.render import junit, markdown, terminal
    from conformance.results.files import replace_atomically

    summary = markdown.summary(results)
    replace_atomically(out / "junit.xml", junit.document(results))
    replace_atomically(out / "summary.md", summary)
    if step_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(step_summary).open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(f"\n{summary}")
    terminal.changes(results, console())
    click.echo(f"\nReport: {click.format_filename(out / 'index.html')}")
    return any(change.fails for change in results.changes)
