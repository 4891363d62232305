"""What programs are written against. `python tests/test_interface.py` prints it, to store with a release."""

import importlib
import inspect
from pathlib import Path

import click
import pytest

from conformance.cli import main
from conformance.operators import CONVENTIONS
from conformance.operators.causes import OTHER_CAUSES

STORED = [Path(__file__).parent / "fixtures" / name / "interface.txt" for name in ("format1", "format1-additions")]


def words_of(value):
    """A function's or a constructor's parameters. Nobody constructs a result of the Python API: it has attributes."""
    if not callable(value) or (isinstance(value, type) and issubclass(value, Exception)):
        return []
    if isinstance(value, type) and value.__module__.startswith("conformance.api."):
        return [name for name in dir(value) if not name.startswith("_")]
    return [
        one.name + f"@{place}" * (one.kind != one.KEYWORD_ONLY) + "!" * (one.default is one.empty)
        for place, one in enumerate(inspect.signature(value).parameters.values())
        if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
    ]


def interface():
    for module in map(importlib.import_module, ("conformance", "conformance.reference", "conformance.adapters")):
        for name in module.__all__:
            value = getattr(module, name)
            yield " ".join([f"{module.__name__}.{name}", *words_of(value)])
    for name in main.list_commands(None):
        options = [one for one in main.get_command(None, name).params if isinstance(one, click.Option)]
        yield " ".join([name, *(flag + "!" * one.required for one in options for flag in one.opts)])
    yield " ".join(["causes", *CONVENTIONS, *OTHER_CAUSES])


def by_name(lines):
    return {name: set(words) for name, *words in map(str.split, lines)}


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.parent.name)
def test_every_released_name_argument_and_flag_is_still_there_and_no_new_one_is_required(stored):
    """`@` gives a parameter's position, and `!` marks what is required."""
    now = by_name(interface())
    for name, released in by_name(stored.read_text().splitlines()).items():
        assert {word.rstrip("!") for word in released} <= {word.rstrip("!") for word in now[name]}, name
        assert {word for word in now[name] if word.endswith("!")} <= released, name


if __name__ == "__main__":
    print("\n".join(interface()))
