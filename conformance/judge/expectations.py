"""The reference's own result for a case: its answer, held to the case's `expect`."""

from conformance.adapters.call import literal
from conformance.casefile.case import Case
from conformance.comparing.answers import compare
from conformance.core.dy import DY
from conformance.core.problem import Output
from conformance.judge.prepared import PreparedCase
from conformance.operators import OPERANDS, key_of
from conformance.results.records import Result, Verdict


def reference_result(case: Case, prepared: PreparedCase | None = None) -> Result:
    """A `prepared` of the case lends what it has computed already."""
    prepared = prepared or PreparedCase(case)
    operation, api = case.operation, f"conformance.reference.{case.op}"
    if case.unsupported:
        return Result(
            case.id, "reference", api, call="", via="direct", verdict="unsupported", causes=[], reason=case.unsupported
        )
    call = "; ".join(map(_call, case.links or [case]))
    output, missed = None, ""
    if operation is None or case.invalid:
        if case.expect and not case.expect.error:
            missed = f"expect gives an answer, but the case is invalid: {case.invalid}"
    else:
        output, missed = prepared.tensor(prepared.expected), _missed(prepared)
    verdict: Verdict = "differs" if missed else "match"
    reason = missed or case.invalid or ""
    return Result(
        case=case.id,
        target="reference",
        api=api,
        call=call,
        via="direct",
        verdict=verdict,
        causes=[],
        output=output,
        reason=reason,
    )


def _call(case: Case) -> str:
    operation, api = case.operation, f"conformance.reference.{case.op}"
    params = operation.params() if operation else dict(case.params)
    if operation and operation.has_channels:
        params["layout"] = operation.layout
    if case.conventions:
        params["conventions"] = sorted(case.conventions)
    tensors = [f"{key_of(name)}={name}" if name == DY.name or _is_optional(name) else name for name in case.operands]
    params |= {} if case.wrt == "x" else {"wrt": key_of(case.wrt)}
    tensors += [repr(case.quantized.spelt())] if case.quantized else []
    arguments = ", ".join([*tensors, *(f"{name}={literal(value)}" for name, value in params.items())])
    around = "vjp" if case.is_gradient else "quantized" if case.quantized else ""
    return f"conformance.reference.{around}({api}, {arguments})" if around else f"{api}({arguments})"


def _is_optional(name: str) -> bool:
    return name in OPERANDS and bool(OPERANDS[name].flag)


def _missed(prepared: PreparedCase) -> str:
    case, output = prepared.case, prepared.expected
    expect, shape = case.expect, output.values.shape
    if expect is None or case.operation is None:
        return ""
    if expect.error:
        return f"expect says error, but the case is valid and has an output of shape {list(shape)}"
    if expect.shape is not None and expect.shape != shape:
        return f"expect.shape is {list(expect.shape)}, but the reference gives {list(shape)}"
    if expect.indices is not None and output.indices is None:
        return "expect has indices, but the case does not ask for any"
    for name, array in (("values", expect.values), ("indices", expect.indices)):
        # A flat list stands for any shape of its size, and nested lists cannot spell what follows an empty axis.
        if array is not None and (
            array.size != output.values.size or (array.ndim > 1 and array.shape != shape[: array.ndim])
        ):
            return f"expect.{name} has shape {list(array.shape)}, but the reference gives {list(shape)}"
    written = Output(
        output.values if expect.values is None else expect.values.reshape(shape),
        output.indices if expect.indices is None else expect.indices.reshape(shape),
    )
    difference = compare(prepared.problem(), output, written, prepared.allowance)
    if (first := next(difference.cells(), None) if difference else None) is None:
        return ""
    theirs, ours = (getattr(side, first.of)[tuple(first.at)] for side in (written, output))
    return f"expect.{first.of}{first.at} is {theirs}, but the reference gives {ours}"
