"""Scripts that show a route's fault with nothing but the route's own packages."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from conformance.adapters.framework import Dialect
from conformance.core.dtypes import Array, dtype_name
from conformance.judge.judge import Judgement
from conformance.lowering import code, exported
from conformance.runner.routed import RoutedSession
from conformance.runner.session import Observation, Request

_PRINTED_CELLS = 4096
_LONGEST_MODEL = 6000
"""In characters."""

Spell = Callable[[str, Array], list[str]]
"""Statements that give a name an array's numbers."""


def route_script(session: RoutedSession, judgement: Judgement, operands: Mapping[str, Array], spell: Spell) -> str:
    """It prints the framework's own answer, then the route's. A runtime's fault needs only a short model."""
    request = Request(judgement.plan, operands, repeats=1)
    arrays = session.arranged(request)
    is_short = all(array.size <= _PRINTED_CELLS for array in arrays.values())
    showing = (
        "def show(title, outputs):\n"
        "    for y in outputs:\n"
        f"        print(title, y.dtype, y.shape{', y.tolist()' if is_short else ''})\n"
    )
    alone = _on_the_runtime(session, request, showing, spell) if judgement.blame == "runtime" and is_short else None
    return alone or _through_the_route(session, request, arrays, showing, spell)


def _through_the_route(
    session: RoutedSession, request: Request, arrays: Mapping[str, Array], showing: str, spell: Spell
) -> str:
    plan, dialect, route = request.plan, session.dialect, session.route
    names, opset = exported.input_names(plan), session.target.options.opset
    lines = [line for name, array in arrays.items() for line in spell(name, array)]
    lines += [f"arrays = [{', '.join(names)}]"] if route.runtime else []
    lines += [*exported.conversions(session.exporter, dialect, plan), "", ""]
    lines += [exported.definitions(session.framework, dialect, plan, dtype_name(request.operands["x"])), ""]
    lines += [
        "def as_arrays(result):",
        "    outputs = result if isinstance(result, (tuple, list)) else [result]",
        f"    return [y if isinstance(y, np.ndarray) else {dialect.to_numpy.format(x='y')} for y in outputs]",
        "\n",
        showing,
    ]
    exporting = f"export(function, inputs, members, {opset})"
    calling = "as_arrays(backward({})[0])" if plan.gradient else "as_arrays({}(*inputs))"
    routed = f"load({exporting})(*arrays)" if route.runtime else calling.format(exporting)
    own = f'show("expected:", {calling.format("function")})'
    ending = [own] if session.unrouted.output(plan, request.operands) else ["# expected: an error"]
    ending.append(f'show("actual:  ", {routed})')
    environment = {name: value for step in route.steps for name, value in step.environment.items()}
    steps = "\n\n".join(map(exported.step_source, route.steps))
    prepared = replace(dialect, environment={**dialect.environment, **environment})
    return exported.with_imports_once(code.script(prepared, "\n\n".join([steps, "\n".join(lines)]), "\n".join(ending)))


def _on_the_runtime(session: RoutedSession, request: Request, showing: str, spell: Spell) -> str | None:
    graph, runtime = session.run(request).graph, session.route.runtime
    wanted = session.unrouted.output(replace(request.plan, after=()), request.operands)
    reply = session.read_graph("as_text", graph) if graph else {}
    text = "" if isinstance(reply, Observation) else reply.get("text", "")
    if not runtime or not wanted or not text or len(text) > _LONGEST_MODEL or "'''" in text:
        return None
    names = exported.input_names(request.plan)
    lines = [
        f"# As {session.exporter.title} wrote it.",
        f"model = onnx.parser.parse_model(r'''\n{text.strip()}\n''')",
        *(line for name, array in zip(names, session.inputs(request), strict=True) for line in spell(name, array)),
        f'show("actual:", load(model.SerializeToString())({", ".join(names)}))',
        *(f"# expected: {y.dtype} {y.shape} {y.tolist()}" for y in wanted if y is not None),
    ]
    dialect = Dialect("import onnx.parser", environment=runtime.environment)
    source = code.script(dialect, f"{exported.step_source(runtime)}\n\n{showing}", "\n".join(lines))
    return exported.with_imports_once(source)
