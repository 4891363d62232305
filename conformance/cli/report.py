"""`conformance report`."""

from collections.abc import Callable
from pathlib import Path

import click

from conformance.cli import options, printing
from conformance.core.errors import RunError
from conformance.results.ownership import REPORT, require_ours
from conformance.results.store import Results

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
    "--against",
    default="",
    metavar="NAME",
    help="Hold the other targets to this one. Default: what the run was given; `reference` undoes that.",
)
@options.out_file("report")
def command(paths: tuple[Path, ...], form: str | None, against: str, out: Path) -> None:
    """Render stored results as HTML, Markdown or JUnit.

    RESULTS are results.jsonl files, or folders that hold the shards of a run. No framework is needed. If a shard is
    missing, the report says so and the exit code is 3.

    \b
    Example:
      conformance report reports/latest --format markdown --out summary.md
      conformance report reports/latest --against torch --out from-torch.html
    """
    from conformance.gate import reports
    from conformance.report import against as held_to
    from conformance.report import html, junit, summary
    from conformance.report.document import Block
    from conformance.report.markdown import as_markdown
    from conformance.results.reading import read_results

    results = read_results(paths)
    require_ours(out, REPORT)
    if source := against or results.against:
        results.hold_to(source)
    page: Callable[[Results], str] = html.page
    document: Callable[[Results], list[Block]] = summary.document
    junit_xml: Callable[[Results], str] = junit.document
    if results.against:
        document, junit_xml = held_to.document, held_to.junit_xml
    elif reports.applies(results):
        page, document, junit_xml = reports.page, reports.document, reports.junit_xml
    renderers = {"html": page, "markdown": lambda results: as_markdown(document(results)), "junit": junit_xml}
    printing.write(out, renderers[form or _BY_SUFFIX.get(out.suffix.lower(), "html")](results))
    # An interrupted run has already failed by itself, but only here can anyone notice that a shard is absent.
    if results.missing_shards:
        raise RunError(f"{results.unfinished}. The report is marked as unfinished")
    if results.unfinished:
        click.echo(f"Warning: {results.unfinished}. The report is marked as unfinished.", err=True)
