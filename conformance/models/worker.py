"""The supervised worker that holds one model."""

import re
import sys
import tempfile
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import conformance
from conformance.adapters.framework import Dialect, Framework, Options
from conformance.adapters.route import Step
from conformance.capture.plan import write_plan
from conformance.core.errors import RunError
from conformance.judge.blame import declared_nodes
from conformance.models.named import packages
from conformance.models.plans import SidePlan
from conformance.programs import catalog
from conformance.workers.supervisor import Death, Message, Supervisor
from conformance.workers.targets import Target

_LONG = 5
"""Building, exporting and compiling may take this many times the timeout."""
_CONVERSIONS = ("to_tensor", "to_numpy", "to_float32")
_HARNESS_ONLY = ("KERAS_HOME", "JAX_TRACEBACK_FILTERING")
"""A model needs its user's own settings and downloaded weights."""
_FRAME = re.compile(r'^ +File "(?P<file>[^<"][^"]*)", line (?P<line>\d+) in (?P<function>.*)$', re.MULTILINE)
_LOADING = """\
import importlib.util
import sys

spec = importlib.util.spec_from_file_location("conformance", {file!r})
sys.modules["conformance"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["conformance"])
from conformance.capture.inside import installing
from conformance.models.inside import serving

SERVER = serving.Server(globals())
"""
"""Loads our package by its path. Putting its parent on the path could shadow the interpreter's own packages."""


class Failed(Exception):
    """The model raised an error. These are its words, with the user's own traceback."""


class Ended(RunError):
    """The worker crashed or hung."""


class OtherFramework(Exception):
    """The model is not of the framework that it was taken for."""

    def __init__(self, plan: SidePlan, framework: str) -> None:
        super().__init__(framework)
        self.model, self.framework = plan.model, framework


class ModelWorker(Supervisor):
    def __init__(self, plan: SidePlan, folder: Path, timeout: float) -> None:
        self.plan, self._folder = plan, Path(tempfile.mkdtemp(dir=folder))
        self.log = write_plan(self._folder) if plan.kind == "code" else None
        """Of the calls to our operators, as `capture` writes it."""
        super().__init__(self._own_target(), timeout)

    @property
    def _step(self) -> Step | None:
        """The exporter or runtime whose file the worker loads."""
        route = self.plan.target.route
        if self.plan.kind == "openvino":
            return route.steps[-1] if route else None
        return route and {"converted": route.exporter, "onnx": route.runtime}.get(self.plan.kind)

    def _own_target(self) -> Target:
        target, step, kind = self.plan.target, self._step, self.plan.kind
        loading = _LOADING.format(file=conformance.__file__)
        watching = f"installing.start({str(self._folder)!r})\n" if self.log else ""
        if kind in ("code", "converted") or (kind == "onnx" and step is None):
            own = target.framework
            framework = replace(
                own,
                apis=(),
                dialect=lambda options: replace(one := own.dialect(options), imports=loading + watching + one.imports),
                environment={name: value for name, value in own.environment.items() if name not in _HARNESS_ONLY},
            )
            options = replace(target.options, opset=None)
        else:
            needs = {"unknown": {}, "litert": {"ai_edge_litert": "ai-edge-litert"}}.get(kind, {"onnx": "onnx"})
            needs = {"openvino": "openvino"} if kind == "openvino" else needs
            dialect = Dialect(loading + "".join(f"import {name}\n" for name in needs if name != "openvino"))
            framework = Framework(target.name, (), lambda options: dialect, module="numpy", requires=needs)
            options = Options()
        if step:
            more = {**framework.environment, **step.environment}
            framework = replace(framework, environment=more, requires={**framework.requires, **step.packages})
        python = (kind == "onnx" and target.runtime_python) or target.python
        return Target(self.plan.label, replace(framework, forks=False), options, python)

    def open(self) -> Message:
        """Builds or loads the model. Raises `Failed` and `OtherFramework`."""
        self.start()
        model, target, step = self.plan.model, self.plan.target, self._step
        framework = catalog.framework(target.framework.name)
        reply = self.call(
            "open",
            is_long=True,
            doing="was built",
            **{**asdict(model), "framework": "" if self.plan.kind == "unknown" else model.framework},
            kind=self.plan.kind,
            directory=str(Path.cwd()),
            search_path=[
                str(Path.cwd()),
                *(sys.path if model.form == "live" and target.python == sys.executable else ()),
            ],
            packages=packages(),
            options={**asdict(target.options), "route": target.route and target.route.name},
            hooks=str(framework.model_hooks),
            capture_hooks=framework.capturing and framework.capturing.hooks and str(framework.capturing.hooks),
            conversions={name: getattr(self.dialect, name).format(x="x") for name in _CONVERSIONS},
            decorator=self.dialect.decorator,
            route=step and str(step.file),
            config=dict(step.config) if step else {},
            distributions=[wanted.split()[-1] for wanted in (step.packages.values() if step else ())][:1],
            declared=declared_nodes(),
            defined_by="conformance.models.definition",
        )
        if "framework" in reply:
            raise OtherFramework(self.plan, reply["framework"])
        return reply

    def call(self, request: str, /, *, is_long: bool = False, doing: str = "ran", **arguments: Any) -> Message:
        """Raises `Failed` and `Ended`."""
        seconds, stack = self.timeout * (_LONG if is_long else 1), self._folder / "stack"
        given = {"request": request, "stack_file": str(stack), "seconds": seconds, "arguments": arguments}
        reply = self.ask({"do": "evaluate", "source": "main = SERVER.answer", "arguments": given}, seconds)
        if isinstance(reply, Death):
            what = "hung" if reply.verdict == "timeout" else "crashed"
            hint = " Raise --timeout if it is only slow." if reply.verdict == "timeout" else ""
            raise Ended(f"{self.plan.label} {what} while it {doing}: {reply.reason}.{hint}{_users_frames(stack)}")
        if "error" in reply["value"]:
            raise Failed(reply["value"]["error"])
        value: Message = reply["value"]
        return value


def _users_frames(stack: Path) -> str:
    """From what `faulthandler` wrote, the innermost first."""
    with suppress(OSError):
        ours = (str(Path(conformance.__file__).parent), str(Path(re.__file__).parent.parent))
        frames = _FRAME.finditer(stack.read_text(errors="replace"))
        own = [one[0] for one in frames if "-packages" not in one["file"] and not one["file"].startswith(ours)]
        return "\nIt was at:\n" + "\n".join(own[:8]) if own else ""
    return ""
