"""Whether two runs of layers hold the same weights, and if not, what was done to them."""

import itertools
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from conformance.core.dtypes import Array
from conformance.core.operand import Move, moved
from conformance.models.arrangements import spots
from conformance.models.locating import Gap, Run
from conformance.models.traces import Step

Held = Mapping[Step, Mapping[str, Array]]
"""The weights of each step of a gap, by name."""
_ROLES = {"variance": "var", "mean": "mean", "bias": "bias|beta|^b$|^c$", "scale": "gamma|scale|weight"}
_NEUTRAL = {"variance": 1, "scale": 1}
_CLOSE = 1e-5


class Mismatch(NamedTuple):
    sentence: str
    write: str = ""


def kernel_of(run: Run, held: Held) -> Array | None:
    """The largest weights of its major step."""
    arrays = [array for step in run.majors for array in held[step].values() if array.ndim > 1]
    return max(arrays, key=lambda array: array.size, default=None)


def is_folded(gap: Gap, held: Held) -> bool:
    """One side has a normalisation by stored statistics, which the other must have folded into its weights."""
    return (
        len(
            {
                any(_role(name) == "variance" for step in run.steps for name in held[step])
                for run in (gap.source, gap.target)
            }
        )
        > 1
    )


def mismatch(gap: Gap, held: Held) -> Mismatch | None:
    own, other = kernel_of(gap.source, held), kernel_of(gap.target, held)
    if own is not None and other is not None and (found := _of_kernels(gap, held, own, other)):
        return found
    if is_folded(gap, held) or not all(any(held[step] for step in run.steps) for run in (gap.source, gap.target)):
        return None
    return _of_vectors(gap, held, own, other)


def _of_kernels(gap: Gap, held: Held, own: Array, other: Array) -> Mismatch | None:
    if own.size != other.size:
        return Mismatch(f"The target's weights have the shape {list(other.shape)}, and the source's {list(own.shape)}.")
    moves, up_to_scale = _right_moves(gap, held, own, other), is_folded(gap, held)
    expected = own if moves is None else moved(own, moves)
    write = "" if moves is None else f"w = {_spelt(moves)}  # From the source's weights to the target's."
    for order, flipped in _rearrangements(expected, other):
        if _same(np.flip(expected.transpose(order), flipped), other, up_to_scale=up_to_scale):
            if flipped:
                return Mismatch("The target's weights are the source's, mirrored.", write)
            if moves is not None and list(order) != sorted(order):
                return Mismatch("The target's weights are the source's, transposed.", write)
            return _of_input_order(gap)
    if _same(np.sort(own, axis=None), np.sort(other, axis=None)):
        return Mismatch(
            "The target's weights are the source's in another order, as after a reshape in place of a transpose.", write
        )
    return Mismatch("The target's weights are other numbers than the source's. Were they loaded?", write)


def _right_moves(gap: Gap, held: Held, own: Array, other: Array) -> list[Move] | None:
    """From the source's arrangement to the one that the target's layer reads. None where that is not known."""
    (step, *_), (other_step, *_) = gap.source.majors, gap.target.majors
    if step.case and other_step.case and step.case.operation and other_step.case.operation:
        operation, other_operation = step.case.operation, other_step.case.operation
        operand = next((one for one in operation.operands if one.role == "factor" and one.moves), None)
        if not (operand and operand.moves and operation.op == other_operation.op):
            return None
        shapes = [case.others[operand.name].shape for case in (step.case, other_step.case)]
        moves = list(operand.moves(operation, other_operation, other_step.case.input.shape))
        return moves if shapes == [own.shape, other.shape] and moved(own, moves).shape == other.shape else None
    ways = [
        _is_transposed(run, one, kernel, held)
        for run, one, kernel in ((gap.source, step, own), (gap.target, other_step, other))
    ]
    return None if None in ways else [] if ways[0] == ways[1] else [Move("transpose", (1, 0))]


def _is_transposed(run: Run, step: Step, matrix: Array, held: Held) -> bool | None:
    """Whether a dense layer multiplies by its matrix's transpose. For a square one, its own output tells."""
    x, y = (run.trace.tensors.get(keys[0]) for keys in (step.inputs, step.outputs))
    if matrix.ndim != 2 or x is None or y is None or x.is_whole or not x.shape or not y.shape:
        return None
    ways = [one for one in (False, True) if (matrix.T if one else matrix).shape == (x.shape[-1], y.shape[-1])]
    if len(ways) < 2:
        return ways[0] if ways else None
    rows, results = (one.values.reshape(-1, one.shape[-1])[:64].astype("float64") for one in (x, y))
    biases = [0, *(array for array in held[step].values() if array.shape == results.shape[1:])]
    products = {one: rows @ (matrix.T if one else matrix) for one in ways}
    return min(ways, key=lambda one: min(float(np.std(results - products[one] - bias)) for bias in biases))


