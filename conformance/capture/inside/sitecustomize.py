"""Python imports this when it starts, because its folder is first on `PYTHONPATH`."""

import importlib
import os
import sys

_FOLDER = os.path.dirname(os.path.abspath(__file__))  # noqa: PTH100, PTH120

importlib.import_module("_conformance_capture.installing").start(_FOLDER)

# The program gets the path that it would have had, and the `sitecustomize` that this one hides.
sys.path[:] = [entry for entry in sys.path if entry != _FOLDER]
_ours = sys.modules.pop(__name__)
try:
    importlib.import_module(__name__)
except ImportError as error:
    sys.modules[__name__] = _ours
    if error.name != __name__:
        raise
