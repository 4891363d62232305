"""One side of a mapping page: an API, and what running it shows. Pages share its measurements."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from conformance.adapters.api import Api
from conformance.adapters.framework import Framework
from conformance.casefile.build import native_case
from conformance.casefile.case import Case
from conformance.casefile.fills import materialise, problem_of
from conformance.core.errors import InvalidCase
from conformance.guides.corners import corners
from conformance.guides.parameter_table import Side
from conformance.guides.records import Default, Described
from conformance.judge import planning
from conformance.judge.agreement import identical
from conformance.judge.judge import Judge, Judgement
from conformance.judge.shrink import fault, shrink
from conformance.lowering.plan import Plan
from conformance.operators import OPERATORS
from conformance.runner import describe

SHRINKING_CALLS = 24


class MeasuredApi:
    def __init__(self, framework: Framework, api: Api, judge: Judge | None) -> None:
        self.api = api
        self.judge = judge if judge and api.name in judge.session.signatures else None
        """None where no installed version has the API."""
        signature = describe.signature_record(self.judge.session, api) if self.judge else None
        self._drift = signature.drift if signature else []
        parameters = signature.parameters if signature else describe.declared_parameters(api)
        self.side = Side(framework, api, parameters, live=bool(signature))
        self._judged: dict[object, Judgement | None] = {}
        self._shrunk: dict[object, Case] = {}

    def plan(self, case: Case) -> Plan | None:
        return next(planning.lowered(self.api, case), None)

    def spells(self, case: Case) -> bool:
        """Whether it takes a valid case word for word, and not just something that is equal to it."""
        plan = None if case.invalid else self.plan(case)
        return bool(plan and plan.meaning == case.operation and not plan.before)

    def judged(self, case: Case, *, quick: bool = False) -> Judgement | None:
        """None where it cannot be asked."""
        key = (case.operation, case.input.shape, case.input.dtype, materialise(case.input).tobytes(), quick)
        if key not in self._judged:
            plan = self.plan(case)
            self._judged[key] = self.judge.judge(case, plan, quick=quick) if self.judge and plan else None
        return self._judged[key]

    def smallest(self, case: Case, judgement: Judgement) -> Case:
        assert self.judge
        key = (case.op, fault(judgement))
        if key not in self._shrunk:
            self._shrunk[key] = shrink(self.judge, case, judgement, SHRINKING_CALLS)[0]
        return self._shrunk[key]

    @cached_property
    def runs(self) -> bool:
        """Whether it gives any answer here. Some APIs have no kernel for the device."""
        return any(
            (found := self.judged(case)) and found.output for case in corners(self.api)[:1] + corners(self.api)[-3:]
        )

    @cached_property
    def described(self) -> Described:
        side = self.side
        defaults = [
            Default(
                p.name, p.default, kind.explain(side.default(p.name)) if kind else "", p.origin, self._confirmed(p.name)
            )
            for p in side.signature
            if p.default is not None and (not (kind := side.kind(p.name)) or kind.means)
        ]
        version = self.judge.session.facts["version"] if self.judge else None
        return Described(
            self.api.name, side.framework.label, version, self._signature(), self._sentence(), defaults, self._drift
        )

    def _signature(self) -> str:
        words: list[str] = []
        for parameter in self.side.signature:
            if parameter.keyword_only and "*" not in words:
                words.append("*")
            words.append(parameter.name + ("" if parameter.default is None else f"={parameter.default}"))
        applied = "" if self.api.applied is None else f"({', '.join(self.api.applied)})"
        lines = "".join(f"\n    {word}," for word in words)
        return f"{self.api.name}({lines and lines + chr(10)}){applied}"

    def _sentence(self) -> str:
        api, fixed = self.api, self.api.fixed
        axes = f", over {api.spatial} {'axis' if api.spatial == 1 else 'axes'}" if api.spatial else ""
        settings = ", ".join(f"`{name}={value}`" for name, value in fixed.items())
        successors = f" It was removed, and replaced by {' and '.join(f'`{name}`' for name in api.replaced_by)}."
        style = "A function" if api.applied is None else "A layer"
        return (
            f"{style} that {' or '.join(OPERATORS[op].does for op in api.ops)}{axes}"
            f"{settings and f', always with {settings}'}.{successors if api.replaced_by else ''}"
        )

    def _confirmed(self, name: str) -> bool | None:
        if not self.judge or not self.runs or name not in self.api.parameters:
            return None
        for omitted, passed in self._with_and_without(name):
            assert omitted.call and passed.call
            without = self.judge.judge(omitted, Plan.of(omitted.call, omitted.operation), quick=True)
            given = self.judge.judge(passed, Plan.of(passed.call, passed.operation), quick=True)
            if without.output and given.output:
                as_declared = without.verdict == "match" or bool(without.hypothesis and not without.hypothesis.as_if)
                if as_declared or not identical(without.output, given.output) or without.hypothesis:
                    return as_declared and identical(without.output, given.output)
        return None

    def _with_and_without(self, name: str) -> Iterator[tuple[Case, Case]]:
        """Calls that leave the argument out and that pass its default, first those whose answer depends on it."""
        pairs = []
        for case in corners(self.api):
            plan = self.plan(case)
            if not plan or plan.before or case.input.dtype != "float32" or not case.operation:
                continue
            given = self.api.bind(plan.calls[0])
            others = {key: value for key, value in given.items() if key != name}
            with contextlib.suppress(InvalidCase):
                calls = (self.api.call(others), self.api.call({**others, name: self.side.default(name)}))
                omitted, passed = (native_case(case.id, call, replace(case.input)) for call in calls)
                if omitted.operation and not omitted.invalid and not passed.invalid:
                    pairs.append((identical(problem_of(omitted).answer(), problem_of(case).answer()), omitted, passed))
        pairs.sort(key=lambda pair: pair[0])
        yield from (pair[1:] for pair in pairs[:4] + pairs[4:][-1:])
