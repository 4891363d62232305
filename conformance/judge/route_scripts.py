"""Scripts that show a route's fault with nothing but the route's own packages."""

from collections.abc import Mapping
from dataclasses import replace

from conformance.adapters.framework import Dialect
from conformance.core.dtypes import Array
from conformance.core.problem import Output
from conformance.judge.judgement import Judgement
from conformance.programs import exported
from conformance.programs.scripts import assigned, can_be_spelt, head, script
from conformance.workers.replies import Reply, Request
from conformance.workers.routed import RoutedSession
from conformance.workers.scripts import route_script_parts

_LONGEST_MODEL = 6000
"""In characters."""


def route_script(session: RoutedSession, judgement: Judgement, operands: Mapping[str, Array]) -> str:
    """It prints the framework's own answer, then the route's. A runtime's fault needs only a short model."""
    request = Request(judgement.program, operands, repeats=1, exported_at=judgement.exported_at)
    arrays = session.arranged(request)
    is_short = can_be_spelt(arrays.values())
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
    example = request.exported_at and session.arranged(request._replace(operands=request.exported_at))
    if example and all(example[name].shape == array.shape for name, array in arrays.items()):
        example = None
    parts = route_script_parts(session, request, arrays, example)
    own = f'show("expected:", {parts.own})'
    if request.program.quantized:
        own = f"# expected: {wanted.values.dtype} {wanted.values.shape} {wanted.values.tolist()}" if wanted else ""
    elif not session.unrouted.output(request.program, request.operands):
        own = ""
    ending = [*parts.exporting, own or "# expected: an error", f'show("actual:  ", {parts.routed})']
    return script(*parts.start, showing, "\n".join(ending))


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
