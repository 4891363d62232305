"""From `FILE.py:NAME`, `MODULE:NAME` or a pickle to a model, and which framework's it is."""

from __future__ import annotations

import contextlib
import functools
import importlib
import importlib.util
import inspect
import pickle
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from conformance.models.inside.tracebacks import Refused

_DEEPEST = 4


def named_object(location: str, name: str) -> Any:
    module = _file_module(Path(location)) if location.endswith(".py") else _module(location)
    try:
        return functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        own = [key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
        raise Refused(f'{location} defines no "{name}". It defines: {", ".join(own[:12]) or "nothing"}') from None


def _module(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise Refused(f"{sys.executable} has no module {name}. A file's name ends in .py") from None


def _file_module(path: Path) -> Any:
    """As a part of its package if it is in one, so that its relative imports work. Its neighbours can be imported."""
    root, parts = path.absolute().parent, [path.stem]
    sys.path.insert(0, str(root))
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        root, parts = root.parent, [root.name, *parts]
    if len(parts) > 1 and path.stem.isidentifier():
        sys.path.insert(1, str(root))
        return importlib.import_module(".".join(parts))
    name = path.stem if path.stem.isidentifier() and path.stem not in sys.modules else "compared_model"
    spec = importlib.util.spec_from_file_location(name, path.absolute())
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def unpickled(path: str) -> Any:
    """`conformance.compare` wrote it a moment ago, from a live model."""
    return pickle.loads(Path(path).read_bytes())


def built(found: Any, packages: Mapping[str, Sequence[str]], label: str) -> Any:
    """Calls a class, or a function that needs no arguments. `packages` are each framework's."""
    if inspect.isclass(found) or (callable(found) and not _owner(found, packages) and _needs_nothing(found)):
        found = found()
    if not callable(found[0] if isinstance(found, tuple) and found else found):
        raise Refused(f"{label} gives a {type(found).__name__}, and not a model")
    return found


def _needs_nothing(function: Any) -> bool:
    try:
        signature = inspect.signature(function)
        signature.bind()
    except (TypeError, ValueError):
        return False
    return not any(one.kind is one.VAR_POSITIONAL for one in signature.parameters.values())


def framework_of(model: Any, packages: Mapping[str, Sequence[str]]) -> str | None:
    """By its class, or for a plain function by what it uses."""
    owners = (_owner(part, packages) or _defining(part, packages) for part in parts_of(model))
    return next(filter(None, owners), None)


def _owner(value: Any, packages: Mapping[str, Sequence[str]]) -> str | None:
    homes = [str(base.__module__).partition(".")[0] for base in type(value).__mro__]
    return next((name for home in homes for name, own in packages.items() if home in own), None)


def _defining(value: Any, packages: Mapping[str, Sequence[str]]) -> str | None:
    home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None)
    return next((name for name, own in packages.items() if str(home).partition(".")[0] in own), None)


def parts_of(model: Any) -> Iterator[Any]:
    """The model, and what it refers to if it is a function around one, the nearest first."""
    level, seen = [model], set()
    for _ in range(_DEEPEST):
        level = [part for part in level if id(part) not in seen]
        seen.update(map(id, level))
        yield from level
        level = [inner for part in level for inner in _referred_to(part)]


def _referred_to(value: Any) -> list[Any]:
    if isinstance(value, (tuple, list)):
        return list(value[:64])
    if isinstance(value, functools.partial):
        return [value.func, *value.args, *value.keywords.values()]
    if inspect.ismethod(value):
        return [value.__self__]
    if inspect.isfunction(value):
        with contextlib.suppress(ValueError):
            names = inspect.getclosurevars(value)
            return [*names.nonlocals.values(), *names.globals.values()]
    return []
