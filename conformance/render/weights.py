"""How much a difference matters to someone with a model, and the name and sentence under which it is listed."""

import json
from enum import IntEnum
from functools import lru_cache

from conformance.core.operation import FIRST
from conformance.operators import CONVENTIONS, OPERATORS, resolve
from conformance.operators.causes import sentence as sentence_of_causes
from conformance.operators.rarity import is_rare
from conformance.results.findings import is_ordinary
from conformance.results.natures import FAULT_CAUSES
from conformance.results.records import Case, Finding, Result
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


def weight_of_case(case: Case) -> Weight:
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
    if name == record.verdict or (name in FAULT_CAUSES and nature in ("fault", None)):
        return Weight.FAULT
    if name == UNEXPLAINED and nature == "fault":
        return Weight.FAULT
    if name == "accepts_invalid":
        return Weight.LENIENT
    return max(of_case, Weight.SPECIAL) if name in CONVENTIONS and CONVENTIONS[name].non_finite else of_case


def cause_names(record: Result | Finding) -> list[str]:
    """Every name that a difference is listed under. All values of one `as_if` parameter share a name."""
    if record.target == REFERENCE:
        return [EXPECT]
    names = list(dict.fromkeys(map(name_of_cause, record.causes)))
    return (names or [UNEXPLAINED]) if record.verdict == "differs" else [record.verdict, *names]


def name_of_cause(cause: str) -> str:
    return cause.partition("=")[0] if cause.startswith("as_if ") else cause


def sentence_of_name(name: str) -> str:
    """Reads on from a target's name."""
    if name.startswith("as_if "):
        return f"behaves as if `{name.removeprefix('as_if ')}` had another value"
    return _SENTENCES.get(name) or sentence_of_causes([] if name.startswith(UNEXPLAINED) else [name])


def sentence(verdict: str, causes: list[str], target: str = "") -> str:
    """What a target does; reads on from its name."""
    if verdict == "differs":
        return _SENTENCES[EXPECT] if target == REFERENCE else sentence_of_causes(causes)
    return _SENTENCES.get(verdict, verdict) + (f"; {sentence_of_causes(causes)}" if causes else "")


def place_of_operator(op: str) -> int:
    """Operators are registered with the commonest first."""
    return list(OPERATORS).index(op) if op in OPERATORS else len(OPERATORS)
