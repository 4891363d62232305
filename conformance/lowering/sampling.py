"""Plain, valid calls to any API, made from its declaration."""

import contextlib
import itertools
from collections.abc import Iterator

from conformance.adapters.api import Api, Unspellable
from conformance.core.dtypes import Shape
from conformance.core.operation import ADAPTIVE, FIRST, LAST, NUMBERINGS, PAD_MODES, Operation, resolve
from conformance.lowering.direct import direct_plans
from conformance.lowering.plan import Plan


def natural_rank(api: Api) -> int:
    """The rank of input that the API is most often given."""
    return next(rank for rank in ((api.spatial or 2) + 2, 3, 5, 2, 1, 6) if api.takes_rank(rank))


def sample_plans(api: Api, dtype: str, like: Operation | None = None) -> Iterator[tuple[Plan, Shape]]:
    """Calls with nothing around them, and their inputs' shapes. Given `like`, only of its operator and layout."""
    rank = like.rank if like and api.serves_rank(like.rank) else natural_rank(api)
    layouts = (like.layout,) if like and like.op != "pad" else (FIRST, LAST)
    for op, layout in itertools.product((like.op,) if like else api.ops, layouts):
        sizes = (2, 4, 6)[5 - rank :] if 3 <= rank <= 5 else ()
        shape = ((1, 2, *sizes) if layout == FIRST else (1, *sizes, 2)) if sizes else (4,) * rank
        for params in _plain_params(op, rank):
            with contextlib.suppress(Unspellable):
                plan = next(direct_plans(api, resolve(op, params, rank, layout), shape, dtype))
                if not plan.before:
                    yield plan, shape


def _plain_params(op: str, rank: int) -> Iterator[dict[str, object]]:
    if op == "pad":
        for mode, width, axis in itertools.product(PAD_MODES, (1, -1), (rank - 1, max(rank - 2, 0))):
            yield {"pads": [[width * (number == axis)] * 2 for number in range(rank)], "mode": mode}
        return
    geometries = [{"output_size": 2}, {"output_size": 1}] if op in ADAPTIVE else [{"kernel": 2}]
    options = [{"divisor": 1}] if op == "avg_pool" else [{"indices": name} for name in NUMBERINGS if "max" in op]
    for option, geometry in itertools.product([{}, *options], geometries):
        yield {**geometry, **option}
