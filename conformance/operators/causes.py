"""The causes of a difference by name: the operators' conventions, and those that any operator can have."""

from collections.abc import Iterable

from conformance.operators import CONVENTIONS

OTHER_CAUSES = {
    "other_dtype": "returns another dtype",
    "accepts_invalid": "answers an invalid case",
    "invents_values": "returns numbers that are not in the input",
    "infers_other_shape": "declares another shape than it computes",
    "narrow_rounding": "sums in low precision: 16 bits for a 16-bit input, 32 for float64",
    "reads_outside_input": "reads the memory beside its input",
    "modifies_input": "overwrites its input",
    "depends_on_earlier_call": "gives a wrong answer after another call",
    "follows_definition": "gives the definition's answer, which the framework without the route does not",
    "not_adjoint": "has a backward pass that is not the derivative of its own forward pass",
}
FACTS = ("reads_outside_input", "modifies_input", "depends_on_earlier_call")
"""The causes that are seen, where the others are our reading of the numbers."""


def computable_conventions() -> list[str]:
    """The names of the conventions that a case may ask for."""
    return [name for name, convention in CONVENTIONS.items() if not (convention.excuse or convention.is_slip)]


def may_be_stray(causes: Iterable[str]) -> bool:
    """Whether reading stray memory could look like one of these causes: it gives any index, or a fresh page's zeros."""
    names = list(causes)
    known = (CONVENTIONS[name] for name in names if name in CONVENTIONS)
    return "as_if mode=constant" in names or any(one.only_indices or one.is_slip for one in known)


def is_of_forward_pass(cause: str) -> bool:
    """Whether, as the cause of a gradient, it is one that the call's output shows too."""
    return CONVENTIONS[cause].of != "gradient" if cause in CONVENTIONS else cause.startswith(("as_if ", "other_dtype"))


def kind_of(causes: Iterable[str]) -> tuple[str, ...]:
    """Without the lists in `as_if`, which follow each case's geometry. Equal for cases that show one behaviour."""
    return tuple(cause.partition("=[")[0] for cause in causes)


def sentence(causes: Iterable[str]) -> str:
    """The causes in plain words. A name from a later release stands for itself."""
    return "; ".join(map(_clause, causes)) or "differs in a way that no known cause explains"


def _clause(cause: str) -> str:
    if cause.startswith("as_if "):
        return f"behaves as if {cause.removeprefix('as_if ')}"
    return CONVENTIONS[cause].sentence if cause in CONVENTIONS else OTHER_CAUSES.get(cause, cause)
