"""A program as source that an exporter can trace: its layer is built beforehand, and its weights are constants."""

import ast
import itertools
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np

from conformance.adapters.call import Call
from conformance.adapters.framework import Dialect
from conformance.adapters.route import Exporter, Step
from conformance.core.dtypes import Array, Shape
from conformance.core.dy import DY
from conformance.core.problem import Output
from conformance.operators.chain import Chain
from conformance.operators.recipes.pieces import Glue
from conformance.programs.printer import Printer, Statement, as_tensor, function, numpy_glue, returning
from conformance.programs.program import LAYER, Program
from conformance.programs.scripts import paragraphs


@cache
def step_source(step: Step) -> str:
    """A step's file, for a script: without its docstring, and without the remarks that are meant for linters."""
    text = step.file.read_text("utf-8")
    module = ast.parse(text)
    start = module.body[0].end_lineno if ast.get_docstring(module) else 0
    text = "\n".join(text.splitlines()[start:]).replace("from __future__ import annotations\n", "")
    text = re.sub(r"  # (type: ignore\[[\w-]+\]|noqa: \w+)", "", text).strip() + "\n"
    return f"{text}\n\nCONFIG.update({dict(step.config)!r})\n" if step.config else text


def dialect_with(exporter: Exporter, dialect: Dialect) -> Dialect:
    """The framework's, with what the exporter can do for quantised calls and gradients."""
    gradient = dialect.gradient if exporter.differentiable else ""
    return replace(dialect, quantizing=exporter.quantizing, gradient=gradient)


def input_names(program: Program) -> list[str]:
    """The operands that a model is given when it runs."""
    return ["x", *(operand.name for operand in program.operands if not operand.is_learned and operand is not DY)]


def constant_names(program: Program) -> list[str]:
    """The operands that a model holds."""
    return [operand.name for operand in program.operands if operand.is_learned]


def conversions(exporter: Exporter, dialect: Dialect, program: Program) -> list[str]:
    """Statements that turn each operand from an array into a tensor, and that define `inputs`."""
    tensors = {name: as_tensor(dialect, program, name) for name in program.inputs}
    tensors |= {name: exporter.to_weights.format(x=tensors[name]) for name in constant_names(program)}
    return [
        *(f"{name} = {tensor}" for name, tensor in tensors.items()),
        f"inputs = [{', '.join(input_names(program))}]",
    ]


@lru_cache(maxsize=1024)
def definitions(printer: Printer, program: Program, dtype: str) -> str:
    """Defines `function`, of the program's inputs, and `members`. It follows the `conversions`.

    bfloat16 comes and goes as float32, since few runtimes can be handed it. For a gradient it also defines
    `backward(function)`, which returns the gradient and then the function's own outputs.
    """
    dialect, operands, constants = printer.dialect, ", ".join(program.inputs), constant_names(program)
    if program.gradient:
        return paragraphs([definitions(printer, program.forward, dtype), dialect.gradient, _backward(program)])
    narrowed = ["x", *(one.name for one in program.operands if one.dtype is None)] if dtype == "bfloat16" else []
    casts = [Statement(name, dialect.to_bfloat16.format(x=name)) for name in narrowed]
    layers, building, applying = _layers_apart(printer, program)
    applying = printer.between_grids(program, applying)
    results = [dialect.to_float32.format(x="x") if narrowed else "x", *program.outputs[1:]]
    members = ", ".join(f'"{name}": {name}' for name in [*layers, *constants])
    return paragraphs(
        [
            printer.preamble(program),
            function("build", program.inputs, [*map(str, casts + building), f"return {', '.join(layers)}"])
            if layers
            else "",
            function("operator" if constants else "function", program.inputs, returning(casts + applying, results)),
            function("function", input_names(program), [f"return operator({operands})"]) if constants else "",
            (f"{', '.join(layers)} = build({operands})\n" if layers else "") + f"members = {{{members}}}",
        ]
    )


