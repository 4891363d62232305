"""The two frameworks of a port, and their sessions."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from conformance.adapters.framework import Dialect, Framework, Options
from conformance.lowering import catalog
from conformance.runner.session import Session
from conformance.runner.targets import Target, choose_targets, parse_target


@dataclass(frozen=True)
class Sides:
    origin: Session | None
    """The source's, if it is installed."""
    target: Session
    unprepared: Mapping[Session, Session]
    """For a side that the harness prepares: a session without that, as users' own programs run."""


def choose_sides(source: Framework, to: str, spellings: Sequence[str]) -> tuple[Target | None, Target]:
    """The source's target, if it is installed, and the one to port to: of several, the first and the last."""
    known = choose_targets(spellings)
    named = [target for target in known if target.name == to] or [t for t in known if t.framework.name == to]
    target = named[-1] if named else parse_target(catalog.framework(to).name)
    installed = parse_target(source.name) if catalog.is_installed(source) else None
    return next((one for one in known if one.framework is source), installed), target


def unprepared(target: Target) -> Target | None:
    """The target without its dialect's environment variables and warm-up. None if it has neither."""

    def dialect(options: Options) -> Dialect:
        return replace(target.framework.dialect(options), environment={}, warm_up="")

    # The target's own session reports options that do not go together.
    with contextlib.suppress(ValueError):
        prepared = target.framework.dialect(target.options)
        if prepared.environment or prepared.warm_up:
            return replace(target, framework=replace(target.framework, dialect=dialect))
    return None


@contextlib.contextmanager
def started(source: Target | None, target: Target, timeout: float) -> Iterator[Sides]:
    """Every session's framework is imported side by side."""
    sessions = {one: Session(one, timeout) for one in (target, source) if one}
    plain = {session: Session(other, timeout) for one, session in sessions.items() if (other := unprepared(one))}
    every = [*sessions.values(), *plain.values()]
    with contextlib.ExitStack() as stack:
        for session in every:
            stack.callback(session.close)
        with ThreadPoolExecutor() as pool:
            try:
                list(pool.map(Session.__enter__, every))
            except BaseException:
                for session in every:
                    session.abort()
                raise
        yield Sides(sessions[source] if source else None, sessions[target], plain)
