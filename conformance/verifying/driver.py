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

import ml_dtypes
import numpy as np

SCOPE: dict[str, Any]
_GIVEN = json.loads(os.environ["CONFORMANCE_FUNCTION"])
_CONVERSIONS: dict[str, Any] = {"np": np, "ml_dtypes": ml_dtypes}
"""Gains `to_tensor` and `to_array`."""
_ARGUMENTS: dict[str, Any] = {}
"""Those of the function's last call, which its backward pass is given too."""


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
        function, backward = pickle.loads(Path(_GIVEN["pickle"]).read_bytes())
    else:
        function, backward = sys.modules["conformance.verifying.handover"].inherited[-1]
    exec(_GIVEN["conversions"], _CONVERSIONS)
    SCOPE[_GIVEN["name"]] = _giving_arrays(function, _ARGUMENTS)  # noqa: F821
    if backward:
        SCOPE["backward_of_last_call"] = lambda dy: _giving_arrays(backward, {}, is_backward=True)(  # noqa: F821
            dy, *_ARGUMENTS["operands"], **_ARGUMENTS["arguments"]
        )
    return []


def _giving_arrays(
    function: Callable[..., Any], last_call: dict[str, Any], *, is_backward: bool = False
) -> Callable[..., Any]:
    def given(value: Any) -> Any:
        return _CONVERSIONS["to_tensor"](value) if isinstance(value, np.ndarray) else value

    def wrapped(*operands: Any, **arguments: Any) -> Any:
        last_call.update(operands=operands, arguments=arguments)
        try:
            result = function(*map(given, operands), **{name: given(value) for name, value in arguments.items()})
        except SystemExit as ending:
            raise RuntimeError(f"it called sys.exit({ending.code!r})") from None
        if result is None:
            raise TypeError(f"it returned None, and must return the {'gradient' if is_backward else 'output'}")
        if callable(result):  # A layer, which is given the input next.
            return _giving_arrays(result, last_call)
        asks_for_indices = not is_backward and any(arguments.get(name) is True for name in _GIVEN["asking"])
        if asks_for_indices and not isinstance(result, tuple | list):
            raise TypeError("it returned one array, and must return the output and the indices")
        to_array = _CONVERSIONS["to_array"]
        return tuple(map(to_array, result)) if isinstance(result, tuple) else to_array(result)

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
