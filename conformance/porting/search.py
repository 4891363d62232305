"""Ports a call to another framework: the shortest code that is seen to give the source's own numbers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from conformance.adapters.api import Api
from conformance.adapters.framework import Framework
from conformance.core.dtypes import Shape
from conformance.operators.causes import names_of, sentence
from conformance.porting.arguments import changes
from conformance.porting.choice import best_code, length
from conformance.porting.differences import still_differs
from conformance.porting.forms import FUNCTION, Form, forms, with_header
from conformance.porting.gradients import GradientCheck, compare, some_shapes
from conformance.porting.limits import spelt_shapes
from conformance.porting.open_sizes import OpenExport, for_open_sizes, open_export
from conformance.porting.operands import assumptions, rearranging
from conformance.porting.records import PortRecord, Shorter
from conformance.porting.sessions import label_of, titled
from conformance.porting.settings import dependence, unprepared_failure
from conformance.porting.source import Source
from conformance.porting.traps import Attempts, traps
from conformance.porting.verifier import ALL, Coverage, Verifier
from conformance.porting.written import Written
from conformance.programs.program import Program
from conformance.programs.scripts import with_preparations
from conformance.workers.routed import RoutedSession
from conformance.workers.session import Session


class Found(NamedTuple):
    port: PortRecord
    written: Written | None
    """The parts of its layer or graph, if it has one."""
    program: Program | None = None


def search(
    framework: Framework,
    source: Source,
    origin: Session | None,
    session: Session,
    *,
    within: str = "",
    unprepared: Mapping[Session, Session] = {},
    layer: bool = False,
    gradients: bool = False,
    without_state: bool = False,
) -> Found:
    """Finds and verifies code that gives the answers of `source` on `session`, which is the target's.

    With `within`, such as `tf.keras`, the port keeps to that package's APIs for every operator that it has.
    `unprepared` is as in `PortSessions`. With `layer`, the port is the target's own kind of layer. With `gradients`, it
    is verified only if its gradient is the source's at every shape at which its output is. `without_state` rules
    out layers that hold weights.
    """
    case, verifier, apis = source.case, Verifier(session, source), _apis_within(session, within)
    apis = [api for api in apis if not (without_state and api.loading)]
    preferred = forms(session, case, apis, layer=layer)
    best = partial(best_code, preferred=preferred, apis=apis, unprepared=unprepared.get(session))
    form, programs, backward, passed_over = _chosen(verifier, best, framework.label, gradients=gradients)
    opened = _open_export(verifier, form.runnable(programs[-1])) if programs and not source.failure else None
    for other in for_open_sizes(session, source.given) if opened and opened.trouble else ():
        its_form = form if form.can_write(other) or not form.is_optional else FUNCTION
        candidate = its_form.runnable(other) if its_form.can_write(other) else None
        if candidate and verifier.holds_everywhere(candidate) and _open_export(verifier, candidate) == OpenExport(""):
            form, programs, opened, passed_over = its_form, [other], OpenExport(""), []
            backward = _gradient(verifier, candidate, framework.label, everywhere=gradients)
    program = programs[-1] if programs else None
    plainest = next((one for one in programs if not verifier.first_failure(form.runnable(one), source.usual)), program)
    written, runnable = (form.written(program), form.runnable(program)) if program else (None, None)
    measured = None if source.failure else runnable
    coverage = verifier.coverage(measured) if measured else Coverage([], [], "No size was verified.")
    if opened and opened.trouble and not case.follows_size:
        # What holds at each fixed size is still worth saying.
        coverage = replace(
            coverage, holds_for=f"{opened.holds_for} {'' if coverage.holds_for == ALL else coverage.holds_for}".strip()
        )
    reason = source.failure or _shortfall(verifier, runnable, framework.label)
    if gradients and backward and backward.verdict != "agrees":
        reason = reason or f"--gradients asks for the same gradient. {backward.sentence}"
    differences = still_differs(verifier, measured, framework.label) if measured else {}
    hypothesis = source.hypothesis_for([case.input.shape, *coverage.holds_at])
    erratic = (
        f"At {spelt_shapes(shapes, 3)}, {framework.label} {does}. No code can match that, so avoid those sizes."
        for does, shapes in source.erratic.items()
    )
    # The code must work as it is pasted, so it carries whatever of the harness's preparations it cannot do without.
    prepares = bool(
        measured and session in unprepared and unprepared_failure(measured, session, unprepared[session], source)
    )
    if written and prepares:
        written = replace(written, header=_header(session, written, prepares=True))
    notes = [*erratic, *case.assumptions, *source.notes, *passed_over, *assumptions(source.given.problem)]
    if program and isinstance(session, RoutedSession):
        notes += ["The call survives the route as it is."] if program is verifier.unchanged else []
        notes.append("The code is right without the route too.")
        if opened is None:
            notes.append("The route was given fixed shapes, and no open sizes.")
        elif not opened.trouble and not case.follows_size:
            notes.append("It holds when it is exported with open sizes too.")
    if written:
        notes += written.notes
    elif program and not all(form.is_optional for form, _ in preferred):
        notes.append(f"No {'graph' if session.dialect.graph else 'layer'} gave these numbers, so this is a function.")
    tried = Attempts() if source.failure else traps(verifier, apis, plainest, framework.label)
    reasons = changes(case, program, (framework.label, label_of(session))) if program else []
    found = PortRecord(
        code=_standing_alone(verifier, form, program, reasons, prepares=prepares) if program else "",
        layer=_with_header(verifier, written.header, written.definitions(reasons)) if written else "",
        steps=_steps(verifier, form, program) if program else [],
        changes=reasons,
        verified=not reason,
        verified_against="reference" if source.is_absent else "framework",
        reason=reason,
        call=str(case.call),
        source=titled(origin) if origin else framework.label,
        target=titled(session),
        api=program.api if program else "",
        shape=list(case.input.shape),
        dtype=case.input.dtype,
        holds_for=coverage.holds_for,
        source_erratic_at=[list(shape) for shapes in source.erratic.values() for shape in shapes],
        holds_at=list(map(list, coverage.holds_at)),
        fails_at=list(map(list, coverage.fails_at)),
        shorter=_shorter(verifier, form, plainest, program, prepares=prepares)
        if plainest and program and not reason
        else None,
        weights=rearranging(program, source.given.problem, framework.label, written) if program else "",
        conventions=names_of(hypothesis.causes) if hypothesis else [],
        gradient=backward.verdict if backward else "unchecked",
        gradient_note=backward.sentence if backward else "",
        still_differs=[
            *([backward.sentence] if backward and backward.verdict == "differs" else []),
            *differences.values(),
        ],
        differs_with=list(differences),
        settings=_settings(verifier, measured, unprepared) if measured else [],
        obvious=tried.verdict,
        traps=list(tried.traps),
        notes=notes,
    )
    return Found(found, written, program)


def _apis_within(session: Session, package: str) -> list[Api]:
    inside = [api for api in session.apis if api.name.startswith(f"{package}.")]
    served = {op for api in inside for op in api.ops}
    return [*inside, *(api for api in session.apis if served.isdisjoint(api.ops))]


class _ChosenCode(NamedTuple):
    form: Form
    programs: list[Program]
    backward: GradientCheck | None = None
    passed_over: Sequence[str] = ()
    """A sentence about shorter code that has the source's output, but not its gradient."""


