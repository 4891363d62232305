"""`conformance map`."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

import click

from conformance.cli import options, printing
from conformance.core.errors import BadInput

if TYPE_CHECKING:
    from conformance.render.document import Block

_ENDINGS = {"terminal": "txt", "markdown": "md", "html": "html", "json": "json"}


@click.command("map", short_help="Write a measured mapping page or migration guide.")
@click.argument("source")
@click.argument("target")
@click.option("--format", "form", type=click.Choice(list(_ENDINGS)), default="terminal", show_default=True)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="A file for two APIs, a folder for two frameworks. Without it, the page or the index is printed.",
)
@options.targets
@options.timeout
def command(source: str, target: str, form: str, out: Path | None, targets: tuple[str, ...], timeout: float) -> None:
    """Compare two APIs, or every API of one framework with its best counterpart in another.

    \b
    Examples:
      conformance map tf.nn.max_pool2d mindspore.nn.MaxPool2d
      conformance map torch paddle --format markdown --out guide
    """
    from conformance.guides import layout
    from conformance.guides.counterparts import GuideBuilder
    from conformance.guides.page import page
    from conformance.lowering import catalog
    from conformance.render.screen import progress_bars
    from conformance.runner.targets import choose_targets

    if _is_api(source) != _is_api(target):
        raise BadInput("map takes two APIs or two frameworks, not one of each")
    with GuideBuilder(choose_targets(targets), timeout) as builder:
        if _is_api(source):
            found = [catalog.find_api(name) for name in (source, target)]
            one = page(*(builder.subject(*side) for side in found))
            _write(layout.page_blocks(one), one, form, out)
            return
        ours, theirs = (catalog.framework({"tf": "tensorflow"}.get(name, name)) for name in (source, target))
        entries = []
        with progress_bars() as advance:
            for api, measured in builder.guide(ours, theirs):
                entries.append((api.name, measured))
                if out and measured:
                    file = out / f"{layout.file_stem(api.name)}.{_ENDINGS[form]}"
                    _write(layout.page_blocks(measured), measured, form, file)
                advance(f"{ours.name} to {theirs.name}", len(entries), len(ours.apis))
    index = {"source": ours.name, "target": theirs.name, "pages": [measured for _, measured in entries if measured]}
    _write(layout.index_blocks(ours.label, theirs.label, entries), index, form, out and out / f"index.{_ENDINGS[form]}")


def _is_api(name: str) -> bool:
    return "." in name or "::" in name


def _write(blocks: list["Block"], data: object, form: str, path: Path | None) -> None:
    from rich.console import Console

    from conformance.render import document
    from conformance.render.screen import console
    from conformance.results.files import replace_atomically

    if form == "terminal":
        text = io.StringIO()
        document.print_to(Console(file=text, width=120, color_system=None) if path else console(), blocks)
        content = text.getvalue()
    elif form == "json":
        content = printing.as_json(data)
    else:
        content = (document.as_markdown if form == "markdown" else document.as_html)(blocks)
    if path:
        replace_atomically(path, content)
    else:
        click.echo(content, nl=False)
