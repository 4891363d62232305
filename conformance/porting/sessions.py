"""The two frameworks of a port, and their sessions."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from conformance.adapters.framework import Dialect, Framework, Options
from conformance.core.machine import cores
from conformance.programs import catalog
from conformance.workers.routed import RoutedSession
from conformance.workers.session import Session
from conformance.workers.starting import session_for
from conformance.workers.supervisor import DEFAULT_TIMEOUT
from conformance.workers.targets import Target, choose_targets, parse_target
from conformance.workers.together import start_together

_CASES_EACH, _MOST_COPIES = 8, 4


@dataclass(frozen=True)
class PortSessions:
    origins: Mapping[str, Session]
    """The sources' that are installed, by the framework's name."""
    target: Session
    unprepared: Mapping[Session, Session]
    """For a side that the harness prepares: a session without that, as users' own programs run."""
    timeout: float = DEFAULT_TIMEOUT
    owned: Sequence[Session] = ()
    """Those that start and end with it."""

    def start(self) -> None:
        start_together(self.owned)

    def abort(self) -> None:
        for session in self.owned:
            session.abort()

    def close(self) -> None:
        for session in self.owned:
            session.close()


def _framework_and_package(to: str) -> tuple[str, str]:
    """The framework that `to` names, and the package to keep to if it names one, such as `keras`."""
    package = catalog.canonical_name(to)
    for name, known in catalog.frameworks().items() if to not in catalog.frameworks() else ():
        if any(api.startswith(f"{package}.") for api in known.by_name):
            return name, package
    return to, ""


class Destination(NamedTuple):
    target: Target
    package: str
    """To keep to, such as `tf.keras`."""
    known: Sequence[Target]
    """All that the user or the project names."""

    def is_likely_source(self, framework: Framework) -> bool:
        """People port from another framework, but send a framework's own calls down its route."""
        is_own = framework.name == self.target.framework.name
        return is_own if self.target.exporter else not is_own

    def origins(self, sources: Iterable[Framework]) -> list[Target]:
        """The targets of the sources that are installed. No source runs through a route."""
        found = []
        for source in sources:
            named = [one for one in self.known if one.framework is source]
            installed = [parse_target(source.name)] if catalog.is_installed(source) else []
            found += [without_route(one) if one.exporter else one for one in (*named, *installed)][:1]
        return found


def choose_destination(to: str, spellings: Sequence[str]) -> Destination:
    """`to` is a framework, a package of one, a target's name, or a whole target such as `torch:route=compile`.

    Of several targets with one framework, the source is the first and the destination the last.
    """
    known = choose_targets(spellings)
    named, package = [target for target in known if target.name == to], ""
    if not named and (":" in to or "+" in to) and to not in catalog.frameworks():
        named = [parse_target(to if ":" in to else to.replace("+", ":route=", 1))]
        known = [*(target for target in known if target.named), *named]
    if not named:
        to, package = _framework_and_package(to)
        named = [target for target in known if target.framework.name == to]
    return Destination(named[-1] if named else parse_target(catalog.framework(to).name), package, known)


def without_route(target: Target) -> Target:
    return replace(target.without_exporter, name=target.framework.name)


def label_of(session: Session) -> str:
    """Such as "Paddle", or "PyTorch via onnx+tvm"."""
    return session.framework.label + _via(session)


def titled(session: Session) -> str:
    """The label, with the version."""
    return f"{session.framework.label} {session.facts['version']}{_via(session)}"


def _via(session: Session) -> str:
    return f" via {session.route.name}" if isinstance(session, RoutedSession) else ""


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


def _sessions(origins: Sequence[Target], target: Target, timeout: float, *, plain_origins: bool) -> PortSessions:
    sessions = {one: session_for(one, timeout) for one in (target, *origins)}
    also_unprepared = [one for one in (sessions if plain_origins else [target]) if not one.exporter]
    borrowed: dict[Target, Session] = {}
    if target.exporter and (own := without_route(target)) in sessions:
        borrowed[own] = sessions[target].unrouted  # Which the route starts and closes.
    every = [session for one, session in sessions.items() if one not in borrowed]
    sessions |= borrowed
    plain = {sessions[one]: session_for(other, timeout) for one in also_unprepared if (other := unprepared(one))}
    by_name = {one.framework.name: sessions[one] for one in origins}
    return PortSessions(by_name, sessions[target], plain, timeout, [*every, *plain.values()])


def for_a_model(origins: Sequence[Target], target: Target, timeout: float, cases: int) -> list[PortSessions]:
    """Not yet started. Many cases are worth importing the frameworks again for, to port them side by side."""
    is_cheap = not target.exporter and all(one.options.device == "cpu" for one in (target, *origins))
    copies = max(min(cores(), cases // _CASES_EACH, _MOST_COPIES), 1) if is_cheap else 1
    return [_sessions(origins, target, timeout, plain_origins=False) for _ in range(copies)]


@contextlib.contextmanager
def started(
    origins: Sequence[Target], target: Target, timeout: float, *, plain_origins: bool = True
) -> Iterator[PortSessions]:
    """Without `plain_origins`, the sources get no unprepared session."""
    sessions = _sessions(origins, target, timeout, plain_origins=plain_origins)
    sessions.start()
    with contextlib.closing(sessions):
        yield sessions