def _chosen(
    verifier: Verifier, best: Callable[[Verifier], tuple[Form, list[Program]]], label: str, *, gradients: bool
) -> _ChosenCode:
    """The best code; or other code that serves as many sizes, if only that has the source's gradient."""
    form, programs = best(verifier)
    if not programs or verifier.source.failure:
        return _ChosenCode(form, programs)
    runnable = form.runnable(programs[-1])
    backward = _gradient(verifier, runnable, label, everywhere=gradients)
    first = _ChosenCode(form, programs, backward)
    if backward.verdict != "differs":
        return first
    with_gradients = Verifier(verifier.session, verifier.source, gradients=True)
    other_form, others = best(with_gradients)
    if not others or (other_form is FUNCTION and form is not FUNCTION and not form.is_optional):
        return first
    other = other_form.runnable(others[-1])
    if verifier.text(other) == verifier.text(runnable):
        if with_gradients.first_failure(other, _served(verifier, runnable)):
            return first
        unsteady = f"{backward.sentence} It agreed on another try, so it varies from run to run."
        return first._replace(backward=GradientCheck("differs", unsteady))
    if verifier.first_failure(other, _served(verifier, runnable)):
        return first
    if (mended := _gradient(verifier, other, label, everywhere=gradients)).verdict != "agrees":
        return first
    lacking = f"{programs[-1].name} gives the same output, but was passed over for its gradient. {backward.sentence}"
    return _ChosenCode(other_form, others, mended, [lacking])


