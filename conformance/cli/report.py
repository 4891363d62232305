"""`conformance report`."""

from pathlib import Path

import click

from conformance.core.errors import BadInput, RunError

_BY_SUFFIX = {".md": "markdown", ".xml": "junit"}


@click.command("report")
@click.argument("paths", metavar="RESULTS...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--format",
    "form",
    type=click.Choice(["html", "markdown", "junit"]),
    help="Default: markdown for a FILE named *.md, junit for *.xml, else html.",
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, readable=False, allow_dash=True, path_type=Path),
    default="-",
    metavar="FILE",
    help="Where the report goes. Default: standard output.",
)
def command(paths: tuple[Path, ...], form: str | None, out: Path) -> None:
    """Render stored results as HTML, Markdown or JUnit.

    RESULTS are results.jsonl files, or folders that hold the shards of a run. No framework is needed. If a shard is
    missing, the report says so and the exit code is 3.

    \b
    Example:
      conformance report reports/latest --format markdown --out summary.md
    """
    from conformance.render import html, junit, markdown
    from conformance.results.files import replace_atomically
    from conformance.results.reading import read_results

    results = read_results(paths)
    if out.is_file() and any(out.samefile(file) for file in results.files):
        raise BadInput(f"{out} holds the results. Give --out another name")
    renderers = {"html": html.page, "markdown": markdown.summary, "junit": junit.document}
    report = renderers[form or _BY_SUFFIX.get(out.suffix.lower(), "html")](results)
    if out == Path("-"):
        click.echo(report.encode(), nl=False)
    else:
        replace_atomically(out, report)
    # An interrupted run has already failed by itself, but only here can anyone notice that a shard is absent.
    if results.missing_shards:
        raise RunError(f"{results.unfinished}. The report is marked as unfinished")
    if results.unfinished:
        click.echo(f"Warning: {results.unfinished}. The report is marked as unfinished.", err=True)
