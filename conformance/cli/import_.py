"""`conformance import`."""

from pathlib import Path

import click

from conformance.api import arguments
from conformance.cli import options, printing
from conformance.core.errors import BadInput
from conformance.results.ownership import LAYERS, require_ours


@click.command("import", short_help="Read the layers of an ONNX or Keras file as cases.")
@click.argument("model", type=click.Path(path_type=Path))
@options.out_file("case file")
@click.option(
    "--shape",
    "shapes",
    multiple=True,
    type=arguments.SHAPE,
    metavar="1,3,299,299",
    help="An input's shape, where the model leaves sizes open. Repeat it for further inputs, or further sizes.",
)
def command(model: Path, out: Path, shapes: tuple[tuple[int, ...], ...]) -> None:
    """Turn a model's pooling, padding, convolution and resizing layers into a case file.

    MODEL is an .onnx or a .keras file. Each layer becomes a native call with its real input shape, and layers that
    are alike share one case. Nothing in the model is executed. Layers that could not be converted are listed.

    \b
    Example:
      conformance import resnet50.onnx --out cases/resnet50.yaml
    """
    from conformance.importers.cases import import_model
    from conformance.report import coverage, text

    def tell(words: str) -> None:
        click.echo(text.line(words), err=True)

    require_ours(out, LAYERS)
    listing, layers, has_open_sizes = import_model(model, shapes)
    for line in coverage.left_out_lines(listing.left_out):
        tell(line)
    if not listing.entries:
        which = " that can be converted" if listing.left_out else ""
        raise BadInput(f"{model} has no pooling, padding, convolution or resizing layer{which}")
    printing.write(out, listing.source)
    if has_open_sizes:
        advice = "write them into the file." if shapes else "add --shape, such as 1,3,224,224."
        tell(f"To test your own sizes, {advice}")
    where = "" if out == printing.STDOUT else f" into {out}"
    tell(f"Imported {text.counted(layers, 'layer')} as {listing.extent}{where}.")
