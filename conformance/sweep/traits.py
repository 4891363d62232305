"""What is out of the ordinary about a case. The traits that survive shrinking are the condition for its fault."""

import numpy as np

from conformance.casefile.case import Case
from conformance.casefile.fills import materialise
from conformance.core.dtypes import FLOATS, finite_range
from conformance.programs import catalog
from conformance.sweep.arguments import unusually_written

AS_WRITTEN = "the arguments written this way"
_IMPLIES = {
    "uneven padding": ["padding"],
    "`same` padding": ["padding"],
    "16 or more channels": ["several channels"],
}


def traits(case: Case) -> frozenset[str]:
    """Each reads on from "only with"."""
    dtype, operation, shape = case.input.dtype, case.operation, case.input.shape
    if 0 in shape:
        # Whatever else is odd about the call, there was nothing to compute.
        return frozenset({"an empty input"})
    x = materialise(case.input).astype("float64")
    finite = np.abs(x[np.isfinite(x)])
    found = {
        "integers" if dtype not in FLOATS else dtype: dtype != "float32",
        "NaN": np.isnan(x).any(),
        "infinities": np.isinf(x).any(),
        "huge numbers": finite.max(initial=0) > finite_range(dtype)[1] / 2,
        "negative numbers": (x[np.isfinite(x)] < 0).any(),
    }
    if operation:
        found |= operation.traits(shape, valid=not case.invalid)
        for name, value in operation.options().items():
            found[operation.parameters[name].trait.format(value)] = bool(operation.parameters[name].trait)
    if operation and case.call:
        api = catalog.find_api(case.call.api)[1]
        found[AS_WRITTEN] = unusually_written(api, case.call, operation, shape, dtype)
    return frozenset(name for name, present in found.items() if present)


def essential(found: frozenset[str]) -> list[str]:
    """Without those that go without saying."""
    return sorted(found - {implied for name in found for implied in _IMPLIES.get(name, ())})
