"""Opens the frameworks that pages need, and finds each API its best counterpart."""

import contextlib
import difflib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

from conformance.adapters.api import Api
from conformance.adapters.framework import Framework
from conformance.guides.corners import corners
from conformance.guides.measured_api import MeasuredApi
from conformance.guides.page import page
from conformance.guides.records import Page
from conformance.judge.judge import Judge
from conformance.lowering import catalog
from conformance.lowering.sampling import natural_rank
from conformance.runner.session import Session
from conformance.runner.targets import Target, parse_target


class GuideBuilder(contextlib.ExitStack):
    """Starts a framework when it is first needed: as one of the given targets, else as installed, else not at all."""

    def __init__(self, targets: Sequence[Target], timeout: float) -> None:
        super().__init__()
        self._targets, self._timeout = targets, timeout
        self._judges: dict[Target, Judge] = {}
        self._subjects: dict[Api, MeasuredApi] = {}

    def __enter__(self) -> Self:
        return self

    def subject(self, framework: Framework, api: Api) -> MeasuredApi:
        if api not in self._subjects:
            self._subjects[api] = MeasuredApi(framework, api, self._judge(framework, api))
        return self._subjects[api]

    def guide(self, source: Framework, target: Framework) -> Iterator[tuple[Api, Page | None]]:
        """Each of the source's APIs, with its page if the target has anything of the kind."""
        for api in source.apis:
            subject = self.subject(source, api)
            counterpart = self._counterpart(subject, target)
            yield api, page(subject, counterpart) if counterpart else None

    def _judge(self, framework: Framework, api: Api) -> Judge | None:
        target = next((target for target in self._targets if target.framework is framework), None)
        if target is None:
            if not catalog.is_installed(framework):
                return None
            target = parse_target(framework.name)
        if api.modes and target.options.mode not in api.modes:
            mode = next(mode for mode in framework.modes if mode in api.modes)
            target = replace(target, options=replace(target.options, mode=mode))
        if target not in self._judges:
            self._judges[target] = Judge(self.enter_context(Session(target, self._timeout)))
        return self._judges[target]

    def _counterpart(self, source: MeasuredApi, framework: Framework) -> MeasuredApi | None:
        cases, ours = corners(source.api), source.api

        def merit(other: MeasuredApi) -> tuple[object, ...]:
            spelt = sum(other.plan(case) is not None for case in cases)
            left, right = (name.rpartition(".")[2].lower().replace("_", "") for name in (ours.name, other.api.name))
            likeness = round(difflib.SequenceMatcher(None, left, right).ratio(), 1)
            same_style = (other.api.applied is None) == (ours.applied is None)
            return spelt > 0, same_style, 3 * spelt // max(len(cases), 1) + 3 * likeness, spelt

        related = [
            self.subject(framework, api)
            for api in framework.apis
            if set(api.ops) & set(ours.ops)
            and api.serves_rank(natural_rank(ours))
            and not api.replaced_by
            and api is not ours
            if api.modes is None or framework.modes[0] in api.modes
        ]
        ranked = sorted(related, key=merit, reverse=True)
        fitting = [other for other in ranked if merit(other)[0]] or ranked
        return next((other for other in fitting if other.runs), next(iter(fitting), None))
