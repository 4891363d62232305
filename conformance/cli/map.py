"""`conformance map`."""

from pathlib import Path

import click

from conformance.cli import options

_FORMATS = ("terminal", "markdown", "html", "json")


@click.command("map", short_help="Write a measured mapping page or migration guide.")
@click.argument("source")
@click.argument("target")
@click.option("--format", "form", type=click.Choice(_FORMATS), default="terminal", show_default=True)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="A file for two APIs, a folder for two frameworks. Without it, the page or the index is printed.",
)
@options.targets
@options.timeout
def command(source: str, target: str, form: str, out: Path | None, targets: tuple[str, ...], timeout: float) -> None:
    """Say how one API differs from another and what to write, or do so for every API of a framework.

    \b
    Examples:
      conformance map tf.nn.max_pool2d mindspore.nn.MaxPool2d
      conformance map torch paddle --format markdown --out guide
    """
    from conformance.guides import formats
    from conformance.guides.builder import mapping_or_guide
    from conformance.report.screen import progress_bars

    with progress_bars() as advance:
        found = mapping_or_guide(source, target, targets=targets, timeout=timeout, progress=advance)
    if out:
        formats.save(found, form, out)
    else:
        formats.show(found, form)
