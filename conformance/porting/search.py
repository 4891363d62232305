"""Ports a call to another framework: the shortest code that is seen to give the source's own numbers."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from conformance.adapters.api import Api
from conformance.adapters.framework import Framework
from conformance.casefile.case import Case
from conformance.core.dtypes import Shape
from conformance.lowering import code
from conformance.lowering.plan import Plan
from conformance.operators.causes import sentence
from conformance.porting.arguments import changes
from conformance.porting.candidates import best_plans
from conformance.porting.differences import still_differs
from conformance.porting.forms import FUNCTION, Form, forms, with_header
from conformance.porting.gradients import GradientCheck, compare, some_shapes
from conformance.porting.limits import spelt_shapes
from conformance.porting.operands import assumptions, rearranging
from conformance.porting.records import Port, Shorter
from conformance.porting.settings import dependence, unprepared_failure
from conformance.porting.sides import label_of, titled
from conformance.porting.source import Source, measure
from conformance.porting.traps import Attempts, traps
from conformance.porting.verifier import ALL, Coverage, Verifier
from conformance.porting.written import Written
from conformance.runner.routed import RoutedSession
from conformance.runner.session import Session


class Found(NamedTuple):
    port: Port
    written: Written | None
    """The parts of its layer or graph, if it has one."""


def port(
    framework: Framework,
    case: Case,
    origin: Session | None,
    session: Session,
    *,
    sizes: range | None = None,
    **options: Any,
) -> Port:
    """`case` holds a valid call of `framework`, which `origin` runs if it is installed. `session` is the target's.

    With `sizes`, the code must hold at those, and need not at others. The options are those of `search`.
    """
    return search(framework, measure(framework, case, origin, sizes), origin, session, **options).port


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
) -> Found:
    """Finds and verifies code that gives the answers of `source` on `session`, which is the target's.

    With `within`, such as `tf.keras`, the port keeps to that package's APIs for every operator that it has.
    `unprepared` is as in `Sides`. With `layer`, the port is the target's own kind of layer. With `gradients`, it
    is verified only if its gradient is the source's at every shape at which its output is.
    """
    case, verifier, apis = source.case, Verifier(session, source), _apis_within(session, within)
    preferred = forms(session, case, apis, layer=layer)
    best = partial(_best, preferred=preferred, apis=apis, unprepared=unprepared.get(session))
    form, plans, backward, passed_over = _chosen(verifier, best, framework.label, gradients=gradients)
    plan = plans[-1] if plans else None
    plainest = next((one for one in plans if not verifier.first_failure(form.runnable(one), source.usual)), plan)
    written, runnable = (form.written(plan), form.runnable(plan)) if plan else (None, None)
    measured = None if source.failure else runnable
    coverage = verifier.coverage(measured) if measured else Coverage([], [], "No size was verified.")
    reason = source.failure or _shortfall(verifier, runnable, framework.label)
    if gradients and backward and backward.verdict != "agrees":
        reason = reason or f"--gradients asks for the same gradient. {backward.sentence}"
    differences = still_differs(verifier, measured, framework.label) if measured else []
    hypothesis = source.hypothesis_for([case.input.shape, *coverage.holds_at])
    notes = [*case.warning.splitlines(), *source.notes, *passed_over, *assumptions(source.given.problem)]
    if plan and isinstance(session, RoutedSession):
        notes += ["The call survives the route as it is."] if plan is verifier.unchanged else []
        notes.append("The code is right without the route too. The route was given fixed shapes, and no open sizes.")
    if written:
        notes += written.notes
    elif plan and not all(form.is_optional for form, _ in preferred):
        notes.append(f"No {'graph' if session.dialect.graph else 'layer'} gave these numbers, so this is a function.")
    tried = Attempts() if source.failure else traps(verifier, apis, plainest, framework.label)
    reasons = changes(case, plan, (framework.label, label_of(session))) if plan else []
    found = Port(
        code=_standing_alone(verifier, form, plan, reasons) if plan else "",
        layer=_with_header(verifier, written.header, written.definitions(reasons)) if written else "",
        steps=_steps(verifier, form, plan) if plan else [],
        changes=reasons,
        verified=not reason,
        verified_against="framework" if source.live or source.failure else "reference",
        reason=reason,
        call=str(case.call),
        source=titled(origin) if origin else framework.label,
        target=titled(session),
        api=plan.api if plan else "",
        shape=list(case.input.shape),
        dtype=case.input.dtype,
        holds_for=coverage.holds_for,
        holds_at=list(map(list, coverage.holds_at)),
        fails_at=list(map(list, coverage.fails_at)),
        shorter=_shorter(verifier, form, plainest, plan) if plainest and plan and not reason else None,
        weights=rearranging(plan, source.given.problem, framework.label, written) if plan else "",
        conventions=hypothesis.causes if hypothesis else [],
        gradient=backward.verdict if backward else "unchecked",
        gradient_note=backward.sentence if backward else "",
        still_differs=[backward.sentence, *differences] if backward and backward.verdict == "differs" else differences,
        settings=_settings(verifier, measured, unprepared) if measured else [],
        obvious=tried.verdict,
        traps=list(tried.traps),
        notes=notes,
    )
    return Found(found, written)


def _apis_within(session: Session, package: str) -> list[Api]:
    inside = [api for api in session.apis if api.name.startswith(f"{package}.")]
    served = {op for api in inside for op in api.ops}
    return [*inside, *(api for api in session.apis if served.isdisjoint(api.ops))]


class _ChosenCode(NamedTuple):
    form: Form
    plans: list[Plan]
    backward: GradientCheck | None = None
    passed_over: Sequence[str] = ()
    """A sentence about shorter code that has the source's output, but not its gradient."""


