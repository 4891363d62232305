"""Recipes for an unpooling whose indices count in another way, or that a framework lacks altogether."""

from conformance.core.operation import FIRST
from conformance.operators.recipes.pieces import Glue, Need, Piece, Recipes, constant, let, scalar, update


def _lengths(need: Need) -> Piece:
    """Sets `lengths` to the output's spatial sizes."""
    operation, sources = need.operation, []
    each = zip(operation.axes, operation.output_size, operation.kernel, operation.stride, strict=True)
    for (number, length, kernel, stride), pair in zip(each, operation.widths(need.shape), strict=True):
        rest = kernel - stride - sum(pair)
        default = f"x.shape[{number}] * {stride}" + (f" {'+' if rest > 0 else '-'} {abs(rest)}" if rest else "")
        sources.append(default if length is None else str(length))
    return let("lengths", f"[{', '.join(sources)}]")


def _through_the_tensor(need: Need) -> list[Piece]:
    """Makes indices that count in a plane count through the whole output."""
    planes = f"np.arange(x.shape[0] * x.shape[1]).reshape(x.shape[0], -1{', 1' * len(need.operation.axes)})"
    return [update("indices", "add", y=constant(f"{planes} * np.prod(lengths)"))]


def renumber(need: Need) -> Recipes:
    operation = need.operation
    if operation.layout != FIRST:
        return
    if operation.numbering == "plane":
        yield [_lengths(need), *_through_the_tensor(need), need.but(numbering="tensor")]
    # This takes each index to lie in its own cell's plane, as a pool's do.
    elif operation.numbering in ("image", "tensor") and not need.exact:
        within = update("indices", "remainder", y=scalar("int(np.prod(lengths))", "int64"))
        yield [_lengths(need), within, need.but(numbering="plane")]


def channels_first(need: Need) -> Recipes:
    """Indices that count in a plane mean the same in either layout."""
    operation = need.operation
    if need.exact or operation.layout == FIRST or operation.numbering != "plane":
        return
    there, back = operation.transposes
    inner = need.but(tuple(need.shape[axis] for axis in there), layout=FIRST)
    yield [
        *(update(name, "transpose", axes=there) for name in ("x", "indices")),
        inner,
        update("x", "transpose", axes=back),
    ]


def scatter(need: Need) -> Recipes:
    """Writes the cells into a flat tensor of zeros."""
    operation = need.operation
    if need.exact or operation.layout != FIRST or operation.numbering not in ("plane", "tensor"):
        return
    flat_x, flat_indices = (Glue("reshape", {"shape": "[-1]"}, of=name) for name in ("x", "indices"))
    yield [
        _lengths(need),
        let("shape", "[x.shape[0], x.shape[1], *lengths]"),
        *(_through_the_tensor(need) if operation.numbering == "plane" else []),
        Glue("scatter", {"indices": flat_indices, "size": "int(np.prod(shape))", "dtype": need.dtype}, of=flat_x),
        Glue("reshape", {"shape": "shape"}),
    ]