def _open_export(verifier: Verifier, program: Program) -> OpenExport | None:
    served = _served(verifier, program) if verifier.session.target.exporter else []
    return open_export(verifier.session, program, [one for shape in served for one in verifier.source.at(shape)])


def _served(verifier: Verifier, program: Program) -> list[Shape]:
    return [shape for shape in verifier.source.required if verifier.holds(program, shape)]


def _gradient(verifier: Verifier, program: Program, label: str, *, everywhere: bool) -> GradientCheck:
    served = _served(verifier, program)
    return compare(verifier, program, served if everywhere else some_shapes(verifier.source, served), label)


def _shortfall(verifier: Verifier, program: Program | None, label: str) -> str:
    """Why the program is not what was asked for, or else the empty string."""
    source = verifier.source
    none_found = f"no {label_of(verifier.session)} code that was tried gives {label}'s numbers"
    if program is None:
        hypothesis = source.hypothesis_for([source.case.input.shape])
        if hypothesis is None:
            return f"{none_found}, which depart from the definition in a way that no known cause explains"
        return f"{none_found}: it {sentence(hypothesis.causes)}" if hypothesis.causes else none_found
    if source.wanted and (failure := verifier.first_failure(program, source.required)):
        sizes = f"every size from {source.wanted[0]} to {source.wanted[-1]}"
        return f"{none_found} at {sizes}: this code is wrong at {spelt_shapes([failure])}"
    return ""


def _shorter(verifier: Verifier, form: Form, plainest: Program, chosen: Program, *, prepares: bool) -> Shorter | None:
    if length(plainest) >= length(chosen):
        return None
    holds_for = verifier.coverage(form.runnable(plainest)).holds_for
    if holds_for == ALL:
        # It was passed over for its gradient, and not for its sizes, so it is no shorter way to the same answers.
        return None
    return Shorter(
        _standing_alone(verifier, form, plainest, prepares=prepares),
        plainest.api,
        holds_for,
        _steps(verifier, form, plainest),
    )


def _steps(verifier: Verifier, form: Form, program: Program) -> list[str]:
    if written := form.written(program):
        return list(written.steps)
    return verifier.session.printer.lines(program.inlined())


def _settings(verifier: Verifier, program: Program, unprepared: Mapping[Session, Session]) -> list[str]:
    source, session, found = verifier.source, verifier.session, []
    if session in unprepared:
        found += dependence("the port", program, session, unprepared[session], source)
    # A source's warm-up is no concern of someone who is leaving it.
    if source.program and source.session and source.session in unprepared and source.session.dialect.environment:
        found += dependence("your call", source.program, source.session, unprepared[source.session], source)
    return found


def _standing_alone(
    verifier: Verifier, form: Form, program: Program, comments: Sequence[str] = (), *, prepares: bool
) -> str:
    dialect, written = verifier.session.dialect, form.written(program)
    function = verifier.session.printer.ported(
        written.runnable(program, comments) if written else program, dialect.decorator
    )
    return _with_header(verifier, _header(verifier.session, written, prepares=prepares), function)


def _header(session: Session, written: Written | None, *, prepares: bool) -> str:
    imports = written.header if written else session.dialect.imports
    return with_preparations(session.dialect, imports) if prepares else imports


def _with_header(verifier: Verifier, header: str, definitions: str) -> str:
    return with_header(verifier.session, [header], definitions, [verifier.source.case.input.dtype])
