"""The two frameworks of a port, and their sessions."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from conformance.adapters.framework import Dialect, Framework, Options
from conformance.lowering import catalog
from conformance.runner.session import Session
from conformance.runner.targets import Target, choose_targets, parse_target


@dataclass(frozen=True)
class Sides:
    origins: Mapping[str, Session]
    """The sources' that are installed, by the framework's name."""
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


def choose_sides(sources: Iterable[Framework], to: str, spellings: Sequence[str]) -> tuple[list[Target], Target, str]:
    """The targets of the sources that are installed, the one to port to, and any package of that one to keep to.

    Of several targets with one framework, the source is the first and the destination the last.
    """
    known = choose_targets(spellings)
    named, package = [target for target in known if target.name == to], ""
    if not named:
        to, package = _destination(to)
        named = [target for target in known if target.framework.name == to]
    target, origins = named[-1] if named else parse_target(catalog.framework(to).name), []
    for source in sources:
        installed = [parse_target(source.name)] if catalog.is_installed(source) else []
        origins += [*(one for one in known if one.framework is source), *installed][:1]
    return origins, target, package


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
def started(
    origins: Sequence[Target], target: Target, timeout: float, *, plain_origins: bool = True
) -> Iterator[Sides]:
    """Every session's framework is imported side by side. Without `plain_origins`, the sources start only once."""
    sessions = {one: Session(one, timeout) for one in (target, *origins)}
    doubled = sessions if plain_origins else [target]
    plain = {sessions[one]: Session(other, timeout) for one in doubled if (other := unprepared(one))}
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
        yield Sides({one.framework.name: sessions[one] for one in origins}, sessions[target], plain)
