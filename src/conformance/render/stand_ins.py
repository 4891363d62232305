"""Findings made up from results alone, for a run that did not write its own."""

import hashlib
import math

import msgspec

from conformance.results.records import Case, Cell, Example, Finding, Result, Tensor
from conformance.results.store import REFERENCE
from conformance.results.tensors import input_of


def completed(
    findings: list[Finding], members: list[Result], cases: dict[str, Case], answers: dict[str, Tensor | None]
) -> Finding:
    """The finding for these results. A recorded one keeps what it has."""
    first = min(members, key=lambda result: (math.prod(input_of(cases[result.case]).shape), result.case))
    case = cases[first.case]
    reference = None if first.target == REFERENCE else answers.get(case.id)
    given = msgspec.structs.replace(input_of(case), values=_flat(case.input.get("values")) or None)
    example = Example(case, first.call, given, "", reference, first.output, _wrong(first), None, first.reason)
    apis = list(dict.fromkeys(result.api for result in members))
    ordinary = any(_is_ordinary(cases[result.case]) for result in members)
    if findings:
        known = findings[0]
        count, example = max(known.count, len(members)), known.example or example
        return msgspec.structs.replace(known, count=count, example=example, apis=list(dict.fromkeys(known.apis + apis)))
    fault = (first.target, case.op, first.via, first.verdict, tuple(first.causes))
    name = hashlib.sha256(ascii(fault).encode()).hexdigest()[:12]
    ids = list(dict.fromkeys(result.case for result in members))[:5]
    return Finding(
        name,
        first.target,
        case.op,
        first.verdict,
        first.causes,
        apis,
        len(members),
        ids,
        first.via,
        "",
        ordinary,
        example,
    )


def _flat(values: object) -> list[Cell]:
    flat = [values]
    while any(isinstance(item, list) for item in flat):
        flat = [inner for item in flat for inner in (item if isinstance(item, list) else [item])]
    return [item for item in flat if isinstance(item, int | float | str)]


def _wrong(result: Result) -> list[int]:
    """The flat positions of the cells in its evidence."""
    if not result.output or not result.evidence or result.evidence.probe:
        return []
    sizes = result.output.shape
    cells = (cell.at for cell in result.evidence.cells if len(cell.at) == len(sizes))
    return [sum(i * math.prod(sizes[axis + 1 :]) for axis, i in enumerate(at)) for at in cells]


def _is_ordinary(case: Case) -> bool:
    numbers = str([case.input.get("fill"), case.input.get("values"), case.params.get("value")])
    special = any(word in numbers for word in ("nan", "inf", "specials"))
    return not case.invalid and case.input.get("dtype") == "float32" and not special
