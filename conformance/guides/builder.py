"""Builds a mapping page or a guide from names, and starts the frameworks that this takes."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Self

import msgspec

from conformance.adapters.api import Api
from conformance.adapters.framework import Framework
from conformance.core.errors import BadInput
from conformance.guides.counterparts import candidates
from conformance.guides.measured_api import MeasuredApi
from conformance.guides.page import page
from conformance.guides.records import Guide, Page
from conformance.guides.runs import Runs
from conformance.programs import catalog
from conformance.workers.starting import session_for
from conformance.workers.supervisor import DEFAULT_TIMEOUT
from conformance.workers.targets import Target, choose_targets, parse_target
from conformance.workers.together import start_together

Progress = Callable[[str, int, int], None]
"""Is told a name, how many are done, and how many there are."""


def mapping(source: str, target: str, *, targets: Sequence[str] = (), timeout: float = DEFAULT_TIMEOUT) -> Page:
    """The page for two APIs. `targets` are spelt as for `-t`."""
    sides = catalog.find_api(source), catalog.find_api(target)
    with GuideBuilder(choose_targets(targets), timeout) as builder:
        builder.start_all(sides)
        return builder.page(*(builder.measured(*side) for side in sides))


def mapping_or_guide(
    source: str, target: str, *, targets: Sequence[str], timeout: float, progress: Progress
) -> Page | Guide:
    """The page for two APIs, or the guide for two frameworks."""
    are_apis = ["." in name or "::" in name for name in (source, target)]
    if all(are_apis):
        return mapping(source, target, targets=targets, timeout=timeout)
    if any(are_apis):
        raise BadInput("map takes two APIs or two frameworks, not one of each")
    ours, theirs = (catalog.framework({"tf": "tensorflow"}.get(name, name)) for name in (source, target))
    with GuideBuilder(choose_targets(targets), timeout) as builder:
        return builder.guide(ours, theirs, progress)


class GuideBuilder(contextlib.ExitStack):
    """Starts a framework when it is first needed: as one of the given targets, else as installed, else not at all."""

    def __init__(self, targets: Sequence[Target], timeout: float) -> None:
        super().__init__()
        self._targets, self._timeout = targets, timeout
        self._runs: dict[Target, Runs] = {}
        self._measured: dict[Api, MeasuredApi] = {}

    def __enter__(self) -> Self:
        return self

    def start_all(self, sides: Sequence[tuple[Framework, Api]]) -> None:
        """Starts at once all that a page on these APIs will need."""
        own = [(target, api) for framework, api in sides if (target := self._target(framework, api))]
        self._start([one for target, api in own for one in (target, *_other_environments(target, api))])

    def measured(self, framework: Framework, api: Api) -> MeasuredApi:
        if api not in self._measured:
            target = self._target(framework, api)
            self._measured[api] = MeasuredApi(framework, api, self._started(target) if target else None)
        return self._measured[api]

    def page(self, source: MeasuredApi, target: MeasuredApi) -> Page:
        others = [api.name for api in self.counterparts(source.api, target.framework) if api is not target.api]
        return msgspec.structs.replace(page(source, target, self._variants), others=others)

    def counterparts(self, source: Api, framework: Framework) -> list[Api]:
        return candidates(source, framework, lambda api: self.measured(framework, api).has_kernel)

    def guide(self, source: Framework, target: Framework, progress: Progress) -> Guide:
        pages, unmatched = [], []
        for done, api in enumerate(source.apis, 1):
            if found := self.counterparts(api, target):
                pages.append(self.page(self.measured(source, api), self.measured(target, found[0])))
            else:
                unmatched.append(api.name)
            progress(f"{source.name} to {target.name}", done, len(source.apis))
        return Guide(source=source.name, target=target.name, pages=pages, unmatched=unmatched)

    def _target(self, framework: Framework, api: Api) -> Target | None:
        target = next((target for target in self._targets if target.framework is framework), None)
        if target is None:
            if not catalog.is_installed(framework):
                return None
            target = parse_target(framework.name)
        if api.modes and target.options.mode not in api.modes:
            return _in_mode(target, next(mode for mode in framework.modes if mode in api.modes))
        return target

    def _start(self, targets: Sequence[Target]) -> None:
        sessions = {target: session_for(target, self._timeout) for target in targets if target not in self._runs}
        start_together(list(sessions.values()))
        for target, session in sessions.items():
            self.callback(session.close)
            self._runs[target] = Runs(session)

    def _started(self, target: Target) -> Runs:
        self._start([target])
        return self._runs[target]

    def _variants(self, side: MeasuredApi) -> list[Runs]:
        return list(map(self._started, _other_environments(side.runs.session.target, side.api)))


def _other_environments(target: Target, api: Api) -> list[Target]:
    """The target in each mode that differs from its own by environment variables alone."""
    framework = target.framework
    modes = (mode for mode in framework.modes if api.modes is None or mode in api.modes)
    try:
        own = framework.dialect(target.options)
    except ValueError:  # Starting it reports options that do not go together.
        return []
    others = ((one, framework.dialect(one.options)) for one in (_in_mode(target, mode) for mode in modes))
    return [
        one
        for one, dialect in others
        if dialect.environment != own.environment
        and (dialect.imports, dialect.decorator) == (own.imports, own.decorator)
    ]


def _in_mode(target: Target, mode: str) -> Target:
    return replace(target, options=replace(target.options, mode=mode))
