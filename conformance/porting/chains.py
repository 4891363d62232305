"""Ports a chain: each call by itself, and then all together, kept apart if the target would fuse them wrongly."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from msgspec import structs

from conformance.casefile.case import Case
from conformance.casefile.fills import problem_of
from conformance.core.dtypes import Shape
from conformance.core.errors import InvalidCase
from conformance.core.probe import NEGATIVE, PRECISE
from conformance.judge.answers import observed
from conformance.judge.hypotheses import Trial
from conformance.judge.open_sizes import other_shapes
from conformance.operators.chain import Chain
from conformance.operators.probing import probed
from conformance.operators.recipes.pieces import Glue, let
from conformance.porting.forms import with_header
from conformance.porting.limits import spelt_shapes
from conformance.porting.open_sizes import open_export
from conformance.porting.records import PortRecord, Trap
from conformance.porting.samples import Question, reproduces
from conformance.porting.search import Found
from conformance.porting.sessions import label_of
from conformance.porting.written import BUILDER, Written
from conformance.programs.printer import function, returning
from conformance.programs.program import LAYER, Program
from conformance.workers import planning
from conformance.workers.observing import Observer
from conformance.workers.session import Session

_KEPT_APART = "The calls are kept apart by cutting x in two and joining it again, as together they come out wrong."


def port_chain(case: Case, origin: Session | None, session: Session, port_link: Callable[[Case], Found]) -> Found:
    """`origin` runs the source's framework, if that is installed."""
    chain = case.operation
    assert isinstance(chain, Chain)
    links, samples = list(map(port_link, case.links)), list(_samples(case, origin))
    record = _unverified(case, [link.port for link in links])
    if reason := next((link.port.reason for link in links if not link.port.verified), "") or _lacking(case, samples):
        return Found(structs.replace(record, reason=reason), None)
    programs = [link.program for link in links if link.program]
    holding = []
    for between in _separators(session):
        program = Program.chained(programs, chain, between)
        runnable = _written(session, program).runnable(program)
        if all(_holds(one, runnable, samples) for one in dict.fromkeys((session.unrouted, session))):
            opened = open_export(session, runnable, samples)
            holding.append((bool(opened and opened.trouble), between, program, opened))
            if not holding[-1][0]:
                break
    if not holding:
        reason = f"each call has a port, but together they do not give the source's numbers on {label_of(session)}"
        return Found(structs.replace(record, reason=reason), None)
    _, between, program, opened = min(holding, key=lambda one: one[0])
    written, shapes = _written(session, program), list(dict.fromkeys(sample.problem.x.shape for sample in samples))
    record = structs.replace(
        record,
        code=with_header(session, [written.header], session.printer.ported(program), [case.input.dtype]),
        layer=with_header(session, [written.header], written.definitions(), [case.input.dtype]),
        steps=list(written.steps),
        api=program.api,
        verified=True,
        holds_for=opened.holds_for
        if opened and opened.trouble
        else f"Only tried at {spelt_shapes(shapes, len(shapes))}.",
        holds_at=list(map(list, shapes)),
        obvious="wrong" if between else "none",
        traps=[_fused(session, Program.chained(programs, chain), shapes[0])] if between else [],
        notes=[*case.assumptions, *([_KEPT_APART] if between else [])],
    )
    return Found(record, written)


def _unverified(case: Case, links: Sequence[PortRecord]) -> PortRecord:
    """The chain's record before its code is tried. What was found of any of its calls holds for the chain too."""
    differing = next((link for link in links if link.gradient == "differs"), None)
    return PortRecord(
        code="",
        verified=False,
        verified_against="framework" if all(link.verified_against == "framework" for link in links) else "reference",
        call="; ".join(map(str, case.calls)),
        source=links[0].source,
        target=links[0].target,
        shape=list(case.input.shape),
        dtype=case.input.dtype,
        holds_for="No size was verified.",
        source_erratic_at=links[0].source_erratic_at,
        gradient="differs" if differing else "unchecked",
        gradient_note=differing.gradient_note if differing else "The gradient of the whole chain was not checked.",
        still_differs=list(dict.fromkeys(sentence for link in links for sentence in link.still_differs)),
        differs_with=list(dict.fromkeys(kind for link in links for kind in link.differs_with)),
        settings=list(dict.fromkeys(sentence for link in links for sentence in link.settings)),
    )


def _fused(session: Session, plain: Program, shape: Shape) -> Trap:
    why, effect = f"{label_of(session)} fuses the calls", "together they give other numbers"
    return Trap(
        call=session.printer.one_line(plain), why=why, effect=effect, refused=False, fails_at=[list(shape)], holds_at=[]
    )


def _samples(case: Case, origin: Session | None) -> Iterator[Trial]:
    """At the case's shape first. Negative numbers show a pad that is lost before a max."""
    given = problem_of(case)
    [program] = planning.programs_for(origin, case) if origin else [None]
    others = [] if case.follows_size else other_shapes(given.x.shape, given.operation.open_axes)
    for shape in (given.x.shape, *others):
        for probe in (PRECISE, NEGATIVE):
            try:
                problem = probed(given.on(np.zeros(shape, given.x.dtype)), probe)
                answer = problem.answer()
            except InvalidCase:
                continue
            if origin and isinstance(program, Program):
                if (seen := observed(Observer(origin), program, problem).answer) is None:
                    continue
                answer = seen
            yield Question(problem, probe).answered(answer)


def _lacking(case: Case, samples: Sequence[Trial]) -> str:
    has_answer = samples and samples[0].problem.x.shape == case.input.shape
    return "" if has_answer else "the source has no steady answer to the chain"


def _separators(session: Session) -> Iterator[tuple[Glue, ...]]:
    """An optimiser removes what plainly does nothing, such as adding 0."""
    yield ()
    if joining := session.dialect.idioms.get("concatenate"):
        yield (let("x", joining.format(parts="x[..., :1], x[..., 1:]", axis=-1)),)


def _holds(session: Session, program: Program, samples: Sequence[Trial]) -> bool:
    observer = Observer(session)
    return all(reproduces(observed(observer, program, one.problem).answer, one) for one in samples)


def _written(session: Session, program: Program) -> Written:
    """A function of the input and any weights."""
    lines = returning(session.printer.statements(program), program.outputs)
    return Written(
        header=session.dialect.imports,
        imports=tuple(session.printer.api_imports(program)),
        body=(function(LAYER, program.inputs, lines), "", f"return {LAYER}"),
        building=f"{BUILDER}()",
        use=f"{LAYER}({', '.join(program.inputs)})",
        steps=tuple(lines),
    )
