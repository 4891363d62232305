"""Every framework that we know: the built-in ones, and those that other packages add."""

import importlib
import importlib.util
from functools import cache
from importlib.metadata import entry_points

from conformance.adapters.api import Api
from conformance.adapters.framework import Framework
from conformance.core.errors import BadInput, RunError, suggestion

BUILT_IN = ("reference", "tensorflow", "mindspore", "paddle", "tvm", "torch", "jax", "onnxruntime")


@cache
def frameworks() -> dict[str, Framework]:
    found = {name: importlib.import_module(f"conformance.frameworks.{name}").FRAMEWORK for name in BUILT_IN}
    for entry in entry_points(group="conformance.adapters"):
        try:
            plugin = entry.load()
        except Exception as error:
            raise RunError(f"the adapter {entry.value} could not be loaded: {error!r}") from error
        if not isinstance(plugin, Framework) or plugin.name in found:
            raise RunError(f"the adapter {entry.value} must be a Framework with a name of its own")
        found[plugin.name] = plugin
    return found


def framework(name: str) -> Framework:
    if name not in frameworks():
        known = frameworks()
        raise BadInput(f'unknown framework "{name}".{suggestion(name, known) or " Known: " + ", ".join(known)}')
    return frameworks()[name]


def is_installed(known: Framework) -> bool:
    return importlib.util.find_spec(known.module) is not None


def canonical_name(name: str, within: Framework | None = None) -> str:
    """A dotted name with its aliases spelt out, and also the shorthands of `within`."""
    starts = {short: full for known in frameworks().values() for short, full in known.aliases.items()}
    for short, full in sorted((starts | dict(within.shorthands if within else {})).items(), reverse=True):
        if name == short or name.startswith(f"{short}."):
            return full + name.removeprefix(short)
    return name


def find_api(name: str, within: Framework | None = None) -> tuple[Framework, Api]:
    spelt = canonical_name(name, within)
    candidates = [within] if within else list(frameworks().values())
    for known in candidates:
        if spelt in known.by_name:
            return known, known.by_name[spelt]
    raise BadInput(f'unknown API "{name}".{suggestion(spelt, (api for known in candidates for api in known.by_name))}')
