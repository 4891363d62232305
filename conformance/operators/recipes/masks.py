"""An adaptive pool whose windows are masks that the framework works out, so that an export cannot freeze them."""

from collections.abc import Mapping

from conformance.core.dtypes import FLOATS
from conformance.core.operation import Operation
from conformance.operators.pooling.adaptive import AdaptivePooling
from conformance.operators.recipes.pieces import Glue, let

_IDIOMS = ("size", "arange", "where")


def masked_windows(pool: Operation, dtype: str, idioms: Mapping[str, str]) -> tuple[Glue, ...]:
    """Nothing for any other operator. Each axis in turn moves to the end, and is reduced there."""
    if not isinstance(pool, AdaptivePooling) or pool.dropped_axes or pool.numbering or dtype not in FLOATS:
        return ()
    if not all(name in idioms for name in _IDIOMS):
        return ()
    order, steps, is_average = list(range(pool.rank)), list[Glue](), pool.operator.is_linear
    for axis, length in zip(pool.axes, pool.output_size, strict=True):
        if length is None:
            continue
        moved = [*(other for other in order if other != axis), axis]
        steps += [Glue("transpose", {"axes": tuple(map(order.index, moved))})] if moved != order else []
        order, fill = moved, "0.0" if is_average else "float('-inf')"
        steps += [
            let("size", idioms["size"].format(x="x", axis=pool.rank - 1)),
            let("cells, windows", f"{idioms['arange'].format(size='size')}, {idioms['arange'].format(size=length)}"),
            let("start, stop", f"windows * size // {length}, ((windows + 1) * size + {length - 1}) // {length}"),
            let("inside", "(cells >= start[:, None]) & (cells < stop[:, None])"),
            let("x", idioms["where"].format(condition="inside", x="x[..., None, :]", fill=fill)),
            Glue("sum" if is_average else "max", {"axis": -1}),
        ]
        steps += [let("x", f"x / {idioms['cast'].format(x='(stop - start)', dtype=dtype)}")] if is_average else []
    back = tuple(map(order.index, range(pool.rank)))
    return (*steps, *([Glue("transpose", {"axes": back})] if order != sorted(order) else []))
