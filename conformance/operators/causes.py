"""The causes of a difference: the operators' conventions, another value of a parameter, and those of any operator.

Code works with `Cause`. Results and baselines store its name, which `read_causes` alone turns back into one.
"""

import json
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from conformance.core.convention import Convention
from conformance.operators import CONVENTIONS

_AS_IF = "as_if "


class Setting(NamedTuple):
    """A value that a framework uses for a parameter, in place of the one that it was given."""

    parameter: str
    value: Any

    def __str__(self) -> str:
        spelt = self.value if isinstance(self.value, str) else json.dumps(self.value, separators=(",", ":"))
        return f"{self.parameter}={spelt}"


@dataclass(frozen=True, eq=False)
class Cause:
    """Two are equal if their names are."""

    name: str
    sentence: str
    """What a framework does; reads on from its name."""
    _: KW_ONLY
    convention: Convention | None = None
    setting: Setting | None = None
    predicts: bool = False
    """The reference can follow it, and then gives every cell up to ordinary rounding."""
    of_forward_pass: bool = False
    """As the cause of a gradient, it is one that the call's output shows too."""
    is_fact: bool = False
    """It is seen, where other causes are our reading of the numbers."""
    is_fault: bool = False
    """No framework can mean it."""
    is_beside_answer: bool = False
    """It says nothing against the numbers that a fresh process gives."""
    is_garbage: bool = False
    """The numbers may be anything."""
    may_be_stray: bool = False
    """Reading stray memory could look like it: that gives any index, or a fresh page's zeros."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Cause) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def topic(self) -> str:
        """Its name without a parameter's value. Reports list differences under it."""
        return f"{_AS_IF}{self.setting.parameter}" if self.setting else self.name

    @property
    def kind(self) -> str:
        """Its name without a list, which follows each case's geometry. Equal for cases that show one behaviour."""
        return self.topic if self.setting and isinstance(self.setting.value, list | tuple) else self.name


OTHER_DTYPE = Cause("other_dtype", "returns another dtype", predicts=True, of_forward_pass=True)
ACCEPTS_INVALID = Cause("accepts_invalid", "answers an invalid case")
INVENTS_VALUES = Cause("invents_values", "returns numbers that are not in the input", is_fault=True, is_garbage=True)
INFERS_OTHER_SHAPE = Cause(
    "infers_other_shape", "declares another shape than it computes", is_fault=True, is_beside_answer=True
)
NARROW_ROUNDING = Cause("narrow_rounding", "sums in low precision: 16 bits for a 16-bit input, 32 for float64")
LOWER_PRECISION = Cause("lower_precision", "rounds float32 to TF32, float16 or bfloat16")
ASSUMES_CONTIGUOUS = Cause("assumes_contiguous", "is right only if its input is contiguous and aligned", is_fault=True)
READS_OUTSIDE_INPUT = Cause(
    "reads_outside_input", "reads the memory beside its input", is_fact=True, is_fault=True, is_garbage=True
)
MODIFIES_INPUT = Cause("modifies_input", "overwrites its input", is_fact=True, is_fault=True, is_beside_answer=True)
DEPENDS_ON_EARLIER_CALL = Cause(
    "depends_on_earlier_call",
    "gives a wrong answer after another call",
    is_fact=True,
    is_fault=True,
    is_beside_answer=True,
)
FOLLOWS_DEFINITION = Cause(
    "follows_definition", "gives the definition's answer, which the framework without the route does not"
)
NOT_ADJOINT = Cause(
    "not_adjoint", "has a backward pass that is not the derivative of its own forward pass", is_fault=True
)
FUSED = Cause("fused", "departs on calls that follow one another, though not on each alone", is_fault=True)
FIXED_AT_EXPORT = Cause("fixed_at_export", "takes other sizes, but computes as for the size that it was exported at")
OTHER_WEIGHTS = Cause("other_weights", "has other weights")
OTHER_LAYER = Cause("other_layer", "computes something else, in a layer that is none of our operators")
COARSE_GRID = Cause("quantization_rounding", "loses by rounding to its grid")
SATURATION = Cause("quantization_saturation", "loses the numbers that lie beyond the ends of its grid")
SCALE_SET_BY_FILL = Cause("scale_set_by_fill", "rounds to a grid that was made wide enough for a pad's fill")
OTHER_CAUSES = {
    cause.name: cause
    for cause in (
        OTHER_DTYPE,
        ACCEPTS_INVALID,
        INVENTS_VALUES,
        INFERS_OTHER_SHAPE,
        NARROW_ROUNDING,
        LOWER_PRECISION,
        ASSUMES_CONTIGUOUS,
        READS_OUTSIDE_INPUT,
        MODIFIES_INPUT,
        DEPENDS_ON_EARLIER_CALL,
        FOLLOWS_DEFINITION,
        NOT_ADJOINT,
        FUSED,
        FIXED_AT_EXPORT,
        OTHER_WEIGHTS,
        OTHER_LAYER,
        COARSE_GRID,
        SATURATION,
        SCALE_SET_BY_FILL,
    )
}


def following(convention: Convention) -> Cause:
    return Cause(
        convention.name,
        convention.sentence,
        convention=convention,
        predicts=not convention.excuse,
        of_forward_pass=convention.of != "gradient",
        may_be_stray=convention.only_indices or convention.is_slip,
    )


def as_if(parameter: str, value: Any) -> Cause:
    spelt = str(Setting(parameter, value))
    return Cause(
        f"{_AS_IF}{spelt}",
        f"behaves as if {spelt}",
        setting=Setting(parameter, value),
        predicts=True,
        of_forward_pass=True,
        may_be_stray=(parameter, value) == ("mode", "constant"),
    )


def read_causes(stored: Iterable[str]) -> list[Cause]:
    """From the names in a record. One from a later release stands for itself."""
    return [following(CONVENTIONS[name]) if name in CONVENTIONS else _read_other(name) for name in stored]


@lru_cache(maxsize=4096)
def _read_other(name: str) -> Cause:
    if not name.startswith(_AS_IF):
        return OTHER_CAUSES.get(name) or Cause(name, name)
    parameter, _, spelt = name.removeprefix(_AS_IF).partition("=")
    try:
        return as_if(parameter, json.loads(spelt))
    except (ValueError, RecursionError):
        return as_if(parameter, spelt)


def names_of(causes: Iterable[Cause]) -> list[str]:
    """As records store them."""
    return [cause.name for cause in causes]


def kind_of(causes: Iterable[Cause]) -> tuple[str, ...]:
    return tuple(cause.kind for cause in causes)


def predicts(causes: Iterable[Cause]) -> bool:
    """Whether there are some, and they fix every cell up to ordinary rounding."""
    each = [cause.predicts for cause in causes]
    return bool(each) and all(each)


def sentence(causes: Iterable[Cause]) -> str:
    return "; ".join(cause.sentence for cause in causes) or "differs in a way that no known cause explains"


def computable_conventions() -> list[str]:
    """The names of the conventions that a case may ask for."""
    return [name for name, convention in CONVENTIONS.items() if not (convention.excuse or convention.is_slip)]
