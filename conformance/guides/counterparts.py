"""Which API of another framework a person would pick for one of theirs."""

import re
from collections.abc import Callable
from functools import cache

from conformance.adapters.api import Api
from conformance.adapters.framework import Framework
from conformance.adapters.parameters import Choice
from conformance.casefile.case import Case
from conformance.core.param import REQUIRED
from conformance.guides import calls, wording
from conformance.guides.comparison import literal_programs
from conformance.programs.sampling import natural_rank

_ABBREVIATIONS = {"average": "avg", "pooling": "pool", "padding": "pad", "convolution": "conv"}
_RANK = re.compile(r"[123](?=[dD](?![a-z]))")


def family(api: str) -> str:
    """The name that an API shares with its forms for other numbers of axes."""
    return _RANK.sub("N", api)


def candidates(source: Api, framework: Framework, runs: Callable[[Api], bool]) -> list[Api]:
    """The framework's APIs that compute the same and give an answer here, the likeliest first."""
    related = [
        api
        for api in framework.apis
        if set(api.ops) & set(source.ops) and api is not source and not api.replaced_by
        if api.serves_rank(natural_rank(source)) and (not api.spatial or api.spatial == (source.spatial or api.spatial))
        if api.modes is None or framework.modes[0] in api.modes
    ]
    if not related:
        return []
    spelt = {api: _spelt(source, api) for api in related}
    most = max(map(len, spelt.values()))

    def spells_enough(api: Api) -> bool:
        """More than half as many of the source's usual calls as the API that spells the most."""
        return 2 * len(spelt[api]) > most

    def merit(api: Api) -> tuple[object, ...]:
        return (
            spells_enough(api),
            sum(map(_chooses_a_word, spelt[api])),
            _stem(api) == _stem(source),
            _style(api) == _style(source),
            _style(api) != "primitive",
            bool(api.spatial) == bool(source.spatial),
            len(spelt[api]),
        )

    ranked = sorted([api for api in related if spelt[api]] or related, key=merit, reverse=True)
    best, *others = [api for api in ranked if runs(api)] or ranked
    return [best, *filter(spells_enough, others)]


def _stem(api: Api) -> str:
    name = re.sub(r"[123]d|_", "", wording.short_name(api.name).lower())
    for word, abbreviation in _ABBREVIATIONS.items():
        name = name.replace(word, abbreviation)
    return name


def _style(api: Api) -> str:
    if api.applied is None:
        return "function"
    return "primitive" if api.applied_by_position else "layer"


@cache
def _spelt(source: Api, target: Api) -> list[Case]:
    return [case for case in calls.usual_calls(source) if literal_programs(target, [case])]


def _chooses_a_word(case: Case) -> bool:
    """Whether it passes a word where every user has to choose one, as with TensorFlow's `'SAME'`."""
    kinds = calls.api_of(case).all_parameters
    worded = (kinds[name] for name, value in calls.given(case).items() if isinstance(value, str))
    return any((kind.default is REQUIRED or isinstance(kind, Choice)) and "layout" not in kind.means for kind in worded)
