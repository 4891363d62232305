"""What programs are written against. `python tests/test_interface.py` prints it, to add to the stored list."""

import importlib
import inspect
from pathlib import Path

import click

from conformance.cli import main
from conformance.operators import CONVENTIONS
from conformance.operators.causes import OTHER_CAUSES

RELEASED = Path(__file__).parent / "fixtures" / "format1" / "interface.txt"


def interface():
    for module in map(importlib.import_module, ("conformance", "conformance.reference", "conformance.adapters")):
        for name in module.__all__:
            value = getattr(module, name)
            is_error = isinstance(value, type) and issubclass(value, Exception)
            parameters = inspect.signature(value).parameters.values() if callable(value) and not is_error else []
            words = (
                one.name + f"@{place}" * (one.kind != one.KEYWORD_ONLY) + "!" * (one.default is one.empty)
                for place, one in enumerate(parameters)
            )
            yield " ".join([f"{module.__name__}.{name}", *words])
    for name in main.list_commands(None):
        options = [one for one in main.get_command(None, name).params if isinstance(one, click.Option)]
        yield " ".join([name, *(flag + "!" * one.required for one in options for flag in one.opts)])
    yield " ".join(["causes", *CONVENTIONS, *OTHER_CAUSES])


def by_name(lines):
    return {name: set(words) for name, *words in map(str.split, lines)}


def test_every_released_name_argument_and_flag_is_still_there_and_no_new_one_is_required():
    """`@` gives a parameter's position, and `!` marks what is required."""
    now = by_name(interface())
    for name, released in by_name(RELEASED.read_text().splitlines()).items():
        assert {word.rstrip("!") for word in released} <= {word.rstrip("!") for word in now[name]}, name
        assert {word for word in now[name] if word.endswith("!")} <= released, name


if __name__ == "__main__":
    print("\n".join(interface()))
