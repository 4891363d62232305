"""Keeps those arguments of a real call that decide where its windows lie."""

from collections.abc import Mapping
from typing import Any

from conformance.adapters import Api, Call, NotInvolved
from conformance.importers.layer import PartialShape


def geometric_call(api: Api, arguments: Mapping[str, Any], shape: PartialShape, dtype: str) -> tuple[Call, str]:
    """The call without names, initialisers and the like, and a note on what is left out that changes its values."""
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
    return call, f"Left out, as it moves no window: {', '.join(left_out)}." if left_out else ""
