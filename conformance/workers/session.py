"""A started target, which runs programs. `starting.session_for` makes the right kind for a target."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

from conformance.core.dtypes import Array
from conformance.core.problem import Output
from conformance.programs.program import Program
from conformance.workers.installation import Installation
from conformance.workers.replies import Reply, Request
from conformance.workers.targets import Target


class Session(Installation, ABC):
    """Use it as a context manager, from one thread at a time. Only `abort` may come from another."""

    facts: dict[str, Any]
    """`version`, `numpy`, `python`, `devices` and `faults`, and for an exporter's route `packages`."""
    forks: bool
    """Whether a fresh child costs a fork, and not an import."""

    def __init__(self, target: Target, timeout: float) -> None:
        super().__init__(target)
        self.timeout = timeout
        self.companions: list[Session] = []
        """Those that were started for this one's sake, and end with it."""

    @abstractmethod
    def start(self) -> None:
        """Raises `RunError`, with all its processes ended, if the target cannot start."""

    @abstractmethod
    def run(self, request: Request) -> Reply: ...

    @abstractmethod
    def run_all(self, requests: Sequence[Request]) -> Iterator[Reply]:
        """The replies in order, far sooner than `run` would give them.

        The calls may start before the first reply is asked for. The caller may make other calls between two.
        """

    @abstractmethod
    def evaluate(self, source: str, **arguments: Any) -> Any:
        """Executes source of ours after the prelude, and returns what its `main(**arguments)` does: JSON and arrays."""

    @abstractmethod
    def refresh(self) -> None:
        """Makes the next call the first of a new child."""

    @abstractmethod
    def abort(self) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    @property
    def unrouted(self) -> "Session":
        """That of the framework without an exporter."""
        return self

    @property
    @abstractmethod
    def calls_in_child(self) -> list[Request]:
        """The latest that the framework's present child has answered."""

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def output(self, program: Program, operands: Mapping[str, Array]) -> Output | None:
        """One answer, if there is any. It is unconfirmed, so it serves experiments and searches, never a verdict."""
        return self.run(Request(program, operands, repeats=1)).output

    def can_guard(self, request: Request) -> bool:
        return False
