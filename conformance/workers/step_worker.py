"""What the worker of a route's step does: export programs, or load and run ONNX models.

Workers load this file by path, so it keeps to Python 3.9, the standard library and NumPy. The loader gives it `FILE`,
the step's own, and that one's `CONFIG`. A reply has `error` if the step refused.
"""

from __future__ import annotations

import contextlib
import functools
import importlib.metadata
import importlib.util
import itertools
import os
import runpy
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

_serial = itertools.count()
_refusals = runpy.run_path(str(Path(__file__).with_name("refusals.py")))
_latest: dict[str, Any] = {}
"""The last thing that was compiled or loaded, by key. Experiments often run it again on other numbers."""


def imported(path: str, **given: Any) -> Any:
    """Some compilers read a function's source back from its file, and its globals from its module."""
    spec = importlib.util.spec_from_file_location(f"program_{next(_serial)}", path)
    assert spec
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    vars(module).update(given)
    exec(compile(Path(path).read_text("utf-8"), path, "exec"), vars(module))
    return module


# Paddle, for one, keeps its temporary files under the home directory. The worker runs in a scratch directory.
os.environ["HOME"] = str(Path.cwd())
step = imported(globals()["FILE"])
getattr(step, "CONFIG", {}).update(globals()["CONFIG"])


def refusing(function: Callable[..., dict[str, Any]]) -> Callable[..., dict[str, Any]]:
    """Turns a refusal into a reply. Exporters wrap its words in advice, or only log them and exit."""

    @functools.wraps(function)
    def attempt(**arguments: Any) -> dict[str, Any]:
        with _logged() as log:
            try:
                return function(**arguments)
            except (Exception, SystemExit) as raised:
                error: BaseException = raised
                while error.__cause__:
                    error = error.__cause__
        words = _refusals["without_traces"](str(error)) if isinstance(error, Exception) else ""
        logged = [line for line in _refusals["logged_errors"](log[0]) if line not in words]
        return {"error": "\n".join([*logged[:3], f"{type(error).__name__}: {words or error}"])}

    return attempt


@contextlib.contextmanager
def _logged() -> Iterator[list[str]]:
    """Afterwards the list holds what was printed. The file outlives a crash, so the main process can read it too."""
    log, saved = list[str](), [os.dup(1), os.dup(2)]
    with Path("step.log").open("w+", errors="replace") as file:
        for descriptor in (1, 2):
            os.dup2(file.fileno(), descriptor)
        try:
            yield log
        finally:
            sys.stdout.flush()
            sys.stderr.flush()
            for descriptor, original in enumerate(saved, 1):
                os.dup2(original, descriptor)
                os.close(original)
            file.seek(0)
            log.append(file.read(1 << 20))


def _flat(result: Any) -> list[Any]:
    return list(result) if isinstance(result, (tuple, list)) else [result]


@contextlib.contextmanager
def _programs(calls: list[dict[str, Any]]) -> Iterator[list[Any]]:
    """Each call's source as a module, in which its operands are the arrays of those names."""
    with tempfile.TemporaryDirectory() as folder:
        modules = []
        for call in calls:
            path = Path(folder, f"program_{next(_serial)}.py")
            path.write_text(call["source"], "utf-8")
            modules.append(imported(str(path), **call["operands"]))
        try:
            yield modules
        finally:
            for module in modules:
                del sys.modules[module.__name__]


def _exported(calls: list[dict[str, Any]], modules: list[Any], opset: int | None) -> Any:
    axes = [own for call, one in zip(calls, modules) for own in call["open_axes"] or [[] for _ in one.inputs]]
    last = (opset, axes) if any(axes) else (opset,)
    if len(modules) == 1:
        return step.export(modules[0].function, modules[0].inputs, modules[0].members, *last)
    parts = [(module.function, len(module.inputs)) for module in modules]

    def together(*inputs: Any) -> tuple[Any, ...]:
        results, start = [], 0
        for function, count in parts:
            results += _flat(function(*inputs[start : start + count]))
            start += count
        return tuple(results)

    members = {f"{name}{i}": member for i, module in enumerate(modules) for name, member in module.members.items()}
    return step.export(together, [x for module in modules for x in module.inputs], members, *last)


@refusing
def described(modules: dict[str, str]) -> dict[str, Any]:
    def version(module: str, package: str) -> str:
        try:
            return importlib.metadata.version(package)
        except importlib.metadata.PackageNotFoundError:
            return str(getattr(importlib.import_module(module), "__version__", "unknown"))

    versions = {package: version(module, package) for module, package in modules.items()}
    return {"versions": versions, "settings": getattr(step, "settings", dict)()}


@refusing
def export(calls: list[dict[str, Any]], opset: int | None) -> dict[str, Any]:
    """One ONNX `model` that makes all the calls."""
    with _programs(calls) as modules:
        return {"model": np.frombuffer(_exported(calls, modules, opset), "uint8")}


@refusing
def convert_and_run(calls: list[dict[str, Any]], key: str, repeats: int) -> dict[str, Any]:
    """For an exporter that runs what it makes. `runs` has all the calls' outputs for each repeat."""
    others = [{**call, "operands": call["run_on"]} for call in calls if "run_on" in call]
    with _programs(calls) as modules, _programs(others) as at_other_sizes:
        function = _kept(key, lambda: _exported(calls, modules, None))
        inputs = [x for module in at_other_sizes or modules for x in module.inputs]

        def array(output: Any) -> Any:
            return np.array(output if isinstance(output, (np.ndarray, np.generic)) else modules[0].to_array(output))

        def outputs() -> list[Any]:
            return _flat(modules[0].backward(function) if hasattr(modules[0], "backward") else function(*inputs))

        return {"runs": [[array(output) for output in outputs()] for _ in range(repeats)]}


@refusing
def run(model: Any, inputs: list[Any], key: str, repeats: int) -> dict[str, Any]:
    function = _kept(key, lambda: step.load(model.tobytes()))
    return {"runs": [[np.array(y) for y in function(*(x.copy() for x in inputs))] for _ in range(repeats)]}


def _kept(key: str, make: Callable[[], Any]) -> Any:
    if key not in _latest:
        _latest.clear()
        _latest[key] = make()
    return _latest[key]
