"""`conformance port`."""

from pathlib import Path
from typing import Any

import click

from conformance.api import arguments
from conformance.cli import options, printing
from conformance.results.ownership import PORT, require_ours

_FOR_A_CALL = ("shape", "weights", "dtype")


def _module_file(context: click.Context, parameter: click.Parameter, out: Path | None) -> Path | None:
    """Checked before the frameworks start. The ending keeps a slip from overwriting a case file."""
    if out is not None and out.suffix != ".py":
        raise click.BadParameter(f"{click.format_filename(out)} must end in .py")
    if out is not None:
        require_ours(out, PORT)
    return out


@click.command("port", short_help="Write verified code for a layer, or for a whole model.")
@click.argument("call", metavar="CALL|PATH")
@click.option(
    "--to",
    required=True,
    metavar="FRAMEWORK",
    help="A framework, a package of one (keras), or a route (torch:route=onnx+onnxruntime).",
)
@click.option(
    "--from",
    "origin",
    metavar="FRAMEWORK",
    help="The call's framework, where a name such as nn.MaxPool2d leaves it open.",
)
@click.option(
    "-k",
    "keywords",
    multiple=True,
    metavar="TEXT",
    help="Only the file's layers whose name, id or a tag holds TEXT, each with its code. Repeat it for more.",
)
@click.option(
    "--shape", type=arguments.SHAPE, metavar="1,3,8,8", help="The input's, in the call's layout. Default: small."
)
@click.option(
    "--weights", type=arguments.SHAPE, metavar="8,3,3,3", help="The shape of w, where the call does not imply it."
)
@click.option("--dtype", metavar="D", help="The input's. Default: float32.")
@click.option(
    "--sizes",
    type=arguments.SIZES,
    metavar="200..520",
    help="The heights and widths that the code must serve. Default: all, or as many as can be.",
)
@click.option("--layout", metavar="L", help="The port's: channels_first or channels_last. Default: the source's.")
@click.option("--gradients", is_flag=True, help="Verify only code whose gradient agrees too, at every size.")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    callback=_module_file,
    metavar="FILE.py",
    help="Where to write a module that builds the layers.",
)
@click.option("--format", "form", type=click.Choice(["terminal", "json"]), default="terminal", show_default=True)
@options.targets
@options.timeout
def command(
    call: str, origin: str | None, keywords: tuple[str, ...], out: Path | None, form: str, **choices: Any
) -> None:
    """Print the shortest code that gives CALL's numbers in another framework, having run both. Exits 1 if none does.

    PATH is a case file, such as `capture` and `import` write. Each of its cases becomes a layer.

    \b
    Examples:
      conformance port "nn.AvgPool2d(3, 1, 1)" --to paddle
      conformance port "nn.MaxPool2d(3, 2, 1)" --from torch --to tensorflow --shape 1,64,112,112
      conformance port layers.yaml --to paddle --out ported.py
    """
    from conformance.porting.entry import names_a_file

    given = {name: value for name, value in choices.items() if value is not None}
    if names_a_file(call):
        verified = _port_file(Path(call), keywords, out, form, given)
    elif keywords:
        raise click.UsageError("-k is for a case file. A call is one layer already.")
    else:
        verified = _port_call(call, out, form, given | {"source": origin})
    if not verified:
        raise click.exceptions.Exit(1)


def _port_call(call: str, out: Path | None, form: str, given: dict[str, Any]) -> bool:
    from conformance.porting.entry import port_call
    from conformance.porting.report import terminal

    found = port_call(call, layer=out is not None, **given)
    click.echo(printing.as_json(found) if form == "json" else terminal(found), nl=False)
    if out and found.verified:
        printing.write(out, terminal(found))
    return found.verified


def _port_file(path: Path, keywords: tuple[str, ...], out: Path | None, form: str, given: dict[str, Any]) -> bool:
    from conformance.porting.entry import port_file
    from conformance.porting.table import document
    from conformance.report import screen

    for name in _FOR_A_CALL:
        if name in given:
            raise click.UsageError(f"--{name} is for a call. A case file gives each case's own.")
    with screen.progress_bars() as progress:
        model = port_file(path, keywords=keywords, progress=progress, **given)
    if form == "json":
        fields = {"verified": model.verified, "ports": model.ports, "left_out": model.left_out}
        click.echo(printing.as_json(fields), nl=False)
    else:
        screen.show(document(model.ports, model.left_out, every_row=bool(keywords)))
        click.echo()
    if out:
        printing.write(out, model.module)
    if form != "json":
        click.echo(
            f"Module: {click.format_filename(out)}" if out else "Add --out ported.py for a module of these layers."
        )
    # The status speaks for the calls. The rest of a model is always the user's to write.
    return all(port.is_usable for port in model.ports)
