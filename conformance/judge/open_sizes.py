"""A call that is exported with its sizes left open, and then run at others."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from conformance.casefile.build import on_operands
from conformance.casefile.case import CaseInput
from conformance.casefile.fills import materialise
from conformance.comparing.answers import compare
from conformance.core.dtypes import Shape
from conformance.core.errors import BadInput, InvalidCase
from conformance.judge import blame
from conformance.judge.further_inputs import LARGE_CELLS
from conformance.judge.judgement import Judgement
from conformance.judge.prepared import PreparedCase
from conformance.operators.causes import FIXED_AT_EXPORT
from conformance.programs.program import Program
from conformance.results.changes import AT_OPEN_SIZES
from conformance.results.records import PASSING
from conformance.workers.replies import Reply, Request
from conformance.workers.routed import RoutedSession


def opened(prepared: PreparedCase, program: Program) -> Request | None:
    """The case's own call on its open export. A recipe's constants suit one shape, so it has none."""
    x = prepared.operands["x"]
    is_plain = all(link.via == "direct" for link in program.links or [program]) and not program.gradient
    if not is_plain or prepared.case.invalid or program.quantized or not 0 < x.size <= LARGE_CELLS:
        return None
    return Request(program, prepared.operands, repeats=1, exported_at=prepared.operands)


def at_open_sizes(
    session: RoutedSession, prepared: PreparedCase, judgement: Judgement, judge: Callable[[PreparedCase], Judgement]
) -> Judgement:
    """Given a match at the case's own size. `judge` judges the same program on another case."""
    if (request := opened(prepared, judgement.program)) is None:
        return judgement
    if (own := session.run(request)).output is None:
        return replace(judgement, reason=f"not tried at open sizes, as the route refuses those: {own.failure}")
    for other in (prepared, *_at_other_sizes(prepared, judgement.program)):
        asked = request._replace(operands=other.operands)
        if own.model and not own.model.takes(session.inputs(asked)[0].shape):
            continue  # It says that this size is fixed.
        reply = session.run(asked)
        judgement = replace(judgement, other_sizes=judgement.other_sizes + bool(reply.output and other is not prepared))
        if _departs(session, other, asked, reply) and (found := _judged(session, other, asked, judge)):
            said = f"exported at {_spelt(prepared)} with open sizes, and run at {_spelt(other)}"
            found = replace(found, reason="\n".join(filter(None, (said, found.reason))))
            output = judgement.output if found.verdict == "differs" else None
            return replace(
                found,
                output=output,
                other_sizes=judgement.other_sizes,
                exposed_by=AT_OPEN_SIZES,
                on_probe=(other.case, found),
            )
    return judgement


def _departs(session: RoutedSession, prepared: PreparedCase, request: Request, reply: Reply) -> bool:
    """Only an ONNX model says which sizes it takes, so any other may refuse."""
    wanted = session.unrouted.output(request.program, request.operands)
    if wanted is None or reply.output is None:
        return wanted is not None and reply.model is not None
    return not prepared.alike(request.program, wanted, reply.output)


def _judged(
    session: RoutedSession, prepared: PreparedCase, request: Request, judge: Callable[[PreparedCase], Judgement]
) -> Judgement | None:
    """None where the framework itself has no steady answer, or a new export is right."""
    fixed, program = judge(prepared), request.program
    if fixed.unrouted is None or (wanted := fixed.unrouted.output) is None:
        return None
    if fixed.verdict not in (*PASSING, "rejected"):
        return fixed
    if not _departs(session, prepared, request, reply := session.run(request._replace(afresh=True))):
        return None
    found = Judgement(
        program=program,
        verdict="differs" if reply.output else reply.death.verdict if reply.death else "rejected",
        output=reply.output,
        reason="" if reply.output else reply.failure,
        difference=reply.output and compare(prepared.problem(program), wanted, reply.output, prepared.allowance),
        unrouted=fixed.unrouted,
        model=reply.model,
        exported_at=request.exported_at,
    )
    found = blame.assigned(session, prepared, found)
    is_frozen = found.blame == "export" and prepared.operands is not request.exported_at
    return replace(found, causes=(FIXED_AT_EXPORT,)) if is_frozen else found


def _at_other_sizes(prepared: PreparedCase, program: Program) -> Iterator[PreparedCase]:
    problem = prepared.problem(program)
    for shape in other_shapes(problem.x.shape, problem.operation.open_axes):
        try:
            other = problem.on(materialise(CaseInput(shape, problem.dtype)))
            if all(other.output_shape()):
                yield PreparedCase(on_operands(replace(prepared.case, operation=problem.operation), other.operands))
        except (InvalidCase, BadInput):
            continue


def other_shapes(shape: Shape, axes: list[int]) -> list[Shape]:
    """Larger by half, by one and smaller by one, and then with another batch. A model may have fixed only that."""
    sized = [axis for axis in axes if axis] or axes
    changes: list[Callable[[int], int]] = [
        lambda size: size + size // 2 + 2,
        lambda size: size + 1,
        lambda size: size - 1,
    ]
    shapes = [tuple(change(size) if axis in sized else size for axis, size in enumerate(shape)) for change in changes]
    shapes += [(shape[0] + 1, *shape[1:])] if 0 in axes else []
    return [other for other in dict.fromkeys(shapes) if other != shape and min(other) > 0]


def _spelt(prepared: PreparedCase) -> str:
    return "x".join(map(str, prepared.case.input.shape))
