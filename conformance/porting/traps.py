"""The translations that people try first, and why they fail."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

from conformance.adapters.api import Api
from conformance.adapters.call import literal
from conformance.casefile.case import Case
from conformance.core.errors import InvalidCase
from conformance.core.operation import Operation
from conformance.core.param import REQUIRED
from conformance.core.problem import Output, Problem
from conformance.judge.bounds import Allowance
from conformance.judge.causes import Trial, fitting
from conformance.judge.planning import lowered
from conformance.lowering import catalog, code
from conformance.lowering.plan import Plan
from conformance.lowering.single_calls import uses_default_layout
from conformance.lowering.translation import lift
from conformance.operators import PARAMS
from conformance.operators.causes import sentence
from conformance.porting.records import Trap
from conformance.porting.samples import misses, reproduces
from conformance.porting.source import Source
from conformance.runner.session import Request, Session

_ALWAYS_MEANT = {"input", "op", "layout", "keepdims"}
"""Nobody would leave these, or an essential parameter, to a default, even where the source API implies them."""


def traps(case: Case, source: Source, label: str, session: Session) -> list[Trap]:
    found: dict[str, Trap] = {}
    for plan in _obvious(case, session):
        wrong: dict[tuple[int, ...], tuple[Trial, Output | str]] = {}
        for shape, samples in source.samples.items():
            for sample in samples:
                seen = session.run(Request(code.inlined(plan), sample.problem.operands, repeats=1))
                if not reproduces(seen.output, sample):
                    wrong[shape] = sample, seen.output or seen.reason or str(seen.answers[0])
                    break
        if wrong:
            sample, answer = next(iter(wrong.values()))
            why = _why(plan, sample, answer, source, (label, session.framework.label))
            held = [list(shape) for shape in source.samples if shape not in wrong]
            trap = Trap(str(plan.calls[0]), why, _effect(sample, answer), list(map(list, wrong)), held)
            found.setdefault(why, trap)
    return list(found.values())


def _obvious(case: Case, session: Session) -> Iterator[Plan]:
    """The arguments as they stand, or else carried over by meaning; and `same`, where a framework invites it."""
    assert case.call and case.operation
    operation, (owner, written) = case.operation, catalog.find_api(case.call.api)
    if owner is session.framework and written.name in session.signatures:
        return
    given = {name for parameter in written.bind(case.call) for name in written.all_parameters[parameter].means}
    # People keep a layer a layer.
    apis = sorted(session.apis, key=lambda api: (api.applied is None) != (written.applied is None))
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
        if usual and _invites_a_word(usual, changed):
            yield from _carried(usual, case, _without_flags(lookalike), given | changed)


def _short(api: Api) -> str:
    return api.name.rpartition(".")[2].lower()


def _without_flags(operation: Operation) -> Operation:
    return operation.but(**{name: False for name, param in operation.parameters.items() if param.spelling == "flag"})


def _invites_a_word(api: Api, names: set[str]) -> bool:
    """Whether one of these is required, or defaults to a word such as "valid", which makes people reach for another."""
    defaults = (kind.default for kind in api.parameters.values() if names.intersection(kind.means))
    return any(
        default is REQUIRED or str(default).lower() in {PARAMS[name].default for name in names} for default in defaults
    )


def _copied(api: Api, case: Case) -> Iterator[Plan]:
    assert case.call and case.operation
    call = replace(case.call, api=api.name)
    with contextlib.suppress(InvalidCase):
        meaning = lift(api, call, case.input.shape, case.input.dtype)
        if meaning.layout == case.operation.layout or not meaning.has_channels:
            yield Plan.of(call, meaning)


def _carried(api: Api, case: Case, operation: Operation, given: set[str]) -> Iterator[Plan]:
    """The call that says only what the source call said, and leaves the rest to the target's defaults."""
    literal_plans = (plan for plan in lowered(api, replace(case, operation=operation)) if plan.meaning == operation)
    for plan in sorted(literal_plans, key=lambda plan: not uses_default_layout(plan, [api]))[:1]:
        meant = given | _ALWAYS_MEANT | {name for name, param in operation.parameters.items() if param.essential}
        kinds, bound = api.all_parameters, api.bind(plan.calls[0])
        said = {name for name in bound if kinds[name].default is REQUIRED or {*kinds[name].means} & meant}
        call = api.call({name: bound[name] for name in said})
        shape = operation.full_shape(case.input.shape) if plan.before else case.input.shape
        for glue in plan.before:
            shape = tuple(shape[axis] for axis in glue.fields.get("axes", range(len(shape))))
        with contextlib.suppress(InvalidCase):
            meaning = lift(api, call, shape, case.input.dtype)
            # Its pads would be in the transposed order, and nothing was left to a default anyway.
            meaning = operation if len(said) == len(bound) else meaning.but(layout=operation.layout)
            yield replace(Plan.of(call, meaning), before=plan.before, after=plan.after)


def _why(plan: Plan, sample: Trial, answer: Output | str, source: Source, labels: tuple[str, str]) -> str:
    assert plan.meaning
    if isinstance(answer, str):
        return f"{labels[1]} refuses it"
    ours, theirs = sample.problem.operation.params(), plan.meaning.params()
    names = [name for name in ours if literal(ours[name]) != literal(theirs.get(name))]
    if "padding" in names and _widths(plan.meaning, sample) == _widths(sample.problem.operation, sample):
        names.remove("padding")
    reasons = []
    if names:
        if "padding" in names and theirs["padding"] == "same":
            theirs["padding"] = f"same (here {_widths(plan.meaning, sample)})"
        means, meant = (", ".join(f"{name}={side.get(name)}" for name in names) for side in (theirs, ours))
        reasons.append(f"it means {means}, and the source means {meant}")
    own = next(fitting(Trial(Problem(plan.meaning, sample.problem.operands), answer, Allowance(both_round=True))), None)
    for label, cause, other in ((labels[0], source.hypothesis, own), (labels[1], own, source.hypothesis)):
        if apart := [name for name in (cause.causes if cause else []) if not other or name not in other.causes]:
            reasons.append(f"{label} {sentence(apart)}")
    return "; ".join(reasons) or "it differs in a way that no known cause explains"


def _widths(operation: Operation, sample: Trial) -> list[list[int]] | None:
    try:
        return [list(pair) for pair in operation.widths(sample.problem.x.shape)]
    except InvalidCase:
        return None


def _effect(sample: Trial, answer: Output | str) -> str:
    if isinstance(answer, str):
        return " ".join(answer.split())[:200]
    wanted, wrong = sample.actual.values, misses(answer, sample)
    if wrong is not None:
        return f"{int(wrong.sum()):,} of {wrong.size:,} outputs differ"
    if (answer.values.shape, answer.values.dtype) == (wanted.shape, wanted.dtype):
        return "the indices are missing"
    return f"the output is {answer.values.dtype} {list(answer.values.shape)}, not {wanted.dtype} {list(wanted.shape)}"
