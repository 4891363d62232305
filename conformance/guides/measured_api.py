"""One side of a mapping page: an API, and what running it shows. Pages share its measurements."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from conformance.adapters.api import Api
from conformance.adapters.framework import Dialect, Framework
from conformance.casefile.build import native_case
from conformance.casefile.case import Case
from conformance.casefile.fills import problem_of
from conformance.comparing.answers import identical
from conformance.core.errors import InvalidCase
from conformance.core.problem import Output
from conformance.guides import calls, wording
from conformance.guides.parameter_table import Side
from conformance.guides.records import Default, Described
from conformance.guides.runs import Failure, Runs
from conformance.operators import OPERATORS
from conformance.porting.spelling import without
from conformance.programs.program import Program
from conformance.programs.scripts import head
from conformance.workers import describe

_SIGNATURE_WIDTH = 100


class MeasuredApi:
    def __init__(self, framework: Framework, api: Api, runs: Runs | None) -> None:
        self.framework, self.api = framework, api
        self.name = wording.short_name(api.name)
        self.is_installed = bool(runs and api.name in runs.session.signatures)
        self._runs = runs
        signature = describe.signature_record(self.runs.session, api) if self.is_installed else None
        self._drift = signature.drift if signature else []
        parameters = signature.parameters if signature else describe.declared_parameters(api)
        self.side = Side(framework, api, parameters, live=self.is_installed)

    @property
    def runs(self) -> Runs:
        assert self._runs, f"{self.framework.label} is not installed"
        return self._runs

    @property
    def pasted_dialect(self) -> Dialect:
        """What a page's code begins with. A reader need not be told how to choose the CPU."""
        session = self.runs.session
        return replace(session.dialect, setup="") if session.options.device == "cpu" else session.dialect

    def means(self, name: str) -> tuple[str, ...]:
        """The neutral names that a parameter has a say in."""
        return self.api.all_parameters[name].means

    def speaking_of(self, neutral: str) -> list[str]:
        return [name for name in self.api.all_parameters if neutral in self.means(name)]

    def own_answer(self, case: Case) -> Output | Failure:
        """To a call of its own. Where no installed version has the API, what the call is documented to mean."""
        assert case.call
        if not self.is_installed:
            return problem_of(case).answer()
        return self.runs.answer(Program.of(case.call, case.operation), case)

    @cached_property
    def has_kernel(self) -> bool:
        """Whether it gives any answer here. Some APIs have none for the device."""
        return self.is_installed and any(
            isinstance(self.own_answer(case), Output) for case in calls.usual_calls(self.api)
        )

    @cached_property
    def described(self) -> Described:
        session = self.runs.session if self.is_installed else None
        return Described(
            api=self.api.name,
            framework=self.framework.label,
            version=session.facts["version"] if session else None,
            device=session.options.device if session else "",
            signature=self.signature,
            sentence=self._sentence(),
            inputs=list(self.api.applied or ()),
            defaults=list(self._defaults()),
            drift=self._drift,
            prelude=head(self.pasted_dialect) if session else "",
            faults=session.facts["faults"] if session else [],
        )

    @property
    def signature(self) -> str:
        words: list[str] = []
        for parameter in self.side.signature:
            if parameter.keyword_only and "*" not in words:
                words.append("*")
            words.append(parameter.name + ("" if parameter.default is None else f"={parameter.default}"))
        applied = "" if self.api.applied is None else f"({', '.join(self.api.applied)})"
        line = f"{self.api.name}({', '.join(words)}){applied}"
        if len(line) <= _SIGNATURE_WIDTH:
            return line
        return "\n".join([f"{self.api.name}(", *(f"    {word}," for word in words), f"){applied}"])

    def _defaults(self) -> Iterator[Default]:
        """Of every parameter but those that are declared to have no bearing on the result."""
        for parameter in self.side.signature:
            kind = self.side.kind(parameter.name)
            if parameter.default is not None and (kind is None or kind.means):
                yield Default(
                    name=parameter.name,
                    value=parameter.default,
                    meaning=kind.explain(self.side.default(parameter.name)) if kind else "",
                    origin=parameter.origin,
                    confirmed=self._confirmed(parameter.name),
                )

    def _sentence(self) -> str:
        api = self.api
        style = "A function" if api.applied is None else "A layer"
        successors = f" It was removed, and replaced by {' and '.join(f'`{name}`' for name in api.replaced_by)}."
        does = " or ".join(OPERATORS[op].does for op in api.ops)
        return f"{style} that {does}.{successors if api.replaced_by else ''}"

    def _confirmed(self, name: str) -> bool | None:
        if not self.has_kernel or name not in self.api.parameters:
            return None
        # One form of call may ignore the argument, so any other that depends on it can confirm the default.
        verdicts = (self._is_as_declared(*pair) for pair in self._with_and_without(name))
        known = (verdict for verdict in verdicts if verdict is not None)
        first = next(known, None)
        return first if first is None else first or any(known)

    def _is_as_declared(self, omitted: Case, passed: Case) -> bool | None:
        assert omitted.call
        left_out, given = self.own_answer(omitted), self.own_answer(passed)
        if not isinstance(left_out, Output) or not isinstance(given, Output):
            return None
        if not identical(left_out, given):
            return False
        found = self.runs.judged(Program.of(omitted.call, omitted.operation), omitted)
        if found.verdict == "match":
            return True
        return not found.hypothesis.as_if if found.hypothesis else None

    def _with_and_without(self, name: str) -> Iterator[tuple[Case, Case]]:
        """Calls that leave the argument out and that pass its default: those that depend on it, if any do."""
        pairs = []
        for case in calls.usual_calls(self.api):
            others = without(calls.given(case), name)
            with contextlib.suppress(InvalidCase):
                both = (self.api.call(others), self.api.call({**others, name: self.side.default(name)}))
                omitted, passed = (native_case(case.id, call, case.input) for call in both)
                if omitted.operation and not omitted.invalid and not passed.invalid:
                    pairs.append((identical(problem_of(omitted).answer(), problem_of(case).answer()), omitted, passed))
        telling = [pair[1:] for pair in pairs if not pair[0]]
        yield from (telling or [pair[1:] for pair in pairs])[:5]