def _chosen(
    verifier: Verifier, best: Callable[[Verifier], tuple[Form, list[Plan]]], label: str, *, gradients: bool
) -> _ChosenCode:
    """The best code; or other code that serves as many sizes, if only that has the source's gradient."""
    form, plans = best(verifier)
    if not plans or verifier.source.failure:
        return _ChosenCode(form, plans)
    runnable = form.runnable(plans[-1])
    backward = _gradient(verifier, runnable, label, everywhere=gradients)
    first = _ChosenCode(form, plans, backward)
    if backward.verdict != "differs":
        return first
    other_form, others = best(Verifier(verifier.session, verifier.source, gradients=True))
    if not others or (other_form is FUNCTION and form is not FUNCTION and not form.is_optional):
        return first
    other = other_form.runnable(others[-1])
    if verifier.text(other) == verifier.text(runnable):
        unsteady = f"{backward.sentence} It agreed on another try, so it varies from run to run."
        return first._replace(backward=GradientCheck("differs", unsteady))
    if verifier.first_failure(other, _served(verifier, runnable)):
        return first
    if (mended := _gradient(verifier, other, label, everywhere=gradients)).verdict != "agrees":
        return first
    lacking = f"{plans[-1].api.removeprefix('recipe:')} gives the same output, but was passed over. {backward.sentence}"
    return _ChosenCode(other_form, others, mended, [lacking.replace("The port ", "It ")])


def _best(
    verifier: Verifier, preferred: Sequence[tuple[Form, Sequence[Api]]], apis: Sequence[Api], unprepared: Session | None
) -> tuple[Form, list[Plan]]:
    """The first form that serves every size, or else the first that serves any. A plain function comes last."""
    partly = []
    for form, some in preferred:
        if plans := _plans(verifier, some, form, unprepared):
            if verifier.holds_everywhere(form.runnable(plans[-1])):
                return form, plans
            if not form.is_optional:
                partly.append((form, plans))
    return partly[0] if partly else (FUNCTION, _plans(verifier, apis, FUNCTION, unprepared))


