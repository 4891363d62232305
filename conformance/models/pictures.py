"""The numbers behind the page's two figures."""

import math

import numpy as np

from conformance.core.dtypes import Array
from conformance.core.operation import FIRST, LAST
from conformance.models.arrangements import closest
from conformance.models.locating import Gap
from conformance.models.matching import Match
from conformance.models.noise import Noise, errors, largest_error
from conformance.models.pair import Traces
from conformance.models.records import Point

_AHEAD = 12
_MOST_CELLS = 56
_UNRELATED = 0.9


def profile(traces: Traces, found: list[Match], noise: Noise, parting: Gap | None = None) -> list[Point]:
    """A point for each of the source's layers that has a counterpart. Past a fault, that is the closest one in turn."""
    source, target = traces
    agreed, others = {one.source: one for one in reversed(found)}, list(target.inner)
    places, taken = {key: place for place, key in enumerate(others)}, {one.target for one in found}
    points, place, is_past = list[Point](), 0, False
    for key, tensor in source.inner.items():
        if key not in source.producers or key not in source.computed or tensor.is_whole or not tensor.scale:
            continue
        is_past = is_past or bool(parting and key == parting.source.end)
        if match := agreed.get(key):
            place, error = places[match.target], match.excess * noise.limit(key, tensor)
        elif is_past:
            ahead = [
                one
                for one in others[place:]
                if one not in taken and target.tensors[one].values.size == tensor.values.size
            ]
            near = [
                (pair, one) for one in ahead[:_AHEAD] if (pair := closest(tensor.values, target.tensors[one].values))
            ]
            if not near or ((best := min(near))[0][0] > _UNRELATED and not (parting and key == parting.source.end)):
                continue
            (_, arrangement), other = best
            taken.add(other)
            place = max(place, places[other] - _AHEAD)
            error = largest_error(tensor, arrangement.as_source(target.tensors[other].values, tensor.shape), 0)
        else:
            continue
        if math.isfinite(error) and math.isfinite(limit := noise.share(key, tensor)):
            points.append(
                Point(source.producers[key].name, float(f"{error / tensor.scale:.3g}"), float(f"{limit:.3g}"))
            )
    return points


def heat(gap: Gap) -> list[list[float]]:
    """The largest difference over the batch and the channels. Empty for what is no feature map."""
    if gap.actual is None or not 3 <= gap.actual.ndim <= 5:
        return []
    found = np.nan_to_num(errors(gap.source.result.values, gap.actual), posinf=1e30)
    cells = found.max(axis=(0, 1 if _layout(gap) == FIRST else found.ndim - 1))
    cells = np.atleast_2d(cells.max(axis=0) if cells.ndim == 3 else cells)
    if cells.size < 2 or not cells.any():
        return []
    return [[round(float(cell), 3) for cell in row] for row in _shrunk(_shrunk(cells).T).T / cells.max()]


def _layout(gap: Gap) -> str:
    """That of the nearest convolution or pool before it."""
    trace = gap.source.trace
    last = trace.producers[gap.source.end].number if gap.source.end in trace.producers else -1
    cases = (step.case for step in reversed(trace.steps[: last + 1]) if step.is_major and step.case)
    operation, shape = next((case.operation for case in cases), None), gap.source.result.shape
    return operation.layout if operation else FIRST if shape[1] <= shape[-1] else LAST


def _shrunk(cells: Array) -> Array:
    return np.maximum.reduceat(cells, np.unique(np.arange(_MOST_CELLS) * len(cells) // _MOST_CELLS))
