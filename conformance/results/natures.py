"""The nature of a difference: whether the framework is at fault, contradicts its documentation, or merely differs."""

import msgspec

from conformance.operators.causes import INVENTS_VALUES, read_causes
from conformance.results.changes import WrongCell
from conformance.results.promises import PROMISES
from conformance.results.records import CaseRecord, Nature, Result, TargetRecord
from conformance.results.tensors import input_of

_VERDICTS_WITH_A_NATURE = ("differs", "unstable", "crash", "timeout")
_COARSEST_ROUNDING = 2**-7
"""Twice what a detour through bfloat16 can do to a number."""


def labelled(result: Result, case: CaseRecord | None, target: TargetRecord | None) -> Result:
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
    # Another value of a parameter says which answer was given, and not by what rule.
    are_rules = [not (cause.is_fault or cause.setting) for cause in read_causes(result.causes)]
    nature: Nature = "convention" if are_rules and all(are_rules) else "unknown"
    return msgspec.structs.replace(result, nature=nature)


def _is_fault(result: Result, case: CaseRecord | None) -> bool:
    if result.verdict != "differs" or (result.evidence and result.evidence.inferred_shape is not None):
        return True
    causes = {cause for cause in read_causes(result.causes) if cause.is_fault}
    return _looks_stray(result, case) if causes == {INVENTS_VALUES} else bool(causes)


def _looks_stray(result: Result, case: CaseRecord | None) -> bool:
    """A rounded maximum is not in the input either, nor is a steady 0 or NaN for an input that has no cell."""
    if case and 0 in input_of(case).shape and result.output and result.output.values:
        return not set(result.output.values) <= {0, "nan"}
    cells = result.evidence.cells if result.evidence else []
    return not cells or not all(map(_is_rounded, cells))


def _is_rounded(cell: WrongCell) -> bool:
    if isinstance(cell.actual, str) or isinstance(cell.expected, str):
        return False
    return abs(cell.actual - cell.expected) <= _COARSEST_ROUNDING * abs(cell.expected)
