"""Cases from their parts: what each means, whether it is valid, and whether it is within the limits."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from conformance.adapters.call import Call
from conformance.casefile import limits
from conformance.casefile.case import GENERATED, UNSAID, Case, CaseInput
from conformance.casefile.fills import FILLS, materialise, problem_of
from conformance.core.dtypes import FLOATS, Array, Shape, dtype_name
from conformance.core.dy import DY
from conformance.core.errors import BadInput, InvalidCase
from conformance.core.operand import Operand
from conformance.core.operation import Operation
from conformance.core.problem import why_misshapen
from conformance.core.quantization import Quantization
from conformance.operators import OPERANDS, OPERATORS, differentiable, key_of, resolve
from conformance.programs import catalog
from conformance.programs.translation import lift

_GRADIENT_SUFFIXES = {"x": "[gradient]", "w": "[weights gradient]", "b": "[bias gradient]"}
GRADIENT_SUFFIXES = tuple(_GRADIENT_SUFFIXES.values())


def neutral_case(
    id: str, operation: Operation, input: CaseInput, others: Mapping[str, CaseInput] | None = None, **fields: Any
) -> Case:
    """`fields` are those of `Case`. Raises `BadInput` beyond a limit; an impossible value only sets `invalid`.

    Further operands that are not among `others` are generated. One of no axes takes the shape that fits.
    An invalid case has no gradient, and is left a question about the forward call.
    """
    limits.check_tensor("input", input.shape, input.dtype)
    limits.check_operation(operation)
    if operation.has_channels and input.layout != operation.layout:
        input = replace(input, layout=operation.layout)
    operands = {
        operand.name: _completed(
            operand, (others or {}).get(operand.name), input, operand.shape(operation, input.shape)
        )
        for operand in operation.operands
    }
    case = Case(id, operation.op, input, operation, others=operands, **fields)
    if invalid := _why_invalid(case, operation):
        return replace(case, invalid=invalid, wrt="x")
    return with_dy(case, others[DY.name]) if others and DY.name in others else case


def with_dy(case: Case, dy: CaseInput | None = None) -> Case:
    """A valid case, asking for its gradient. Raises `BadInput` where it has none, or `dy` does not fit."""
    assert case.operation
    if case.input.dtype not in FLOATS:
        raise BadInput(f"dy asks for a gradient, which needs an input of floats, not {case.input.dtype}")
    if case.wrt not in differentiable(case.operation):
        raise BadInput(f"wrt asks for a gradient by the {key_of(case.wrt)}, and this case has none")
    shape = case.operation.output_shape(case.input.shape, case.conventions)
    dy = _completed(DY, dy, case.input, shape)
    if dy.values is not None and dy.shape == (math.prod(shape),):
        dy = replace(dy, shape=shape, values=dy.values.reshape(shape))
    if dy.shape != shape:
        raise BadInput(f"dy must have the output's shape {list(shape)}, not {list(dy.shape)}")
    return replace(case, others={**case.others, DY.name: dy})


def on_grids(case: Case, quantized: Quantization | None) -> Case:
    """The case, quantised. Raises `BadInput` where it cannot be."""
    if quantized is None:
        return case
    if reason := why_not_quantized(case):
        raise BadInput(reason)
    each = zip(case.links, quantized.of_links(len(case.links)), strict=False)
    return replace(case, quantized=quantized, links=tuple(replace(link, quantized=own) for link, own in each))


def why_not_quantized(case: Case) -> str | None:
    links = case.links or [case]
    if other := next((link.op for link in links if OPERATORS[link.op].operands), None):
        return f"pools, pad and resize can be quantised, but not {other}"
    if case.is_gradient:
        return "a quantised case has no gradient"
    if case.input.dtype != "float32":
        return f"a quantised case takes real numbers, so its input must be float32, not {case.input.dtype}"
    given = case.input
    is_made_up = given.values is None and given.file is None and given.fill in FILLS and given.fill != "specials"
    numbers = (value for link in links if link.operation for value in link.operation.params().values())
    if any(value != value for value in numbers) or (not is_made_up and np.isnan(materialise(given)).any()):
        return "NaN cannot be quantised"
    return None


def gradients_of(case: Case) -> list[Case]:
    """The cases that `--gradients` adds for this one, the input's first."""
    if case.operation is None or case.invalid or case.is_gradient or case.quantized or case.input.dtype not in FLOATS:
        return []
    each = differentiable(case.operation)
    return [with_dy(replace(case, id=case.id + _GRADIENT_SUFFIXES[wrt], expect=None, wrt=wrt)) for wrt in each]


def native_case(
    id: str, call: Call, input: CaseInput, others: Mapping[str, CaseInput] | None = None, **fields: Any
) -> Case:
    """Like `neutral_case`, with the meaning and the layout that the API's declaration gives to the call."""
    _, api = catalog.find_api(call.api)
    call = api.as_at_opset(call, fields.get("opset"))
    call = call.with_shapes(implying_shapes({name: given.shape for name, given in (others or {}).items()}))
    named = {
        name: _completed(OPERANDS[name], (others or {}).get(name), input, symbol.shape or input.shape)
        for name, symbol in call.symbols.items()
        if name in OPERANDS and not OPERANDS[name].flag
    }
    flagged = {
        name: (others or {}).get(name) or CaseInput(symbol.shape or (), input.dtype, fill=GENERATED)
        for name, symbol in call.symbols.items()
        if name in OPERANDS and name not in named
    }
    unsupported = api.why_unsupported(call, input.shape, input.dtype)
    try:
        operation = lift(api, call, input.shape, input.dtype)
    except InvalidCase as error:
        limits.check_tensor("input", input.shape, input.dtype)
        invalid = None if unsupported else str(error)
        named |= {name: _completed(OPERANDS[name], given, input, (1,)) for name, given in flagged.items()}
        return Case(
            id,
            api.ops[0],
            input,
            operation=None,
            invalid=invalid,
            call=call,
            unsupported=unsupported,
            others=named,
            **fields,
        )
    input = replace(input, layout=operation.layout)
    for name in (name for name in others or () if OPERANDS[name].flag and OPERANDS[name] not in operation.operands):
        raise BadInput(f"{key_of(name)} is given, but the call has none")
    unsaid = {operand.name: CaseInput((), input.dtype, fill=UNSAID) for operand in operation.operands if operand.flag}
    case = neutral_case(id, operation, input, {**unsaid, **(others or {}), **named, **flagged}, call=call, **fields)
    if api.loading and (misshapen := _why_misshapen(case, operation)):
        # It is we who give a layer its weights, so nothing would be learnt of the framework.
        raise BadInput(misshapen)
    if unsupported:
        return replace(case, operation=None, params=operation.params(), invalid=None, unsupported=unsupported)
    return case


