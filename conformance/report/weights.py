"""How much a difference matters to someone with a model, and the name and sentence under which it is listed."""

import json
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache

from conformance.core.operation import FIRST
from conformance.operators import CONVENTIONS, OPERATORS, resolve
from conformance.operators.causes import ACCEPTS_INVALID, OTHER_CAUSES, read_causes
from conformance.operators.causes import sentence as sentence_of_causes
from conformance.operators.rarity import is_rare
from conformance.results.findings import is_ordinary
from conformance.results.records import CaseRecord, Finding, Result
from conformance.results.store import REFERENCE
from conformance.results.tensors import input_of

UNEXPLAINED, EXPECT = "unexplained", "expect"
_SENTENCES = {
    EXPECT: "misses what the case expects",
    "rejected": "refuses a valid case",
    "unstable": "gives different answers to the same call",
    "crash": "kills the process",
    "timeout": "does not answer in time",
}
_LONGEST_AXIS = 1 << 16
"""The windows along a longer axis are not laid out just to weigh a case."""


class Weight(IntEnum):
    """The lowest matters most."""

    EXPECTATION = 0
    FAULT = 1
    ORDINARY = 2
    RARE = 3
    SPECIAL = 4
    LENIENT = 5
    REFUSAL = 6

    @property
    def heading(self) -> str:
        return {
            Weight.EXPECTATION: "Failed expectations",
            Weight.FAULT: "Faults",
            Weight.ORDINARY: "Silently different on ordinary calls",
            Weight.RARE: "Different on calls that models rarely make",
            Weight.SPECIAL: "Different on NaN, infinities or other dtypes",
            Weight.LENIENT: "Invalid cases answered",
            Weight.REFUSAL: "Valid cases refused",
        }[self]

    @property
    def is_pressing(self) -> bool:
        return self <= Weight.ORDINARY


def weight_of_case(case: CaseRecord) -> Weight:
    """That of a silent difference on it."""
    if case.invalid:
        return Weight.LENIENT
    if not is_ordinary(case):
        return Weight.SPECIAL
    layout, shape = str(case.input.get("layout", FIRST)), tuple(input_of(case).shape)
    return Weight.RARE if _is_rare(case.op, json.dumps(case.params), layout, shape) else Weight.ORDINARY


@lru_cache(maxsize=4096)
def _is_rare(op: str, params: str, layout: str, shape: tuple[int, ...]) -> bool:
    """What cannot be told, as for an unbatched call or an operator from a later release, is not played down."""
    try:
        operation = resolve(op, json.loads(params), len(shape), layout)
        sizes = (*shape, *operation.validate(shape, "float32"))
        return max(sizes, default=0) <= _LONGEST_AXIS and is_rare(operation, shape)
    except ValueError:
        return False


def weight_of_cause(name: str, record: Result | Finding, of_case: Weight) -> Weight:
    """`name` is one of the record's `cause_names`."""
    nature = record.nature if isinstance(record, Result) else None
    if name == EXPECT:
        return Weight.EXPECTATION
    if record.verdict == "rejected":
        return Weight.REFUSAL
    if name == record.verdict or (name in OTHER_CAUSES and OTHER_CAUSES[name].is_fault and nature in ("fault", None)):
        return Weight.FAULT
    if name == UNEXPLAINED and nature == "fault":
        return Weight.FAULT
    if name == ACCEPTS_INVALID.name:
        return Weight.LENIENT
    return max(of_case, Weight.SPECIAL) if name in CONVENTIONS and CONVENTIONS[name].non_finite else of_case


def cause_names(record: Result | Finding) -> list[str]:
    """Every name that a difference is listed under. All values of one `as_if` parameter share a name."""
    if record.target == REFERENCE:
        return [EXPECT]
    names = list(dict.fromkeys(topics_of(record.causes)))
    return (names or [UNEXPLAINED]) if record.verdict == "differs" else [record.verdict, *names]


def topics_of(causes: Iterable[str]) -> list[str]:
    return [cause.topic for cause in read_causes(causes)]


def set_apart(name: str, weight: Weight) -> str:
    """The name under which one of the `cause_names` is listed where it has not its usual weight."""
    return f"{name} ({weight.name.lower()})"


def sentence_of_name(name: str) -> str:
    """For one of the `cause_names`, set apart or not; reads on from a target's name."""
    name = next((name.removesuffix(end) for weight in Weight if name.endswith(end := set_apart("", weight))), name)
    [cause] = read_causes([name])
    if cause.setting:
        return f"behaves as if `{cause.setting.parameter}` had another value"
    return _SENTENCES.get(name) or sentence_of_causes([] if name.startswith(UNEXPLAINED) else [cause])


def sentence(verdict: str, causes: list[str], target: str = "") -> str:
    """What a target does; reads on from its name."""
    if verdict == "differs":
        return _SENTENCES[EXPECT] if target == REFERENCE else sentence_of_causes(read_causes(causes))
    return _SENTENCES.get(verdict, verdict) + (f"; {sentence_of_causes(read_causes(causes))}" if causes else "")


def place_of_operator(op: str) -> int:
    """Operators are registered with the commonest first."""
    return list(OPERATORS).index(op) if op in OPERATORS else len(OPERATORS)
