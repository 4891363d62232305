"""A model's call as one of ours: with the arguments that decide where its windows lie, or as a global pool."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from conformance.adapters import Api, Call, Framework, NotInvolved
from conformance.core.errors import InvalidCase
from conformance.core.operation import FIRST, LAST
from conformance.importers.layer import PartialShape
from conformance.operators import resolve
from conformance.programs.direct import direct_programs
from conformance.programs.translation import Unspellable


def geometric_call(api: Api, arguments: Mapping[str, Any], shape: PartialShape, dtype: str) -> tuple[Call, str]:
    """The call without names, initialisers and the like, and whichever of those change its values."""
    declared = api.all_parameters
    kept = {name: value for name, value in arguments.items() if not isinstance(declared.get(name), NotInvolved)}
    call, sizes = api.call(kept), tuple(1 if size is None else size for size in shape)
    if api.why_unsupported(call, sizes, dtype):
        return call, ""
    left_out = [
        f"{name}={value}"
        for name, value in arguments.items()
        if name not in kept and api.why_unsupported(api.call({**kept, name: value}), sizes, dtype)
    ]
    return call, ", ".join(left_out)


def global_pool(
    framework: Framework, op: str, shape: PartialShape, axes: Sequence[int], *, keeps_axes: bool
) -> tuple[Call, str] | None:
    """For a mean or a max over the spatial axes of an image or a volume: the framework's call, and what that lacks.

    Raises `InvalidCase` if the framework has no such call.
    """
    rank, sizes = len(shape), tuple(size or 2 for size in shape)
    layouts = {tuple(range(2, rank)): FIRST, tuple(range(1, rank - 1)): LAST}
    if rank not in (4, 5) or (layout := layouts.get(tuple(axes))) is None:
        return None
    pool = resolve(op, {"output_size": 1}, rank, layout)
    for keepdims in dict.fromkeys((keeps_axes, True)):
        for api in (api for api in framework.apis if op in api.ops and not api.replaced_by):
            with suppress(Unspellable):
                for program in direct_programs(api, pool.but(keepdims=keepdims), sizes, "float32"):
                    if len(program.inlined().steps) == 1 and program.meaning == pool.but(keepdims=keepdims):
                        return program.calls[0], "" if keepdims == keeps_axes else "dropping the pooled axes"
    raise InvalidCase(f"it is a global pool, which no call of {framework.label} spells in that layout")
