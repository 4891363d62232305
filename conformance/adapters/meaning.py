"""What a call means, as the rules and the parameter kinds of a declaration see it."""

from functools import cache
from typing import Any

from conformance.core.operation import Operation
from conformance.core.param import Param
from conformance.operators import PARAMS


class Meaning:
    """Has every neutral name as an attribute, whatever the operator: `meaning.kernel`, `meaning.layout`.

    A parameter of another operator has its default, or `()` if it is a per-axis list.
    """

    def __init__(self, operation: Operation) -> None:
        vars(self).update(_absent(*PARAMS.values()), **vars(operation), _operation=operation)

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("_operation"), name)

    def but(self, **changes: Any) -> "Meaning":
        return Meaning(self._operation.but(**changes))


@cache
def _absent(*params: Param) -> dict[str, Any]:
    return {param.name: param.read(param.default, 0) if param.has_default else () for param in params}
