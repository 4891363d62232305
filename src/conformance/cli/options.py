"""Arguments and options that several commands share."""

from pathlib import Path

import click

paths = click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
targets = click.option(
    "-t",
    "--target",
    "targets",
    multiple=True,
    metavar="[NAME=]FRAMEWORK[:KEY=VALUE,...]",
    help="A framework to run; repeatable. Keys: python, device, mode, opset. Default: those in pyproject.toml, "
    "else every installed one.",
)
keyword = click.option("-k", "keyword", default="", metavar="TEXT", help="Only cases whose id or a tag holds TEXT.")
timeout = click.option(
    "--timeout",
    type=click.FloatRange(0, 86400, min_open=True),
    default=60.0,
    show_default=True,
    metavar="S",
    help="Seconds that one call may take.",
)
jobs = click.option("--jobs", type=click.IntRange(1), metavar="N", help="Workers at a time. Default: one per core.")
out = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="reports/latest",
    show_default=True,
    metavar="DIR",
    help="Where the results and the report go.",
)
