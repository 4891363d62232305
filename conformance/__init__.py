"""Measure how pooling, padding, convolution and resizing differ between deep-learning frameworks.

`verify` checks a kernel of your own. `compare`, `run`, `port`, `port_model` and `mapping` do what the commands do.
Each raises `BadInput` for a wrong argument or file, and `RunError` if the work cannot be completed.
"""

import importlib
from typing import TYPE_CHECKING

__version__ = "0.2.0"
__all__ = [
    "BadInput",
    "Comparisons",
    "Mapping",
    "ModelPort",
    "Port",
    "Run",
    "RunError",
    "Verification",
    "__version__",
    "compare",
    "mapping",
    "port",
    "port_model",
    "run",
    "verify",
]

_HOMES = {
    "api.comparisons": ("Comparisons", "compare"),
    "api.mappings": ("Mapping", "mapping"),
    "api.ports": ("ModelPort", "Port", "port", "port_model"),
    "api.runs": ("Run", "run"),
    "api.verifications": ("Verification", "verify"),
    "core.errors": ("BadInput", "RunError"),
}

if TYPE_CHECKING:
    from conformance.api.comparisons import Comparisons, compare
    from conformance.api.mappings import Mapping, mapping
    from conformance.api.ports import ModelPort, Port, port, port_model
    from conformance.api.runs import Run, run
    from conformance.api.verifications import Verification, verify
    from conformance.core.errors import BadInput, RunError
else:

    def __getattr__(name: str) -> object:
        """Loads a name when it is first used, so that importing the package stays quick."""
        for module, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"conformance.{module}"), name)
        if name in ("adapters", "reference"):
            return importlib.import_module(f"conformance.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
