"""Targets: a framework, an interpreter to run it in, and how."""

import os
import re
import shutil
import sys
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from conformance.adapters.framework import Framework, Options
from conformance.adapters.route import Exporter
from conformance.core.errors import BadInput, suggestion
from conformance.programs import catalog
from conformance.programs.routes import Route, find_route, routed_framework

_KEYS = ("python", "device", "mode", "opset", "precision", "engine", "route", "runtime_python", "sizes")
_CHOICES = {"precision": ("default", "float32"), "sizes": ("both", "fixed", "open")}
_SECOND_NAMES = {"onnx": "onnxruntime"}
_SPELLING = re.compile(r"(?:(?P<name>[^=:]+)=)?(?P<framework>[^=:]+)(?::(?P<settings>.*))?")


@dataclass(frozen=True)
class Target:
    name: str
    framework: Framework
    options: Options
    python: str = sys.executable
    named: bool = field(default=True, compare=False)
    """False if the user named no targets, and this framework was found installed."""
    route: Route | None = None
    runtime_python: str | None = None
    """The interpreter of the runtime that follows an exporter, if it is not `python`."""
    sizes: str = "both"
    """Which exports to try, where the exporter can leave sizes open."""

    @property
    def exporter(self) -> Exporter | None:
        return self.route.exporter if self.route else None

    @property
    def without_exporter(self) -> "Target":
        return Target(self.name, self.framework, replace(self.options, opset=None), self.python)

    @property
    def spelling(self) -> str:
        """Text for `parse_target`. It leaves out this process's interpreter, so it also works on another machine."""
        settings = {"python": self.python if self.python != sys.executable else None, **vars(self.options)}
        settings |= {"route": self.route and self.route.name, "runtime_python": self.runtime_python}
        settings |= {"sizes": self.sizes}
        given = {key: settings[key] for key in _KEYS if settings[key] not in (None, "", *_CHOICES.get(key, ())[:1])}
        return f"{self.name}={self.framework.name}:" + ",".join(f"{key}={value}" for key, value in given.items())

    @property
    def without_interpreters(self) -> "Target":
        """A copy whose `spelling` holds no interpreter's path, for records that people share."""
        return replace(self, python=sys.executable, runtime_python=None)

    @property
    def exports(self) -> str:
        """`sizes`, as far as the route can do that. Empty without an exporter."""
        return "" if self.exporter is None else self.sizes if self.exporter.open_sizes else "fixed"

    @cached_property
    def at_float32(self) -> "Target":
        route, framework = self.route and self.route.at_float32, self.framework
        if route and not route.exporter:
            framework = routed_framework(catalog.framework(framework.name), route)
        return replace(self, options=replace(self.options, precision="float32"), route=route, framework=framework)

    @cached_property
    def keeping_float32(self) -> str:
        """The settings that `precision=float32` would add. Empty for a target that never lowers precision."""
        if self.options.precision == "float32" or not (self.route or self.options.device != "cpu"):
            return ""
        usual, exact = (self.framework.dialect(one.options).environment for one in (self, self.at_float32))
        added = {name: value for name, value in exact.items() if name not in usual}
        added |= {
            name: value for step in (self.route.steps if self.route else ()) for name, value in step.float32.items()
        }
        return " and ".join(f"{name}={value}" for name, value in added.items())


