"""A program as the target's own kind of layer: one of its layers where that is enough, or else a small class.

A dialect says how with these idioms. One that has none of them gets a plain function.

    layer_package      where the framework's own layers are, such as `torch.nn`
    layer_base, layer_method      a class's base, and the method that a call runs
    layer_keeps_dtype      arguments for the base's constructor, where it would cast the input to float32
    stateless_layer      `function`, where a layer without weights needs no class
    as_tensor {x}      from a NumPy array or a tensor
    set_bias {layer}      gives a layer `bias`
    set_weights {layer} {shape}      gives it `w`, where the API's `loading` would not suit a layer that is in use
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from conformance.adapters.api import Api
from conformance.adapters.call import Call, Symbol
from conformance.adapters.operands import Bias, Weights
from conformance.casefile.case import Case
from conformance.core.operation import FIRST
from conformance.operators.recipes.pieces import Glue, let
from conformance.porting.layouts import layout_of
from conformance.porting.spelling import as_users_write
from conformance.porting.written import BUILDER, LOADER, Written
from conformance.programs.printer import Statement, block, returning
from conformance.programs.program import LAYER, Program, Routine, Step
from conformance.workers.session import Session

_W, _B = Weights.symbol, Bias.symbol


def is_own_layer(session: Session, api: Api) -> bool:
    package = session.dialect.idioms.get("layer_package")
    return api.applied is not None and api.name.rpartition(".")[0] == package


def layer_apis(session: Session, apis: Sequence[Api], case: Case) -> list[list[Api]]:
    """The APIs to search, in turn, with the target's layers first. Weights belong in a layer, if one will do."""
    apis = sorted(apis, key=lambda api: not is_own_layer(session, api))
    without_weights = [api for api in apis if not api.loading]
    holders = [api for api in apis if api.loading and case.op in api.ops and is_own_layer(session, api)]
    if not holders:
        return [without_weights]
    return [[*holders, *(api for api in without_weights if case.op not in api.ops)], without_weights]


def as_layer(session: Session, case: Case, program: Program) -> Written | None:
    """None where the layer could not be given the source's bias."""
    return _Writer(session, case, program).written()


def as_single_layer(session: Session, case: Case, program: Program) -> Written | None:
    """None unless one of the target's layers is all that it takes."""
    written = as_layer(session, case, program)
    return written if written and not written.subclass and len(written.body) == 1 else None


