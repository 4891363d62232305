"""From a neutral operation to single calls that express it, with transposes and reshapes where needed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from conformance.adapters.api import Api, Unspellable
from conformance.core.dtypes import Shape
from conformance.core.operation import ADAPTIVE, PARAMETERS, Operation
from conformance.lowering.equivalents import equivalents
from conformance.lowering.plan import Glue, Plan


def direct_plans(api: Api, operation: Operation, shape: Shape, dtype: str, *, reshape: bool = False) -> Iterator[Plan]:
    """Every way in which one call to the API expresses the operation, the most literal first.

    With `reshape`, an API for more spatial axes may serve. Raises `Unspellable`, with the reason, if there is no way.
    """
    if operation.op not in api.ops:
        raise Unspellable(f"does not compute {operation.op}")
    if not reshape and not api.serves_rank(operation.rank):
        raise Unspellable(f"does not take an input of {len(shape)} axes")
    for name in ("indices", "divisor", "mode"):
        # No equivalent changes these, so there is no need to try any.
        wanted, decided = getattr(operation, name), name in api.decides
        if not decided and name in PARAMETERS[operation.op] and wanted != _fixed(api, name):
            raise Unspellable(f"cannot spell {name}={wanted or False}")
    reason, found = None, False
    for variant in equivalents(operation, shape):
        for inner, inner_shape, before, after in _arrangements(api, variant, shape, reshape):
            try:
                call = api.lower(inner, inner_shape, dtype)
            except Unspellable as error:
                if reason is None or str(reason).startswith("cannot spell layout"):
                    reason = error
                continue
            found = True
            yield replace(Plan.of(call, variant), before=before, after=after)
    if not found:
        raise reason or Unspellable(f"does not take an input of {len(shape)} axes")


def _fixed(api: Api, name: str) -> object:
    setting = api.fixed.get(name, "constant" if name == "mode" else None)
    return "plane" if setting is True else setting or None


Arrangement = tuple[Operation, Shape, tuple[Glue, ...], tuple[Glue, ...]]


def _arrangements(api: Api, operation: Operation, shape: Shape, reshape: bool) -> Iterator[Arrangement]:
    plain, full = operation.plain(), operation.full_shape(shape)
    if plain is not operation and api.takes_rank(len(shape)) and api.serves_rank(plain.rank):
        yield operation, shape, (), ()
    before, after = restoring(operation)
    extra = 0
    while reshape and not api.serves_rank(plain.rank + extra) and plain.rank + extra < 5:
        extra += 1
    if extra:
        if plain.indices == "tensor_transposed" or len(plain.kernel) == plain.rank:
            return
        at = 0 if plain.op == "pad" else plain.spatial_axes.start
        plain, full = _with_axes(plain, extra), (*full[:at], *[1] * extra, *full[at:])
        before += (_index([":"] * at + ["None"] * extra),)
        after = (_index([":"] * at + ["0"] * extra), *after)
    if not api.serves_rank(plain.rank):
        return
    yield plain, full, before, after
    # Numberings other than `plane` follow the layout, so a transpose would change them.
    if plain.rank >= 3 and plain.indices in (None, "plane"):
        there, back = plain.transposes
        yield (
            _transposed(plain, there),
            tuple(full[axis] for axis in there),
            (*before, Glue("transpose", {"axes": there})),
            (Glue("transpose", {"axes": back}), *after),
        )


def _index(entries: Sequence[str]) -> Glue:
    return Glue("index", {"index": ", ".join(entries)})


def restoring(operation: Operation) -> tuple[tuple[Glue, ...], tuple[Glue, ...]]:
    """Glue that gives the input all its axes, and glue that takes from the output those that it should lack."""
    dropped = operation.dropped_axes
    before = (_index(["None"] * operation.missing_axes),) if operation.missing_axes else ()
    return before, (_index(["0" if axis in dropped else ":" for axis in range(max(dropped) + 1)]),) if dropped else ()


def _with_axes(operation: Operation, extra: int) -> Operation:
    """The operation on an input with `extra` more axes of length 1, before those that it acts on."""
    wider, ones, unpadded = replace(operation, rank=operation.rank + extra), (1,) * extra, ((0, 0),) * extra
    if operation.op == "pad":
        return replace(wider, pads=unpadded + operation.pads)
    if operation.op in ADAPTIVE:
        return replace(wider, output_size=ones + operation.output_size)
    padding = operation.padding if isinstance(operation.padding, str) else unpadded + operation.padding
    kernel, stride, dilation = ones + operation.kernel, ones + operation.stride, ones + operation.dilation
    return replace(wider, kernel=kernel, stride=stride, dilation=dilation, padding=padding)


def _transposed(operation: Operation, axes: Sequence[int]) -> Operation:
    moved = {
        name: tuple(entries[axis] for axis in axes)
        for name in ("kernel", "stride", "dilation", "padding", "pads")
        if isinstance(entries := getattr(operation, name), tuple) and len(entries) == operation.rank
    }
    return replace(operation, layout=operation.other_layout, **moved)  # type: ignore[arg-type]
