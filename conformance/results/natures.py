"""The nature of a difference: whether the framework is at fault, contradicts its documentation, or merely differs."""

import msgspec

from conformance.operators.causes import FACTS
from conformance.results.changes import WrongCell
from conformance.results.promises import PROMISES
from conformance.results.records import Case, Nature, Result, Target
from conformance.results.tensors import input_of

FAULT_CAUSES = frozenset((*FACTS, "invents_values", "infers_other_shape", "not_adjoint"))
_VERDICTS_WITH_A_NATURE = ("differs", "unstable", "crash", "timeout")
_COARSEST_ROUNDING = 2**-7
"""Twice what a detour through bfloat16 can do to a number."""


def labelled(result: Result, case: Case | None, target: Target | None) -> Result:
    """The result with its nature, where it should have one and does not yet."""
    if result.nature or result.verdict not in _VERDICTS_WITH_A_NATURE:
        return result
    if _is_fault(result, case):
        return msgspec.structs.replace(result, nature="fault")
    # What a recipe does is partly our doing, so no framework has promised it. Nor has it promised what an export does.
    is_promised = result.via == "direct" and not (result.blame == "export" or result.exported)
    for promise in PROMISES.get(target.framework, ()) if target and is_promised else ():
        if case and promise.is_broken_by(case, result):
            return msgspec.structs.replace(result, nature="contradiction", contradicts=str(promise))
    nature: Nature = "convention" if result.causes and all(map(_is_convention, result.causes)) else "unknown"
    return msgspec.structs.replace(result, nature=nature)


def _is_fault(result: Result, case: Case | None) -> bool:
    if result.verdict != "differs" or (result.evidence and result.evidence.inferred_shape is not None):
        return True
    causes = FAULT_CAUSES.intersection(result.causes)
    return _looks_stray(result, case) if causes == {"invents_values"} else bool(causes)


def _looks_stray(result: Result, case: Case | None) -> bool:
    """A rounded maximum is not in the input either, nor is a steady 0 or NaN for an input that has no cell."""
    if case and 0 in input_of(case).shape and result.output and result.output.values:
        return not set(result.output.values) <= {0, "nan"}
    cells = result.evidence.cells if result.evidence else []
    return not cells or not all(map(_is_rounded, cells))


def _is_rounded(cell: WrongCell) -> bool:
    if isinstance(cell.actual, str) or isinstance(cell.expected, str):
        return False
    return abs(cell.actual - cell.expected) <= _COARSEST_ROUNDING * abs(cell.expected)


def _is_convention(cause: str) -> bool:
    """`as_if` says which answer was given, and not by what rule."""
    return cause not in FAULT_CAUSES and not cause.startswith("as_if ")
