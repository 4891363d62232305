"""Waits for the program to import a framework, and then puts stand-ins in the place of its functions."""

from __future__ import annotations

import contextlib
import inspect
import json
import os
import re
import sys
import types
from collections.abc import Iterator, Mapping
from typing import Any

from .functions import FunctionWatcher
from .layers import ConstructorWatcher, LayerWatcher
from .log import Log
from .places import Places
from .recorder import Recorder
from .reductions import ReductionWatcher
from .stand_in import StandIn, Watcher, original_of
from .unseen import OpaqueWatcher, OperatorWatcher, UndeclaredWatcher

PLAN, LOG = "plan.json", "log.jsonl"


def start(folder: str, own_files: tuple[str, ...] = ()) -> None:
    """`own_files` are as in `Places`."""
    with open(os.path.join(folder, PLAN), "rb") as file:  # noqa: PTH118, PTH123
        plan = json.load(file)
    log = Log(os.path.join(folder, LOG))  # noqa: PTH118
    log.write("started")
    sys.meta_path.insert(0, _ImportWatcher(plan, log, own_files))


class _ImportWatcher:
    """A finder that finds nothing itself. It adds a step to the loading of the modules that hold the APIs."""

    def __init__(self, plan: Mapping[str, Any], log: Log, own_files: tuple[str, ...]) -> None:
        places = Places([package for framework in plan["frameworks"] for package in framework["packages"]], own_files)
        installers = [_Installer(framework, plan["sounds_padded"], log, places) for framework in plan["frameworks"]]
        self._installers = {module: installer for installer in installers for module in installer.plan["modules"]}
        self._loading: list[str] = []
        self._finding: set[str] = set()
        for name, installer in self._installers.items():
            if "." not in name and name in sys.modules:
                installer.install(name)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self._installers or name in self._finding:
            return None
        self._finding.add(name)  # Another finder may ask all the others too.
        try:
            finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
            spec: Any = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        finally:
            self._finding.discard(name)
        if spec is not None and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec.loader, self)
        return spec

    @contextlib.contextmanager
    def loading(self, name: str) -> Iterator[None]:
        """Nothing is replaced until a package has finished loading, so that its own tables hold the originals."""
        package = name.partition(".")[0]
        self._loading.append(package)
        try:
            yield
        finally:
            self._loading.remove(package)
        if package not in self._loading:
            self._installers[name].install(package)


class _Loader:
    def __init__(self, loader: Any, watcher: _ImportWatcher) -> None:
        self._loader, self._watcher = loader, watcher

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        with self._watcher.loading(module.__spec__.name):
            self._loader.exec_module(module)


def _owners(path: str) -> list[Any]:
    """What a dotted name stands for, by attribute and in `sys.modules`. No lazy module is made to load."""
    parent, _, name = path.rpartition(".")
    found = [getattr(owner, "__dict__", {}).get(name) for owner in (_owners(parent) if parent else ())]
    return list({id(one): one for one in (*found, sys.modules.get(path)) if one is not None}.values())


def _members(path: str) -> Iterator[tuple[Any, str, Any]]:
    parent, _, name = path.rpartition(".")
    return ((owner, name, vars(owner)[name]) for owner in _owners(parent) if name in getattr(owner, "__dict__", ()))


class _Installer:
    """Runs again whenever a further module of the framework has been imported."""

    def __init__(self, plan: Mapping[str, Any], sounds_padded: str, log: Log, places: Places) -> None:
        self.plan, self._sounds_padded, self._log, self._places = plan, sounds_padded, log, places
        self._recorder: Any = None
        self._stand_ins: dict[int, StandIn] = {}
        self._classes: set[type] = set()

    def install(self, package: str) -> None:
        try:
            self._install(package + ".")
        except Exception as error:
            self._log.write(
                "missed", api="", reason=f"the calls to {package} could not be watched: {error!r}", origin=None
            )

    def _install(self, start: str) -> None:
        if self._recorder is None:
            self._recorder = Recorder(self.plan, self._log, self._places)
            self._recorder.hooks.exempt(StandIn.__call__.__code__)
            for path, operator, name in self._recorder.hooks.operators(self._sounds_padded):
                self._replace(operator, name, path, OperatorWatcher(self._recorder, path))
        recorder = self._recorder
        for name, paths in self.plan["constants"].items():
            recorder.constants.update({id(value): name for path in paths for _, _, value in _members(path)})
        for api in self.plan["apis"]:
            for path in (path for path in api["paths"] if path.startswith(start)):
                for owner, name, value in _members(path):
                    if api["applied"] is None:
                        self._replace(owner, name, path, FunctionWatcher(recorder, api))
                    elif isinstance(value, type):
                        self._watch_layer(value, path, api)
        for path, reason in self.plan["opaque"].items():
            for owner, name, _ in _members(path) if path.startswith(start) else ():
                self._replace(owner, name, path, OpaqueWatcher(recorder, path, reason))
        for path, op in self.plan["reductions"].items():
            holder, _, name = path.rpartition(".")
            for owner in _owners(holder) if path.startswith(start) else ():
                # A tensor's method may be its base's.
                if name in vars(owner) or (isinstance(owner, type) and hasattr(owner, name)):
                    self._replace(owner, name, path, ReductionWatcher(recorder, path, op))
        for path in (path for path in self.plan["searched"] if f"{path}.".startswith(start)):
            for module in _owners(path):
                self._watch_undeclared(module, path)
        recorder.hooks.introduce([(stand_in, original_of(stand_in)) for stand_in in self._stand_ins.values()])

    def _replace(self, owner: Any, name: str, path: str, watcher: Watcher) -> None:
        """Two names for one function stay two names for one thing."""
        original = inspect.getattr_static(owner, name)
        if type(original) is not StandIn and callable(original) and not isinstance(original, type):
            if id(original) not in self._stand_ins:
                self._stand_ins[id(original)] = StandIn(original, path, watcher, self._recorder.hooks.calling)
            setattr(owner, name, self._stand_ins[id(original)])

    def _method(self, kind: type) -> tuple[str, Any]:
        """The one that computes a layer, which it may inherit."""
        each = (
            (name, vars(base)[name]) for name in self.plan["methods"] for base in kind.__mro__ if name in vars(base)
        )
        return next(each, ("", None))

    def _watch_layer(self, kind: Any, path: str, api: Mapping[str, Any]) -> None:
        name, method = self._method(kind)
        if kind in self._classes or not name:
            return
        self._classes.add(kind)
        method = original_of(method)
        setattr(kind, name, StandIn(method, f"{path}.{name}", LayerWatcher(self._recorder, api, kind, name, method)))
        kind.__init__ = StandIn(original_of(kind.__init__), f"{path}.__init__", ConstructorWatcher(self._recorder, api))

    def _watch_undeclared(self, module: types.ModuleType, path: str) -> None:
        for name, value in list(vars(module).items()):
            if name.startswith("_") or not re.search(self._sounds_padded, name):
                continue
            watcher = UndeclaredWatcher(self._recorder, f"{path}.{name}")
            if isinstance(value, (types.FunctionType, types.BuiltinFunctionType)):
                self._replace(module, name, f"{path}.{name}", watcher)
            elif isinstance(value, type):
                method_name, method = self._method(value)
                if type(method) is types.FunctionType:
                    setattr(value, method_name, StandIn(method, f"{path}.{name}.{method_name}", watcher))
