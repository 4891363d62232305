"""How long to wait for a call, so that the whole timeout is spent only where it decides something."""

from conformance.workers.replies import Request

LEAST_SECONDS = 5.0
_SLOWEST_TIMES = 10
_SMALL_BYTES = 1 << 20


class Patience:
    """A short wait is many times the longest that any answer of this worker has taken.

    It is for a call that a fresh child will be given again, and for an API that has hung for the whole timeout.
    """

    def __init__(self, timeout: float) -> None:
        self._timeout, self._slowest = timeout, 0.0
        self._hung: dict[str, int] = {}
        """The most bytes on which each API has hung. A call on more may just be slow."""

    def seconds(self, request: Request, *, decides: bool) -> float:
        is_known = request.size <= self._hung.get(request.program.api, -1)
        short = min(max(LEAST_SECONDS, _SLOWEST_TIMES * self._slowest), self._timeout)
        return self._timeout if decides and not is_known else short

    def answered(self, seconds: float) -> None:
        self._slowest = max(self._slowest, seconds)

    def hung(self, request: Request) -> None:
        api = request.program.api
        self._hung[api] = max(self._hung.get(api, _SMALL_BYTES), request.size)
