"""The adapter interface: what another package needs in order to declare a framework."""

from conformance.adapters.api import Api
from conformance.adapters.framework import Dialect, Framework, Options
from conformance.adapters.parameters import Choice, Flag, Input, NotInvolved, Number, PerAxis
from conformance.adapters.widths import Spelling, Widths

__all__ = [
    "Api",
    "Choice",
    "Dialect",
    "Flag",
    "Framework",
    "Input",
    "NotInvolved",
    "Number",
    "Options",
    "PerAxis",
    "Spelling",
    "Widths",
]
