"""One call of the source beside the target's call of the same meaning."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from conformance.adapters.api import Api
from conformance.adapters.call import Call, Symbol
from conformance.adapters.parameters import PerAxis
from conformance.casefile.case import Case
from conformance.casefile.fills import problem_of
from conformance.comparing.answers import alike
from conformance.core.errors import InvalidCase
from conformance.core.problem import Output
from conformance.guides import calls
from conformance.guides.measured_api import MeasuredApi
from conformance.guides.runs import Failure
from conformance.judge.hypotheses import Hypothesis
from conformance.porting.spelling import idiomatic, is_essential, meaning_of, means_the_same, written
from conformance.programs.direct import restoring, shape_as_given
from conformance.programs.program import Program
from conformance.workers.planning import lowered


@dataclass(frozen=True)
class ArgumentForm:
    """An argument of the source's, written in one of the ways that it can be."""

    name: str
    words: str
    """Such as "a tuple for `padding`"."""
    in_target: Mapping[str, Any]
    """The target's arguments for it. Empty where there are none, or where the defaults serve."""


@dataclass(frozen=True, eq=False)
class CallComparison:
    cases: Sequence[Case]
    """The source's call, on each input for which it has an answer."""
    literal: Program | None
    """The target's call of the same meaning, if it has one."""
    failing: Sequence[Case]
    """Those of `cases` on which it does not give the source's answer."""
    refused_layout: Program | None = None
    """The call without transposes, where the target has one and refuses it."""
    equivalent: Program | None = None
    """Where there is no literal call: one that says something else, and gives the same answers."""
    combined: tuple[ArgumentForm, ...] = ()
    """For a call that is not among the usual ones: what it was made to try."""

    @property
    def case(self) -> Case:
        return self.cases[0]


@dataclass(frozen=True)
class ApiPair:
    """The two APIs of a page. Across this package, `ours` is the source's and `theirs` the target's."""

    source: MeasuredApi
    target: MeasuredApi

    @property
    def labels(self) -> tuple[str, str]:
        """What sentences call the two sides."""
        return self.source.side.labels(self.target.side)

    @property
    def target_name(self) -> str:
        """What sentences call the target's API."""
        name, label = f"`{self.target.name}`", self.labels[1]
        if self.source.name.lower() != self.target.name.lower():
            return name
        return label if self.source.framework is self.target.framework else f"{label}'s {name}"

    def compare(self, cases: Sequence[Case], *, tidy: bool = True) -> CallComparison | None:
        """The cases hold one call. None where the source has no answer to it."""
        cases = [case for case in cases if not case.invalid and isinstance(self.source.own_answer(case), Output)]
        if not cases:
            return None
        literal, refused = self._literal(cases)
        if literal is None:
            return CallComparison(cases, None, cases, equivalent=self._equivalent(cases) if tidy else None)
        literal = self._tidied(_dropping_in_place(literal), cases) if tidy else literal
        return CallComparison(cases, literal, [case for case in cases if not self.agrees(literal, case)], refused)

    def spelt(self, cases: Sequence[Case]) -> Program | None:
        """The target's plainest call for the cases' operation, whatever their call is."""
        literal, _ = self._literal(cases)
        return literal and self._tidied(literal, cases)

    def agrees(self, program: Program, case: Case) -> bool:
        """Whether the target's program gives the source's answer."""
        ours, theirs = self.source.own_answer(case), self.target.runs.answer(program, case)
        if _same(case, ours, theirs):
            return True
        if isinstance(ours, Failure) or isinstance(theirs, Failure) or not self.source.is_installed:
            return False
        # How far rounding may go depends on the conventions that the source follows.
        assert case.call
        hypothesis = self.source.runs.judged(Program.of(case.call, case.operation), case).hypothesis
        return bool(hypothesis and hypothesis.causes) and _same(case, ours, theirs, hypothesis)

    def gives_the_same(self, one: Program, other: Program, case: Case) -> bool:
        """Whether two programs of the target give one answer, or fail alike."""
        first, second = (self.target.runs.answer(program, case) for program in (one, other))
        return first == second if isinstance(first, Failure) else _same(case, first, second)

    def respelt(self, program: Program, values: Mapping[str, Any], case: Case) -> Program:
        """The target's single call with other arguments, which need not be defined."""
        call = written(self.target.api, values)
        meaning = meaning_of(self.target.api, call, shape_as_given(program, case.input.shape))
        indexed = program.indexed_step if meaning is None else Program.of(call, meaning).indexed_step
        return as_a_guess(replace(program.calling(call), indexed_step=indexed))

    def is_needless(self, program: Program, shorter: Program, cases: Sequence[Case]) -> bool:
        """Whether, by the declaration, the target's shorter call means what the other does."""
        shapes = (shape_as_given(program, case.input.shape) for case in cases)
        return all(means_the_same(self.target.api, program.calls[0], shorter.calls[0], shape) for shape in shapes)

    def _literal(self, cases: Sequence[Case]) -> tuple[Program | None, Program | None]:
        programs = literal_programs(self.target.api, cases)
        direct = next((program for program in programs if not program.transposed), None)
        transposed = next((program for program in programs if program.transposed), None)
        if direct and transposed and self.names_a_layout(direct):
            refusals = [
                isinstance(self.target.runs.answer(program, cases[0]), Failure) for program in (direct, transposed)
            ]
            if refusals[0]:
                return transposed, None if refusals[1] else direct
        # A pad of some axes may fit the other layout by chance. A reader expects the same transposes in every row.
        if transposed and not self.target.api.has_channels and self._needs_transposes(cases[0]):
            return transposed, None
        return direct or transposed, None

    def _equivalent(self, cases: Sequence[Case]) -> Program | None:
        operation = cases[0].operation
        assert operation
        for program in lowered(self.target.api, cases[0]):
            assert program.meaning
            if all(
                operation.is_equivalent(program.meaning, one.input.shape) and self.agrees(program, one) for one in cases
            ):
                return self._tidied(program, cases)
        return None

    def _needs_transposes(self, case: Case) -> bool:
        """Whether the case has the layout of the source's plainest call, which the target can only take transposed."""
        plainest = calls.usual_calls(self.source.api)[:1]
        programs = literal_programs(self.target.api, plainest)
        return (
            case.input.layout == plainest[0].input.layout and bool(programs) and all(one.transposed for one in programs)
        )

    def names_a_layout(self, program: Program) -> bool:
        kinds, values = self.target.api.all_parameters, self.target.api.bind(program.calls[0])
        return any("layout" in kinds[name].means for name in values)

    def _tidied(self, program: Program, cases: Sequence[Case]) -> Program:
        api, runs = self.target.api, self.target.runs
        answers = [runs.answer(program, case) for case in cases]
        shape = shape_as_given(program, cases[0].input.shape)

        def serves(call: Call) -> bool:
            other = as_a_guess(replace(program, steps=(call,)))
            new, old = (meaning_of(api, one, shape) for one in (call, program.calls[0]))
            if not new or not old or new.op != old.op or new.outputs != old.outputs:
                return False
            before, after = old.comparable().params(), new.comparable().params()
            changed = {name for name in before if before[name] != after[name]}
            # Only a flag may be left to a default that makes no difference, and no run shows a bias, as it is zero.
            unseen = [name for name in old.parameters if not old.parameters[name].in_cases]
            if any(old.parameters[name].spelling != "flag" for name in changed):
                return False
            if any(getattr(new, name) != getattr(old, name) for name in unseen):
                return False
            if changed & calls.meant(cases[0]).keys() or any(isinstance(answer, Failure) for answer in answers):
                return self.is_needless(program, other, cases)
            return all(_same(case, one, runs.answer(other, case)) for case, one in zip(cases, answers, strict=True))

        values = api.bind(idiomatic(api, program.calls[0], serves))
        for name, value in _as_the_user_wrote(cases[0], api, values):
            if serves(written(api, values | {name: value})):
                values[name] = value
        return replace(program, steps=(written(api, values),))


