"""Arguments and options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, get_args

import click

from conformance.api import arguments
from conformance.core.errors import suggestion
from conformance.core.interruption import limited
from conformance.results.changes import ChangeKind

_Command = TypeVar("_Command", bound=Callable[..., object])
_KINDS = [kind for kind in get_args(ChangeKind) if kind != "noted"]

paths = click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path))
targets = click.option(
    "-t",
    "--target",
    "targets",
    multiple=True,
    metavar="[NAME=]FRAMEWORK[:KEY=VALUE,...]",
    help="A framework to run; repeatable. Keys: python, device, mode, opset, precision, engine, route, "
    "runtime_python, sizes. Default: those in pyproject.toml, else every installed one.",
)
gradients = click.option("--gradients", is_flag=True, help="Also check the backward pass of each valid call on floats.")


def _limiting_the_reference(context: click.Context, parameter: click.Parameter, seconds: float) -> float:
    context.with_resource(limited(seconds))
    return seconds


def timeout_of(
    seconds: float, meaning: str = "Seconds that one call, or one answer of the reference, may take."
) -> Callable[[_Command], _Command]:
    return click.option(
        "--timeout",
        type=arguments.TIMEOUT,
        default=seconds,
        show_default=True,
        metavar="S",
        callback=_limiting_the_reference,
        help=meaning,
    )


timeout = timeout_of(60.0)
jobs = click.option("--jobs", type=arguments.COUNT, metavar="N", help="Workers at a time. Default: one per core.")
out = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="reports/latest",
    show_default=True,
    metavar="DIR",
    help="Where the results and the report go.",
)
baseline = click.option(
    "--baseline",
    "file",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="The baseline, such as baseline.toml.",
)


def out_file(what: str) -> Callable[[_Command], _Command]:
    return click.option(
        "--out",
        type=click.Path(dir_okay=False, readable=False, allow_dash=True, path_type=Path),
        default="-",
        metavar="FILE",
        help=f"Where the {what} goes. Default: standard output.",
    )


def _kinds(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> frozenset[str]:
    kinds = {kind.strip().lower() for text in given for kind in text.split(",")} - {""}
    if unknown := min(kinds.difference(_KINDS), default=None):
        hint = suggestion(unknown, _KINDS) or f" Kinds: {', '.join(_KINDS)}"
        raise click.BadParameter(f'unknown kind "{unknown}".{hint}')
    return frozenset(kinds)


allow = click.option(
    "--allow",
    "allowed",
    multiple=True,
    callback=_kinds,
    metavar="KINDS",
    help=f"Kinds of change that pass, separated by commas: {', '.join(_KINDS)}.",
)
