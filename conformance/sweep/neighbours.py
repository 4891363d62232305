"""What only a route can break: a call at open sizes, and two calls that follow one another."""

import itertools
import random
from collections.abc import Iterator
from contextlib import suppress

from conformance.adapters.call import Call
from conformance.casefile.build import native_case, neutral_case
from conformance.casefile.case import GENERATED, Case, CaseInput
from conformance.casefile.chains import chain_case
from conformance.core.dtypes import Shape
from conformance.core.errors import BadInput, InvalidCase
from conformance.core.operation import FIRST, LAST
from conformance.judge.judge import Judge
from conformance.judge.judgement import Judgement
from conformance.operators import OPERATORS, resolve
from conformance.operators.causes import FUSED
from conformance.programs.program import Program
from conformance.results.changes import AT_OPEN_SIZES
from conformance.workers import planning
from conformance.workers.session import Session

_TRIES = 12


def drawn_cases(session: Session, seed: int) -> Iterator[Case]:
    """Without end: each operator alone and after a pad, which optimisers fold most, and then any two."""
    rng, ops = random.Random(seed), [op for op, one in OPERATORS.items() if all(o.is_learned for o in one.operands)]
    pads = [op for op in ops if not OPERATORS[op].parameters.has_windows]
    alone = [(op,) for op in ops if session.target.exports in ("both", "open")]
    for number in itertools.count():
        others = [(rng.choice(ops), rng.choice(ops)) for _ in ops] if number else []
        found = filter(
            None,
            (_case(session, rng, chosen, 2 + number) for chosen in (*itertools.product(pads, ops), *alone, *others)),
        )
        if (first := next(found, None)) is None:
            return
        yield from itertools.chain([first], found)


def judged(judge: Judge, case: Case) -> Judgement | None:
    """None unless it shows what the calls alone, at one size, would not."""
    programs = planning.programs_for(judge.session, case)
    if not isinstance(program := programs[0], Program):
        return None
    found = judge.judge_fully(case, program)
    return found if FUSED in found.causes or found.exposed_by == AT_OPEN_SIZES else None


def _case(session: Session, rng: random.Random, ops: tuple[str, ...], choices: int) -> Case | None:
    for _ in range(_TRIES):
        layout, sizes = rng.choice((FIRST, LAST)), (rng.randint(5, 9), rng.randint(5, 9))
        given = CaseInput((1, 2, *sizes) if layout == FIRST else (1, *sizes, 2))
        with suppress(BadInput, InvalidCase, IndexError):
            calls, shape = list[Call](), given.shape
            for op in ops:
                call, shape = _call(session, rng, op, shape, layout, choices)
                calls.append(call)
            weights = [
                CaseInput(call.symbols["w"].shape or (), fill=GENERATED) for call in calls if "w" in call.symbols
            ]
            others = {"w": weights[0]} if weights else {}
            return (
                chain_case("sweep", calls, given, others)
                if calls[1:]
                else native_case("sweep", calls[0], given, others)
            )
    return None


def _call(session: Session, rng: random.Random, op: str, shape: Shape, layout: str, choices: int) -> tuple[Call, Shape]:
    """One of so many, the commonest first, and its output's shape. Raises `IndexError` if no API spells it."""
    operator = OPERATORS[op]
    params = rng.choice([*operator.usual(shape, layout), *operator.samples(shape, layout)][:choices])
    case = neutral_case("sweep", operation := resolve(op, params, len(shape), layout), CaseInput(shape, layout=layout))
    # The first APIs are those that models use. Not every exporter knows the others.
    apis = [api for api in session.apis if op in api.ops and not api.replaced_by]
    programs = [one for api in apis for one in planning.lowered(api, case) if len(one.inlined().steps) == 1]
    usable = [] if case.invalid or "indices" in operation.outputs else programs[:3]
    return rng.choice(usable).calls[0], operation.output_shape(shape)
