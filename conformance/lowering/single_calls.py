"""The single calls that could meet a need."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from conformance.adapters.api import Api
from conformance.adapters.call import Arguments, Call, Symbol
from conformance.lowering.direct import direct_plans
from conformance.lowering.plan import Plan
from conformance.lowering.translation import Unspellable
from conformance.operators.recipes.pieces import STAND_IN, Need


def single_calls(apis: Sequence[Api], needs: Sequence[Need]) -> Iterator[Plan]:
    """Those that mean the need at every one of its shapes: the least glue first, then in the framework's order."""
    need, operation = needs[0], needs[0].operation
    # Windows of a stand-in's size must fit, or the operation would be invalid.
    shape = (2 * STAND_IN,) * len(need.shape) if need.expressions else need.shape
    later: list[Plan] = []
    # A layer would have to be built anew for each input.
    for api in sorted(apis, key=lambda api: bool(need.expressions and api.applied)):
        with suppress(Unspellable):
            for plan in direct_plans(api, operation, shape, need.dtype, reshape=True):
                meaning = plan.meaning or operation
                if need.expressions:
                    # An equivalent at the stand-ins' sizes need not be one at the real sizes.
                    if meaning.comparable() != operation.comparable():
                        continue
                    plan = replace(plan, steps=(_with_expressions(plan.calls[0], need.expressions),))
                elif not all(operation.is_equivalent(meaning, other.shape) for other in needs[1:]):
                    continue
                if plan.before or plan.after:
                    later.append(plan)
                else:
                    yield plan
    yield from sorted(later, key=lambda plan: len(plan.before) + len(plan.after))


def uses_default_layout(plan: Plan, apis: Sequence[Api]) -> bool:
    api = next(api for api in apis if api.name == plan.api)
    return not any("layout" in api.all_parameters[name].means for name in api.bind(plan.calls[0]))


def _with_expressions(call: Call, expressions: Sequence[str]) -> Call:
    def spelt(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return type(value)(map(spelt, value))
        if type(value) is int and 0 <= abs(value) - STAND_IN < len(expressions):
            source = expressions[abs(value) - STAND_IN]
            return Symbol(source if value > 0 else f"-({source})")
        return value

    def filled(arguments: Arguments) -> Arguments:
        return Arguments(spelt(arguments.positional), spelt(arguments.keywords))

    return Call(call.api, filled(call.arguments), call.applied and filled(call.applied))
