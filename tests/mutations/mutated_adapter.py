"""`mutatedlib` as a framework. It has the reference's APIs, so a new operator is mutated as soon as it has one."""

from dataclasses import replace

from conformance.adapters import Dialect, Framework, NotInvolved, Quantizing
from conformance.frameworks.reference import FRAMEWORK as REFERENCE

APIS = [
    replace(api, name=f"mutatedlib.{api.op}", parameters={**api.parameters, "name": NotInvolved(keyword_only=True)})
    for api in REFERENCE.apis
]
ON_GRID = "mutatedlib.{}({{x}}, {{scale}}, {{zero_point}}, '{{dtype}}')"
QUANTIZING = Quantizing(ON_GRID.format("quantize"), requantize=ON_GRID.format("requantize"))
DIALECT = Dialect("import mutatedlib", gradient="gradient = mutatedlib.gradient", quantizing=QUANTIZING)
FRAMEWORK = Framework("mutated", APIS, lambda options: DIALECT, module="mutatedlib")
