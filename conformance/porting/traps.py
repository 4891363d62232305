"""The translations that people try first, and why they fail."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from msgspec import structs

from conformance.adapters.api import Api
from conformance.adapters.call import Call, literal
from conformance.casefile.case import Case
from conformance.core.errors import InvalidCase
from conformance.core.operation import Operation
from conformance.core.param import REQUIRED
from conformance.core.problem import Output, Problem
from conformance.judge.bounds import Allowance
from conformance.judge.causes import Trial, fitting
from conformance.judge.planning import lowered
from conformance.lowering import catalog
from conformance.lowering.code import inlined
from conformance.lowering.direct import shape_as_given
from conformance.lowering.plan import Plan
from conformance.lowering.single_calls import uses_default_layout
from conformance.lowering.translation import lift
from conformance.operators import PARAMS
from conformance.operators.causes import sentence
from conformance.porting.differences import effect
from conformance.porting.records import Obvious, Trap
from conformance.porting.samples import reproduces
from conformance.porting.sides import label_of
from conformance.porting.source import Source
from conformance.porting.verifier import Verifier
from conformance.runner.session import Session

_ENOUGH_SHAPES = 6
"""For a trap that has failed at one of them."""
_THE_BIAS = "the bias"


class Attempts(NamedTuple):
    """What became of the obvious translations."""

    traps: Sequence[Trap] = ()
    some_hold: bool = False

    @property
    def verdict(self) -> Obvious:
        return "wrong" if self.traps else "right" if self.some_hold else "none"


def traps(verifier: Verifier, apis: Sequence[Api], port: Plan | None, label: str) -> Attempts:
    """Runs the obvious translations, and `port` without each argument that it had to add.

    `port` is right at the usual sizes. `label` is the source's.
    """
    case, found = _without_defaults(verifier.source.case), dict[Plan, Trap]()
    some_hold = False
    for plan in [verifier.unchanged] if verifier.unchanged else _obvious(case, verifier.session, apis):
        if port and _is_the_port(plan, port):
            some_hold = True
            continue
        trap = _as_trap(verifier, plan, label)
        some_hold = some_hold or (not trap and verifier.holds(_runnable(plan, case), case.input.shape))
        if trap and all(trap.why != known.why for known in found.values()):
            found[plan] = trap
    for name, value in added_arguments(case, port).items() if port else ():
        assert port
        without = _without(case, port, name)
        if trap := _as_trap(verifier, without, label):
            plan = next((plan for plan in found if _errs_likewise(plan, without, port)), without)
            trap = found.get(plan, trap)
            found[plan] = structs.replace(trap, needs=[*trap.needs, f"{name}={literal(value)}"])
    # Wrong windows are harder to notice than a wrong bias, so they come first.
    return Attempts(sorted(found.values(), key=lambda trap: trap.effect.startswith(_THE_BIAS)), some_hold)


def _is_the_port(plan: Plan, port: Plan) -> bool:
    """Whether the two are the same code, which has then been run already."""
    return inlined(plan).steps == inlined(port).steps


def _without_defaults(case: Case) -> Case:
    """Drops keywords that are at their defaults: `capture` and `import` spell out what the author may not have."""
    assert case.call
    kinds, arguments = catalog.find_api(case.call.api)[1].parameters, case.call.arguments
    said = tuple(
        (name, value) for name, value in arguments.keywords if name not in kinds or value != kinds[name].default
    )
    return replace(case, call=replace(case.call, arguments=replace(arguments, keywords=said)))


def _errs_likewise(plan: Plan, without: Plan, port: Plan) -> bool:
    """Whether the plan means what the port comes to mean without one argument, in all that the argument decides."""
    if not (plan.meaning and without.meaning and port.meaning):
        return False
    ours, theirs, right = map(_settings, (plan.meaning, without.meaning, port.meaning))
    return all(ours.get(name) == value for name, value in theirs.items() if value != right.get(name))


def added_arguments(case: Case, plan: Plan) -> dict[str, Any]:
    """The optional arguments of a single call that answer to none of the source call's, and are not defaults."""
    assert case.call and case.operation
    if plan.via != "direct" or len(plan.calls) != 1:
        return {}
    written, api = (catalog.find_api(call.api)[1] for call in (case.call, plan.calls[0]))
    kinds, bound = api.all_parameters, api.bind(plan.calls[0])
    always = _always_meant(case.operation)
    added = {name: value for name, value in bound.items() if not always.intersection(kinds[name].means)}
    for theirs in (written.all_parameters[name] for name in written.bind(case.call)):
        alike = [name for name in added if set(kinds[name].means) & set(theirs.means)]
        # Of `pad_mode` and `padding`, only the one of its own kind answers to the source's `padding`.
        for name in [name for name in alike if type(kinds[name]) is type(theirs)] or alike:
            del added[name]
    return {name: value for name, value in added.items() if kinds[name].default not in (REQUIRED, value)}


