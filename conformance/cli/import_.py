"""`conformance import`."""

from pathlib import Path

import click

from conformance.api import arguments
from conformance.cli import options, printing
from conformance.core.errors import BadInput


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
    """Turn a model's pooling, padding and convolution layers into a case file.

    MODEL is an .onnx or a .keras file. Each layer becomes a native call with its real input shape, and layers that
    are alike share one case. Nothing in the model is executed. Layers that could not be converted are listed.

    \b
    Example:
      conformance import resnet50.onnx --out cases/resnet50.yaml
    """
    from conformance.importers.cases import import_model
    from conformance.report import text

    def tell(words: str) -> None:
        click.echo(text.line(words), err=True)

    if out.is_file() and model.exists() and out.samefile(model):
        raise BadInput(f"{out} is the model itself. Give --out another name")
    imported = import_model(model, shapes)
    for layer in imported.skipped:
        tell(f"Not converted: {layer.name}: {layer.reason}")
    if not imported.entries:
        which = " that can be converted" if imported.skipped else ""
        raise BadInput(f"{model} has no pooling, padding or convolution layer{which}")
    printing.write(out, imported.text)
    for case_id in imported.open_sized:
        tell(f"Size not known: {case_id} has symbols in its shape, and will run at a few small sizes only.")
    if imported.open_sized:
        tell(
            "To test your own sizes, "
            + ("write them into the file." if shapes else "add --shape, such as 1,3,224,224.")
        )
    layers, cases = text.counted(imported.layers, "layer"), text.counted(imported.entries, "case")
    tell(f"Imported {layers} as {cases}{'' if out == printing.STDOUT else f' into {out}'}.")
