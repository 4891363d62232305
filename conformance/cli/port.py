"""`conformance port`."""

import re

import click

from conformance.cli import options, printing


def _shape(context: click.Context, parameter: click.Parameter, text: str | None) -> tuple[int, ...] | None:
    return None if text is None else options.shape_of(text)


def _sizes(context: click.Context, parameter: click.Parameter, text: str | None) -> range | None:
    if text is None:
        return None
    ends = re.fullmatch(r"\s*([0-9]{1,18})\s*(?:\.\.\s*([0-9]{1,18})\s*)?", text)
    if not ends or not 1 <= int(ends[1]) <= int(ends[2] or ends[1]):
        raise click.BadParameter(f"{text!r} is not a range of sizes from 1 up, the smaller first, such as 200..520")
    return range(int(ends[1]), int(ends[2] or ends[1]) + 1)


@click.command("port", short_help="Translate a call to another framework, and verify it.")
@click.argument("call")
@click.option(
    "--to", required=True, metavar="FRAMEWORK", help="The framework to write code for, or a package of one: keras."
)
@click.option("--shape", callback=_shape, metavar="1,3,8,8", help="The input's, in the call's layout. Default: small.")
@click.option("--weights", callback=_shape, metavar="8,3,3,3", help="The shape of w, where the call does not imply it.")
@click.option(
    "--sizes",
    callback=_sizes,
    metavar="200..520",
    help="The heights and widths that the code must serve. Default: all, or as many as can be.",
)
@click.option("--from", "origin", metavar="FRAMEWORK", help="The call's framework, for names such as F and nn.")
@click.option("--dtype", default="float32", show_default=True, metavar="D", help="The input's.")
@click.option("--format", "form", type=click.Choice(["terminal", "json"]), default="terminal", show_default=True)
@options.targets
@options.timeout
def command(
    call: str,
    to: str,
    shape: tuple[int, ...] | None,
    weights: tuple[int, ...] | None,
    sizes: range | None,
    origin: str | None,
    dtype: str,
    form: str,
    targets: tuple[str, ...],
    timeout: float,
) -> None:
    """Print the shortest code that gives CALL's numbers in another framework, having run both. Exits 1 if none does.

    \b
    Example:
      conformance port "nn.MaxPool2d(3, 2, 1)" --from torch --to tensorflow --shape 1,64,112,112
    """
    from conformance.porting.entry import port_call
    from conformance.porting.report import terminal

    found = port_call(
        call,
        to=to,
        shape=shape,
        weights=weights,
        source=origin,
        dtype=dtype,
        sizes=sizes,
        targets=targets,
        timeout=timeout,
    )
    click.echo(printing.as_json(found) if form == "json" else terminal(found), nl=False)
    if not found.verified:
        raise click.exceptions.Exit(1)
