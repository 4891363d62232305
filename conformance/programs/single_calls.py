"""The single calls that could meet a need."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from conformance.adapters.api import Api
from conformance.adapters.call import Arguments, Call, Symbol
from conformance.core.dtypes import Shape
from conformance.operators.recipes.pieces import STAND_IN, Need
from conformance.programs.direct import direct_programs, shape_as_given
from conformance.programs.program import Program
from conformance.programs.translation import Unspellable


def single_calls(apis: Sequence[Api], needs: Sequence[Need]) -> Iterator[Program]:
    """Those that mean the need at every one of its shapes: the least glue first, then in the framework's order."""
    need, operation = needs[0], needs[0].operation
    # Windows of a stand-in's size must fit, or the operation would be invalid.
    shape = tuple(2 * STAND_IN + axis for axis in range(len(need.shape))) if need.expressions else need.shape
    later: list[Program] = []
    # A layer would have to be built anew for each input.
    for api in sorted(apis, key=lambda api: bool(need.expressions and api.applied)):
        with suppress(Unspellable):
            for program in direct_programs(api, operation, shape, need.dtype, reshape=True):
                meaning = program.meaning or operation
                if need.expressions:
                    # An equivalent at the stand-ins' sizes need not be one at the real sizes.
                    if meaning.comparable() != operation.comparable():
                        continue
                    call = _with_expressions(program.calls[0], need.expressions, _stand_ins_as_given(program, shape))
                    program = program.calling(call)
                elif not all(operation.is_equivalent(meaning, other.shape) for other in needs[1:]):
                    continue
                if program.before or program.after or program.steps[1:]:
                    later.append(program)
                else:
                    yield program
    yield from sorted(later, key=lambda program: len(program.before + program.steps + program.after))


def uses_default_layout(program: Program, apis: Sequence[Api]) -> bool:
    api = next(api for api in apis if api.name == program.api)
    return not any("layout" in api.all_parameters[name].means for name in api.bind(program.calls[0]))


def _stand_ins_as_given(program: Program, shape: Shape) -> Shape:
    """`shape_as_given`, for sizes that no array can have."""
    marks = tuple(range(2, len(shape) + 2))
    return tuple(shape[marks.index(mark)] if mark > 1 else 1 for mark in shape_as_given(program, marks))


def _with_expressions(call: Call, expressions: Sequence[str], shape: Shape) -> Call:
    """`shape` has the numbers that stand for the sizes of the call's input."""

    def spelt(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return type(value)(map(spelt, value))
        if type(value) is int and 0 <= abs(value) - STAND_IN < len(expressions):
            source = expressions[abs(value) - STAND_IN]
            return Symbol(source if value > 0 else f"-({source})")
        return (
            Symbol(f"x.shape[{shape.index(value)}]")
            if type(value) is int and value > STAND_IN and value in shape
            else value
        )

    def filled(arguments: Arguments) -> Arguments:
        return Arguments(spelt(arguments.positional), spelt(arguments.keywords))

    return Call(call.api, filled(call.arguments), call.applied and filled(call.applied))
