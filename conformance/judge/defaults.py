"""Which arguments of a call cannot be left to the API's defaults.

A translated call may match only because it spells out what the original left unsaid. The declarations and the
reference say where an argument should matter, and the framework is then asked whether it does.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from conformance.adapters.api import Api
from conformance.adapters.call import Call, literal
from conformance.casefile.case import Case
from conformance.core.dtypes import Shape
from conformance.core.errors import InvalidCase
from conformance.core.operation import Operation
from conformance.core.param import REQUIRED
from conformance.core.problem import Problem
from conformance.judge import planning
from conformance.judge.agreement import agrees, alike
from conformance.judge.subject import Subject
from conformance.lowering import catalog
from conformance.lowering.direct import as_given
from conformance.lowering.plan import Plan
from conformance.lowering.translation import lift
from conformance.results.records import TRANSPOSES, Result
from conformance.runner.session import Session


@dataclass(frozen=True)
class _Statement:
    """The arguments with which a call sets one of the operator's parameters."""

    parameter: str
    arguments: str
    without: Call | None = None
    """The call that leaves them out, where the API allows that and it changes no other parameter."""
    instead: Operation | None = None
    """What that call means."""


def stated_by(case: Case) -> list[str] | None:
    """The parameters that a valid case's own call cannot leave to its API's defaults."""
    if case.call is None or case.operation is None or case.invalid:
        return None
    _, api = catalog.find_api(case.call.api)
    statements = _statements(api, case.call, case.operation, case.input.shape, case.input.dtype)
    spelt = _spelt_sizes(api, case.call, case.operation)
    return list(dict.fromkeys([*(statement.parameter for statement in statements), *spelt]))


def _spelt_sizes(api: Api, call: Call, meaning: Operation) -> list[str]:
    """A stride that someone has written out carries over by itself, even where it equals their API's default."""
    written = [api.all_parameters[name] for name, value in api.bind(call).items() if value not in (None, (), [])]
    sizes = [name for name in _open_parameters(meaning) if name in meaning.lists()]
    return [name for name in sizes if any(name in kind.means for kind in written)]


class Defaults:
    """Examines the calls of one target."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._heeded: dict[tuple[str, ...], bool] = {}

    def examined(
        self, subject: Subject, entries: Sequence[Plan | planning.Unsupported], results: Sequence[Result]
    ) -> list[Result]:
        """The results, with `states` and `needs` for each direct call that answered a valid case."""
        plans = {entry.api: entry for entry in entries if isinstance(entry, Plan) and entry.via == "direct"}
        matters: dict[tuple[Operation, Operation], bool] = {}
        examined = []
        for result in results:
            plan = (
                plans.get(result.api)
                if result.output and not (subject.case.invalid or subject.case.is_gradient)
                else None
            )
            if plan and plan.transposed != result.transposed:
                plan = planning.other_layout(self._session, subject.case, plan)
            examined.append(self._examined(subject, plan, result, matters) if plan else result)
        return examined

    def _examined(
        self, subject: Subject, plan: Plan, result: Result, matters: dict[tuple[Operation, Operation], bool]
    ) -> Result:
        """`matters` remembers, for this case, whether the reference tells two operations apart."""
        case, call, api = subject.case, plan.calls[0], self._session.framework.by_name[plan.api]
        assert case.operation and plan.meaning
        x = as_given(plan, subject.operands["x"])
        meaning = lift(api, call, x.shape, case.input.dtype)
        # An equivalent, such as explicit widths for `same`, is a translation and no matter of defaults.
        wanted, spelt = case.operation.comparable(), plan.meaning.comparable()
        restated = [name for name in _open_parameters(wanted) if getattr(wanted, name) != getattr(spelt, name)]
        states, needs = list(restated), {}
        for statement in _statements(api, call, meaning, x.shape, case.input.dtype):
            if statement.parameter in restated:
                continue
            states.append(statement.parameter)
            if statement.without is None or statement.instead is None:
                continue
            if (key := (meaning, statement.instead)) not in matters:
                operands = subject.operands | {"x": np.ascontiguousarray(x)}
                matters[key] = _changes_answer(Problem(meaning, operands), Problem(statement.instead, operands))
            if matters[key] and self._is_heeded(subject, plan, statement.parameter, statement.without):
                needs[statement.parameter] = statement.arguments
        if plan.transposed and wanted.has_channels:
            states, needs = list(dict.fromkeys([*states, "layout"])), needs | {"layout": TRANSPOSES}
        if case.call and case.call.api == plan.api:
            states = list(dict.fromkeys([*states, *_spelt_sizes(api, call, meaning)]))
        reshaped = x.ndim != len(case.input.shape)
        w = call.symbols.get("w")
        weights = list(w.shape) if w and w.shape else None
        return msgspec.structs.replace(result, states=states, needs=needs, reshaped=reshaped, weights=weights)

    def _is_heeded(self, subject: Subject, plan: Plan, parameter: str, without: Call) -> bool:
        """Asked once for each API and choice of words, as one may count explicit padding and never that of `same`."""
        words = [value for _, value in without.arguments.keywords if isinstance(value, str)]
        if (key := (plan.api, parameter, *words)) not in self._heeded:
            given = self._session.output(plan, subject.operands)
            omitted = self._session.output(replace(plan, steps=(without,)), subject.operands)
            self._heeded[key] = not (given and omitted and alike(subject.problem(plan), given, omitted))
        return self._heeded[key]


def _open_parameters(operation: Operation) -> list[str]:
    """Those that a person might leave to a default."""
    names = [name for name, param in operation.parameters.items() if not (param.essential or param.default is REQUIRED)]
    return [*names, "layout"] if operation.has_channels else names


def _statements(api: Api, call: Call, meaning: Operation, shape: Shape, dtype: str) -> Iterator[_Statement]:
    given, kinds = api.bind(call), api.all_parameters
    for parameter in _open_parameters(meaning):
        if not (names := [name for name in given if parameter in kinds[name].means]):
            continue
        statement = _Statement(parameter, ", ".join(f"{name}={literal(given[name])}" for name in names))
        without = api.call({name: value for name, value in given.items() if name not in names})
        try:
            instead = lift(api, without, shape, dtype)
        except InvalidCase:
            yield statement
            continue
        if instead.comparable() != meaning.comparable():
            is_alone = instead.but(**{parameter: getattr(meaning, parameter)}).comparable() == meaning.comparable()
            yield replace(statement, without=without, instead=instead) if is_alone else statement


def _changes_answer(problem: Problem, other: Problem) -> bool:
    try:
        if other.operation.validate(other.x.shape, other.dtype) != problem.output_shape():
            return True
    except InvalidCase:
        return True
    return not agrees(problem, problem.answer(), other.answer())
