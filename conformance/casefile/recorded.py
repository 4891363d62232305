"""From a case's record back to its problem, so that stored answers can be compared as a run compares them."""

from pathlib import Path
from typing import Any

from conformance.casefile.case import Case
from conformance.casefile.document import Mistakes, node_of
from conformance.casefile.entries import read_cases
from conformance.casefile.fills import problem_of
from conformance.casefile.operands import FileContext
from conformance.core.errors import BadInput
from conformance.core.problem import Problem
from conformance.core.tolerance import Tolerance
from conformance.results.records import CaseRecord


def recorded_problem(record: CaseRecord) -> tuple[Problem | None, Tolerance | None]:
    """The problem and the case's own tolerance. An invalid case has neither.

    Where the record cannot give the numbers back, as when they lay in a file, the tolerance is zero.
    """
    if record.invalid:
        return None, None
    case = recorded_case(record)
    if case is None or case.operation is None or case.invalid:
        return None, Tolerance()
    return problem_of(case), case.tolerance


def recorded_case(record: CaseRecord) -> Case | None:
    """None where the record cannot give it back."""
    tensors = {"input": record.input, **record.operands}
    if any("file" in tensor for tensor in tensors.values()):
        return None
    entry: dict[str, Any] = {"call": record.call} if record.call else {"op": record.op, "params": record.params}
    entry = {"calls": record.calls} if record.calls else entry
    entry |= {key: {k: v for k, v in tensor.items() if k != "symbolic_axes"} for key, tensor in tensors.items()}
    entry |= {"wrt": record.wrt} if record.is_gradient else {}
    entry |= {"tolerance": record.tolerance, "quantized": record.quantized, "opset": record.opset}
    entry |= {"memory_format": record.memory_format or None, "expect": {"error": True} if record.invalid else None}
    try:
        return read_cases(node_of({"id": "recorded", **entry}), FileContext(Path()))[0]
    except (Mistakes, BadInput):
        return None
