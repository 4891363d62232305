"""Experiments that show an answer to come from memory that the call has no business reading."""

from collections.abc import Callable

from conformance.core.problem import Output
from conformance.workers.replies import Request
from conformance.workers.session import Session

GUARD, _OTHER_GUARD = 777, -555
"""One would win a max and the other lose it. Both are exact in float16."""
LITTER = 0x55
"""Makes a large positive number in every dtype."""

Alike = Callable[[Output, Output], bool]


def answer_among_guards(session: Session, request: Request, alike: Alike) -> Output | None:
    """The answer with `GUARD` around the input, if it follows the guard values and nothing else."""
    if not session.can_guard(request):
        return None

    def among(guard: int, litter: int | None = None) -> Output | None:
        # In a fresh child: a call that varies because it damages its process may hang when it is repeated there.
        return session.run(request._replace(repeats=1, symbolic=None, guard=guard, litter=litter, afresh=True)).output

    if (first := among(GUARD)) is None or (other := among(_OTHER_GUARD)) is None or alike(first, other):
        return None
    # An output that is never written may differ and then agree by chance, but not once unused memory is littered.
    again = among(GUARD, LITTER)
    return first if again is not None and alike(first, again) else None


def answers_once(session: Session, request: Request) -> bool:
    """For a call that kills its process when it is repeated: whether it gives an answer, unnoticed, the first time."""
    answered = session.run(request._replace(repeats=1, guard=None, litter=None, afresh=True)).output is not None
    session.refresh()
    return answered


def follows_unused_memory(session: Session, request: Request, answer: Output, alike: Alike) -> bool:
    """Whether a fresh child gives another answer, or none, once its unused memory is no longer zeros."""
    littered = session.run(request._replace(repeats=1, symbolic=None, litter=LITTER, afresh=True)).output
    return littered is None or not alike(answer, littered)
