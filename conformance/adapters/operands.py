"""The kinds of parameter that stand for a further operand, and how a layer is given one."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar

from conformance.adapters.call import Symbol
from conformance.adapters.meaning import Meaning
from conformance.adapters.parameters import Draft, Parameter, require
from conformance.core.errors import InvalidCase
from conformance.operators import OPERATORS
from conformance.operators.convolution.params import DEPTHWISE


@dataclass(frozen=True)
class Weights(Parameter):
    """A convolution's `w`. Its shape gives the kernel and the output channels."""

    turn = 2
    symbol: ClassVar[str] = "w"

    order: str
    """Of its axes: O and I for the output and input channels, and K for the kernel's, as in `OIK`.

    `KIM` is depthwise, with M outputs for each input channel. A parameter that sets `weight_order` replaces it.
    """
    _: KW_ONLY
    infers_groups: bool = False
    """The API has no `groups`: it is the input's channels over the weights' input channels."""

    @property
    def means(self) -> tuple[str, ...]:
        return ("weights", "kernel", "out_channels", *(["groups"] if self.infers_groups else []))

    @property
    def form(self) -> str:
        words = {"O": "out", "I": "in", "K": "*kernel", "M": "multiplier"}
        return f"shaped [{', '.join(words[letter] for letter in self.order)}]"

    def lift(self, value: Any, draft: Draft) -> None:
        require(isinstance(value, Symbol) and value.name == self.symbol, self.symbol)
        require(value.shape is not None, "given a shape")
        require(len(value.shape) == draft.rank, f"{self.form}, with {draft.rank} axes and not {len(value.shape)}")
        order = draft.neutral.setdefault("weight_order", self.order)
        operand = OPERATORS[draft.neutral["op"]].operands[0]
        if order == DEPTHWISE:
            draft.neutral["groups"] = draft.channels
        elif self.infers_groups:
            ins = value.shape[order.replace("K", "K" * draft.spatial).index("I")]
            if not ins or draft.channels % ins:
                raise InvalidCase(f"must have input channels that divide the input's {draft.channels}, not {ins}")
            draft.neutral["groups"] = draft.channels // ins
        assert operand.implies
        draft.neutral.update(operand.implies(value.shape, draft.rank, draft.neutral))

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        operand = meaning.operands[0]
        arranged = meaning.but(weight_order=draft.neutral.get("weight_order", self.order), layout=draft.layout)
        return Symbol(self.symbol, operand.shape(arranged, draft.shape))


@dataclass(frozen=True)
class Bias(Parameter):
    """A convolution's `b`, or None."""

    symbol: ClassVar[str] = "b"
    means = ("bias",)
    form = "a tensor, or None"
    default: Any = field(default=None, kw_only=True)

    def lift(self, value: Any, draft: Draft) -> None:
        require(value in (None, Symbol(self.symbol)), f"{self.symbol} or None")
        draft.neutral["bias"] = value is not None

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return Symbol(self.symbol) if meaning.bias else None


@dataclass(frozen=True)
class Indices(Parameter):
    """An unpooling's `indices`."""

    symbol: ClassVar[str] = "indices"

    numbering: str = "plane"

    @property
    def means(self) -> tuple[str, ...]:
        return ("numbering",)

    @property
    def form(self) -> str:
        return f"counted in the {self.numbering}"

    def lift(self, value: Any, draft: Draft) -> None:
        require(value == Symbol(self.symbol), self.symbol)
        draft.neutral["numbering"] = self.numbering

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return Symbol(self.symbol)


@dataclass(frozen=True)
class Loading:
    """Statements that come between building a `layer` and calling it on `x`."""

    weights: str
    """Gives it the weights `w`."""
    bias: str = ""
    """Gives it the bias `b`. Only run where it has one."""
    traced: "Loading | None" = None
    """The same in a way that a gradient can follow back to `w` and `b`. Without it, those gradients are unsupported."""
    building: str = "{}"
    """Goes around the expression that builds the layer, to spare it drawing weights that are replaced at once."""
