"""A program as the code in a table's cell, without what the page says once: transposes and the weights' arrangement."""

import ast
from dataclasses import replace

from conformance.casefile.case import Case
from conformance.guides import wording
from conformance.guides.measured_api import MeasuredApi
from conformance.operators.recipes.pieces import Glue
from conformance.programs.program import Program, Step

_MOVES = ("transpose", "flip", "reshape")


def weight_moves(program: Program) -> tuple[Glue, ...]:
    """The glue that rearranges an operand whose arrangement does not follow the input's."""
    names = {operand.name for operand in program.operands if operand.moves}
    return tuple(glue for glue in program.arranging if glue.into in names)


def with_weights_first(program: Program) -> Program:
    """A recipe with its weights rearranged before anything else, as those of a single call are."""
    names = {operand.name for operand in program.operands if operand.moves}
    moves = [step for step in program.steps if isinstance(step, Glue) and step.into in names]
    if not moves or not all(glue.idiom in _MOVES for glue in moves):
        return program
    steps = tuple(step for step in program.steps if step not in moves)
    return replace(program, steps=steps, arranging=(*program.arranging, *moves))


def without_transposes(program: Program) -> Program | None:
    """The program on input in the other layout, if all that it does about the layout is to transpose and back."""
    steps = (*program.before, *program.steps, *program.after)
    transposes = [_transposes_x(step) for step in steps]
    if len(steps) < 3 or not (transposes[0] and transposes[-1]) or any(transposes[1:-1]):
        return None
    if program.arranging != weight_moves(program):
        return None
    indexed = None if program.indexed_step is None else program.indexed_step + len(program.before) - 1
    return replace(program, steps=steps[1:-1], before=(), after=(), indexed_step=indexed)


def _transposes_x(step: Step) -> bool:
    return isinstance(step, Glue) and step.idiom == "transpose" and step.into == "x"


def in_a_cell(side: MeasuredApi, program: Program) -> str:
    """One expression, with the page's own API under its short name. Empty if the program does not fit in one.

    A layer stands there without the statements that give it its weights.
    """
    is_one_call = len(program.steps) == 1 and len(program.calls) == 1 and not (program.before or program.after)
    others = tuple(glue for glue in program.arranging if glue not in weight_moves(program))
    statements = side.runs.statements(replace(program, meaning=None, arranging=others)) if side.is_installed else []
    if is_one_call:
        call = program.calls[0]
        # The statement has what the framework needs around a literal, unless a function of ours stands for the API.
        call = replace(call, applied=None) if str(call.applied) == "x" else call
        spelt = side.runs.session.printer.expression(call) if side.is_installed else ""
        spelt = spelt if spelt.startswith(call.api) else str(call)
    else:
        spelt = _nested(statements)
    cell = f"`{spelt.replace(side.api.name + '(', side.name + '(')}`"
    return cell if spelt and (is_one_call or len(cell) <= wording.LONGEST_CODE) else ""


def as_a_function(side: MeasuredApi, program: Program) -> str:
    """The whole port: its imports, and the definition of `ported`."""
    return f"{side.described.prelude}\n\n{side.runs.session.printer.ported(program)}"


def wrote(side: MeasuredApi, case: Case) -> str:
    """The source's call, with the shape of an operand that is part of what it means."""
    assert case.call
    shapes = [f", with `{name}` of {wording.sizes(one.shape)}" for name, one in case.call.symbols.items() if one.shape]
    return in_a_cell(side, Program.of(case.call, case.operation)) + "".join(shapes)


def _nested(statements: list[str]) -> str:
    """Assignments that each read what they assign once, as one expression for `x`. Empty for any other statements."""
    values: dict[str, ast.expr] = {}

    class Substitution(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return values.get(node.id, node)

    for statement in ast.parse("\n".join(statements)).body:
        if not isinstance(statement, ast.Assign) or not isinstance(name := statement.targets[0], ast.Name):
            return ""
        reads = [node.id for node in ast.walk(statement.value) if isinstance(node, ast.Name)]
        if reads.count(name.id) != 1 or any(reads.count(known) > 1 for known in values):
            return ""
        values[name.id] = Substitution().visit(statement.value)
        if name.id == "x":
            values = {"x": values["x"]} | {known: value for known, value in values.items() if known not in reads}
    return ast.unparse(values["x"]) if values.keys() == {"x"} else ""
