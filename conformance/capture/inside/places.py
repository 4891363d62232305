"""Where in the program, and in its model, a call is made."""

from __future__ import annotations

import itertools
import linecache
import os
import sys
import types
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from .hooks import Hooks

_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep  # noqa: PTH120
_GENERATED = ("<frozen", "<eval_with_key>")
_COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")


class Place(NamedTuple):
    """A line of the user's that is making a call."""

    file: str
    line: int
    depth: int
    """How many of the user's frames lie inside its own."""
    end: tuple[int, int] | None = None
    """The line and column at which the call ends, where Python tells."""
    frame: types.FrameType | None = None
    """None for a line that a compiler is reading."""


class Places:
    def __init__(self, packages: Collection[str], own_files: tuple[str, ...] = ()) -> None:
        """`own_files` are the starts of the names of further files that are not the user's."""
        self._packages, self._own_files = {*packages, __package__}, own_files
        self._is_users: dict[str, bool] = {}
        self._files: tuple[Any, Mapping[str, str]] = None, {}

    def innermost(self, frame: types.FrameType | None) -> types.FrameType | None:
        """The first frame, from this one outwards, that is neither a framework's nor Python's own."""
        known = self._is_users
        while frame is not None:
            file = frame.f_code.co_filename
            is_users = known.get(file)
            if is_users is None:
                is_users = known[file] = not self._is_foreign(file, str(frame.f_globals.get("__name__")))
            if is_users:
                return frame
            frame = frame.f_back
        return None

    def _is_foreign(self, file: str, module: str) -> bool:
        return module.partition(".")[0] in self._packages or _is_pythons(file) or file.startswith(self._own_files)

    def users_files(self) -> Mapping[str, str]:
        """The loaded source files that are no framework's. Each has its package if that is installed, or else ""."""
        # A notebook's cells are in no module, and only `linecache` has them. It gives them no time of last change.
        cells = [file for file, entry in list(linecache.cache.items()) if len(entry) > 1 and entry[1] is None]
        if self._files[0] != (loaded := (len(sys.modules), len(cells))):
            modules = {_file_of(module): name for name, module in list(sys.modules.items())}
            sources = {file: name for file, name in modules.items() if file.endswith(".py")}
            files = {
                file: name.partition(".")[0] if "-packages" in file else ""
                for file, name in {**dict.fromkeys(cells, ""), **sources}.items()
                if not self._is_foreign(file, name)
            }
            self._files = loaded, files
        return self._files[1]

    def origin(self, frame: types.FrameType | None, hooks: Hooks) -> tuple[str, int] | None:
        if frame is None:
            return None
        file, line = next(iter(self._compiled(frame, hooks)), (frame.f_code.co_filename, frame.f_lineno))
        return file if file.startswith("<") else os.path.abspath(file), line  # noqa: PTH100

    def stack(self, frame: types.FrameType | None, hooks: Hooks) -> Iterator[Place]:
        """One place for each of the user's functions that is running or being compiled, from this frame outwards."""
        depth, is_repeat = 0, False
        inner: list[tuple[str, int]] = []
        while frame is not None:
            if not is_repeat:
                # A compiler may give the same lines for every frame.
                compiled = [place for place in self._compiled(frame, hooks) if place not in inner]
                inner += compiled
                yield from [Place(*place, depth) for place in compiled] or [place_of(frame, depth)]
            is_repeat = frame.f_code.co_name in _COMPREHENSIONS  # The next frame is of the same function.
            frame, depth = self.innermost(frame.f_back), depth + 1

    def callers(self, frame: types.FrameType | None, depth: int) -> tuple[Any, ...]:
        """A key for the calls that the next `depth` of the user's frames are making."""
        key: tuple[Any, ...] = ()
        while depth and frame and (frame := self.innermost(frame.f_back)):
            key += frame.f_code.co_filename, frame.f_code.co_firstlineno, frame.f_lasti
            depth -= 1
        return key

    def is_compiling_users_line(self, frame: types.FrameType, hooks: Hooks) -> bool:
        """As opposed to a line of the framework's, or of a graph that it has generated."""
        return next(iter(hooks.source(frame)), None) in self._compiled(frame, hooks)

    def _compiled(self, frame: types.FrameType, hooks: Hooks) -> list[tuple[str, int]]:
        """The user's lines that a frame stands for while a compiler is at work, the innermost first."""
        modules = (sys.modules.get(str(package)) for package in self._packages)
        folders = tuple(folder + os.sep for module in modules for folder in getattr(module, "__path__", ()))
        return [
            place for place in hooks.source(frame) if not place[0].startswith(folders) and not _is_pythons(place[0])
        ]


def _file_of(module: Any) -> str:
    """Makes no lazy module load."""
    is_module = issubclass(type(module), types.ModuleType)
    return str(object.__getattribute__(module, "__dict__").get("__file__")) if is_module else ""


def place_of(frame: types.FrameType, depth: int = 0) -> Place:
    # From Python 3.11, there is a position for every two bytes of code.
    positions: Any = getattr(frame.f_code, "co_positions", tuple)()
    ends = ((line, column) for _, line, _, column in itertools.islice(positions, frame.f_lasti // 2, None))
    return Place(frame.f_code.co_filename, frame.f_lineno, depth, next(ends, None), frame)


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
