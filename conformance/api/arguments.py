"""The types of arguments. The command line's parser and the Python functions both convert with them."""

import contextlib
import math
import os
import re
import signal
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from conformance.core.errors import BadInput, InvalidCase, RunError
from conformance.core.interruption import limited


class Seconds(click.FloatRange):
    """A time above zero. A plain range lets `nan` through, as it is neither too small nor too large."""

    def __init__(self, longest: float) -> None:
        super().__init__(0, longest, min_open=True)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        seconds = float(super().convert(value, param, ctx))
        if math.isnan(seconds):
            self.fail(f"{value} is not a number of seconds.", param, ctx)
        return seconds


def _shape(text: str) -> tuple[int, ...]:
    sizes = re.split(r"\s*[,x]\s*", text.strip().strip("()[]").strip().removesuffix(","))
    if not all(re.fullmatch(r"[0-9]{1,18}", size) and int(size) for size in sizes):
        raise click.BadParameter(f"{text!r} is not a list of sizes from 1 up, such as 1,3,8,8")
    return tuple(map(int, sizes))


def _sizes(text: str) -> range:
    ends = re.fullmatch(r"\s*([0-9]{1,18})\s*(?:\.\.\s*([0-9]{1,18})\s*)?", text)
    if not ends or not 1 <= int(ends[1]) <= int(ends[2] or ends[1]):
        raise click.BadParameter(f"{text!r} is not a range of sizes from 1 up, the smaller first, such as 200..520")
    return range(int(ends[1]), int(ends[2] or ends[1]) + 1)


TIMEOUT = Seconds(86400)
COUNT, COUNT_FROM_0 = click.IntRange(1), click.IntRange(0)
SHAPE, SIZES = click.types.FuncParamType(_shape), click.types.FuncParamType(_sizes)


def _sizes_or_fixed(text: str) -> range | str:
    return "fixed" if text.strip().lower() == "fixed" else _sizes(text)


SIZES_OR_FIXED = click.types.FuncParamType(_sizes_or_fixed)


def converted(name: str, value: object, kind: "click.ParamType[Any]") -> Any:
    """A Python function's argument, as if it had been typed on the command line. None stays None."""
    # The type of `kind` is in quotes, as the oldest click that we allow cannot subscript it.
    try:
        return None if value is None else kind.convert(_typed(value), None, None)
    except click.BadParameter as error:
        raise BadInput(f"{name}: {error.message}") from None


def _typed(value: object) -> str:
    if isinstance(value, range) and value.step == 1:
        return f"{value.start}..{value.stop - 1}"
    return ",".join(words(value))


def _items(value: object) -> list[Any]:
    """One thing stands for a list of it."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]


def words(value: object) -> list[str]:
    return [] if value is None else list(map(str, _items(value)))


def path(value: object) -> Path:
    return Path(os.fsdecode(value) if isinstance(value, os.PathLike | bytes) else str(value)).expanduser()


def paths(value: object) -> list[Path]:
    """An empty list, as from a glob that found nothing, must not stand for the built-in cases."""
    if not (items := _items(value)):
        raise BadInput("paths is empty. Leave it out to run the built-in cases")
    return [] if value is None else list(map(path, items))


@contextlib.contextmanager
def as_a_library(timeout: object) -> Iterator[float]:
    """Holds the reference to the timeout, and gives its seconds.

    Only the two public errors leave the block, and the caller gets its SIGTERM handler back.
    """
    seconds, handler = converted("timeout", str(timeout), TIMEOUT), signal.getsignal(signal.SIGTERM)
    try:
        with limited(seconds):
            yield seconds
    except InvalidCase as error:
        raise BadInput(str(error)) from None
    except OSError as error:
        raise RunError(f"{error.filename}: {error.strerror}" if error.filename else str(error)) from error
    finally:
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)
