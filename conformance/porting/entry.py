"""What the command and the Python API call."""

from collections.abc import Sequence

from conformance.core.dtypes import DTYPES, Shape
from conformance.core.errors import BadInput, suggestion
from conformance.core.scope import out_of_scope
from conformance.lowering import catalog
from conformance.porting.call import pasted_case
from conformance.porting.records import Port
from conformance.porting.search import port
from conformance.porting.sides import choose_sides, started
from conformance.runner.session import DEFAULT_TIMEOUT


def port_call(
    call: str,
    *,
    to: str,
    shape: Shape | None = None,
    weights: Shape | None = None,
    source: str | None = None,
    dtype: str = "float32",
    sizes: range | None = None,
    targets: Sequence[str] = (),
    timeout: float = DEFAULT_TIMEOUT,
) -> Port:
    """Starts both frameworks, and ports one pasted call. Raises `BadInput` and `RunError`."""
    if dtype not in DTYPES:
        hint = out_of_scope(dtype) or suggestion(dtype, DTYPES)
        raise BadInput(f'unknown dtype "{dtype}".{hint} Known: {", ".join(DTYPES)}')
    framework, case = pasted_case(call, shape, dtype, None if source is None else catalog.framework(source), weights)
    origin, target, package = choose_sides(framework, to, targets)
    with started(origin, target, timeout) as sides:
        return port(
            framework, case, sides.origin, sides.target, sizes=sizes, within=package, unprepared=sides.unprepared
        )
