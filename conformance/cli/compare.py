"""`conformance compare`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Literal

import click

from conformance.api import arguments
from conformance.cli import options, printing


@click.command("compare", short_help="Run a model beside its export or its port, and find the layer where they part.")
@click.argument("source")
@click.argument("other", required=False)
@click.option(
    "-t",
    "--target",
    "targets",
    multiple=True,
    metavar="[NAME=]FRAMEWORK[:KEY=VALUE,...]",
    help="How to run a side, such as torch:route=onnx+onnxruntime; repeatable. The keys are those of `run`.",
)
@click.option(
    "--shape",
    "shapes",
    type=arguments.SHAPE,
    multiple=True,
    metavar="1,3,224,224",
    help="Once for each input, in SOURCE's layout.",
)
@click.option(
    "--input",
    "inputs",
    type=click.Path(path_type=Path),
    multiple=True,
    metavar="FILE.npz",
    help="Real inputs, by name or in order; repeatable. Default: generated numbers.",
)
@click.option(
    "--sizes",
    type=arguments.SIZES_OR_FIXED,
    metavar="200..520|fixed",
    help="The other heights and widths to try. Default: some near the first.",
)
@click.option("--gradients", is_flag=True, help="Also compare the gradients by the inputs and the weights.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where to write a page, junit.xml and summary.md.",
)
@click.option("--format", "form", type=click.Choice(["terminal", "json"]), default="terminal", show_default=True)
@options.timeout_of(120.0, "Seconds that one run of a model may take. Building and exporting may take five times that.")
def command(
    source: str,
    other: str | None,
    targets: tuple[str, ...],
    shapes: tuple[tuple[int, ...], ...],
    inputs: tuple[Path, ...],
    sizes: range | Literal["fixed"] | None,
    gradients: bool,
    out: Path | None,
    form: str,
    timeout: float,
) -> None:
    """Say whether OTHER, or SOURCE on each target, gives SOURCE's numbers. If not: where, why, and what to write.

    A model is a file (.onnx, .keras, .pt2, .tflite, OpenVINO's .xml), or FILE.py:NAME or MODULE:NAME, which runs that
    code. NAME is a model, or a function that returns one. Exits 1 if any does not agree, and 3 if none was compared.

    \b
    Examples:
      conformance compare net.py:build --shape 1,3,224,224 -t torch:route=onnx+onnxruntime
      conformance compare net.py:build net.onnx --shape 1,3,224,224
      conformance compare keras_net.py:build torch_net.py:build
      conformance compare net.onnx -t old=onnxruntime:python=old/bin/python -t onnxruntime
    """
    from conformance.models import comparing, report, samples
    from conformance.report import screen

    with report.replacing(out) if out else nullcontext():
        wishes = comparing.Wishes(targets, shapes, list(map(samples.from_file, inputs)), sizes, gradients, timeout)
        with screen.progress_bars(quiet_when_quick=True) as progress:
            comparisons = comparing.compare(source, other, wishes, progress)
        if form == "json":
            click.echo(printing.as_json(report.as_data(comparisons)), nl=False)
        else:
            screen.show(report.brief(comparisons))
        if out:
            report.write(comparisons, out)
    if form != "json" and out:
        click.echo(f"\nReport: {click.format_filename(out / 'index.html')}")
    elif form != "json" and any(one.agrees is False for one in comparisons):
        click.echo("\nAdd --out DIR for a page with the layers' plot, the small case and any script for a bug report.")
    if not all(one.agrees for one in comparisons):
        raise click.exceptions.Exit(3 if all(one.agrees is None for one in comparisons) else 1)