class _Writer:
    def __init__(self, session: Session, case: Case, program: Program) -> None:
        self.session, self.case, self.program = session, case, program.inlined()
        self.framework, self.idioms = session.framework, session.dialect.idioms
        self.members: dict[str, str] = {}
        """The layers that are built once, by their attributes' names."""
        self.holder = next((call for call in program.calls if self._api(call).loading), None)
        """The call whose layer holds the weights."""
        self.inputs = ["x", *(one.name for one in program.operands if not (self.holder and one.is_learned))]

    def written(self) -> Written | None:
        if self.holder and self._api(self.holder).has_bias(self.holder) != (_B in self.program.inputs):
            return None
        arranging = self._arranging() if self.holder else []
        steps = [step for step in self.program.steps if step not in arranging]
        lines = returning(self._statements([self._hoisted(step) for step in steps]), self.program.outputs)
        arguments = ", ".join(self.inputs)
        parts: dict[str, Any] = {"steps": tuple(map(self._spelt_out, lines))}
        if len(steps) == 1 and (alone := self._alone(steps[0])):
            parts |= {"body": (f"return {alone}",), "steps": (alone,)}
        elif "layer_base" in self.idioms and (self.members or "stateless_layer" not in self.idioms):
            parts["subclass"] = self._subclass(lines)
        else:
            parts["body"] = (f"def layer({arguments}):", block(lines), "", "return layer")
        layer = f"{BUILDER}()"
        if self.holder:
            attribute = next(name for name, built in self.members.items() if built == self._constructor(self.holder))
            parts["loader"] = self._loader(
                self.holder, arranging, f"layer.{attribute}" if "subclass" in parts else "layer"
            )
            layer = f"{LOADER}({layer}, {', '.join(one.name for one in self.program.operands if one.is_learned)})"
        imports = tuple(self.session.printer.api_imports(self.program))
        header, use = self.session.dialect.imports, f"{LAYER}({arguments})"
        return Written(header=header, imports=imports, building=layer, use=use, **parts)

    def _api(self, call: Call) -> Api:
        return self.framework.by_name[call.api]

    def _statements(self, steps: Sequence[Step]) -> list[Statement]:
        return self.session.printer.statements(Program(self.program.api, tuple(steps), None))

    def _constructor(self, call: Call) -> str:
        plain = replace(as_users_write(self._api(call), call), applied=None)
        return self.session.printer.expression(plain)

    def _hoisted(self, step: Step) -> Step:
        """A call as glue. Its layer becomes a member, unless its arguments are known only once the code runs."""
        if isinstance(step, Routine):
            return replace(step, steps=tuple(map(self._hoisted, step.steps)))
        if isinstance(step, Glue):
            return step
        api, indexed = self._api(step), self.program.indexed_step
        into = "x, indices" if indexed is not None and self.program.steps[indexed] is step else "x"
        if not is_own_layer(self.session, api) or self._follows_the_input(step):
            return let(into, self.session.printer.expression(as_users_write(api, step)))
        stem = self.case.op if self.case.op in api.ops else api.ops[0]
        name = stem if stem not in self.members else f"{stem}_{len(self.members) + 1}"
        self.members[name] = self._constructor(step)
        return let(into, f"self.{name}({step.applied})")

    def _follows_the_input(self, call: Call) -> bool:
        fixed = self.framework.constants
        return any(
            symbol.name not in fixed for symbol in _symbols([call.arguments.positional, call.arguments.keywords])
        )

    def _alone(self, step: Step) -> str | None:
        """The layer, if it is all that the port needs."""
        takes_just_the_inputs = isinstance(step, Call) and str(step.applied) == ", ".join(self.inputs)
        return next(iter(self.members.values()), None) if takes_just_the_inputs else None

    def _spelt_out(self, line: str) -> str:
        return re.sub(r"self\.(\w+)", lambda found: self.members[found[1]], line)

    def _subclass(self, lines: Sequence[str]) -> str:
        options = self.idioms.get("layer_keeps_dtype", "") if self.case.input.dtype != "float32" else ""
        setting = [f"super().__init__({options})", *(f"self.{name} = {built}" for name, built in self.members.items())]
        methods = [f"def __init__(self):\n{block(setting)}"] if self.members or options else []
        methods.append(f"def {self.idioms['layer_method']}(self, {', '.join(self.inputs)}):\n{block(lines)}")
        return f"({self.idioms['layer_base']}):\n" + block(["\n\n".join(methods)])

    def _arranging(self) -> list[Step]:
        """The steps that make the weights and the bias, which need run only once."""
        glue = [step for step in self.program.steps if isinstance(step, Glue)]
        text = "\n".join(map(str, self._statements([step for step in glue if step.into in (_W, _B)])))
        return [step for step in glue if step.into != "x" and re.search(rf"\b{re.escape(step.into)}\b", text)]

    def _loader(self, holder: Call, arranging: Sequence[Step], layer: str) -> str:
        api, operation = self._api(holder), self.case.operation
        assert api.loading and operation
        names = [_W, "bias"] if api.has_bias(holder) else [_W]
        channels = operation.full_shape(self.case.input.shape)[operation.channel_axis]
        sizes = (None,) * (api.spatial or operation.rank - 2)
        shape = (None, channels, *sizes) if layout_of(api, holder) == FIRST else (None, *sizes, channels)
        setting = re.sub(r"\blayer\b", layer, api.loading.weights)
        if "set_weights" in self.idioms:
            setting = self.idioms["set_weights"].format(layer=layer, shape=shape)
        lines = [
            '"""Takes NumPy arrays or tensors, arranged as the source stores them."""',
            *(f"{name} = {self.idioms.get('as_tensor', '{x}').format(x=name)}" for name in names),
            *map(str, self._statements([_renamed_bias(step) for step in arranging])),
            setting,
            *([self.idioms["set_bias"].format(layer=layer)] if "bias" in names else []),
            "return layer",
        ]
        return f"(layer, {', '.join(names)}):\n{block(lines)}"


def _renamed_bias(step: Step) -> Step:
    """A loader calls it `bias`."""
    return replace(step, into="bias", of="bias") if isinstance(step, Glue) and step.into == _B else step


def _symbols(value: object) -> Iterator[Symbol]:
    if isinstance(value, Symbol):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _symbols(item)