def _backward(program: Program) -> str:
    call = f"function({', '.join(input_names(program))})"
    recording = [f"outputs[:] = {call if program.has_indices else f'[{call}]'}", "return outputs[0]"]
    lines = ["outputs = []", "", function("recorded", ["x"], recording), "", "dx = gradient(recorded, x, dy)"]
    return function("backward", ["function"], [*lines, "return dx, *outputs"])


def _layers_apart(printer: Printer, program: Program) -> tuple[list[str], list[Statement], list[Statement]]:
    """The names of its layers, the statements that build them, and those that compute with them."""
    if not (program.links and isinstance(program.meaning, Chain)):
        building, applying = _layer_apart(printer, program)
        return [LAYER] if building else [], building, applying
    names, building, applying = list[str](), list[Statement](), list[Statement]()
    for place, link in enumerate(program.links):
        glue = (*(program.between if place else ()), *program.handing_over(program.meaning, place))
        whole = replace(link.inlined(), steps=(*glue, *link.inlined().steps))
        own_building, own_applying = _layer_apart(printer, whole)
        # Each link is run while they are built, as a layer may need its input for that.
        building += [*printer.statements(whole)] if not own_building else _run_once(own_building, own_applying)
        if own_building:
            names.append(f"{LAYER}{place + 1}")
            building.append(Statement(names[-1], LAYER))
            applying.append(Statement(LAYER, names[-1]))
        applying += own_applying
    return names, building, applying


def _run_once(building: list[Statement], applying: list[Statement]) -> list[Statement]:
    """Both start with the statements that come before the layer."""
    shared = sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], zip(building, applying, strict=False)))
    return [*building, *applying[shared:]]


def open_axes(program: Program, shape: Shape) -> list[int]:
    """Those of the input as its calls take it."""
    assert program.meaning
    marked = np.zeros([1 + (axis in program.meaning.open_axes) for axis in range(len(shape))])
    sizes = arranged(replace(program, arranging=()), {"x": marked})["x"].shape
    return [axis for axis, size in enumerate(sizes) if size > 1]


def _layer_apart(printer: Printer, program: Program) -> tuple[list[Statement], list[Statement]]:
    """The statements that build its layer, and those that compute with that. Several layers stay in place."""
    every = printer.statements(program)
    if any(isinstance(step, Glue) and step.into == LAYER for step in program.steps[:1]):
        return every[:1], every[1:]
    layers = [
        (at, step) for at, step in enumerate(program.steps) if isinstance(step, Call) and step.applied is not None
    ]
    if len(layers) != 1:
        return [], every
    [(at, call)] = layers
    before, through = (printer.statements(replace(program, steps=program.steps[:end])) for end in (at, at + 1))
    *building, calling = through[len(before) :]
    if not building:
        building = printer.building(call)[:1]
        if calling.source != f"{building[0].source}({call.applied})":
            return [], every  # The dialect spells a layer's call in a way of its own.
        calling = Statement(calling.into, f"{LAYER}({call.applied})")
    return [*before, *building], [*before, calling, *every[len(through) :]]


def arranged(program: Program, operands: Mapping[str, Array]) -> dict[str, Array]:
    """The operands as its calls take them. As in any run, NumPy does this, so that only the API is on trial."""
    scope = {"np": np, **operands}
    exec("\n".join(numpy_glue(program)[0]), scope)
    return {name: np.asarray(scope[name], order="C") for name in operands}


def restored(program: Program, output: Output) -> Output:
    """What the program's calls gave, in the case's arrangement. An answer of another rank stays as it is."""
    scope = {"np": np, "x": output.values, "indices": output.indices}
    try:
        exec("\n".join(numpy_glue(program)[1]), scope)
    except (ValueError, IndexError, TypeError):
        return output
    return Output(np.asarray(scope["x"]), None if output.indices is None else np.asarray(scope["indices"]))
