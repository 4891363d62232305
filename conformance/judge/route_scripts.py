"""Scripts that show a route's fault with nothing but the route's own packages."""

from collections.abc import Mapping
from dataclasses import replace

from conformance.adapters.framework import Dialect
from conformance.core.dtypes import Array
from conformance.core.problem import Output
from conformance.judge.judgement import Judgement
from conformance.programs import exported
from conformance.programs.scripts import SPELT_CELLS, assigned, head, script
from conformance.workers.replies import Reply, Request
from conformance.workers.routed import RoutedSession

_LONGEST_MODEL = 6000
"""In characters."""


def route_script(session: RoutedSession, judgement: Judgement, operands: Mapping[str, Array]) -> str:
    """It prints the framework's own answer, then the route's. A runtime's fault needs only a short model."""
    request = Request(judgement.program, operands, repeats=1, exported_at=judgement.exported_at)
    arrays = session.arranged(request)
    is_short = all(array.size <= SPELT_CELLS for array in arrays.values())
    showing = (
        "def show(title, outputs):\n"
        "    for y in outputs:\n"
        f"        print(title, y.dtype, y.shape{', y.tolist()' if is_short else ''})\n"
    )
    alone = _on_the_runtime(session, request, showing) if judgement.blame == "runtime" and is_short else None
    wanted = judgement.unrouted.output if judgement.unrouted else None
    return alone or _through_the_route(session, request, arrays, showing, wanted)


def _through_the_route(
    session: RoutedSession, request: Request, arrays: Mapping[str, Array], showing: str, wanted: Output | None
) -> str:
    """For a quantised call, `wanted` is the reference's answer."""
    program, dialect, route = request.program, session.dialect, session.route
    names, opset = exported.input_names(program), session.target.options.opset

    def giving(operands: Mapping[str, Array]) -> list[str]:
        lines = [line for name, array in operands.items() for line in assigned(name, array)]
        lines += [f"arrays = [{', '.join(names)}]"] if route.runtime else []
        return [*lines, *exported.conversions(session.exporter, dialect, program)]

    example = request.exported_at and session.arranged(request._replace(operands=request.exported_at))
    if example and all(example[name].shape == array.shape for name, array in arrays.items()):
        example = None
    lines = [*giving(example or arrays), "", "", exported.definitions(session.printer, program, request.dtype), ""]
    lines += [
        "def as_arrays(result):",
        "    outputs = result if isinstance(result, (tuple, list)) else [result]",
        f"    return [y if isinstance(y, np.ndarray) else {dialect.to_numpy.format(x='y')} for y in outputs]",
        "\n",
        showing,
    ]
    axes = session.open_axes(request)
    exporting, ending = f"export(function, inputs, members, {opset}{f', {axes}' if axes else ''})", list[str]()
    if example:
        exporting, ending = "exported", [f"exported = {exporting}", "", "# At another size:", *giving(arrays)]
    calling = "as_arrays(backward({})[0])" if program.gradient else "as_arrays({}(*inputs))"
    routed = f"load({exporting})(*arrays)" if route.runtime else calling.format(exporting)
    own = f'show("expected:", {calling.format("function")})'
    if program.quantized:
        own = f"# expected: {wanted.values.dtype} {wanted.values.shape} {wanted.values.tolist()}" if wanted else ""
    elif not session.unrouted.output(program, request.operands):
        own = ""
    ending.append(own or "# expected: an error")
    ending.append(f'show("actual:  ", {routed})')
    environment = {name: value for step in route.steps for name, value in step.environment.items()}
    prepared = replace(dialect, environment={**dialect.environment, **environment})
    return script(head(prepared), *map(exported.step_source, route.steps), "\n".join(lines), "\n".join(ending))


def _on_the_runtime(session: RoutedSession, request: Request, showing: str) -> str | None:
    model, runtime = session.run(request).model, session.route.runtime
    wanted = session.unrouted.output(replace(request.program, after=()), request.operands)
    reply = session.read_graph("as_text", model) if model else {}
    text = "" if isinstance(reply, Reply) else reply.get("text", "")
    if not runtime or not wanted or not text or len(text) > _LONGEST_MODEL or "'''" in text:
        return None
    names = exported.input_names(request.program)
    lines = [
        f"# As {session.exporter.title} wrote it.",
        f"model = onnx.parser.parse_model(r'''\n{text.strip()}\n''')",
        *(line for name, array in zip(names, session.inputs(request), strict=True) for line in assigned(name, array)),
        f'show("actual:", load(model.SerializeToString())({", ".join(names)}))',
        *(f"# expected: {y.dtype} {y.shape} {y.tolist()}" for y in wanted if y is not None),
    ]
    dialect = Dialect("import onnx.parser", environment=runtime.environment)
    return script(head(dialect), exported.step_source(runtime), showing, "\n".join(lines))
