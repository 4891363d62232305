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


def _destination(to: str) -> tuple[str, str]:
    """The framework that `to` names, and the package to keep to if it names one, such as `keras`."""
    package = catalog.canonical_name(to)
    for name, known in catalog.frameworks().items() if to not in catalog.frameworks() else ():
        if any(api.startswith(f"{package}.") for api in known.by_name):
            return name, package
    return to, ""


def choose_sides(source: Framework, to: str, spellings: Sequence[str]) -> tuple[Target | None, Target, str]:
    """The source's target if it is installed, the one to port to, and any package of that one to keep to.

    Of several targets with one framework, the source is the first and the destination the last.
    """
    known = choose_targets(spellings)
    named, package = [target for target in known if target.name == to], ""
    if not named:
        to, package = _destination(to)
        named = [target for target in known if target.framework.name == to]
    target = named[-1] if named else parse_target(catalog.framework(to).name)
    installed = parse_target(source.name) if catalog.is_installed(source) else None
    return next((one for one in known if one.framework is source), installed), target, package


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
