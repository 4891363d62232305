"""Ports every case of a file, as the layers of one model."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from msgspec import structs

from conformance.adapters.framework import Framework
from conformance.casefile.build import native_case
from conformance.casefile.case import Case
from conformance.core.errors import BadInput
from conformance.porting.chains import port_chain
from conformance.porting.layouts import turn_to
from conformance.porting.records import CasePort, PortRecord
from conformance.porting.search import Found, search
from conformance.porting.sessions import PortSessions, titled
from conformance.porting.source import Source, measure
from conformance.porting.written import Written
from conformance.programs import catalog
from conformance.workers.planning import lowered
from conformance.workers.together import in_parallel

_LARGE_CELLS, _SMALL_BATCH = 1 << 16, 1


@dataclass(frozen=True)
class Wishes:
    """What the user asks of every port."""

    sizes: range | None = None
    layout: str | None = None
    within: str = ""
    layer: bool = False
    gradients: bool = False
    without_state: bool = False


def source_of(case: Case) -> Framework | None:
    """None for a neutral case, whose numbers are the reference's."""
    return catalog.find_api(case.calls[0].api)[0] if case.calls else None


def port_case(case: Case, sessions: PortSessions, wishes: Wishes, usual_layout: str | None = None) -> Found:
    """`case` is valid. `usual_layout` is that of the model's other layers."""
    owner = source_of(case)
    framework, origin = owner or catalog.framework("reference"), sessions.origins.get(owner.name) if owner else None
    if case.links:
        if wishes.layout and any(turn_to(wishes.layout, framework, link, usual_layout)[0] for link in case.links):
            raise BadInput(f"a chain is ported in its own layout only: for {wishes.layout}, port its calls one by one")
        as_function = replace(wishes, layer=False, layout=None, without_state=True)
        return port_chain(case, origin, sessions.target, lambda link: port_case(link, sessions, as_function))
    if owner is None:
        program = next(
            (program for api in framework.apis for program in lowered(api, case) if not program.before), None
        )
        if program is None:
            raise BadInput("no call of the reference spells the case")
        case = native_case(case.id, program.calls[0], case.input, case.others)
    turn, note = turn_to(wishes.layout, framework, case, usual_layout) if wishes.layout else (None, "")
    source = measure(framework, case, origin, wishes.sizes, turn) if owner else Source(case, wishes.sizes, turn=turn)
    source.notes += filter(None, [note, f"The port takes and gives {wishes.layout} tensors." if turn else ""])
    return search(
        framework,
        source,
        origin,
        sessions.target,
        within=wishes.within,
        unprepared=sessions.unprepared,
        layer=wishes.layer,
        gradients=wishes.gradients,
        without_state=wishes.without_state,
    )


def port_cases(
    cases: Sequence[Case], workers: Sequence[PortSessions], wishes: Wishes, progress: Callable[[int], None]
) -> list[tuple[CasePort, Written | None]]:
    """Starts the workers, shares the cases out among them, and closes them. `progress` is told how many are done."""
    layouts = Counter(case.operation.layout for case in cases if case.operation and case.operation.has_channels)
    usual = next(iter(layouts)) if len(layouts) == 1 else None
    ported: dict[int, tuple[CasePort, Written | None]] = {}

    def work(first: int, sessions: PortSessions) -> None:
        for number in range(first, len(cases), len(workers)):
            ported[number] = _port_layer(cases[number], sessions, wishes, usual)
            progress(len(ported))

    in_parallel([(sessions, partial(work, first, sessions)) for first, sessions in enumerate(workers)], len(workers))
    return [ported[number] for number in range(len(cases))]


def _port_layer(
    case: Case, sessions: PortSessions, wishes: Wishes, usual: str | None
) -> tuple[CasePort, Written | None]:
    """A case that cannot be ported is not verified, and stops no other."""
    try:
        found = port_case(_lightened(_portable(case)), sessions, wishes, usual)
    except BadInput as error:
        found = Found(_refused(case, sessions, str(error)), None)
    fields = structs.asdict(found.port)
    fields["notes"] = [*([case.note] if case.note and not case.lacks else []), *found.port.notes]
    fields["lacks"] = case.lacks
    fields["shape"] = [*case.input.shape[:1], *found.port.shape[1:]]
    return CasePort(**fields, case=case.id, origin=list(case.places), layers=list(case.layers)), found.written


def _portable(case: Case) -> Case:
    if case.unsupported:
        raise BadInput(case.unsupported)
    if case.invalid or case.operation is None:
        raise BadInput(f"the case has no answer: {case.invalid}")
    if case.quantized:
        raise BadInput("the case is quantised, and a port is written for floats: port the model before it is quantised")
    if case.conventions:
        raise BadInput("the case names conventions, so it is no framework's call: port the call itself")
    return case


def _lightened(case: Case) -> Case:
    """With a smaller batch where the input is large. Every image of a batch takes the same path."""
    (batch, *rest), operation = case.input.shape, case.operation
    assert operation
    has_batch = not operation.missing_axes and 0 not in operation.moving_axes and len(rest) > 1
    if not case.call or not has_batch or batch <= _SMALL_BATCH or batch * math.prod(rest) <= _LARGE_CELLS:
        return case
    smaller = replace(case.input, shape=(_SMALL_BATCH, *rest), values=None, file=None)
    lighter = native_case(case.id, case.call, smaller, opset=case.opset, follows_size=case.follows_size)
    return lighter if lighter.operation == operation and not lighter.invalid else case


def _refused(case: Case, sessions: PortSessions, reason: str) -> PortRecord:
    owner = source_of(case)
    return PortRecord(
        code="",
        verified=False,
        verified_against="framework" if owner else "reference",
        reason=reason,
        call="; ".join(map(str, case.calls)) or case.op,
        source=(owner or catalog.framework("reference")).label,
        target=titled(sessions.target),
        shape=list(case.input.shape),
        dtype=case.input.dtype,
        holds_for="No size was verified.",
    )
