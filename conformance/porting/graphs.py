"""A program as one graph that can be saved and shipped, for a framework whose dialect has a `graph`.

That dialect's calls and glue add nodes to a graph. Its further idioms:

    graph_start      statements that begin a graph
    graph_input {name} {dtype} {shape}      an input, given expressions for the last two. A size of None is left open
    graph_end {outputs}      the finished model
    graph_run {model} {inputs}      runs it on NumPy arrays, given as keywords
    define NAME      a definition, for code that uses NAME
"""

from conformance.casefile.case import Case
from conformance.porting.written import BUILDER, Written
from conformance.programs.printer import Printer, definitions_for
from conformance.programs.program import LAYER, Program
from conformance.workers.session import Session

_ONE_SHAPE = "The graph depends on the input's shape, so each serves one: pass yours as `shape` when you build it."


def as_graph(session: Session, case: Case, program: Program) -> Written:
    """Its sizes are open, unless a step reads them. Weights are stored in it if they are given, and an input if not."""
    dialect, shape, dtype = session.dialect.graph, case.input.shape, case.input.dtype
    assert dialect
    idioms, steps = dialect.idioms, Printer(session.framework, dialect).lines(program.inlined())
    reads_shape = any("x.shape" in step for step in steps)
    sizes = "shape" if reads_shape else str([None] * len(shape))
    # Each parameter of the builder, with its default and with what `ported` passes.
    parameters = {"shape": (str(shape), "x.shape")} if reads_shape else {}
    inputs = ["x"]
    lines = [idioms["graph_start"], "x = " + idioms["graph_input"].format(name="x", dtype=repr(dtype), shape=sizes)]
    for operand in program.operands:
        name, own_shape = operand.name, case.others[operand.name].shape if operand.moves else sizes
        declared = idioms["graph_input"].format(name=name, dtype=repr(operand.dtype or dtype), shape=own_shape)
        if operand.moves:
            parameters[name] = ("None", name)
            lines.append(f"{name} = {declared} if {name} is None else {name}")
        else:
            inputs.append(name)
            lines.append(f"{name} = {declared}")
    ending = idioms["graph_end"].format(outputs=", ".join(program.outputs))
    body = (*lines, *steps, f"return {ending}")
    model = f"{BUILDER}({', '.join(passed for _, passed in parameters.values())})"
    use = idioms["graph_run"].format(model=LAYER, inputs=", ".join(f"{name}={name}" for name in inputs))
    return Written(
        header=dialect.imports,
        shared=tuple(definitions_for(idioms, (*body, use))),
        parameters=", ".join(f"{name}={default}" for name, (default, _) in parameters.items()),
        body=body,
        building=model,
        use=use,
        steps=tuple(steps),
        notes=(_ONE_SHAPE,) if reads_shape else (),
    )
