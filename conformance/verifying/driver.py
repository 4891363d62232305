"""The worker's hooks for a user's function. The worker runs this file by path, and supplies `SCOPE`."""

import importlib
import json
import os
import pickle
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 (tells NumPy of bfloat16)
import numpy as np

SCOPE: dict[str, Any]
_GIVEN = json.loads(os.environ["CONFORMANCE_FUNCTION"])


def opset() -> None:
    """A function has no opset. This hook is called first, so it takes on the caller's directory and imports."""
    os.chdir(_GIVEN["directory"])
    sys.path[:] = _GIVEN["path"]
    for name in _GIVEN.get("imports", ()):
        importlib.import_module(name)


def version() -> str:
    return ""


def warm_up() -> list[str]:
    """Unpickling may start a framework's threads, so it waits until after the fork."""
    if "pickle" in _GIVEN:
        function = pickle.loads(Path(_GIVEN["pickle"]).read_bytes())
    else:
        function = sys.modules["conformance.verifying.handover"].inherited[-1]
    SCOPE[_GIVEN["name"]] = _giving_arrays(function)  # noqa: F821
    return []


def _giving_arrays(function: Callable[..., Any]) -> Callable[..., Any]:
    def wrapped(*operands: Any, **arguments: Any) -> Any:
        try:
            result = function(*operands, **arguments)
        except SystemExit as ending:
            raise RuntimeError(f"it called sys.exit({ending.code!r})") from None
        if result is None:
            raise TypeError("it returned None, and must return the output")
        if callable(result):  # A layer, which is given the input next.
            return _giving_arrays(result)
        if not isinstance(result, tuple | list) and any(arguments.get(name) is True for name in _GIVEN["asking"]):
            raise TypeError("it returned one array, and must return the output and the indices")
        return tuple(map(np.asarray, result)) if isinstance(result, tuple) else np.asarray(result)

    return wrapped


def message(error: Exception) -> str:
    """The error's text, with the innermost line that is neither ours nor an installed library's."""
    if str(error) == "'tuple' object has no attribute 'dtype'":
        return "it returned a tuple, and must return the output alone"
    frames = traceback.extract_tb(error.__traceback__)
    entered = next((place for place, frame in enumerate(frames) if frame.name == "wrapped"), len(frames))
    inside = [frame for frame in frames[entered:] if frame.filename != __file__]
    own = [frame for frame in inside if "site-packages" not in frame.filename] or inside[:1]
    return f"{error} (in {own[-1].name}, {Path(own[-1].filename).name}:{own[-1].lineno})" if own else str(error)
