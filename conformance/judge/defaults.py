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
from conformance.comparing.answers import agrees, alike
from conformance.core.dtypes import Shape
from conformance.core.errors import InvalidCase
from conformance.core.operation import Operation
from conformance.core.param import REQUIRED
from conformance.core.problem import Problem
from conformance.judge.prepared import PreparedCase
from conformance.programs import catalog
from conformance.programs.direct import as_given
from conformance.programs.program import Program
from conformance.programs.translation import lift
from conformance.results.records import TRANSPOSES, Result
from conformance.workers import planning
from conformance.workers.replies import Refusal, Request
from conformance.workers.session import Session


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
        self, prepared: PreparedCase, entries: Sequence[Program | planning.Unsupported], results: Sequence[Result]
    ) -> list[Result]:
        """The results, with `states` and `needs` for each direct call that answered a valid case."""
        programs = {entry.api: entry for entry in entries if isinstance(entry, Program) and entry.via == "direct"}
        matters: dict[tuple[Operation, Operation], bool] = {}
        examined = []
        for result in results:
            program = (
                programs.get(result.api)
                if result.output and not (prepared.case.invalid or prepared.case.is_gradient or prepared.case.quantized)
                else None
            )
            if program and program.transposed != result.transposed:
                program = planning.other_layout(self._session, prepared.case, program)
            examined.append(self._examined(prepared, program, result, matters) if program else result)
        return examined

    def _examined(
        self, prepared: PreparedCase, program: Program, result: Result, matters: dict[tuple[Operation, Operation], bool]
    ) -> Result:
        """`matters` remembers, for this case, whether the reference tells two operations apart."""
        case, call, api = prepared.case, program.calls[0], self._session.framework.by_name[program.api]
        assert case.operation and program.meaning
        x = as_given(program, prepared.operands["x"])
        meaning = lift(api, call, x.shape, case.input.dtype)
        # An equivalent, such as explicit widths for `same`, is a translation and no matter of defaults.
        wanted, spelt = case.operation.comparable(), program.meaning.comparable()
        restated = [name for name in _open_parameters(wanted) if getattr(wanted, name) != getattr(spelt, name)]
        states, needs, refusals = list(restated), {}, {}
        for statement in _statements(api, call, meaning, x.shape, case.input.dtype):
            if statement.parameter in restated:
                continue
            states.append(statement.parameter)
            if statement.without is None or statement.instead is None:
                continue
            if statement.instead.operands != meaning.operands:
                # A layer would lose its bias, or gain one. To pass the tensor itself is no matter of defaults.
                if statement.without.symbols.keys() == call.symbols.keys():
                    needs[statement.parameter] = statement.arguments
                continue
            if (key := (meaning, statement.instead)) not in matters:
                operands = prepared.operands | {"x": np.ascontiguousarray(x)}
                matters[key] = _changes_answer(Problem(meaning, operands), Problem(statement.instead, operands))
            if matters[key] and (reaction := self._reaction(prepared, program, statement.parameter, statement.without)):
                needs[statement.parameter] = statement.arguments
                if isinstance(reaction, Refusal):
                    refusals[statement.parameter] = str(reaction)
        if program.transposed and wanted.has_channels:
            states, needs = list(dict.fromkeys([*states, "layout"])), needs | {"layout": TRANSPOSES}
        if case.call and case.call.api == program.api:
            states = list(dict.fromkeys([*states, *_spelt_sizes(api, call, meaning)]))
        reshaped = x.ndim != len(case.input.shape)
        w = call.symbols.get("w")
        weights = list(w.shape) if w and w.shape else None
        return msgspec.structs.replace(
            result, states=states, needs=needs, refusals=refusals, reshaped=reshaped, weights=weights
        )

    def _reaction(self, prepared: PreparedCase, program: Program, parameter: str, without: Call) -> Refusal | bool:
        """The framework's refusal of the call `without`, or else whether it gives another answer.

        An answer is remembered for calls of that API with the same arguments and string options, and a refusal is not.
        Both count: an API may average over explicit padding but not `same`, or take `output_padding` with only one.
        """
        said = (f"{name}={value}" if isinstance(value, str) else name for name, value in without.arguments.keywords)
        if (key := (program.api, parameter, *said)) not in self._heeded:
            omitted = self._session.run(Request(program.calling(without), prepared.operands, repeats=1))
            if omitted.refusal:
                return omitted.refusal
            given, output = self._session.output(program, prepared.operands), omitted.output
            self._heeded[key] = not (given and output and alike(prepared.problem(program), given, output))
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
