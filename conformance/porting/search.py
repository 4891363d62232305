"""Ports a call to another framework: the shortest code that is seen to give the source's own numbers."""

import re
from collections.abc import Mapping
from dataclasses import replace

from conformance.adapters.api import Api
from conformance.adapters.framework import Framework
from conformance.casefile.case import Case
from conformance.lowering import code
from conformance.lowering.plan import Plan
from conformance.operators.causes import sentence
from conformance.porting.candidates import best_plans
from conformance.porting.differences import still_differs
from conformance.porting.limits import spelt_shapes
from conformance.porting.operands import assumptions, rearranging
from conformance.porting.records import Port, Shorter
from conformance.porting.settings import dependence, unprepared_failure
from conformance.porting.source import Source, measure
from conformance.porting.traps import traps
from conformance.porting.verifier import Coverage, Verifier
from conformance.runner.session import Session


def port(
    framework: Framework,
    case: Case,
    origin: Session | None,
    session: Session,
    *,
    sizes: range | None = None,
    within: str = "",
    unprepared: Mapping[Session, Session] = {},
) -> Port:
    """`case` holds a valid call of `framework`, which `origin` runs if it is installed. `session` is the target's.

    With `sizes`, the code must hold at those, and need not at others. With `within`, such as `tf.keras`, it
    keeps to that package's APIs for every operator that it has. `unprepared` is as in `Sides`.
    """
    source = measure(framework, case, origin, sizes)
    return port_measured(framework, case, source, origin, session, within=within, unprepared=unprepared)


def port_measured(
    framework: Framework,
    case: Case,
    source: Source,
    origin: Session | None,
    session: Session,
    *,
    within: str = "",
    unprepared: Mapping[Session, Session] = {},
) -> Port:
    """For a source that is measured once and ported to several targets."""
    verifier, apis = Verifier(session, source), _apis_within(session, within)
    plans = _plans(verifier, apis, unprepared.get(session))
    plan = plans[-1] if plans else None
    plainest = next((one for one in plans if verifier.first_failure(one, source.usual) is None), plan)
    measured = None if source.failure else plan
    coverage = verifier.coverage(measured) if measured else Coverage([], [], "No size was verified.")
    reason = source.failure or _shortfall(verifier, plan, framework.label)
    hypothesis = source.hypothesis_for([case.input.shape, *coverage.holds_at])
    return Port(
        code=_standing_alone(session, plan, case.input.dtype) if plan else "",
        verified=not reason,
        verified_against="framework" if source.live or source.failure else "reference",
        reason=reason,
        call=str(case.call),
        source=_titled(origin) if origin else framework.label,
        target=_titled(session),
        api=plan.api if plan else "",
        shape=list(case.input.shape),
        dtype=case.input.dtype,
        holds_for=coverage.holds_for,
        holds_at=list(map(list, coverage.holds_at)),
        fails_at=list(map(list, coverage.fails_at)),
        shorter=_shorter(verifier, plainest, plan) if plainest and plan and not reason else None,
        weights=rearranging(plan, source.given.problem, framework.label) if plan else "",
        conventions=hypothesis.causes if hypothesis else [],
        still_differs=still_differs(verifier, measured, framework.label) if measured else [],
        settings=_settings(verifier, measured, unprepared) if measured else [],
        traps=[] if source.failure else traps(verifier, apis, plainest, framework.label),
        notes=[*case.warning.splitlines(), *source.notes, *assumptions(source.given.problem)],
    )


def _titled(session: Session) -> str:
    return f"{session.framework.label} {session.facts['version']}"


def _apis_within(session: Session, package: str) -> list[Api]:
    inside = [api for api in session.apis if api.name.startswith(f"{package}.")]
    served = {op for api in inside for op in api.ops}
    return [*inside, *(api for api in session.apis if served.isdisjoint(api.ops))]


def _plans(verifier: Verifier, apis: list[Api], unprepared: Session | None) -> list[Plan]:
    """Where the best code fails without the harness's preparations, other APIs may do as well and need none."""
    session, source = verifier.session, verifier.source
    plans = best_plans(verifier, apis)
    if not plans or unprepared is None or not unprepared_failure(plans[-1], session, unprepared, source):
        return plans
    called = {call.api for call in plans[-1].calls}
    others = best_plans(verifier, [api for api in apis if api.name not in called])
    if not others or _length(others[-1]) > _length(plans[-1]) or not verifier.holds_everywhere(others[-1]):
        return plans
    return plans if unprepared_failure(others[-1], session, unprepared, source) else others


def _length(plan: Plan) -> int:
    return len(code.inlined(plan).steps)


def _shortfall(verifier: Verifier, plan: Plan | None, label: str) -> str:
    """Why the plan is not what was asked for, or else the empty string."""
    source = verifier.source
    none_found = f"no {verifier.session.framework.label} code that was tried gives {label}'s numbers"
    if plan is None:
        hypothesis = source.hypothesis_for([source.case.input.shape])
        if hypothesis is None:
            return f"{none_found}, which depart from the definition in a way that no known cause explains"
        return f"{none_found}: it {sentence(hypothesis.causes)}" if hypothesis.causes else none_found
    if source.wanted and (failure := verifier.first_failure(plan, source.required)):
        sizes = f"every size from {source.wanted[0]} to {source.wanted[-1]}"
        return f"{none_found} at {sizes}: this code is wrong at {spelt_shapes([failure])}"
    return ""


def _shorter(verifier: Verifier, plainest: Plan, chosen: Plan) -> Shorter | None:
    if _length(plainest) >= _length(chosen):
        return None
    text = _standing_alone(verifier.session, plainest, verifier.source.case.input.dtype)
    return Shorter(text, plainest.api, verifier.coverage(plainest).holds_for)


def _settings(verifier: Verifier, plan: Plan, unprepared: Mapping[Session, Session]) -> list[str]:
    source, session, found = verifier.source, verifier.session, []
    if session in unprepared:
        found += dependence("the port", plan, session, unprepared[session], source)
    # A source's warm-up is no concern of someone who is leaving it.
    if source.plan and source.session and source.session in unprepared and source.session.dialect.environment:
        found += dependence("your call", source.plan, source.session, unprepared[source.session], source)
    return found


def _standing_alone(session: Session, plan: Plan, dtype: str) -> str:
    """Without the harness's preparations and choice of device: the code runs wherever its input lies."""
    dialect = code.as_pasted(session.dialect)
    needed = dialect.idioms.get("setup_64_bit", "") if dtype.endswith("64") or "'float64'" in str(plan.steps) else ""
    function = f"{dialect.decorator}\n{code.ported(session.framework, session.dialect, plan)}".lstrip()
    text = code.script(replace(dialect, setup=needed), function, "").rstrip() + "\n"
    return text if re.search(r"\bnp\.", text) else text.replace("import numpy as np\n", "", 1)
