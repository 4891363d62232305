"""`conformance capture`."""

import os
from pathlib import Path

import click

from conformance.cli import printing
from conformance.core.errors import BadInput
from conformance.results.ownership import LAYERS, require_ours

_NOTHING_SEEN = "the program made no pooling, padding, convolution or resizing call that could be recorded"
_NOT_WATCHED = "the command started no Python that reads PYTHONPATH, as with python -I, -E or -S, or in a container"


@click.command(
    "capture",
    short_help="Record the layers of a running program as cases.",
    context_settings={"allow_interspersed_args": False},
)
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, readable=False, writable=True, allow_dash=True, path_type=Path),
    metavar="FILE",
    help="Where the case file goes.",
)
@click.argument("words", metavar="-- COMMAND...", nargs=-1, required=True, type=click.UNPROCESSED)
def command(out: Path, words: tuple[str, ...]) -> None:
    """Run a program, and write the pooling, padding, convolution and resizing calls that it makes as a case file.

    It sees PyTorch, TensorFlow, Keras, Paddle, MindSpore, JAX and Flax, in any Python from 3.9. Each different call
    becomes a case with its real arguments and input shape. What could not be recorded is listed. The exit status is
    the program's, or 3 if that is 0 and no call was recorded.

    \b
    Example:
      conformance capture --out layers.yaml -- python train.py --epochs 1
    """
    from conformance.capture.cases import capture
    from conformance.core.errors import RunError
    from conformance.report import coverage, text

    def tell(line: str) -> None:
        click.echo(text.line(line), err=True)

    if out != printing.STDOUT:
        _check_out(out)
    status, watched, listing = capture(words)
    try:
        if listing.entries:
            printing.write(out, listing.source)
    except RunError:
        click.echo(listing.source, err=True)  # The program may have run for hours.
        raise
    for line in coverage.left_out_lines(listing.left_out):
        tell(line)
    if not listing.entries:
        tell(f"Nothing was written: {_NOTHING_SEEN if watched else _NOT_WATCHED}.")
        raise click.exceptions.Exit(status or 3)
    ending = f" The program ended with status {status}, so later calls may be missing." if status else ""
    tell(f"Captured {listing.extent}{'' if out == printing.STDOUT else f' into {out}'}.{ending}")
    raise click.exceptions.Exit(status)


def _check_out(out: Path) -> None:
    """Refuses a bad --out before the program runs, which may take long."""
    require_ours(out, LAYERS)
    folder = next(parent for parent in out.absolute().parents if parent.exists())
    if not out.exists() and not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise BadInput(f"cannot write {out}: {folder} is not a folder that can be written to")
