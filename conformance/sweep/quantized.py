"""What only a kernel on integers can break: a sweep's drawn calls, put on grids."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import replace

from conformance.casefile.build import on_grids, why_not_quantized
from conformance.casefile.case import Case, CaseInput
from conformance.core.dtypes import finite_range
from conformance.core.quantization import GRID_DTYPES, Quantization
from conformance.judge.hypotheses import OTHER_HALVES
from conformance.judge.judge import Judge
from conformance.judge.judgement import Judgement
from conformance.operators import OPERATORS
from conformance.programs.program import Program
from conformance.results.records import PASSING
from conformance.sweep import calls
from conformance.workers import planning
from conformance.workers.session import Session

_SCALES = (1, 0.25, 0.04, 0.0173)


def drawn_cases(session: Session, seed: int) -> Iterator[Case]:
    """Without end, each API in turn. None for a target that has no quantised kernels."""
    rng, quantizing = random.Random(seed), session.dialect.quantizing
    apis = [api for api in session.apis if not any(OPERATORS[op].operands for op in api.ops)]
    for number in itertools.count() if quantizing and apis else ():
        assert quantizing
        for case in filter(None, (calls.drawn(api, seed, number) for api in apis)):
            is_usual = case.operation and not case.invalid and case.input.dtype == "float32" and all(case.input.shape)
            case = replace(case, input=CaseInput(case.input.shape, layout=case.input.layout))
            if is_usual and not why_not_quantized(case):
                yield on_grids(case, _grids(rng, can_change=bool(quantizing.requantize)))


def _grids(rng: random.Random, *, can_change: bool) -> Quantization:
    dtype = rng.choice(GRID_DTYPES)
    low, high = map(int, finite_range(dtype))

    def grid() -> tuple[float, int]:
        return rng.choice(_SCALES), rng.choice((low, 0, rng.randint(low, high), rng.randint(low, high)))

    return Quantization.of(dtype, *grid(), *(grid() if can_change and rng.random() < 0.3 else ()))


def judged(judge: Judge, case: Case) -> Judgement | None:
    """None unless it shows more than halves that are rounded otherwise, and the same call on floats is right."""
    found = _judged(judge, case)
    if found is None or found.verdict in PASSING or found.fails_without_route or found.hypothesis == OTHER_HALVES:
        return None
    in_floats = _judged(judge, replace(case, quantized=None))
    return found if in_floats and in_floats.verdict == "match" else None


def _judged(judge: Judge, case: Case) -> Judgement | None:
    program = planning.programs_for(judge.session, case)[0]
    return judge.judge_fully(case, program) if isinstance(program, Program) else None
