"""What a refusal counts as: right for an invalid case, wrong for a valid one, or nothing at all."""

import re
from functools import partial

from conformance.casefile.case import Case, CaseInput
from conformance.casefile.fills import materialise
from conformance.core.problem import Problem
from conformance.judge.judgement import Judgement
from conformance.programs.printer import NO_GRADIENT
from conformance.programs.program import Program
from conformance.programs.sampling import sample_programs
from conformance.workers.replies import Refusal
from conformance.workers.session import Session


def missing_kernel(session: Session, refusal: Refusal) -> str | None:
    """The framework's words, if they say that the operator has no kernel at all for the device."""
    said = session.framework.no_kernel and re.search(session.framework.no_kernel, refusal.words)
    return said[0] if said else None


class Refusals:
    """Judges those of one target."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._runs_valid: dict[tuple[object, ...], bool] = {}

    def judged(self, case: Case, program: Program, refusal: Refusal) -> Judgement:
        judgement = partial(Judgement, program=program, refusal=refusal)
        if lacking := self._lacking_argument(program):
            return judgement(verdict="unsupported", reason=lacking)
        if refusal.lacks_gradient:
            return judgement(verdict="unsupported", reason=NO_GRADIENT)
        quantizing = self._session.dialect.quantizing if case.quantized else None
        if quantizing and quantizing.no_kernel and (lack := re.search(quantizing.no_kernel, refusal.words)):
            return judgement(verdict="unsupported", reason=f"has no quantised kernel: {lack[0]}")
        if case.invalid and self._runs_valid_calls(program, case.input.dtype):
            return judgement(verdict="match", reason=str(refusal))
        if said := missing_kernel(self._session, refusal):
            reason = f"has no kernel on {self._session.options.device}: {said}"
            return judgement(verdict="unsupported", reason=reason, lacks_kernel=True)
        if not case.invalid:
            return judgement(verdict="rejected", reason=str(refusal))
        reason = f"refuses valid calls too, so this refusal shows nothing: {refusal}"
        return judgement(verdict="unsupported", reason=reason)

    def _lacking_argument(self, program: Program) -> str | None:
        for call in program.calls:
            live = self._session.signatures.get(call.api)
            if live and not live["open"]:
                declared = self._session.framework.by_name[call.api].parameters
                names = {parameter["name"] for parameter in live["parameters"]}
                if lacking := [name for name, _ in call.arguments.keywords if name in declared and name not in names]:
                    return f"{call.api} has no {lacking[0]} in this version"
        return None

    def _runs_valid_calls(self, program: Program, dtype: str) -> bool:
        like, session = program.meaning, self._session
        if like and program.transposed:
            like = like.but(layout=like.other_layout)
        key = (program.api, dtype, like and (like.op, like.layout, like.rank))
        if key not in self._runs_valid:
            self._runs_valid[key] = any(
                session.output(sample, Problem.generated(meaning, materialise(CaseInput(shape, dtype))).operands)
                for sample, shape in sample_programs(session.framework.by_name[program.api], dtype, like)
                if (meaning := sample.meaning)
            )
        return self._runs_valid[key]