def _always_meant(operation: Operation) -> set[str]:
    """The parameters that nobody would leave to a default, even where the source API implies them."""
    essential = (name for name, param in operation.parameters.items() if param.essential)
    return {"input", "op", "layout", "keepdims", *essential}


def _without(case: Case, plan: Plan, name: str) -> Plan:
    _, api = catalog.find_api(plan.calls[0].api)
    kept = {other: value for other, value in api.bind(plan.calls[0]).items() if other != name}
    return _with_call(case, plan, api, api.call(kept))


def _with_call(case: Case, plan: Plan, api: Api, call: Call) -> Plan:
    """Another call within the plan's glue. One that its API does not define has no meaning."""
    assert plan.meaning
    shape, meaning = shape_as_given(plan, case.input.shape), None
    with contextlib.suppress(InvalidCase):
        old, new = (lift(api, one, shape, case.input.dtype) for one in (plan.calls[0], call))
        if new.op == old.op:
            changes = {name: getattr(new, name) for name in new.parameters if getattr(new, name) != getattr(old, name)}
            # The call may be for more spatial axes than the meaning has. Those that the glue added come first.
            added = new.rank - plan.meaning.rank
            changes |= {name: entries[added:] for name, entries in new.lists().items() if name in changes}
            meaning = plan.meaning.but(**changes)
    return replace(plan, steps=(call,), meaning=meaning)


def _as_trap(verifier: Verifier, plan: Plan, label: str) -> Trap | None:
    """The plan as a trap, if it fails at a usual size."""
    session, source = verifier.session, verifier.source
    holds_at, fails_at = list[list[int]](), list[list[int]]()
    runnable = _runnable(plan, source.case)
    verifier.expect(runnable, source.usual[:_ENOUGH_SHAPES])
    for shape in source.usual:
        (holds_at if verifier.holds(runnable, shape) else fails_at).append(list(shape))
        if fails_at and len(holds_at) + len(fails_at) >= _ENOUGH_SHAPES:
            break
    for sample in source.at(tuple(fails_at[0])) if fails_at else ():
        seen = verifier.observe(runnable, sample)
        if not reproduces(seen.output, sample):
            answer = seen.output or seen.reason or str(seen.answers[0])
            if _lacks_kernel(session, answer):
                return None
            why = _why(plan, sample, answer, source, (label, label_of(session)))
            return Trap(
                str(plan.calls[0]), why, effect(sample, answer), fails_at, holds_at, refused=isinstance(answer, str)
            )
    return _other_bias(source.case, plan)


def _other_bias(case: Case, plan: Plan) -> Trap | None:
    """Layers are run with a bias of zero, so only their arguments show that one has a bias and the other none."""
    assert case.call
    layers = [(catalog.find_api(call.api)[1], call) for call in (case.call, plan.calls[0])]
    if not all(api.loading for api, _ in layers):
        return None
    source_has_one, plan_has_one = (api.has_bias(call) for api, call in layers)
    if source_has_one == plan_has_one:
        return None
    why = "it has no bias, and the source has one" if source_has_one else "it has a bias, and the source has none"
    outcome = f"{_THE_BIAS} is {'lost' if source_has_one else 'extra'}"
    return Trap(str(plan.calls[0]), why, outcome, fails_at=[list(case.input.shape)], holds_at=[])


def _runnable(plan: Plan, case: Case) -> Plan:
    """A layer is given its weights only in a plan that has a meaning."""
    return replace(plan, meaning=plan.meaning or case.operation)


def _lacks_kernel(session: Session, answer: Output | str) -> bool:
    """Whether the error says that this device has no kernel, which is no fault of the translation."""
    pattern = session.framework.no_kernel
    return bool(pattern and isinstance(answer, str) and re.search(pattern, answer))


