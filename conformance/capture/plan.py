"""Turns the frameworks' declarations into a folder that makes any Python program record its calls."""

import json
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from conformance.adapters import REQUIRED, Api, Capturing, Framework, NotInvolved, Parameter, X
from conformance.capture.inside.installing import LOG, PLAN
from conformance.core.scope import PADDED_NAME
from conformance.programs import catalog

_INSIDE = Path(__file__).with_name("inside")
_SAME_AT_ALL_SIZES = {"in_channels", "out_channels", "groups", "bias", "layout", "weight_order", "dtype"}
"""What a program may read from a tensor's shape, and that still does not change with the input's height or width."""


def prepare(folder: Path) -> Path:
    """Returns the log, which is empty."""
    package = folder / "_conformance_capture"
    shutil.copytree(_INSIDE, package, ignore=shutil.ignore_patterns("__pycache__"), copy_function=shutil.copyfile)
    package.chmod(0o700)
    (package / "sitecustomize.py").rename(folder / "sitecustomize.py")
    return write_plan(folder)


def write_plan(folder: Path) -> Path:
    """For a process that can import this package, and calls `installing.start` itself. Returns the log."""
    frameworks = [_framework(known, known.capturing) for known in catalog.frameworks().values() if known.capturing]
    (folder / PLAN).write_text(json.dumps({"frameworks": frameworks, "sounds_padded": PADDED_NAME}))
    (folder / LOG).touch()
    return folder / LOG


def _framework(framework: Framework, capturing: Capturing) -> dict[str, Any]:
    def paths(name: str) -> list[str]:
        """Every spelling of a name that starts at an importable package."""
        aliases = framework.aliases.items()
        others = [short + name.removeprefix(full) for short, full in aliases if f"{name}.".startswith(f"{full}.")]
        importable = (path for path in (name, *others) if path.partition(".")[0] in capturing.packages)
        return [path for path in importable if not path.startswith(tuple(capturing.untouched))]

    apis = [
        _api(api, paths(api.name), framework) for api in (*framework.apis, *(one.api for one in framework.composites))
    ]
    holders = [path.rpartition(".")[0] for api in apis for path in api["paths"]]
    searched = list(dict.fromkeys([*holders, *capturing.neighbours]))
    other_holders = [path.rpartition(".")[0] for path in (*capturing.opaque, *capturing.reductions)]
    return {
        "packages": capturing.packages,
        "methods": capturing.methods,
        "reads_attributes": capturing.reads_attributes,
        "other_settings": capturing.other_settings,
        "opaque": capturing.opaque,
        "reductions": capturing.reductions,
        "hooks": capturing.hooks and str(capturing.hooks),
        "apis": apis,
        "constants": {name: paths(name) for name in framework.constants},
        "searched": searched,
        "modules": _with_parents([*searched, *other_holders, *capturing.compilers]),
    }


def _with_parents(modules: Iterable[str]) -> list[str]:
    return sorted({module.rsplit(".", depth)[0] for module in modules for depth in range(module.count(".") + 1)})


def _api(api: Api, paths: list[str], framework: Framework) -> dict[str, Any]:
    return {
        "name": api.name,
        "ops": api.ops,
        "paths": paths,
        "signature": _signature(api.parameters, framework),
        "applied": None if api.applied is None else _signature(api.applied, framework),
    }


def _signature(parameters: Mapping[str, Parameter], framework: Framework) -> dict[str, Any]:
    kinds = {spelling: kind for name, kind in parameters.items() for spelling in (name, *kind.aliases)}
    return {
        "all": list(parameters),
        "positional": [name for name, kind in parameters.items() if not kind.keyword_only],
        "operands": {name: symbol for name, kind in kinds.items() if (symbol := _operand(kind))},
        "input": next((name for name, kind in parameters.items() if _operand(kind) == X.name), None),
        "settings": [
            name for name, kind in kinds.items() if set(kind.means) - _SAME_AT_ALL_SIZES and not _operand(kind)
        ],
        "ignored": dict.fromkeys(name for name, kind in kinds.items() if isinstance(kind, NotInvolved)),
        # Such as Flax's `rngs`: every call must give it, and a case spells it by its name.
        "constants": [
            name for name, kind in parameters.items() if kind.default is REQUIRED and name in framework.constants
        ],
    }


def _operand(kind: Parameter) -> str | None:
    return X.name if kind.means == ("input",) else getattr(kind, "symbol", None)
