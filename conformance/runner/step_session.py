"""The supervised worker of one step of a route."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from conformance.adapters.framework import Dialect, Framework, Options
from conformance.adapters.route import Exporter, Runtime, Step
from conformance.core.errors import RunError
from conformance.runner.advice import cannot_start
from conformance.runner.process import Died
from conformance.runner.session import START_TIMEOUT, Observation, Session
from conformance.runner.targets import Target

_LOGGED_ERROR = re.compile(r"^.*\bERROR\b[\]:]*\s*(.+)$", re.MULTILINE)
"""As in `step_worker.py`, which only a worker can load."""


class StepSession(Session):
    """Calls the functions of `step_worker.py`, and for a runtime those of `graph_worker.py`."""

    def call(self, function: str, *, seconds: float = 0, **arguments: Any) -> dict[str, Any] | Observation:
        """The function's reply. A refusal, a crash or a timeout comes as an observation."""
        message = {"do": "evaluate", "source": f"main = FUNCTIONS[{function!r}]", "arguments": arguments}
        try:
            reply = self._ask(message, seconds or self.timeout)
        except (Died, TimeoutError) as error:
            logged = self._logged_error()
            failed = self._failed(error)
            return replace(failed, reason=f"{failed.reason}, after: {logged}") if logged else failed
        self._limit_growth(reply["peak_bytes"])
        value: dict[str, Any] = reply["value"]
        return Observation.of_error(value["error"]) if "error" in value else value

    def versions(self, step: Step) -> dict[str, str]:
        """The version of each of the step's packages, by the package's name."""
        modules = {module: wanted.split()[-1] for module, wanted in step.packages.items()}
        reply = self.call("versions", seconds=START_TIMEOUT, modules=modules)
        if isinstance(reply, Observation):
            raise RunError(cannot_start(self.target, reply.reason or str(reply.answers[0])))
        return dict(reply["versions"])

    def _logged_error(self) -> str:
        log = Path(self._process.scratch, "step.log") if self._process else None
        found = _LOGGED_ERROR.search(log.read_text(errors="replace")) if log and log.exists() else None
        return found[1].strip()[:500] if found else ""


def exporter_session(exporter: Exporter, target: Target, timeout: float) -> StepSession:
    def dialect(options: Options) -> Dialect:
        own = target.framework.dialect(options)
        # The framework's own warm-up must be the first thing that it does.
        loading = _loading(exporter, "step_worker.py") + "export = FUNCTIONS['step'].export\n"
        return replace(own, warm_up=f"{own.warm_up}\n{loading}{exporter.warm_up}")

    framework = replace(
        target.framework,
        apis=(),
        dialect=dialect,
        title=exporter.title,
        requires={**target.framework.requires, **exporter.packages},
        environment={**target.framework.environment, **exporter.environment, **_PRIVATE_CACHES},
    )
    options = replace(target.options, opset=None)
    return StepSession(Target(target.name, framework, options, target.python), timeout)


def runtime_session(runtime: Runtime, target: Target, timeout: float) -> StepSession:
    imports = _loading(runtime, "step_worker.py", "graph_worker.py")
    framework = Framework(
        runtime.name,
        (),
        lambda options: Dialect(imports, warm_up=runtime.warm_up),
        module="onnx",
        title=runtime.title,
        install="onnx",
        requires=runtime.packages,
        environment={**runtime.environment, **_PRIVATE_CACHES},
    )
    python = target.runtime_python or target.python
    return StepSession(Target(target.name, framework, Options(), python), timeout)


_PRIVATE_CACHES = {"XDG_CACHE_HOME": "cache"}
"""Relative to the worker's scratch directory."""


def _loading(step: Step, *files: str) -> str:
    paths = [str(Path(__file__).with_name(name)) for name in files]
    given = {"FILE": str(step.file.absolute())}
    return (
        "import runpy\n"
        "FUNCTIONS = {}\n"
        f"for path in {paths!r}:\n"
        f"    FUNCTIONS.update(runpy.run_path(path, {given!r}))\n"
    )
