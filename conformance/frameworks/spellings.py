"""Spellings and rules that several frameworks share, most of them taken from NumPy or PyTorch."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from conformance.adapters import (
    Call,
    Choice,
    Draft,
    Meaning,
    Number,
    Options,
    Parameter,
    Spelling,
    Symbol,
    Widths,
    X,
    require,
)

Parameters = dict[str, Parameter]
Forms = tuple[Literal["int", "single", "spatial", "full"], ...]
"""The ways in which an API takes a `PerAxis` argument. We write the first that fits."""
INT_FIRST: Forms = ("int", "spatial", "single")
"""For an API that takes any of these, and is written with one integer where that will do."""
Rule = Callable[[Mapping[str, Any], Meaning], str | None]

FIRST, LAST = "channels_first", "channels_last"
FORMAT_LAYOUTS = dict.fromkeys(("NCW", "NCL", "NCHW", "NCDHW"), FIRST) | dict.fromkeys(
    ("NWC", "NLC", "NHWC", "NDHWC"), LAST
)
OPERATOR_IDIOMS = {
    "scalar": "{value}",
    "power": "{x} ** {y}",
    "add": "{x} + {y}",
    "multiply": "{x} * {y}",
    "divide": "{x} / {y}",
    "floor_divide": "{x} // {y}",
    "remainder": "{x} % {y}",
}
"""For a framework whose tensors take Python's operators."""
NUMPY_MODES = {mode: mode for mode in ("constant", "reflect", "symmetric", "edge", "wrap")}
TORCH_MODES = {"constant": "constant", "reflect": "reflect", "replicate": "edge", "circular": "wrap"}
SYMMETRIC = Widths("padding", [Spelling("int"), Spelling("symmetric")], single=True, default=0)


@dataclass(frozen=True)
class TypedFill(Number):
    """A fill value that the API takes as a tensor of the input's dtype, so it must be a number that the dtype holds."""

    neutral: str = "value"
    wrap: str = field(default="np.array({}, x.dtype)", kw_only=True)

    def lift(self, value: Any, draft: Draft) -> None:
        super().lift(value, draft)
        if "int" in draft.dtype and value not in self.unset:
            limits = np.iinfo(draft.dtype)
            require(limits.min <= value <= limits.max and value == int(value), f"a number that {draft.dtype} holds")


@dataclass(frozen=True)
class DataFormat(Choice):
    """A layout for an API that takes several ranks: of NCW, NCHW and so on, it writes the one of the input's rank."""

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        fitting = (name for name in self.options if name is None or len(name) == draft.rank)
        return next((name for name in fitting if self.options[name]["layout"] == meaning.layout), self.default)


@dataclass(frozen=True)
class LastAxisFirst(Widths):
    """The list of PyTorch's `F.pad`. Outside constant mode it must reach every spatial axis, padded or not."""

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        widths = super().lower(meaning, draft)
        if meaning.mode == "constant" or not isinstance(widths, tuple):
            return widths
        return widths + (0,) * (2 * draft.spatial - len(widths))


@dataclass(frozen=True)
class _Broadcast(Widths):
    """One number or one pair serves every axis."""

    def lift(self, value: Any, draft: Draft) -> None:
        if isinstance(value, list | tuple) and len(value) == 1:
            value = value[0]
        if isinstance(value, list | tuple) and len(value) == 2 and type(value[0]) is int:
            value = [value] * draft.rank
        super().lift(value, draft)


NUMPY_WIDTHS = _Broadcast("pads", [Spelling("pairs", "all"), Spelling("int", "all")])


def spatial_axes_only(name: str, unpadded: tuple[int, ...] = (1, 2)) -> Rule:
    """The rule that outside constant mode the list `name` covers 1 to 3 axes and leaves the leading ones alone."""

    def rule(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
        covered = len(arguments[name]) // 2
        if meaning.mode == "constant" or (1 <= covered <= 3 and meaning.rank - covered in unpadded):
            return None
        return f"mode {arguments['mode']!r} is not defined for the last {covered} of {meaning.rank} axes"

    return rule


def fill_needs_constant(name: str, *unset: Any) -> Rule:
    """The rule that outside constant mode the fill value `name` is one of `unset`."""

    def rule(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
        stray = arguments["mode"] != "constant" and arguments[name] not in unset
        return f"{name} needs mode='constant'" if stray else None

    return rule


def format_fits(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
    given = arguments["data_format"]
    misfit = given and len(given) != meaning.rank
    return f"data_format {given!r} does not describe {meaning.rank} axes" if misfit else None


def sizes_given(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
    return "an output size cannot be None" if None in meaning.output_size else None


def operands_by_position(call: Call) -> tuple[list[Any], dict[str, Any]]:
    """A call's positional arguments, with the operands that it passes by keyword, and its other keywords."""
    operands = [value for _, value in call.arguments.keywords if isinstance(value, Symbol)]
    input_first = sorted(operands, key=lambda operand: (operand != X, operand.name == "b"))
    keywords = {name: value for name, value in call.arguments.keywords if not isinstance(value, Symbol)}
    return [*call.arguments.positional, *input_first], keywords


def without_tf32(options: Options) -> dict[str, str]:
    """By default, cuDNN and cuBLAS may keep only 10 bits of each float32 that a convolution multiplies."""
    return {"NVIDIA_TF32_OVERRIDE": "0"} if options.device != "cpu" and options.precision == "float32" else {}


def global_pools(means: Iterable[str], maxima: Iterable[str]) -> dict[str, str]:
    """For `Capturing.reductions`."""
    return dict.fromkeys(means, "adaptive_avg_pool") | dict.fromkeys(maxima, "adaptive_max_pool")
