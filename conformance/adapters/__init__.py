"""The public interface for declaring a framework. The built-in ones use nothing else. Start with `api.Api`."""

from conformance.adapters.api import Api, Composite
from conformance.adapters.call import Arguments, Call, Symbol, X, literal
from conformance.adapters.capturing import Capturing
from conformance.adapters.framework import Dialect, Framework, Options, Quantizing
from conformance.adapters.meaning import Meaning
from conformance.adapters.operands import Bias, Indices, Loading, Weights
from conformance.adapters.parameters import Choice, Draft, Flag, Input, NotInvolved, Number, Parameter, PerAxis, require
from conformance.adapters.route import Exporter, Runtime
from conformance.adapters.widths import Spelling, Widths
from conformance.core.param import REQUIRED
from conformance.core.quantization import Grid, Quantization

__all__ = [
    "REQUIRED",
    "Api",
    "Arguments",
    "Bias",
    "Call",
    "Capturing",
    "Choice",
    "Composite",
    "Dialect",
    "Draft",
    "Exporter",
    "Flag",
    "Framework",
    "Grid",
    "Indices",
    "Input",
    "Loading",
    "Meaning",
    "NotInvolved",
    "Number",
    "Options",
    "Parameter",
    "PerAxis",
    "Quantization",
    "Quantizing",
    "Runtime",
    "Spelling",
    "Symbol",
    "Weights",
    "Widths",
    "X",
    "literal",
    "require",
]
