"""Finding the earlier calls after which a call goes wrong, by replaying them in fresh children."""

from collections.abc import Callable, Sequence

from conformance.workers.replies import Reply, Request
from conformance.workers.session import Session


def after(session: Session, earlier: Sequence[Request], request: Request) -> Reply:
    """What the request gives in a fresh child that has made just these calls."""
    session.refresh()
    for call in earlier:
        session.run(call)
    return session.run(request)


def culprits(
    session: Session, earlier: Sequence[Request], request: Request, goes_wrong: Callable[[Reply], bool]
) -> tuple[Request, ...]:
    """A few of the earlier calls, usually one, after which it goes wrong every time. None if it does not repeat."""

    def repeats(calls: Sequence[Request]) -> bool:
        return goes_wrong(after(session, calls, request))

    if not earlier or not repeats(earlier):
        return ()
    while len(earlier) > 1:
        middle = len(earlier) // 2
        half = next(filter(repeats, (earlier[middle:], earlier[:middle])), None)
        if half is None:
            break
        earlier = half
    return tuple(earlier) if repeats(earlier) else ()
