"""Every route that we know: each exporter, with each runtime that can follow it."""

import importlib.util
import shutil
from dataclasses import dataclass, replace
from functools import cache, cached_property

from conformance.adapters.framework import Framework
from conformance.adapters.route import Exporter, Runtime, Step
from conformance.core.errors import RunError, suggestion
from conformance.frameworks import onnxruntime
from conformance.frameworks.onnxruntime.elsewhere import on_runtime
from conformance.frameworks.routes import EXPORTERS, RUNTIMES
from conformance.programs import catalog
from conformance.programs.exported import step_source


@dataclass(frozen=True)
class Route:
    exporter: Exporter | None
    """None where the framework's calls are ONNX models already."""
    runtime: Runtime | None
    """None where the exporter runs what it makes."""

    @property
    def steps(self) -> list[Step]:
        return [step for step in (self.exporter, self.runtime) if step]

    @property
    def name(self) -> str:
        return "+".join(step.name for step in self.steps)

    @cached_property
    def at_float32(self) -> "Route":
        exporter, runtime = self.exporter, self.runtime
        return Route(
            replace(exporter, config=exporter.float32) if exporter and exporter.float32 else exporter,
            replace(runtime, config=runtime.float32) if runtime and runtime.float32 else runtime,
        )


@cache
def runtimes() -> list[Runtime]:
    return [*RUNTIMES, *(plugin for plugin in catalog.plugins() if isinstance(plugin, Runtime))]


@cache
def routes_of(framework: str) -> dict[str, Route]:
    """By name."""
    exporters = [*EXPORTERS, *(plugin for plugin in catalog.plugins() if isinstance(plugin, Exporter))]
    found = [Route(None, runtime) for runtime in runtimes()] if framework == onnxruntime.FRAMEWORK.name else []
    for exporter in (one for one in exporters if one.framework == framework):
        found += [Route(exporter, one) for one in runtimes()] if exporter.writes_onnx else [Route(exporter, None)]
    names = [route.name for route in found]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise RunError(f"two routes of {framework} are named {twice}: an adapter must give its own another name")
    return dict(zip(names, found, strict=True))


def find_route(framework: Framework, name: str) -> Route:
    """Raises `ValueError`."""
    known = routes_of(framework.name)
    if name in known:
        return known[name]
    if not known:
        raise ValueError(f"{framework.name} has no routes")
    if whole := [other for other in known if other.startswith(f"{name}+")]:
        raise ValueError(f'route "{name}" needs a runtime after it: {", ".join(whole)}')
    raise ValueError(f'{framework.name} has no route "{name}".{suggestion(name, known)} Its routes: {", ".join(known)}')


@cache
def routed_framework(framework: Framework, route: Route) -> Framework:
    """ONNX's calls need no exporter, so their route only puts another runtime under them."""
    runtime = route.runtime
    if route.exporter or runtime is None or runtime.name == framework.name:
        return framework
    return on_runtime(framework, runtime, step_source(runtime))


def lacking(step: Step) -> list[str]:
    """How to get each thing that it needs, and that this interpreter or machine does not have."""
    packages = [wanted for module, wanted in step.packages.items() if importlib.util.find_spec(module) is None]
    return [
        *([f"pip install {' '.join(packages)}"] if packages else []),
        *(f"install {program}" for program in step.programs if shutil.which(program) is None),
    ]
