"""What a target runs for one case: a call or a recipe, with the transposes and reshapes around it."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from conformance.adapters.call import Call
from conformance.core.dy import DY
from conformance.core.operand import Operand
from conformance.core.operation import Operation
from conformance.operators import OPERANDS
from conformance.operators.recipes.pieces import Glue


@dataclass(frozen=True)
class Routine:
    """A local function of `x`, which the idiom `apply` calls."""

    name: str
    steps: tuple["Step", ...]


Step: TypeAlias = Call | Glue | Routine
LAYER = "layer"
"""A plan's first step may build a layer into this name, for the others to call."""


@dataclass(frozen=True, eq=False)
class Plan:
    api: str
    """An API's name, or `recipe:NAME`."""
    steps: tuple[Step, ...]
    """Each call takes `x` and leaves its result there."""
    meaning: Operation | None
    """What the whole plan computes, in the case's layout. None for a call that its API does not define."""
    before: tuple[Glue, ...] = ()
    after: tuple[Glue, ...] = ()
    """Applied to the indices too. A run does `before` and `after` in NumPy, so that only the API is on trial."""
    indexed_step: int | None = None
    """The call that gives `x, indices`. Glue may also set `indices`."""
    arranging: tuple[Glue, ...] = ()
    """Brings the further operands from the meaning's arrangement to the API's. A run does this in NumPy too."""
    preamble: str = ""
    """Imports and definitions that the glue relies on, as when it calls a layer that a port has written."""
    gradient: bool = False
    """Its program also takes `dy`, and answers with the gradient of all this."""

    @property
    def operands(self) -> list[Operand]:
        """Those beside `x`. Where there is no meaning, those that the call names."""
        if self.meaning:
            return [*self.meaning.operator.operands, *([DY] if self.gradient else [])]
        return [operand for name, operand in OPERANDS.items() if any(name in call.symbols for call in self.calls)]

    @property
    def inputs(self) -> list[str]:
        """The names of all that its program takes, in order."""
        return ["x", *(operand.name for operand in self.operands)]

    @property
    def via(self) -> Literal["direct", "recipe"]:
        return "recipe" if self.api.startswith("recipe:") else "direct"

    @property
    def calls(self) -> list[Call]:
        flat = (inner for step in self.steps for inner in (step.steps if isinstance(step, Routine) else [step]))
        return [step for step in flat if isinstance(step, Call)]

    @property
    def has_indices(self) -> bool:
        """Whether it gives indices. An unpooling only takes them."""
        sets_them = any(isinstance(step, Glue) and step.into == "indices" for step in self.steps)
        return self.indexed_step is not None or (sets_them and all(one.name != "indices" for one in self.operands))

    @property
    def transposed(self) -> bool:
        return any(glue.idiom == "transpose" for glue in self.before)

    def at_opset(self, opset: int) -> "Plan":
        """A recipe stays as it is: it is no node of the user's, and its glue is spelt for the target's opset."""
        if self.via == "recipe":
            return self
        return replace(self, steps=tuple(replace(s, opset=opset) if isinstance(s, Call) else s for s in self.steps))

    @classmethod
    def of(cls, call: Call, meaning: Operation | None) -> "Plan":
        """The call as it is written."""
        return cls(call.api, (call,), meaning, indexed_step=0 if meaning and "indices" in meaning.outputs else None)
