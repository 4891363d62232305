"""Cases from their parts: what each means, whether it is valid, and whether it is within the limits."""

from collections.abc import Mapping, Set
from dataclasses import replace
from typing import Any

from conformance.adapters.call import Call
from conformance.casefile import limits
from conformance.casefile.case import Case, Input
from conformance.core.errors import InvalidCase
from conformance.core.operation import Operation
from conformance.lowering import catalog
from conformance.lowering.translation import lift
from conformance.operators import resolve


def neutral_case(id: str, operation: Operation, input: Input, **fields: Any) -> Case:
    """`fields` are those of `Case`. Raises `BadInput` beyond a limit; an impossible value only sets `invalid`."""
    limits.check_tensor("input", input.shape, input.dtype)
    if operation.has_channels and input.layout != operation.layout:
        input = replace(input, layout=operation.layout)
    invalid = _why_invalid(operation, input, fields.get("conventions", frozenset()))
    return Case(id, operation.op, input, operation, invalid, **fields)


def native_case(id: str, call: Call, input: Input, **fields: Any) -> Case:
    """Like `neutral_case`, with the meaning and the layout that the API's declaration gives to the call."""
    _, api = catalog.find_api(call.api)
    unsupported = api.why_unsupported(call, input.shape, input.dtype)
    try:
        operation = lift(api, call, input.shape, input.dtype)
    except InvalidCase as error:
        limits.check_tensor("input", input.shape, input.dtype)
        invalid = None if unsupported else str(error)
        return Case(id, api.ops[0], input, None, invalid, call, unsupported=unsupported, **fields)
    case = neutral_case(id, operation, replace(input, layout=operation.layout), call=call, **fields)
    if unsupported:
        return replace(case, operation=None, params=operation.params(), invalid=None, unsupported=unsupported)
    return case


def written_case(id: str, op: str, params: Mapping[str, Any], input: Input, **fields: Any) -> Case:
    """Like `neutral_case`, from parameters that may not fit the input's rank."""
    try:
        operation = resolve(op, params, len(input.shape), input.layout)
    except InvalidCase as error:
        limits.check_tensor("input", input.shape, input.dtype)
        return Case(id, op, input, None, str(error), params=params, **fields)
    return neutral_case(id, operation, input, **fields)


def _why_invalid(operation: Operation, input: Input, conventions: Set[str]) -> str | None:
    limits.check_operation(operation)
    try:
        output = operation.validate(input.shape, input.dtype, conventions)
    except InvalidCase as error:
        return str(error)
    limits.check_output(operation, input.shape, output, input.dtype)
    return None
