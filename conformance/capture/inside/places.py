"""Where in the program, and in its model, a call is made."""

from __future__ import annotations

import os
import sys
import types
from collections.abc import Collection, Iterator
from typing import Any

from .hooks import Hooks

_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep  # noqa: PTH120
_GENERATED = ("<frozen", "<eval_with_key>")


class Places:
    def __init__(self, packages: Collection[str]) -> None:
        self._packages = {*packages, str(__package__).partition(".")[0]}
        self._is_users: dict[str, bool] = {}

    def innermost(self, frame: types.FrameType | None) -> types.FrameType | None:
        """The first frame, from this one outwards, that is neither a framework's nor Python's own."""
        known = self._is_users
        while frame is not None:
            file = frame.f_code.co_filename
            is_users = known.get(file)
            if is_users is None:
                package = str(frame.f_globals.get("__name__")).partition(".")[0]
                is_users = known[file] = package not in self._packages and not _is_pythons(file)
            if is_users:
                return frame
            frame = frame.f_back
        return None

    def origin(self, frame: types.FrameType | None, hooks: Hooks) -> tuple[str, int] | None:
        if frame is None:
            return None
        modules = (sys.modules.get(str(package)) for package in self._packages)
        folders = tuple(folder + os.sep for module in modules for folder in getattr(module, "__path__", ()))
        users = (
            place for place in hooks.source(frame) if not place[0].startswith(folders) and not _is_pythons(place[0])
        )
        file, line = next(users, (frame.f_code.co_filename, frame.f_lineno))
        return file if file.startswith("<") else os.path.abspath(file), line  # noqa: PTH100


def line_of(frame: types.FrameType | None) -> tuple[str, int] | None:
    return frame and (frame.f_code.co_filename, frame.f_lineno)


def _is_pythons(file: str) -> bool:
    return file.startswith(_GENERATED) or (file.startswith(_STANDARD_LIBRARY) and "-packages" not in file)


def position_in_model(layer: Any, hooks: Hooks) -> tuple[str, str]:
    """The names of the outermost running model that holds the layer, and of the layer in it. Empty where unknown.

    Without a layer, it is the innermost one that is running.
    """
    models = list(_running(hooks))
    if layer is None and not models:
        return "", ""
    wanted = models[0] if layer is None else layer
    for model in [*reversed(models), None]:
        name = "" if model is wanted else hooks.layer_name(wanted, model)
        if name or (layer is None and model is wanted):
            return ("" if model is None else hooks.model_name(model)) or "", name or ""
    return "", ""


def _running(hooks: Hooks) -> Iterator[Any]:
    """The layers and models whose methods are on the stack, the innermost first."""
    frame: types.FrameType | None = sys._getframe()
    while frame is not None:
        if frame.f_code.co_varnames[:1] == ("self",):
            candidate = frame.f_locals.get("self")
            if hooks.model_name(candidate):
                yield candidate
        frame = frame.f_back
