"""Which sides to compare: each a model, and the target that runs it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from conformance.core.errors import BadInput
from conformance.models.named import ONNX, NamedModel
from conformance.programs import catalog
from conformance.programs.routes import routes_of
from conformance.workers.targets import Target, choose_targets, parse_target

Kind = Literal["unknown", "code", "converted", "exported", "onnx", "definition", "litert", "openvino"]
"""`converted` runs in its exporter's or compiler's own process. `exported` becomes an ONNX file for a runtime."""
_OWN_ROUTES = {".tflite": "litert=tensorflow:route=litert", ".xml": "openvino=onnx:route=openvino"}


@dataclass(frozen=True)
class SidePlan:
    model: NamedModel
    target: Target
    kind: Kind

    @property
    def name(self) -> str:
        return self.target.name

    @property
    def label(self) -> str:
        """For messages."""
        return f"{self.model.label} ({self.name})" if self.kind != "unknown" else self.model.label


def planned(source: NamedModel, other: NamedModel | None, spellings: Sequence[str]) -> tuple[SidePlan, list[SidePlan]]:
    """The source's side, and those that are compared with it."""
    targets = choose_targets(spellings) if spellings else []
    if other is None:
        is_first_the_source = len(targets) > 1 and targets[0].route is None
        own = _plan(source, targets.pop(0)) if is_first_the_source else _own(source, is_source=True)
        if not targets and source.suffix != ".onnx":
            route = next((name for name in routes_of(source.framework) if "+" in name), "")
            example = f", such as -t {source.framework}:route={route}" if route and not source.suffix else ""
            raise BadInput(f"there is nothing to compare {source.label} with. Name another model, or a target{example}")
        return own, [_plan(source, target) for target in targets or [parse_target(ONNX)]]
    of_source = next((target for target in targets if _serves(target, source)), None)
    if of_source and of_source.exporter and _serves(of_source, other):
        of_source = None  # An export is what is checked, and not what it is held to.
    others = [_plan(other, target) for target in targets if target is not of_source]
    return _plan(source, of_source) if of_source else _own(source, is_source=True), others or [_own(other)]


def plan_to_identify(model: NamedModel) -> SidePlan:
    """A worker without a framework, which only builds the model and says whose it is."""
    return SidePlan(model, parse_target("reference"), "unknown")


def definition_of(model: NamedModel) -> SidePlan:
    return SidePlan(model, replace(parse_target(ONNX), name="onnx"), "definition")


def _own(model: NamedModel, *, is_source: bool = False) -> SidePlan:
    if model.suffix == ".onnx" and (is_source or not catalog.is_installed(catalog.framework(ONNX))):
        return definition_of(model)
    return _plan(model, parse_target(_OWN_ROUTES.get(model.suffix, model.framework)))


def _serves(target: Target, model: NamedModel) -> bool:
    if model.suffix in _OWN_ROUTES:
        own = parse_target(_OWN_ROUTES[model.suffix])
        steps = [step.name for step in target.route.steps] if target.route else []
        return own.name in steps or (target.framework.name == own.framework.name != ONNX and not steps)
    return target.framework.name == model.framework


def _plan(model: NamedModel, target: Target) -> SidePlan:
    if not _serves(target, model):
        own = _OWN_ROUTES.get(model.suffix, model.framework).split("=", 1)[-1]
        through = [name for name in routes_of(model.framework) if name.endswith(target.framework.name)]
        hint = f"{model.framework}:route={through[0]}" if through and model.suffix not in _OWN_ROUTES else own
        raise BadInput(f"the target {target.name} cannot run {model.label}. Write -t {hint}")
    files: dict[str, Kind] = {".onnx": "onnx", ".tflite": "litert", ".xml": "openvino"}
    if model.suffix in files:
        return SidePlan(model, target, files[model.suffix])
    if target.exporter:
        return SidePlan(model, target, "exported" if target.exporter.writes_onnx else "converted")
    try:
        is_compiled = bool(target.framework.dialect(target.options).decorator)
    except ValueError as error:
        raise BadInput(str(error)) from None
    return SidePlan(model, target, "converted" if is_compiled else "code")