def _rearrangements(own: Array, other: Array) -> Iterator[tuple[tuple[int, ...], tuple[int, ...]]]:
    """Orders of axes, each with the axes to mirror after it. The plainest first."""
    orders = [one for one in itertools.permutations(range(own.ndim)) if _long(own.transpose(one)) == _long(other)]
    orders = list({tuple(axis for axis in one if own.shape[axis] > 1): one for one in reversed(orders)}.values())[::-1]
    for count in range(min(own.ndim, 3) + 1):
        for order in sorted(orders):
            long = [place for place, axis in enumerate(order) if own.shape[axis] > 1]
            yield from ((order, axes) for axes in itertools.combinations(long, count))


def _long(array: Array) -> list[int]:
    return [size for size in array.shape if size > 1]


def _same(own: Array, other: Array, *, up_to_scale: bool = False) -> bool:
    """`up_to_scale` allows a factor for each slice along one axis, as folding a normalisation brings."""
    own, other = np.atleast_1d(own.squeeze()), np.atleast_1d(other.squeeze())
    if own.shape != other.shape:
        return False
    if not up_to_scale or own.ndim < 2:
        return bool(np.abs(own - other).max() <= _CLOSE * np.abs(own).max())
    slices = (
        [np.moveaxis(one, axis, 0)[:8].reshape(min(own.shape[axis], 8), -1).astype("float64") for one in (own, other)]
        for axis in range(own.ndim)
    )
    return any(
        bool((np.abs((a * b).sum(1)) >= (1 - _CLOSE**2) * np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1)).all())
        for a, b in slices
    )


def _of_input_order(gap: Gap) -> Mismatch | None:
    own, other = (run.trace.tensors.get(run.majors[0].inputs[0]) for run in (gap.source, gap.target))
    if own and other and len(own.shape) == 2 and own.shape == other.shape and not own.is_whole:
        is_reordered = not np.allclose(spots(own.values), spots(other.values), atol=own.scale / 1000)
        if is_reordered and np.allclose(np.sort(own.values), np.sort(other.values), atol=own.scale / 1000):
            return Mismatch(
                "The weights are the same, but the target's input was flattened in another order of axes. "
                "Transpose it before it is flattened, or reorder the weights' rows."
            )
    return None


def _of_vectors(gap: Gap, held: Held, kernel: Array | None, other_kernel: Array | None) -> Mismatch | None:
    own, others = (
        [
            (name, array.ravel())
            for step in run.steps
            for name, array in held[step].items()
            if array is not large and array.size > 1 and array.dtype.kind == "f"
        ]
        for run, large in ((gap.source, kernel), (gap.target, other_kernel))
    )
    for name, array in own:
        fitting = [(other, values) for other, values in others if _role(name) in (_role(other), "") or not _role(other)]
        if any(_same(array, values) for _, values in fitting) or (not fitting and _is_neutral(name, array)):
            continue
        if not fitting:
            return Mismatch(f"The source has a {_short(name)}, and the target none.")
        which, values = fitting[0]
        swapped = next(
            (one for one, known in own if one != name and _same(known, values) and not _is_neutral(which, values)), None
        )
        held_instead = (
            f"holds the source's {_short(swapped)}"
            if swapped
            else f"is not the source's {_short(name)}. Was it loaded?"
        )
        return Mismatch(f"The target's {_short(which)} {held_instead}{'.' if swapped else ''}")
    extra = (
        name
        for name, array in others
        if _role(name) and not _is_neutral(name, array) and not any(_same(array, one) for _, one in own)
    )
    return next((Mismatch(f"The target has a {_short(name)}, and the source none.") for name in extra), None)


def _short(name: str) -> str:
    last = re.split(r"[./]", name)[-1].strip("_")
    return "vector of weights" if last.isdigit() else last


def _role(name: str) -> str:
    return next(
        (
            role
            for role, pattern in _ROLES.items()
            if re.search(pattern, _short(name).lower()) and " " not in _short(name)
        ),
        "",
    )


def _is_neutral(name: str, array: Array) -> bool:
    return bool((array == _NEUTRAL.get(_role(name), 0)).all())


def _spelt(moves: list[Move]) -> str:
    source = "w"
    for kind, argument in moves:
        source = f"np.{kind}({source}, {tuple(argument)})"
    return source