def _plans(verifier: Verifier, apis: Sequence[Api], form: Form, unprepared: Session | None) -> list[Plan]:
    """Where the best code fails without the harness's preparations, other APIs may do as well and need none."""

    def needs_preparing(plan: Plan) -> bool:
        return bool(
            unprepared and unprepared_failure(form.runnable(plan), verifier.session, unprepared, verifier.source)
        )

    plans = best_plans(verifier, apis, form)
    if not plans or not needs_preparing(plans[-1]):
        return plans
    called = {call.api for call in plans[-1].calls}
    others = best_plans(verifier, [api for api in apis if api.name not in called], form)
    if not others or _length(others[-1]) > _length(plans[-1]):
        return plans
    return others if verifier.holds_everywhere(form.runnable(others[-1])) and not needs_preparing(others[-1]) else plans


def _served(verifier: Verifier, plan: Plan) -> list[Shape]:
    return [shape for shape in verifier.source.required if verifier.holds(plan, shape)]


def _gradient(verifier: Verifier, plan: Plan, label: str, *, everywhere: bool) -> GradientCheck:
    served = _served(verifier, plan)
    return compare(verifier, plan, served if everywhere else some_shapes(verifier.source, served), label)


def _length(plan: Plan) -> int:
    return len(code.inlined(plan).steps)


def _shortfall(verifier: Verifier, plan: Plan | None, label: str) -> str:
    """Why the plan is not what was asked for, or else the empty string."""
    source = verifier.source
    none_found = f"no {label_of(verifier.session)} code that was tried gives {label}'s numbers"
    if plan is None:
        hypothesis = source.hypothesis_for([source.case.input.shape])
        if hypothesis is None:
            return f"{none_found}, which depart from the definition in a way that no known cause explains"
        return f"{none_found}: it {sentence(hypothesis.causes)}" if hypothesis.causes else none_found
    if source.wanted and (failure := verifier.first_failure(plan, source.required)):
        sizes = f"every size from {source.wanted[0]} to {source.wanted[-1]}"
        return f"{none_found} at {sizes}: this code is wrong at {spelt_shapes([failure])}"
    return ""


def _shorter(verifier: Verifier, form: Form, plainest: Plan, chosen: Plan) -> Shorter | None:
    if _length(plainest) >= _length(chosen):
        return None
    holds_for = verifier.coverage(form.runnable(plainest)).holds_for
    if holds_for == ALL:
        # It was passed over for its gradient, and not for its sizes, so it is no shorter way to the same answers.
        return None
    return Shorter(_standing_alone(verifier, form, plainest), plainest.api, holds_for, _steps(verifier, form, plainest))


def _steps(verifier: Verifier, form: Form, plan: Plan) -> list[str]:
    if written := form.written(plan):
        return list(written.steps)
    return code.statements(verifier.session.framework, verifier.session.dialect, code.inlined(plan))


def _settings(verifier: Verifier, plan: Plan, unprepared: Mapping[Session, Session]) -> list[str]:
    source, session, found = verifier.source, verifier.session, []
    if session in unprepared:
        found += dependence("the port", plan, session, unprepared[session], source)
    # A source's warm-up is no concern of someone who is leaving it.
    if source.plan and source.session and source.session in unprepared and source.session.dialect.environment:
        found += dependence("your call", source.plan, source.session, unprepared[source.session], source)
    return found


def _standing_alone(verifier: Verifier, form: Form, plan: Plan, comments: Sequence[str] = ()) -> str:
    dialect, written = verifier.session.dialect, form.written(plan)
    text = verifier.text(written.runnable(plan, comments) if written else plan)
    before, start, function = text.rpartition("def ported(")
    decorator = dialect.decorator and f"{dialect.decorator}\n"
    return _with_header(verifier, written.header if written else dialect.imports, before + decorator + start + function)


def _with_header(verifier: Verifier, header: str, definitions: str) -> str:
    return with_header(verifier.session, [header], definitions, [verifier.source.case.input.dtype])