def _obvious(case: Case, session: Session, apis: Sequence[Api]) -> Iterator[Plan]:
    """The arguments as they stand, or else carried over by meaning; and any lookalike that the API invites."""
    assert case.call and case.operation
    operation, (owner, written) = case.operation, catalog.find_api(case.call.api)
    if owner is session.framework and written.name in session.signatures:
        return
    given = {name for parameter in written.bind(case.call) for name in written.all_parameters[parameter].means}
    # People keep a layer a layer.
    apis = sorted(apis, key=lambda api: (api.applied is None) != (written.applied is None))
    apis = [api for api in apis if operation.op in api.ops]
    namesakes = [api for api in apis if _short(api) == _short(written)][:1]
    copies = (plan for api in namesakes for plan in _copied(api, case))
    carried = (
        plan
        for near in (operation, _without_flags(operation))
        for api in apis
        for plan in _carried(api, case, near, given)
    )
    if first := next(copies, None) or next(carried, None):
        yield first
    usual = next((api for api in apis if api.spatial in (None, operation.rank - 2)), None)
    for lookalike in operation.lookalikes(case.input.shape):
        changed = {name for name in operation.parameters if getattr(lookalike, name) != getattr(operation, name)}
        if usual and (first is None or _invites_a_word(usual, changed)):
            yield from _carried(usual, case, _without_flags(lookalike), given | changed)


def _short(api: Api) -> str:
    return api.name.rpartition(".")[2].lower()


def _without_flags(operation: Operation) -> Operation:
    """With every flag off, except the one that says how its weights are stored."""
    flags = (name for name, param in operation.parameters.items() if param.spelling == "flag")
    return operation.but(**{name: False for name in flags if name != "mirrored"})


def _invites_a_word(api: Api, names: set[str]) -> bool:
    """Whether one of these is required, or defaults to a word such as "valid", which makes people reach for another."""
    defaults = (kind.default for kind in api.parameters.values() if names.intersection(kind.means))
    return any(
        default is REQUIRED or any(str(default).lower() in PARAMS[name].words for name in names) for default in defaults
    )


def _copied(api: Api, case: Case) -> Iterator[Plan]:
    assert case.call and case.operation
    call = replace(case.call, api=api.name)
    with contextlib.suppress(InvalidCase):
        meaning = lift(api, call, case.input.shape, case.input.dtype)
        takes_them = all(
            operand.shape(meaning, case.input.shape) == case.others[operand.name].shape
            for operand in meaning.operator.operands
        )
        if takes_them and (meaning.layout == case.operation.layout or not meaning.has_channels):
            yield Plan.of(call, meaning)


def _carried(api: Api, case: Case, operation: Operation, given: set[str]) -> Iterator[Plan]:
    """The call that says only what the source call said, and leaves the rest to the target's defaults."""
    literal_plans = (plan for plan in lowered(api, replace(case, operation=operation)) if plan.meaning == operation)
    for plan in sorted(literal_plans, key=lambda plan: not uses_default_layout(plan, [api]))[:1]:
        meant, kinds, bound = given | _always_meant(operation), api.all_parameters, api.bind(plan.calls[0])
        said = {name: bound[name] for name in bound if kinds[name].default is REQUIRED or {*kinds[name].means} & meant}
        yield _with_call(case, plan, api, api.call(said))


def _why(plan: Plan, sample: Trial, answer: Output | str, source: Source, labels: tuple[str, str]) -> str:
    if isinstance(answer, str):
        return f"{labels[1]} refuses it"
    if plan.meaning is None:
        return f"{labels[1]} does not define it"
    ours, theirs = map(_settings, (sample.problem.operation, plan.meaning))
    names = [name for name in ours if name != "bias" and literal(ours[name]) != literal(theirs.get(name))]
    if "padding" in names and _widths(plan.meaning, sample) == _widths(sample.problem.operation, sample):
        names.remove("padding")
    reasons = []
    if names:
        if "padding" in names and theirs["padding"] == "same":
            theirs["padding"] = f"same (here {_widths(plan.meaning, sample)})"
        means, meant = (", ".join(f"{name}={side.get(name)}" for name in names) for side in (theirs, ours))
        reasons.append(f"it means {means}, and the source means {meant}")
    own = next(fitting(Trial(Problem(plan.meaning, sample.problem.operands), answer, Allowance(both_round=True))), None)
    hypothesis = source.hypothesis_for([sample.problem.x.shape])
    for label, cause, other in ((labels[0], hypothesis, own), (labels[1], own, hypothesis)):
        if apart := [name for name in (cause.causes if cause else []) if not other or name not in other.causes]:
            reasons.append(f"{label} {sentence(apart)}")
    return "; ".join(reasons) or "it differs in a way that no known cause explains"


def _settings(operation: Operation) -> dict[str, Any]:
    """Every parameter that bears on the answer, also those that only native calls have."""
    return {name: param.spelt(getattr(operation, name)) for name, param in operation.parameters.items()}


def _widths(operation: Operation, sample: Trial) -> list[list[int]] | None:
    try:
        return [list(pair) for pair in operation.widths(sample.problem.x.shape)]
    except InvalidCase:
        return None
