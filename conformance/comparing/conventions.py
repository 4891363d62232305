"""Which conventions bear on a problem."""

from collections.abc import Collection
from contextlib import suppress

from conformance.comparing.answers import agrees
from conformance.core.convention import Convention
from conformance.core.errors import InvalidCase
from conformance.core.problem import Output, Problem
from conformance.operators import quantized


def applicable(*problems: Problem) -> list[Convention]:
    """The conventions that could change the answer to one of these problems."""
    own = problems[0].operator.conventions
    return [
        known
        for known in (dict.fromkeys((*own, *quantized.CONVENTIONS)) if problems[0].quantized else own)
        if any(known.applies(one.operation, one) for one in problems if one.is_gradient or known.of != "gradient")
    ]


def first_departure(names: Collection[str], problem: Problem, expected: Output) -> Convention | None:
    """Of a framework's conventions, the first that would change this answer."""
    for known in (one for one in applicable(problem) if one.name in names):
        with suppress(InvalidCase):
            if not agrees(problem, expected, problem.under([known.name]).answer()):
                return known
    return None
