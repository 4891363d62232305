"""Targets: a framework, an interpreter to run it in, and how."""

import json
import os
import re
import shutil
import sys
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from conformance.adapters.framework import Framework, Options
from conformance.core.errors import BadInput, suggestion
from conformance.lowering import catalog

_KEYS = ("python", "device", "mode", "opset")
_SPELLING = re.compile(r"(?:(?P<name>[^=:]+)=)?(?P<framework>[^=:]+)(?::(?P<settings>.*))?")


@dataclass(frozen=True)
class Target:
    name: str
    framework: Framework
    options: Options
    python: str = sys.executable
    named: bool = field(default=True, compare=False)
    """False if the user named no targets, and this framework was found installed."""

    @property
    def spelling(self) -> str:
        """Text for `parse_target`. It leaves out this process's interpreter, so it also works on another machine."""
        settings = {"python": self.python if self.python != sys.executable else None, **vars(self.options)}
        return f"{self.name}={self.framework.name}:" + ",".join(f"{k}={v}" for k, v in settings.items() if v)


def parse_target(text: str) -> Target:
    """Reads `[NAME=]FRAMEWORK[:KEY=VALUE,...]`."""
    parts = _SPELLING.fullmatch(text.strip())
    if not parts:
        raise BadInput(f'target "{text}" is not of the form [NAME=]FRAMEWORK[:KEY=VALUE,...]')
    framework = catalog.framework(parts["framework"].strip())
    settings: dict[str, str] = {}
    for setting in filter(None, (parts["settings"] or "").split(",")):
        key, _, value = (part.strip() for part in setting.partition("="))
        if key not in _KEYS:
            raise BadInput(f'target "{text}": unknown key "{key}".{suggestion(key, _KEYS) or f" Keys: {_KEYS}"}')
        if not value or key in settings:
            raise BadInput(f'target "{text}": {key} needs one value')
        settings[key] = value
    try:
        options = _options(framework, settings)
    except ValueError as error:
        raise BadInput(f'target "{text}": {error}') from None
    python = shutil.which(Path(settings.get("python", sys.executable)).expanduser())
    if python is None:
        raise BadInput(f'target "{text}": there is no interpreter at {settings["python"]}')
    # A virtual environment's interpreter is a link, which must not be resolved.
    return Target((parts["name"] or framework.name).strip(), framework, options, os.path.abspath(python))  # noqa: PTH100


def _options(framework: Framework, settings: dict[str, str]) -> Options:
    device, mode, opset = settings.get("device", "cpu"), settings.get("mode", framework.modes[0]), settings.get("opset")
    if not re.fullmatch(r"cpu|cuda(:[0-9]+)?", device):
        raise ValueError(f'device must be cpu, cuda or cuda:N, not "{device}"')
    if device.partition(":")[0] not in framework.devices:
        raise ValueError(f"{framework.name} runs only on {', '.join(framework.devices)}")
    if mode not in framework.modes:
        raise ValueError(f'{framework.name} has no mode "{mode}". Its modes: {", ".join(framework.modes)}')
    if opset is not None and not framework.has_opset:
        raise ValueError(f"{framework.name} has no opset")
    if opset is not None and not re.fullmatch(r"[1-9][0-9]{0,3}", opset):
        raise ValueError(f'opset must be a positive whole number, not "{opset}"')
    return Options(device=device, mode=mode, opset=None if opset is None else int(opset))


def choose_targets(spellings: Sequence[str]) -> list[Target]:
    """Those named, else the project's, else every installed framework. The reference itself needs no target."""
    installed = (name for name, known in catalog.frameworks().items() if catalog.is_installed(known))
    targets = [parse_target(text) for text in spellings or _project_targets()]
    targets = targets or [replace(parse_target(name), named=False) for name in installed]
    names = [target.name for target in targets]
    for target in targets:
        if names.count(target.name) > 1:
            raise BadInput(f'two targets are named "{target.name}". Name one: -t other={target.framework.name}:...')
        if target.name == "reference" and target != parse_target("reference"):
            raise BadInput('the name "reference" is taken. Give the target another: -t gpu=reference:device=cuda')
    return [target for target in targets if target.name != "reference"]


def _project_targets() -> list[str]:
    """`[tool.conformance] targets` in the nearest pyproject.toml."""
    files = (folder / "pyproject.toml" for folder in (Path.cwd(), *Path.cwd().parents))
    path = next((file for file in files if file.is_file()), None)
    if path is None:
        return []
    try:
        data = path.read_bytes()
        project = tomllib.loads(data.decode(json.detect_encoding(data)))
        targets = project.get("tool", {}).get("conformance", {}).get("targets", [])
    except (OSError, ValueError, AttributeError) as error:
        raise BadInput(f"{path}: {error}") from None
    if not isinstance(targets, list) or not all(isinstance(text, str) for text in targets):
        raise BadInput(f"{path}: [tool.conformance] targets must be a list of strings")
    return targets
