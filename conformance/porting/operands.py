"""What a port says of its further operands: how it rearranges weights, and what it assumes of indices."""

from conformance.core.problem import Problem
from conformance.operators.recipes.pieces import Glue
from conformance.porting.written import LOADER, Written
from conformance.programs.program import Program

_IN_NUMPY = {
    "transpose": "np.transpose({x}, {axes})",
    "flip": "np.flip({x}, {axes})",
    "reshape": "np.reshape({x}, {shape})",
}


def rearranging(program: Program, problem: Problem, label: str, written: Written | None = None) -> str:
    """Empty for an operator without weights. `label` is the source's."""
    operand = next((operand for operand in program.operands if operand.moves), None)
    if operand is None:
        return ""
    name, shape = operand.name, list(problem.operands[operand.name].shape)
    steps = [step for step in program.inlined().steps if isinstance(step, Glue) and step.into == name]
    start, end = f"`{name}` is as {label} stores it, {shape}", "`b` is the bias." if "b" in program.inputs else ""
    if written and written.loader:
        end = f"{LOADER} gives it to the layer."
    end = end and f" {end}"
    if not steps:
        return f"{start}, and needs no rearranging.{end}"
    if not all(step.idiom in _IN_NUMPY for step in steps):
        return f"{start}. The lines that assign to it rebuild it, and need run only once for a checkpoint.{end}"
    expression = name
    for step in steps:
        expression = _IN_NUMPY[step.idiom].format(x=expression, **step.fields)
    return f"{start}, and the code rearranges it. To do that once for a checkpoint, use {expression}.{end}"


def assumptions(problem: Problem) -> list[str]:
    """Generated indices stay in their own plane, so other ones are not tried."""
    if problem.operation.is_planewise:
        return []
    names = (operand.name for operand in problem.operation.operands if operand.moves is None)
    return [f"`{name}` are taken to be a max pool's: each points into its cell's own plane." for name in names]
