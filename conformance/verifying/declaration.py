"""A user's function as an API: a known one, cut down to the parameters that the function's signature names."""

import inspect
import itertools
import keyword
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from conformance.adapters.api import Api
from conformance.adapters.call import Call, Symbol
from conformance.adapters.meaning import Meaning
from conformance.adapters.operands import Bias, Indices, Weights
from conformance.adapters.parameters import Draft, Input, Parameter, require
from conformance.core.dtypes import Shape
from conformance.core.errors import BadInput, InvalidCase, suggestion
from conformance.core.operation import Operation
from conformance.core.param import REQUIRED
from conformance.operators import OPERANDS, OPERATORS
from conformance.programs import catalog
from conformance.programs.translation import Unspellable, lift, lower
from conformance.verifying.scope import Scope

_OPERAND_KINDS = (Input, Weights, Indices)
_TENSOR_KINDS = (*_OPERAND_KINDS, Bias)
_TAKEN = {
    "x",
    "np",
    "run",
    "operator",
    "values",
    "dtype",
    "layer",
    "guarded",
    "to_array",
    "forward",
    "gradient",
    "fitted",
    *OPERANDS,
}
"""Names that the program around a call uses."""


@dataclass(frozen=True)
class _Canonical(Parameter):
    """A neutral parameter in one form: a tuple with an entry per axis, and widths in place of a padding's word."""

    neutral: str
    reader: Parameter

    @property
    def means(self) -> tuple[str, ...]:
        return (self.neutral,)

    def lift(self, value: Any, draft: Draft) -> None:
        self.reader.lift(value, draft)

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        param, value = meaning.parameters[self.neutral], getattr(meaning, self.neutral)
        if param.spelling == "word_or_flag":
            return value is not None
        if param.spelling == "padding" and isinstance(value, str):
            return ((0, 0),) * draft.spatial if value == "valid" else meaning.widths(draft.shape)
        if param.spelling == "lengths" and None in value:
            output = meaning.output_shape(draft.shape)
            return tuple(output[axis] for axis in meaning.axes)
        return value


@dataclass(frozen=True)
class _Implied(Parameter):
    """A neutral parameter that an operand's shape gives, such as a convolution's kernel."""

    neutral: str

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return getattr(meaning, self.neutral)


@dataclass(frozen=True)
class _InputOf(Input):
    dtypes: tuple[str, ...] = ()

    def lift(self, value: Any, draft: Draft) -> None:
        require(draft.dtype in self.dtypes, f"of {', '.join(self.dtypes)}")
        super().lift(value, draft)


@dataclass(frozen=True, eq=False, kw_only=True)
class Declared(Api):
    named: frozenset[str]
    """The parameters that the function takes, operands included."""
    always: frozenset[str]
    """Those that it is given even at their defaults."""
    ignored: tuple[str, ...]
    """Its own optional parameters, which mean nothing to us."""

    def call(self, values: Mapping[str, Any]) -> Call:
        defaults = {name: self.all_parameters[name].default for name in self.always}
        return super().call(defaults | {name: value for name, value in values.items() if name in self.named})

    def can_spell(self, operation: Operation, shape: Shape, dtype: str) -> bool:
        """Whether the parameters that it names can express the operation, in scope or not."""
        try:
            call = lower(self._unlimited, operation, shape, dtype)
            return lift(self, call, shape, dtype).comparable() == operation.comparable()
        except (Unspellable, InvalidCase):
            return False

    @cached_property
    def _unlimited(self) -> "Declared":
        return replace(self, limits=())

    @property
    def untested(self) -> list[str]:
        """The parameters that stay at their defaults, since the function does not name them."""
        varied = (name for name, kind in self.parameters.items() if kind.means and not isinstance(kind, _Implied))
        return [name for name in varied if name not in self.named]


def neutral_api(op: str) -> Api:
    """The reference's own function, with its parameters in one form and channels first."""
    api, params = catalog.find_api(f"conformance.reference.{op}")[1], OPERATORS[op].parameters.parameters
    parameters: dict[str, Parameter] = {
        name: kind if isinstance(kind, _TENSOR_KINDS) else _Canonical(name, kind, default=kind.default)
        for name, kind in api.parameters.items()
        if name != "layout"
    }
    implied = (name for name in api.decides if name in params and name not in parameters)
    return replace(api, parameters=parameters | {name: _Implied(name, default=None) for name in sorted(implied)})


