"""The supervised worker of one step of a route."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from conformance.adapters.framework import Dialect, Framework, Options
from conformance.adapters.route import Exporter, Runtime, Step
from conformance.core.errors import RunError
from conformance.workers.advice import cannot_start
from conformance.workers.refusals import logged_errors
from conformance.workers.replies import Refusal, Reply
from conformance.workers.supervisor import START_TIMEOUT, Death, Message, Supervisor
from conformance.workers.targets import Target


class StepWorker(Supervisor):
    """Calls the functions of `step_worker.py`, and for a runtime those of `graph_worker.py`."""

    def call(self, function: str, *, seconds: float = 0, **arguments: Any) -> Message | Reply:
        """What the function returns. A refusal, a crash or a timeout comes as a `Reply`."""
        message = {"do": "evaluate", "source": f"main = FUNCTIONS[{function!r}]", "arguments": arguments}
        received = self.ask(message, seconds)
        if isinstance(received, Death):
            logged = self._logged_error()
            return Reply(death=replace(received, reason=f"{received.reason}, after: {logged}") if logged else received)
        self.limit_growth(received)
        value: Message = received["value"]
        return Reply((Refusal.of(value),)) if "error" in value else value

    def described(self, step: Step) -> Message:
        """The `versions` of the step's packages by their names, and its `settings`."""
        modules = {module: wanted.split()[-1] for module, wanted in step.packages.items()}
        reply = self.call("described", seconds=START_TIMEOUT, modules=modules)
        if isinstance(reply, Reply):
            raise RunError(cannot_start(self.target, reply.failure))
        return reply

    def _logged_error(self) -> str:
        log = Path(self.process.scratch, "step.log") if self.process else None
        found = logged_errors(log.read_text(errors="replace")) if log and log.exists() else []
        return found[0].strip() if found else ""


def exporter_worker(exporter: Exporter, target: Target, timeout: float) -> StepWorker:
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
    return StepWorker(Target(target.name, framework, options, target.python), timeout)


def runtime_worker(runtime: Runtime, target: Target, timeout: float) -> StepWorker:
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
    return StepWorker(Target(target.name, framework, Options(), python), timeout)


_PRIVATE_CACHES = {"XDG_CACHE_HOME": "cache"}
"""Relative to the worker's scratch directory."""


def _loading(step: Step, *files: str) -> str:
    paths = [str(Path(__file__).with_name(name)) for name in files]
    given = {"FILE": str(step.file.absolute()), "CONFIG": dict(step.config)}
    return (
        "import runpy\n"
        "FUNCTIONS = {}\n"
        f"for path in {paths!r}:\n"
        f"    FUNCTIONS.update(runpy.run_path(path, {given!r}))\n"
    )
