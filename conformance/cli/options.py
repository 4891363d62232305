"""Arguments and options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

_Command = TypeVar("_Command", bound=Callable[..., object])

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


def timeout_of(seconds: float) -> Callable[[_Command], _Command]:
    return click.option(
        "--timeout",
        type=click.FloatRange(0, 86400, min_open=True),
        default=seconds,
        show_default=True,
        metavar="S",
        help="Seconds that one call may take.",
    )


timeout = timeout_of(60.0)
jobs = click.option("--jobs", type=click.IntRange(1), metavar="N", help="Workers at a time. Default: one per core.")
out = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="reports/latest",
    show_default=True,
    metavar="DIR",
    help="Where the results and the report go.",
)
