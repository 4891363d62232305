"""`conformance capture`."""

import os
from pathlib import Path

import click

from conformance.cli import printing
from conformance.core.errors import BadInput

_NOTHING_SEEN = "the program made no pooling, padding or convolution call that could be recorded"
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
    """Run a program, and write the pooling, padding and convolution calls that it makes as a case file.

    It sees PyTorch, TensorFlow, Keras, Paddle, MindSpore, JAX and Flax, in any Python from 3.9. Each different call
    becomes a case with its real arguments and input shape. What could not be recorded is listed. The exit status is
    the program's, or 3 if that is 0 and no call was recorded.

    \b
    Example:
      conformance capture --out layers.yaml -- python train.py --epochs 1
    """
    from conformance.capture.cases import capture
    from conformance.core.errors import RunError
    from conformance.report import text

    def tell(line: str) -> None:
        click.echo(text.line(line), err=True)

    if out != printing.STDOUT:
        _check_out(out, words)
    captured = capture(words)
    try:
        if captured.entries:
            printing.write(out, captured.text)
    except RunError:
        click.echo(captured.text, err=True)  # The program may have run for hours.
        raise
    for line in captured.missed_lines:
        tell(line)
    if not captured.entries:
        tell(f"Nothing was written: {_NOTHING_SEEN if captured.watched else _NOT_WATCHED}.")
        raise click.exceptions.Exit(captured.status or 3)
    for entry in captured.entries:
        if any(isinstance(size, str) for size in entry["input"]["shape"]):
            tell(f"Size not known: {entry['id']} was traced with open sizes, and will run at a few small sizes only.")
    ending = (
        f" The program ended with status {captured.status}, so later calls may be missing." if captured.status else ""
    )
    where = "" if out == printing.STDOUT else f" into {out}"
    tell(f"Captured {text.counted(len(captured.entries), 'case')}{where}.{ending}")
    raise click.exceptions.Exit(captured.status)


def _check_out(out: Path, words: tuple[str, ...]) -> None:
    """Refuses a bad --out before the program runs, which may take long."""
    if out.is_file() and any(os.path.isfile(word) and out.samefile(word) for word in words):  # noqa: PTH113
        raise BadInput(f"{out} is part of the command. Give --out another name")
    folder = next(parent for parent in out.absolute().parents if parent.exists())
    if not out.exists() and not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise BadInput(f"cannot write {out}: {folder} is not a folder that can be written to")
