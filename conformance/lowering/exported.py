"""A plan as source that an exporter can trace: its layer is built beforehand, and its weights are constants."""

import ast
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np

from conformance.adapters.call import Call
from conformance.adapters.framework import Dialect, Framework
from conformance.adapters.route import Exporter, Step
from conformance.core.dtypes import Array
from conformance.core.dy import DY
from conformance.core.problem import Output
from conformance.lowering import code
from conformance.lowering.plan import LAYER, Plan
from conformance.operators.recipes.pieces import Glue


@cache
def step_source(step: Step) -> str:
    """A step's file, for a script: without its docstring, and without the remarks that are meant for linters."""
    text = step.file.read_text("utf-8")
    module = ast.parse(text)
    start = module.body[0].end_lineno if ast.get_docstring(module) else 0
    text = "\n".join(text.splitlines()[start:]).replace("from __future__ import annotations\n", "")
    return re.sub(r"  # (type: ignore\[[\w-]+\]|noqa: \w+)", "", text).strip() + "\n"


def with_imports_once(script: str) -> str:
    """Without the imports that repeat an earlier one, as those of several steps' files do."""
    seen, lines = set[str](), []
    for line in script.splitlines():
        if line not in seen:
            lines.append(line)
        if re.fullmatch(r"import [\w. ]+|from [\w.]+ import [\w, ]+", line):
            seen.add(line)
    return re.sub(r"\n{4,}", "\n\n\n", "\n".join(lines)) + "\n"


def input_names(plan: Plan) -> list[str]:
    """The operands that a model is given when it runs."""
    return ["x", *(operand.name for operand in plan.operands if not operand.is_learned and operand is not DY)]


def constant_names(plan: Plan) -> list[str]:
    """The operands that a model holds."""
    return [operand.name for operand in plan.operands if operand.is_learned]


def conversions(exporter: Exporter, dialect: Dialect, plan: Plan) -> list[str]:
    """Statements that turn each operand from an array into a tensor, and that define `inputs`."""
    tensors = {name: dialect.to_tensor.format(x=name) for name in plan.inputs}
    tensors |= {name: exporter.to_weights.format(x=tensors[name]) for name in constant_names(plan)}
    return [*(f"{name} = {tensor}" for name, tensor in tensors.items()), f"inputs = [{', '.join(input_names(plan))}]"]


@lru_cache(maxsize=1024)
def definitions(framework: Framework, dialect: Dialect, plan: Plan, dtype: str) -> str:
    """Defines `function`, of the plan's inputs, and `members`. It follows the `conversions`.

    bfloat16 comes and goes as float32, since few runtimes can be handed it. For a gradient it also defines
    `backward(function)`, which returns the gradient and then the function's own outputs.
    """
    if plan.gradient:
        forward = definitions(framework, dialect, replace(plan, gradient=False), dtype)
        return f"{forward}\n\n{dialect.gradient.strip()}\n\n\n{_backward(plan)}\n"
    operands = ", ".join(plan.inputs)
    narrowed = ["x", *(one.name for one in plan.operands if one.dtype is None)] if dtype == "bfloat16" else []
    casts = [f"{name} = {dialect.to_bfloat16.format(x=name)}" for name in narrowed]
    building, applying = _layer_apart(framework, dialect, plan)
    results = [dialect.to_float32.format(x="x") if narrowed else "x", *(["indices"] if plan.has_indices else [])]
    parts = [code.own_imports(framework, plan).strip()]
    if building:
        parts.append(code.function("build", operands, [*casts, *building, "return layer"]))
    parts.append(code.function("operator", operands, code.returning([*casts, *applying], ", ".join(results))))
    if constant_names(plan):
        parts.append(code.function("function", ", ".join(input_names(plan)), [f"return operator({operands})"]))
    else:
        parts[-1] = parts[-1].replace("def operator(", "def function(", 1)
    members = ", ".join(f'"{name}": {name}' for name in [*(["layer"] if building else []), *constant_names(plan)])
    parts.append((f"layer = build({operands})\n" if building else "") + f"members = {{{members}}}")
    return "\n\n\n".join(filter(None, parts)) + "\n"


def _backward(plan: Plan) -> str:
    call = f"function({', '.join(input_names(plan))})"
    recording = [f"outputs[:] = {call if plan.has_indices else f'[{call}]'}", "return outputs[0]"]
    lines = ["outputs = []", "", code.function("recorded", "x", recording), "", "dx = gradient(recorded, x, dy)"]
    return code.function("backward", "function", [*lines, "return dx, *outputs"])


def _layer_apart(framework: Framework, dialect: Dialect, plan: Plan) -> tuple[list[str], list[str]]:
    """The statements that build the plan's layer, and those that compute with it. Several layers stay in place."""
    if any(isinstance(step, Glue) and step.into == LAYER for step in plan.steps[:1]):
        first, *others = code.statements(framework, dialect, plan)
        return [first], others
    layers = [number for number, step in enumerate(plan.steps) if isinstance(step, Call) and step.applied is not None]
    if len(layers) != 1:
        return [], code.statements(framework, dialect, plan)
    [at] = layers
    before, through = (code.statements(framework, dialect, replace(plan, steps=plan.steps[:n])) for n in (at, at + 1))
    *building, last = through[len(before) :]
    if not building:
        call = plan.steps[at]
        assert isinstance(call, Call)
        names, _, expression = last.partition(" = ")
        applied = f"({call.applied})"
        if not expression.endswith(applied):  # The dialect spells a layer's call in a way of its own.
            return [], code.statements(framework, dialect, plan)
        building, last = [f"layer = {expression.removesuffix(applied)}"], f"{names} = layer{applied}"
    after = code.statements(framework, dialect, plan)[len(through) :]
    return [*before, *building], [*before, last, *after]


def arranged(plan: Plan, operands: Mapping[str, Array]) -> dict[str, Array]:
    """The operands as the plan's calls take them. As in any run, NumPy does this, so that only the API is on trial."""
    scope = {"np": np, **operands}
    exec("\n".join((code.gradient_glue if plan.gradient else code.numpy_glue)(plan)[0]), scope)
    return {name: np.asarray(scope[name], order="C") for name in operands}


def restored(plan: Plan, output: Output) -> Output:
    """What the plan's calls gave, in the case's arrangement. An answer of another rank stays as it is."""
    scope = {"np": np, "x": output.values, "indices": output.indices}
    try:
        exec("\n".join((code.gradient_glue if plan.gradient else code.numpy_glue)(plan)[1]), scope)
    except (ValueError, IndexError, TypeError):
        return output
    return Output(np.asarray(scope["x"]), None if output.indices is None else np.asarray(scope["indices"]))
