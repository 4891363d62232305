"""What several commands print. Like them, it imports the rest of the package only when called."""

from pathlib import Path

import click
import msgspec

from conformance.results.store import Results

STDOUT = Path("-")


def as_json(data: object) -> str:
    return msgspec.json.format(msgspec.json.encode(data)).decode() + "\n"


def write(out: Path, content: str) -> None:
    """To a file, or as UTF-8 to standard output."""
    from conformance.results.files import replace_atomically

    if out == STDOUT:
        click.echo(content.encode(), nl=False)
    else:
        replace_atomically(out, content)


def summary(results: Results, out: Path) -> None:
    """Prints the summary of a run or a gate, and the path of its page in `out`."""
    from conformance.gate import reports
    from conformance.report import against, brief, screen

    if results.against:
        screen.show(against.document(results, on_one_screen=True))
    else:
        screen.show((reports.on_one_screen if reports.applies(results) else brief.document)(results))
    click.echo(f"\nReport: {click.format_filename(out / 'index.html')}")