def name_of(function: Callable[..., Any]) -> str:
    name = getattr(getattr(function, "func", function), "__name__", "")
    is_usable = isinstance(name, str) and name.isidentifier() and not keyword.iskeyword(name) and name not in _TAKEN
    return name if is_usable else "function"


def declare(function: Callable[..., Any], model: Api, scope: Scope, *, is_neutral: bool) -> Declared:
    """Raises `BadInput` where the function could not be called as `model` is."""
    name = name_of(function)
    if model.loading or _takes_constants(model):
        raise BadInput(f"{model.name} takes objects of its own framework. Give `like` a plain function, or use `op`")
    named, always, ignored = _read_signature(function, model, is_neutral=is_neutral)

    def plain(kinds: Mapping[str, Parameter]) -> dict[str, Parameter]:
        return {
            key: _InputOf(scope.dtypes) if isinstance(kind, Input) else replace(kind, wrap="{}")
            for key, kind in kinds.items()
        }

    def why_not(values: Mapping[str, Any], meaning: Meaning, shape: Shape) -> str | None:
        try:
            given = lift(declared, declared.call(values), shape, scope.dtypes[0])
        except InvalidCase as error:
            return str(error)
        if given.comparable() != meaning.comparable():
            return "needs a parameter that the function does not name"
        return None if scope.admits(given, shape) else "is of a kind that was not asked for"

    renamed = replace(
        model,
        name=name,
        parameters=plain(model.parameters),
        applied=model.applied and plain(model.applied),
        applied_by_position=model.applied is not None,
        limits=(*model.limits, why_not),
        imports="",
        modes=None,
    )
    declared = Declared(
        **{field.name: getattr(renamed, field.name) for field in fields(Api)},
        named=frozenset({*named, *(model.applied or ())}),
        always=frozenset(always),
        ignored=tuple(ignored),
    )
    return declared


def _takes_constants(api: Api) -> bool:
    """Whether an argument is one of the framework's own objects, such as `jax.lax.max`."""
    options = (option for kind in api.parameters.values() for option in getattr(kind, "options", ()))
    return any(isinstance(option, Symbol) for option in options)


def _read_signature(
    function: Callable[..., Any], model: Api, *, is_neutral: bool
) -> tuple[list[str], list[str], list[str]]:
    """The model's parameters that it names, those of them that it must be given, and its other parameters."""
    name, kinds = name_of(function), model.parameters
    leading = list(itertools.takewhile(lambda key: isinstance(kinds[key], _OPERAND_KINDS), kinds))
    needed = [key for key, kind in kinds.items() if kind.default is REQUIRED]
    example = f"such as {name}({', '.join(needed)})"
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        if is_neutral:
            raise BadInput(f"{name} has no signature to read. Wrap it in a function, {example}") from None
        return list(kinds), [], []
    others, filled = [key for key in kinds if key not in leading], None
    with suppress(TypeError):
        filled = signature.bind_partial(*leading).arguments
    if filled is None or not set(filled).isdisjoint(others):
        raise BadInput(f"{name} must take {' and '.join(leading)} first, {example}")
    every = signature.parameters.values()
    own = [one for one in every if one.name not in filled and one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
    for one in (one for one in own if one.default is one.empty or one.name in others):
        if one.name not in others:
            hint = suggestion(one.name, others) or f" It can be given: {', '.join(others)}"
            raise BadInput(f'{name} needs "{one.name}", which is no parameter of {_title(model, is_neutral)}.{hint}')
        if one.kind is one.POSITIONAL_ONLY:
            raise BadInput(f'{name} must take "{one.name}" as a keyword. Wrap it in a function, {example}')
    takes_any = not is_neutral and any(one.kind is one.VAR_KEYWORD for one in every)
    named = [*leading, *(key for key in others if takes_any or any(one.name == key for one in own))]
    if lacking := [key for key in needed if key not in named]:
        raise BadInput(f"the signature of {name} must name {' and '.join(lacking)}, {example}")
    always = [one.name for one in own if one.name in others and (is_neutral or one.default is one.empty)]
    return named, always, [one.name for one in own if one.name not in others]


def _title(model: Api, is_neutral: bool) -> str:
    return model.ops[0] if is_neutral else model.name
