"""How each argument of a port answers to the source's call. Comments, traps and mapping pages all word this."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from conformance.adapters.api import Api
from conformance.adapters.call import Call, literal
from conformance.adapters.parameters import Parameter
from conformance.core.param import REQUIRED
from conformance.porting.spelling import uniform


@dataclass(frozen=True)
class Argument:
    """One argument of a call, beside another call to another API."""

    name: str
    value: Any
    kind: Parameter
    counterparts: Mapping[str, Parameter]
    """The other API's parameters that decide some of the same."""
    given: Mapping[str, Any]
    """Those of them that the other call spells out."""
    is_added: bool
    """It stands for no argument of the other call, though it may be needed to give one its meaning."""

    def __str__(self) -> str:
        return f"{self.name}={literal(self.value)}"

    @property
    def is_kept(self) -> bool:
        """Whether the other call gives a counterpart the same value."""
        return any(uniform(value) == uniform(self.value) for value in self.given.values())

    @property
    def stands_for(self) -> str | None:
        """The other call's last argument about the first thing that this one decides and that call speaks of."""
        speaking = (
            name
            for meant in self.kind.means
            for name in reversed(list(self.given))
            if meant in self.counterparts[name].means
        )
        return next(speaking, None)

    @property
    def overrides_a_default(self) -> bool:
        return self.kind.default not in (REQUIRED, self.value)


def account(api: Api, call: Call, other_api: Api, other_call: Call) -> list[Argument]:
    """The arguments of `call`, in its order."""
    values, kinds, other_values = api.bind(call), api.all_parameters, other_api.bind(other_call)
    added = set(values)
    for theirs in (other_api.all_parameters[name] for name in other_values):
        alike = [name for name in added if _overlap(kinds[name], theirs)]
        # Of `pad_mode` and `padding`, only the one of its own kind stands for the other call's `padding`.
        added -= set([name for name in alike if type(kinds[name]) is type(theirs)] or alike)
    arguments = []
    for name, value in values.items():
        counterparts = {other: kind for other, kind in other_api.all_parameters.items() if _overlap(kind, kinds[name])}
        given = {other: other_values[other] for other in counterparts if other in other_values}
        arguments.append(Argument(name, value, kinds[name], counterparts, given, name in added))
    return arguments


def _overlap(one: Parameter, other: Parameter) -> bool:
    return not set(one.means).isdisjoint(other.means)