def _as_the_user_wrote(case: Case, api: Api, values: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Arguments for `api` that keep the call's lists, and its sizes and words even where they are the defaults."""
    said, given = calls.meant(case), calls.given(case)
    for name, kind in api.all_parameters.items():
        old = next((said[neutral] for neutral in kind.means if neutral in said), None)
        if old is None or isinstance(value := given[old], Symbol):
            continue
        if name in values:
            is_kept = isinstance(value, list | tuple)
        elif isinstance(value, str):
            is_kept = value == kind.default and "layout" not in kind.means and not is_essential(calls.api_of(case), old)
        else:
            is_kept = isinstance(kind, PerAxis)
        if is_kept:
            yield name, value


def literal_programs(target: Api, cases: Sequence[Case]) -> list[Program]:
    """The target's calls that say what the source's call says. They may differ in a flag that has no effect on it."""
    operation, said = cases[0].operation, calls.meant(cases[0])
    assert operation
    free = {name for name, param in operation.parameters.items() if param.spelling == "flag" and name not in said}

    def is_literal(program: Program) -> bool:
        assert program.meaning
        restored = program.meaning.but(**{name: getattr(operation, name) for name in free})
        return restored.comparable() == operation.comparable() and (
            restored == program.meaning
            or all(operation.is_equivalent(program.meaning, case.input.shape) for case in cases)
        )

    return list(filter(is_literal, lowered(target, cases[0])))


def as_a_guess(program: Program) -> Program:
    """A program that may not mean what it was made for. One with further operands is given them by its meaning."""
    return program if program.operands else replace(program, meaning=None)


def _dropping_in_place(program: Program) -> Program:
    """Where the pooled axes go, there is no need to transpose back first."""
    meaning = program.meaning
    if not meaning or meaning.keepdims or [glue.idiom for glue in program.after] != ["transpose", "index"]:
        return program
    return replace(program, after=restoring(meaning.but(layout=meaning.other_layout))[1])


def _same(case: Case, one: Output | Failure, other: Output | Failure, hypothesis: Hypothesis | None = None) -> bool:
    if isinstance(one, Failure) or isinstance(other, Failure):
        return False
    try:
        return alike((hypothesis or Hypothesis()).supposing(problem_of(case)), one, other)
    except InvalidCase:
        return False
