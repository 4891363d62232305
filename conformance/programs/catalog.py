"""Every framework that we know: the built-in ones, and those that other packages add."""

import difflib
import importlib
import importlib.util
from functools import cache
from importlib.metadata import entry_points

from conformance.adapters.api import Api, Composite
from conformance.adapters.framework import Framework
from conformance.adapters.route import Exporter, Runtime
from conformance.core.errors import BadInput, RunError, suggestion
from conformance.core.scope import out_of_scope

BUILT_IN = ("reference", "tensorflow", "mindspore", "paddle", "tvm", "torch", "jax", "onnxruntime")


@cache
def plugins() -> list[Framework | Exporter | Runtime]:
    found, names = [], set(BUILT_IN)
    for entry in entry_points(group="conformance.adapters"):
        try:
            plugin = entry.load()
        except Exception as error:
            raise RunError(f"the adapter {entry.value} could not be loaded: {error!r}") from error
        if not isinstance(plugin, Exporter | Runtime):
            if not isinstance(plugin, Framework) or plugin.name in names:
                wanted = "a Framework with a name of its own, an Exporter or a Runtime"
                raise RunError(f"the adapter {entry.value} must be {wanted}")
            names.add(plugin.name)
        found.append(plugin)
    return found


@cache
def frameworks() -> dict[str, Framework]:
    found = {name: importlib.import_module(f"conformance.frameworks.{name}").FRAMEWORK for name in BUILT_IN}
    return found | {plugin.name: plugin for plugin in plugins() if isinstance(plugin, Framework)}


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
    raise BadInput(f'unknown API "{name}".{out_of_scope(spelt) or _hint(spelt, candidates)}')


def find_composite(name: str, within: Framework | None = None) -> tuple[Framework, Composite] | None:
    spelt = canonical_name(name, within)
    every = ((known, one) for known in ([within] if within else frameworks().values()) for one in known.composites)
    return next(((known, one) for known, one in every if one.api.name == spelt), None)


def find_callable(name: str, within: Framework | None = None) -> tuple[Framework, Api]:
    """Like `find_api`, and also for a composite."""
    found = find_composite(name, within)
    return (found[0], found[1].api) if found else find_api(name, within)


def _hint(name: str, candidates: list[Framework]) -> str:
    """An API that the name may be a slip for. It takes more than a shared module, or a last word such as `pad`."""
    root, dot, _ = name.partition(".")
    if root in ("np", "numpy"):
        return " NumPy is out of scope. For np.pad, write jax.numpy.pad: it takes the same arguments."
    starts = (start for known in frameworks().values() for start in (*known.by_name, *known.aliases, *known.shorthands))
    if dot and not _similar(root, {start.partition(".")[0] for start in starts}):
        labels = ", ".join(known.label for known in frameworks().values() if known.name != "reference")
        return f' The library "{root[:60]}" is out of scope. Calls are read for {labels}.'
    apis = [api for known in candidates for api in known.by_name]
    last_words = _similar(_last_word(name), set(map(_last_word, apis)))
    lookalikes = [api for api in apis if _last_word(api) in last_words]
    if in_full := [api for api in lookalikes if api.endswith(f".{name}")]:
        shortest = sorted(in_full, key=len)[:2]
        return " Did you mean " + " or ".join(f'"{api}"' for api in shortest) + "?"
    return suggestion(name, lookalikes) or (
        " Unless it is misspelt, it is out of scope: only pooling, padding, convolution and resizing are declared."
    )


def _last_word(name: str) -> str:
    return name.replace("::", ".").rpartition(".")[2].replace("_", "").casefold()


def _similar(word: str, known: set[str]) -> list[str]:
    return difflib.get_close_matches(word[:200], sorted(known), n=5, cutoff=0.8)
