"""What a worker runs, as a file that needs nothing of ours."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from conformance.core.dtypes import Array
from conformance.operators.causes import MODIFIES_INPUT, NOT_ADJOINT, READS_OUTSIDE_INPUT, Cause
from conformance.programs import exported, scripts
from conformance.programs.printer import block, numpy_glue
from conformance.programs.program import Program
from conformance.programs.scripts import assigned, can_be_spelt
from conformance.results.records import Verdict
from conformance.results.tensors import MAX_CELLS
from conformance.workers.installation import Installation
from conformance.workers.memory import M_PERTURB, guarded
from conformance.workers.replies import Request
from conformance.workers.stray import GUARD, LITTER

_AMONG_GUARDS = f"""\
def operator(*tensors, plain=operator):
    return plain(*(to_shared_tensor(guarded(to_array(tensor), {GUARD})) for tensor in tensors))
"""
_WATCHING = """\
def operator(*tensors, plain=operator):
    print("input before:", *(to_array(tensor).tolist() for tensor in tensors))
    result = plain(*tensors)
    print("input after: ", *(to_array(tensor).tolist() for tensor in tensors))
    return result
"""
_LITTERING = f"""
import ctypes

# Unused memory holds zeros in a new process, which can hide this. With glibc, the next line has it hold other bytes.
getattr(ctypes.CDLL(None), "mallopt", lambda *_: None)({M_PERTURB}, {LITTER ^ 0xFF})
# What is printed may change from one run to the next."""
_DYING_AT_ONCE = """
import signal

# A framework's own handler can hang where a broken heap was the reason to abort.
signal.signal(signal.SIGABRT, signal.SIG_DFL)"""
_BY_DIFFERENCES = """\
# Each cell moves toward the wider of its gaps to the other numbers, so that it passes none of them.
differences = np.zeros(x.shape)
for at in np.ndindex(x.shape):
    gaps = np.append(x, 0).astype("float64") - x[at]
    up, down = gaps[gaps > 0].min(initial=1 / 32), gaps[gaps < 0].max(initial=-1 / 32)
    moved, step = x.copy(), (up if up >= -down else down) / 2
    moved[at] += step
    change = run_forward(moved{others})[0] - output[0]
    differences[at] = np.nansum(change * fitted(dy, change.shape)) / step
print("by finite differences of the forward pass:", (differences.round(3) + 0).tolist())"""


def call_script(
    installed: Installation,
    program: Program,
    operands: Mapping[str, Array],
    ending: Sequence[str] = (),
    *,
    repeat: bool = False,
    verdict: Verdict = "differs",
    declared: bool = False,
    causes: Sequence[Cause] = (),
    after: Sequence[Request] = (),
) -> str:
    """The program that the worker ran, with its operands, as a file that needs nothing of ours.

    It prints the answer, whose `values` and `indices` the lines of `ending` may use. It first makes the calls that
    a fault comes `after`, and holds whatever probe it takes to see the `verdict` and `causes`.
    """
    x, names = operands["x"], program.inputs
    lines = [line for name in names for line in assigned(name, operands[name])]
    # An unpooling has an operand named `indices`, which a second call needs again.
    indices = "_" if "indices" in names else "indices"
    results = f"values, {indices}, dtype, output" if program.gradient else f"values, {indices}, dtype"
    calling = [
        f"{results} = run({', '.join(f'{name}.copy()' for name in names)})",
        _printing(program, operands),
    ]
    lines += [_LITTERING] if verdict == "unstable" and installed.controls_memory else []
    lines += [_DYING_AT_ONCE] if verdict == "crash" else []
    lines += _repeated(calling) if repeat else calling
    lines += ending
    lines += ["", installed.dialect.declaring.replace("run(x)", f"run({', '.join(names)})")] if declared else []
    if NOT_ADJOINT in causes and x.size <= MAX_CELLS:
        lines += ["", _BY_DIFFERENCES.format(others="".join(f", {name}" for name in names[1:-1]))]
    definitions = [
        *(_earlier_call(installed, request) for request in after),
        installed.printer.runnable(program, x.dtype.name),
    ]
    probes = [inspect.getsource(guarded), _AMONG_GUARDS] if READS_OUTSIDE_INPUT in causes else []
    probes += [_WATCHING] if MODIFIES_INPUT in causes else []
    definitions += [installed.printer.conversions(x.dtype.name), *probes] if probes else []
    return scripts.script(scripts.head(installed.dialect), *definitions, "\n".join(lines))


