"""The `conformance` command. Each subcommand is a module here: start with `run`. `options` and `printing` are shared.

A subcommand imports the heavy parts of the package only when it runs, so that `--help` is quick.
"""

import atexit
import gc
import importlib
import io
import os
import sys
import traceback

import click

from conformance import __version__
from conformance.core.errors import BadInput, RunError

_GROUPS = {
    "Compare a whole model": ("compare",),
    "Port a model": ("capture", "import", "port", "map"),
    "Check layers or an export": ("run", "explain", "report"),
    "Gate an upgrade": ("baseline", "check", "diff"),
    "Test a framework's kernels": ("sweep", "bench"),
    "Set up": ("doctor",),
}
_COMMANDS = [name for names in _GROUPS.values() for name in names]


class _Commands(click.Group):
    """Loads a subcommand when it is asked for, and turns each kind of error into its exit code."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = "import_" if cmd_name == "import" else cmd_name
        command: click.Command = importlib.import_module(f"conformance.cli.{module}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _COMMANDS))
        for title, names in _GROUPS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            rows = [(f"{one.name:{width}}", one.get_short_help_str(formatter.width)) for one in commands]
            with formatter.section(title):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except (click.ClickException, click.exceptions.Exit):
            raise
        except BadInput as error:
            _fail(str(error), 2)
        except RunError as error:
            _fail(str(error), 3)
        except KeyboardInterrupt as error:
            _fail("; ".join(["interrupted", *getattr(error, "__notes__", ())]), 3)
        except BrokenPipeError:
            # Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            _fail("the output pipe was closed", 3)
        except OSError as error:
            _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror or error), 3)
        except MemoryError:
            _fail("out of memory", 3)
        except Exception:
            _fail(f"a fault in conformance itself, not in a framework:\n{traceback.format_exc()}", 3)


def _fail(message: str, code: int) -> None:
    from conformance.report.text import visible

    click.echo(f"Error: {visible(message)}", err=True)
    raise click.exceptions.Exit(code)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="conformance")
def main() -> None:
    """Will your pooling, padding, convolution and resizing layers give the same numbers in another framework, after an
    export, or after an upgrade? If not, what do you write?

    \b
    Example:
      conformance port "nn.AvgPool2d(3, 1, 1)" --from torch --to paddle

    To test a kernel of your own, call conformance.verify from Python.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal or a log that cannot spell a case's id must not end the run.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Cases and results live until the end and hold no cycles, so looking among them for garbage is wasted.
    gc.set_threshold(100_000, 20, 20)
    atexit.register(gc.freeze)
