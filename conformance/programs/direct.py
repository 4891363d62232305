"""From a neutral operation to single calls that express it, with transposes and reshapes where needed."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from conformance.adapters.api import Api
from conformance.adapters.call import Call
from conformance.core.dtypes import Array, Shape
from conformance.core.errors import InvalidCase
from conformance.core.operation import Operation
from conformance.operators.recipes.pieces import Glue, UnitAxes, adding_bias
from conformance.programs.program import Program, undone
from conformance.programs.translation import Unspellable, lift, lower


def direct_programs(
    api: Api, operation: Operation, shape: Shape, dtype: str, *, reshape: bool = False
) -> Iterator[Program]:
    """Every way in which one call to the API expresses the operation, the most literal first.

    With `reshape`, an API for more spatial axes may serve. An API that takes no bias has it added afterwards.
    Raises `Unspellable`, with the reason, if there is no way.
    """
    if operation.op not in api.ops:
        raise Unspellable(f"does not compute {operation.op}")
    if not reshape and not api.serves_rank(operation.rank):
        raise Unspellable(f"does not take an input of {len(shape)} axes")
    for name, param in operation.parameters.items():
        # No equivalent changes these, so there is no need to try any.
        wanted, is_fixed = getattr(operation, name), param.dedicated and name not in api.decides
        if is_fixed and wanted != param.read(api.fixed.get(name, param.default), 0):
            raise Unspellable(f"cannot spell {name}={wanted or False}")
    reason: Unspellable | None = None
    found, adds_bias = False, getattr(operation, "bias", False) and "bias" not in api.decides
    for variant in _variants(operation, shape):
        for inner, inner_shape, before, after in _arrangements(api, variant, shape, reshape):
            try:
                call = lower(api, inner.but(bias=False) if adds_bias else inner, inner_shape, dtype)
            except Unspellable as error:
                if reason is None or "layout" in reason.parameters[:1]:
                    reason = error
                continue
            found = True
            arranging = tuple(_arranging(api, call, variant, inner_shape, dtype, before))
            steps = (call, adding_bias(inner)) if adds_bias else (call,)
            yield replace(Program.of(call, variant), steps=steps, before=before, after=after, arranging=arranging)
    if not found:
        raise reason or Unspellable(f"does not take an input of {len(shape)} axes")


def _arranging(
    api: Api, call: Call, operation: Operation, shape: Shape, dtype: str, before: Sequence[Glue]
) -> Iterator[Glue]:
    """Glue that makes the further operands fit the call, whose input has that shape and came by `before`."""
    for operand in operation.operands:
        if operand.moves is None:
            yield from (replace(glue, into=operand.name, of=operand.name) for glue in before)
            continue
        for kind, argument in operand.moves(operation, lift(api, call, shape, dtype), shape):
            yield Glue(kind, {"shape" if kind == "reshape" else "axes": argument}, into=operand.name, of=operand.name)


def _variants(operation: Operation, shape: Shape) -> Iterator[Operation]:
    yield operation
    with suppress(InvalidCase):
        yield from operation.equivalents(shape)


Arrangement = tuple[Operation, Shape, tuple[Glue, ...], tuple[Glue, ...]]
"""The operation and the shape that a call is given, with the glue before that call and after it."""


def _arrangements(api: Api, operation: Operation, shape: Shape, reshape: bool) -> Iterator[Arrangement]:
    plain, full = operation.with_all_axes(), operation.full_shape(shape)
    if plain is not operation and api.takes_rank(len(shape)) and api.serves_rank(plain.rank):
        yield operation, shape, (), ()
    before, after = restoring(operation)
    extra = 0
    while reshape and not api.serves_rank(plain.rank + extra) and plain.rank + extra < 5:
        extra += 1
    if extra:
        if plain.has_channels and plain.axes != plain.spatial_axes:
            return
        at = plain.axes.start
        plain, full = _with_axes(plain, extra), (*full[:at], *[1] * extra, *full[at:])
        added = UnitAxes(tuple(range(at, at + extra)), adds=True).glue
        before += (added,)
        after = (undone(added), *after)
    if not api.serves_rank(plain.rank):
        return
    yield plain, full, before, after
    if plain.rank >= 3 and plain.is_planewise:
        there, back = plain.transposes
        yield (
            _transposed(plain, there),
            tuple(full[axis] for axis in there),
            (*before, Glue("transpose", {"axes": there})),
            (Glue("transpose", {"axes": back}), *after),
        )


def as_given(program: Program, x: Array) -> Array:
    """A view of the input as the program's call receives it."""
    for glue in program.before:
        if glue.idiom == "transpose":
            x = x.transpose(glue.fields["axes"])
        else:
            x = np.expand_dims(x, glue.fields["index"].axes)
    return x


def shape_as_given(program: Program, shape: Shape) -> Shape:
    """The shape in which the program's call receives an input of this shape."""
    return as_given(program, np.broadcast_to(0, shape)).shape


def restoring(operation: Operation) -> tuple[tuple[Glue, ...], tuple[Glue, ...]]:
    """Glue that gives the input all its axes, and glue that takes from the output those that it should lack."""
    dropped = operation.dropped_axes
    before = (UnitAxes(tuple(range(operation.missing_axes)), adds=True).glue,) if operation.missing_axes else ()
    after = (UnitAxes(tuple(sorted(dropped)), adds=False).glue,) if dropped else ()
    return before, after


def _with_axes(operation: Operation, extra: int) -> Operation:
    """The operation on an input with `extra` more axes of length 1, before those that it acts on."""
    longer = {name: (operation.parameters[name].idle,) * extra + old for name, old in operation.lists().items()}
    return operation.but(rank=operation.rank + extra, **longer)


def _transposed(operation: Operation, axes: Sequence[int]) -> Operation:
    full_length = operation.lists() if len(operation.axes) == operation.rank else {}
    moved = {name: tuple(entries[axis] for axis in axes) for name, entries in full_length.items()}
    return operation.but(layout=operation.other_layout, **moved)