def _repeated(lines: Sequence[str]) -> list[str]:
    """An erratic call may raise one time and answer the next, so an error does not end the loop."""
    attempt = [
        "try:",
        block(lines),
        "except Exception as error:",
        block(['print("raises", type(error).__name__, error)']),
    ]
    return ["for _ in range(4):", block(attempt)]


def _earlier_call(installed: Installation, request: Request) -> str:
    program, operands = request.program, request.operands
    source = installed.printer.runnable(program, operands["x"].dtype.name)
    lines = [
        "# Without this earlier call, the answer below is another.",
        *(line for name in program.inputs for line in assigned(name, operands[name])),
        "try:",
        f"    run({', '.join(program.inputs)})",
        "except Exception as error:",
        "    print(error)",
    ]
    return "\n".join([source, "", *lines, ""])


def _printing(program: Program, operands: Mapping[str, Array]) -> str:
    numbers = ", values.tolist()" if can_be_spelt(operands[name] for name in program.inputs) else ""
    indices = ", indices.tolist()" if program.has_indices and not program.gradient else ""
    return f"print(dtype, values.shape{numbers}{indices})"


class RouteScriptParts(NamedTuple):
    """A script for a route with an exporter, up to where it makes its calls."""

    start: list[str]
    """Its imports and definitions, in paragraphs."""
    exporting: list[str]
    """Lines that must come right before the calls."""
    own: str
    routed: str
    """Expressions for a list of NumPy arrays: the framework's own outputs, and the route's."""


def route_script_parts(
    installed: Installation,
    request: Request,
    arrays: Mapping[str, Array],
    example: Mapping[str, Array] | None = None,
) -> RouteScriptParts:
    """`arrays` are the operands as the calls take them. It exports on the `example`, if there is one."""
    program, dialect, route = request.program, installed.dialect, installed.target.route
    assert route and route.exporter
    exporter, names = route.exporter, exported.input_names(program)

    def giving(operands: Mapping[str, Array]) -> list[str]:
        lines = [line for name, array in operands.items() for line in assigned(name, array)]
        lines += [f"arrays = [{', '.join(names)}]"] if route.runtime else []
        return [*lines, *exported.conversions(exporter, dialect, program)]

    lines = [*giving(example or arrays), "", "", exported.definitions(installed.printer, program, request.dtype), ""]
    lines += [
        "def as_arrays(result):",
        "    outputs = result if isinstance(result, (tuple, list)) else [result]",
        f"    return [y if isinstance(y, np.ndarray) else {dialect.to_numpy.format(x='y')} for y in outputs]",
    ]
    opset, axes = installed.target.options.opset, installed.open_axes(request)
    model, exporting = f"export(function, inputs, members, {opset}{f', {axes}' if axes else ''})", list[str]()
    if example:
        model, exporting = "exported", [f"exported = {model}", "", "# At another size:", *giving(arrays)]
    calling = "as_arrays(backward({})[0])" if program.gradient else "as_arrays({}(*inputs))"
    environment = {name: value for step in route.steps for name, value in step.environment.items()}
    head = scripts.head(replace(dialect, environment={**dialect.environment, **environment}))
    return RouteScriptParts(
        [head, *map(exported.step_source, route.steps), "\n".join(lines)],
        exporting,
        own=calling.format("function"),
        routed=f"load({model})(*arrays)" if route.runtime else calling.format(model),
    )


def routed_call_script(installed: Installation, request: Request, ending: Sequence[str] = ()) -> str:
    """Like `call_script`, with the answer of a route that has an exporter."""
    program = request.program
    parts = route_script_parts(installed, request, exported.arranged(program, request.inputs))
    lines = [
        f"[{'x' if program.gradient else ', '.join(program.outputs)}] = {parts.routed}",
        *numpy_glue(program)[1],
        "values, dtype = x, x.dtype",
        _printing(program, request.inputs),
        *ending,
    ]
    return scripts.script(*parts.start, "\n".join(lines))