def parse_target(text: str) -> Target:
    """Reads `[NAME=]FRAMEWORK[:KEY=VALUE,...]`."""
    parts = _SPELLING.fullmatch(text.strip())
    if not parts:
        raise BadInput(f'target "{text}" is not of the form [NAME=]FRAMEWORK[:KEY=VALUE,...]')
    written = parts["framework"].strip()
    if "+" in written and written not in catalog.frameworks():
        start, _, route_name = written.partition("+")
        raise BadInput(f'target "{text}": a route is a key. Write {start}:route={route_name}')
    framework = catalog.framework(written if written in catalog.frameworks() else _SECOND_NAMES.get(written, written))
    settings: dict[str, str] = {}
    for setting in filter(None, (parts["settings"] or "").split(",")):
        key, _, value = (part.strip() for part in setting.partition("="))
        if key not in _KEYS:
            hint = suggestion(key, _KEYS) or f" Keys: {', '.join(_KEYS)}."
            raise BadInput(f'target "{text}": unknown key "{key}".{hint}')
        if not value or key in settings:
            raise BadInput(f'target "{text}": {key} needs one value')
        if value not in _CHOICES.get(key, [value]):
            raise BadInput(f'target "{text}": {key} must be one of {", ".join(_CHOICES[key])}, not "{value[:60]}"')
        settings[key] = value
    try:
        route = find_route(framework, settings["route"]) if "route" in settings else None
        framework = routed_framework(framework, route) if route else framework
        options = _options(framework, route, settings)
        python = _interpreter(settings.get("python", sys.executable))
        runtime_python = _interpreter(settings["runtime_python"]) if "runtime_python" in settings else None
    except ValueError as error:
        raise BadInput(f'target "{text}": {error}') from None
    if route and not route.exporter:
        python, runtime_python = runtime_python or python, None
    name = parts["name"] or (f"{written}+{route.name}" if route else framework.name)
    sizes = settings.get("sizes", "both")
    target = Target(name.strip(), framework, options, python, route=route, runtime_python=runtime_python, sizes=sizes)
    return target.at_float32 if settings.get("precision") == "float32" else target


def _interpreter(path: str) -> str:
    found = shutil.which(os.path.expanduser(path))  # noqa: PTH111 (a Path drops the dot of ./python, and PATH is searched)
    if found is None:
        raise ValueError(f"there is no interpreter at {path}")
    # A virtual environment's interpreter is a link, which must not be resolved.
    return os.path.abspath(found)  # noqa: PTH100


def _options(framework: Framework, route: Route | None, settings: dict[str, str]) -> Options:
    device, mode, opset = settings.get("device", "cpu"), settings.get("mode", framework.modes[0]), settings.get("opset")
    if not re.fullmatch(r"cpu|cuda(:[0-9]+)?", device):
        raise ValueError(f'device must be cpu, cuda or cuda:N, not "{device}"')
    if device.partition(":")[0] not in framework.devices:
        raise ValueError(f"{framework.name} runs only on {', '.join(framework.devices)}")
    if mode not in framework.modes:
        raise ValueError(f'{framework.name} has no mode "{mode}". Its modes: {", ".join(framework.modes)}')
    if route and device != "cpu":
        raise ValueError("routes run only on the CPU")
    if "runtime_python" in settings and not (route and route.runtime):
        raise ValueError("runtime_python needs a route that ends in a runtime, such as route=onnx+onnxruntime")
    if "sizes" in settings and not (route and route.exporter):
        raise ValueError("sizes needs a route with an exporter, such as route=onnx+onnxruntime")
    if settings.get("sizes") == "open" and route and route.exporter and not route.exporter.open_sizes:
        raise ValueError(f"{route.exporter.title} is given fixed sizes only")
    if opset is not None and not (framework.has_opset or (route and route.runtime)):
        raise ValueError(f"{f'the route {route.name}' if route else framework.name} has no opset")
    if opset is not None and not re.fullmatch(r"[1-9][0-9]{0,3}", opset):
        raise ValueError(f'opset must be a positive whole number, not "{opset}"')
    if (engine := settings.get("engine", "")) and engine not in framework.engines:
        known = f'"{engine[:60]}". Its engines: {", ".join(framework.engines)}' if framework.engines else "to choose"
        raise ValueError(f"{framework.name} has no engine {known}")
    return Options(device=device, mode=mode, opset=None if opset is None else int(opset), engine=engine)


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
        project = tomllib.loads(path.read_text("utf-8-sig"))
        targets = project.get("tool", {}).get("conformance", {}).get("targets", [])
    except UnicodeDecodeError as error:
        raise BadInput(f"{path}: {error}. TOML must be saved as UTF-8") from None
    except (OSError, ValueError, AttributeError) as error:
        raise BadInput(f"{path}: {error}") from None
    if not isinstance(targets, list) or not all(isinstance(text, str) for text in targets):
        raise BadInput(f"{path}: [tool.conformance] targets must be a list of strings")
    return targets
