"""Recipes that renumber a max's indices. Every numbering is reached through `plane`."""

from conformance.core.operation import FIRST
from conformance.operators.recipes.pieces import (
    Need,
    Piece,
    Recipes,
    constant,
    let,
    looked_up,
    scalar,
    spatial_shape,
    update,
)


def _renumbers(need: Need) -> bool:
    """An empty window's -1 would not survive the arithmetic."""
    operation = need.operation
    return bool(operation.indices) and operation.axes == operation.spatial_axes and not need.has_empty_window


def from_plane(need: Need) -> Recipes:
    operation = need.operation
    if operation.indices == "plane" or not _renumbers(need):
        return
    numbers = "np.arange(np.prod(shape)).reshape(shape)"
    corner = ", ".join(":1" if axis in operation.spatial_axes else ":" for axis in range(operation.rank))
    if operation.indices == "image":
        corner = ":1" + corner[1:]
    steps: list[Piece] = [let("shape", "tuple(x.shape)"), need.but(indices="plane")]
    steps.append(update("indices", "cast", dtype="int64"))
    if operation.indices == "tensor_transposed":
        if operation.layout != FIRST:
            return
        steps.append(looked_up("np.arange(np.prod(shape[2:])).reshape(shape[:1:-1]).T"))
    elif operation.layout != FIRST:
        steps.append(update("indices", "multiply", y=scalar("shape[-1]", "int64")))
    yield [*steps, update("indices", "add", y=constant(f"{numbers}[{corner}]"))]


def other_layout(need: Need) -> Recipes:
    """For a numbering that the framework has in one layout only."""
    operation = need.operation
    if operation.indices != "plane" or operation.axes != operation.spatial_axes:
        return
    there, back = operation.transposes
    inner = need.but(tuple(need.shape[axis] for axis in there), layout=operation.other_layout)
    yield [
        update("x", "transpose", axes=there),
        inner,
        *(update(name, "transpose", axes=back) for name in ("x", "indices")),
    ]


def to_plane(need: Need) -> Recipes:
    operation = need.operation
    if operation.indices != "plane" or not _renumbers(need):
        return
    cells = let("per_plane", f"int(np.prod({spatial_shape(operation)}))")
    within = update("indices", "remainder", y=scalar("per_plane", "int64"))
    for numbering in ("image", "tensor"):
        inner = need.but(indices=numbering)
        if operation.layout == FIRST:
            yield [cells, inner, within]
        elif numbering == "image":
            yield [inner, update("indices", "floor_divide", y=scalar("x.shape[-1]", "int64"))]