def written_case(
    id: str,
    op: str,
    params: Mapping[str, Any],
    input: CaseInput,
    others: Mapping[str, CaseInput] | None = None,
    **fields: Any,
) -> Case:
    """Like `neutral_case`, from parameters and operands that may not fit the input."""
    shapes = {name: given.shape for name, given in (others or {}).items()}
    try:
        operation = resolve(op, params, len(input.shape), input.layout, shapes)
    except InvalidCase as error:
        limits.check_tensor("input", input.shape, input.dtype)
        forward = {name: given for name, given in (others or {}).items() if name != DY.name}
        return Case(id, op, input, operation=None, invalid=str(error), params=params, others=forward, **fields)
    case = neutral_case(id, operation, input, others, **fields)
    # Some APIs would read another meaning from such shapes.
    return replace(case, operation=None, params=params) if _why_misshapen(case, operation) else case


def on_input(case: Case, x: Array, operation: Operation | None = None) -> Case:
    """The case on other numbers, and with another operation if it has no call. It expects nothing.

    Further operands that no longer fit are generated.
    """
    if case.links:
        return on_operands(case, problem_of(case).on(x).operands)
    operation = operation or case.operation
    layout = operation.layout if operation else case.input.layout
    given = CaseInput(
        x.shape, x.dtype.name, layout, values=np.array(x, order="C"), symbolic_axes=case.input.symbolic_axes
    )
    others = {
        name: other
        for name, other in case.others.items()
        if other.dtype == (OPERANDS[name].dtype or given.dtype)
        and (operation is None or other.shape == OPERANDS[name].shape(operation, x.shape))
    }
    if case.is_gradient and given.dtype in FLOATS:
        others.setdefault(DY.name, CaseInput((), given.dtype, fill=GENERATED))
    keeps_wrt = operation is not None and case.wrt in differentiable(operation) and DY.name in others
    fields: dict[str, Any] = {"tolerance": case.tolerance, "opset": case.opset, "wrt": case.wrt if keeps_wrt else "x"}
    fields |= {"memory_format": case.memory_format, "quantized": case.quantized}
    if case.call:
        return native_case(case.id, case.call, given, others, **fields)
    assert operation
    return neutral_case(case.id, operation, given, others, **fields)


def on_operands(case: Case, operands: Mapping[str, Array]) -> Case:
    """The same operation on other operands, of any size that it takes. Raises `BadInput` if it does not."""
    assert case.operation
    try:
        case.operation.validate(operands["x"].shape, dtype_name(operands["x"]), case.conventions)
    except InvalidCase as error:
        raise BadInput(str(error)) from None
    given = {
        name: replace(
            case.operands.get(name, case.input), shape=one.shape, dtype=dtype_name(one), values=one, file=None
        )
        for name, one in operands.items()
    }
    return replace(case, input=given.pop("x"), others=given, expect=None)


def why_not_writable(case: Case) -> str | None:
    """Why a case file would refuse this case: it leaves an operand to be generated, and no numbers can be."""
    for name, given in () if case.links else case.others.items():
        operation = case.operation if given.is_generated and not case.invalid else None
        if operation and (reason := OPERANDS[name].why_not_generated(operation, case.input.shape)):
            return f"{reason}. Give {OPERANDS[name].key}"
    return None


def implying_shapes(shapes: Mapping[str, Shape]) -> dict[str, Shape]:
    """Those of the operands' shapes that are part of what a call means."""
    return {name: shape for name, shape in shapes.items() if OPERANDS[name].implies and shape}


def _completed(operand: Operand, given: CaseInput | None, input: CaseInput, fitting: Shape) -> CaseInput:
    given = given or CaseInput((), operand.dtype or input.dtype, fill=GENERATED)
    if not given.shape and given.values is None and given.file is None:
        given = replace(given, shape=tuple(max(length, 0) for length in fitting))
    limits.check_tensor(f"tensor of {operand.key}", given.shape, given.dtype)
    return given


def _why_misshapen(case: Case, operation: Operation) -> str | None:
    reasons = (
        why_misshapen(operand, operation, case.input.shape, case.others[operand.name].shape)
        for operand in operation.operands
    )
    return next(filter(None, reasons), None)


def _why_invalid(case: Case, operation: Operation) -> str | None:
    shape, dtype = case.input.shape, case.input.dtype
    try:
        output = operation.validate(shape, dtype, case.conventions)
    except InvalidCase as error:
        return str(error)
    if misshapen := _why_misshapen(case, operation):
        return misshapen
    limits.check_output(operation, shape, output, dtype)
    for operand in operation.operands:
        given, check = case.others[operand.name], operand.why_invalid
        if check and not given.is_generated and (reason := check(operation, shape, materialise(given))):
            return reason
    return None
