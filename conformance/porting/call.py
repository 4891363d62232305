"""A call as people paste it from a model, and the case that it stands for."""

import ast
import contextlib
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace

from conformance.adapters.api import Api
from conformance.adapters.call import Call, X
from conformance.adapters.framework import Framework
from conformance.adapters.operands import Bias, Indices, Weights
from conformance.adapters.parameters import Input as InputParameter
from conformance.adapters.parameters import Parameter
from conformance.casefile import limits
from conformance.casefile.build import native_case
from conformance.casefile.calls import parse_call, plain_calls, syntax_tree
from conformance.casefile.case import GENERATED, Case, CaseInput
from conformance.casefile.chains import chain_case
from conformance.core.dtypes import Shape
from conformance.core.errors import BadInput, InvalidCase
from conformance.porting.guesses import fitting_shapes
from conformance.programs import catalog

_BEFORE_THE_CALL = re.compile(r"\s*(return\s+|[\w.]+(\s*,\s*[\w.]+)*\s*=(?!=))?")


class _Shorthand(BadInput):
    """A name such as `nn.MaxPool2d`, which does not say whose it is."""

    def __init__(self, name: str, owners: Sequence[Framework]) -> None:
        super().__init__(f'"{name}" needs its framework: add {" or ".join(f"--from {one.name}" for one in owners)}')
        self.name, self.owners = name, owners


def pasted_case(
    text: str,
    shape: Shape | None,
    dtype: str,
    within: Framework | None = None,
    weights: Shape | None = None,
    is_likely: Callable[[Framework], bool] = lambda framework: True,
) -> tuple[Framework, Case]:
    """Takes `out = F.max_pool2d(self.conv(out), 2)` and `nn.MaxPool2d(3, 2),` too. Nothing is evaluated.

    Shapes that are not given are assumed. So is the framework of a shorthand, if just one likely framework accepts
    the call. The case's `assumptions` say so.
    """
    try:
        return _read(text, shape, dtype, within, weights)
    except _Shorthand as shorthand:
        owners, readings = list(filter(is_likely, shorthand.owners)) or shorthand.owners, []
        for owner in owners:
            try:
                readings.append(_read(text, shape, dtype, owner, weights))
            except BadInput:
                if len(owners) == 1:
                    raise
        if len(readings) != 1:
            raise _Shorthand(shorthand.name, [owner for owner, _ in readings] or owners) from None
        ((framework, case),) = readings
        assumed = f"{shorthand.name} is taken to be {framework.label}'s. Name another framework with --from."
        return framework, replace(case, assumptions=(assumed, *case.assumptions))


def _read(
    text: str, shape: Shape | None, dtype: str, within: Framework | None, weights: Shape | None
) -> tuple[Framework, Case]:
    tree = syntax_tree(_BEFORE_THE_CALL.sub("", text, count=1), "call", limits.CALL_LENGTH)
    if isinstance(tree, ast.Tuple) and len(tree.elts) == 1:
        tree = tree.elts[0]
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(RecursionError):
        text = ast.unparse(_with_input_named(tree, within))
    call, *later = plain_calls(parse_call(text, within))
    framework, api = catalog.find_api(call.api)
    shape, weights, assumed = _completed(api, call, dtype, shape, weights)
    others = {Weights.symbol: CaseInput(weights, dtype, fill=GENERATED)} if weights else {}
    if later:
        return framework, chain_case("port", [call, *later], CaseInput(shape, dtype), others, assumptions=assumed)
    case = native_case("port", call, CaseInput(shape, dtype), others, assumptions=assumed)
    if weights and case.operation and Weights.symbol not in case.others:
        raise BadInput(f"{call.api} has no weights, so leave out --weights")
    if case.unsupported:
        raise BadInput(case.unsupported)
    if case.invalid:
        raise BadInput(f"the call has no answer on a {dtype} input of shape {list(shape)}: {case.invalid}")
    return framework, case


def _completed(
    api: Api, call: Call, dtype: str, shape: Shape | None, weights: Shape | None
) -> tuple[Shape, Shape | None, tuple[str, ...]]:
    """The input's shape, the weights', and a sentence for each of them that is assumed."""
    lacks_weights = Weights.symbol in call.symbols and weights is None
    if shape and not lacks_weights:
        return shape, weights, ()
    form = next((f", {kind.form}" for kind in api.all_parameters.values() if isinstance(kind, Weights)), "")
    try:
        api.bind(call)
    except InvalidCase as error:
        raise BadInput(api.why_unsupported(call, shape or (), dtype) or str(error)) from None
    fitting = next(fitting_shapes(api, call, dtype, shape, weights), None)
    if fitting is None:
        options = [*([] if shape else ["--shape"]), *([f"--weights{form}"] if lacks_weights else [])]
        raise BadInput(f"the call is valid at none of the shapes that were tried for it: add {' and '.join(options)}")
    assumed = [] if shape else [f"The input is taken to be {list(fitting[0])}. Name yours with --shape."]
    if lacks_weights:
        assumed.append(
            f"The call does not say how large `w` is, so it is taken to be {list(fitting[1] or ())}. "
            f"Another kernel may need other code: name yours with --weights{form}."
        )
    return *fitting, tuple(assumed)


def _with_input_named(tree: ast.expr, within: Framework | None) -> ast.expr:
    inner = tree.func if isinstance(tree, ast.Call) and isinstance(tree.func, ast.Call) else tree
    if not isinstance(tree, ast.Call) or not isinstance(inner, ast.Call):
        return tree
    if not re.fullmatch(r"[\w.]+", name := ast.unparse(inner.func)):
        return tree
    try:
        _, api = catalog.find_callable(name, within)
    except BadInput:
        if within is None and (owners := _owners(name)):
            raise _Shorthand(name, owners) from None
        raise
    declared = api.applied or api.parameters
    operands = {name: _operand(kind) for name, kind in declared.items()}
    if api.applied is not None and inner is tree:
        return ast.Call(tree, [operand for operand in operands.values() if isinstance(operand, ast.Name)], [])
    for position, (parameter, operand) in enumerate(operands.items()):
        if operand is not None:
            if position < len(tree.args) and _is_tensor(tree.args[position]):
                tree.args[position] = operand
            for keyword in tree.keywords:
                if keyword.arg in (parameter, *declared[parameter].aliases) and _is_tensor(keyword.value):
                    keyword.value = operand
    return tree


def _operand(kind: Parameter) -> ast.expr | None:
    """What stands for a tensor that is given as this parameter."""
    if isinstance(kind, InputParameter):
        return ast.Name(X.name)
    if isinstance(kind, Weights | Bias | Indices):
        return ast.Name(kind.symbol)
    return None


def _is_tensor(node: ast.expr) -> bool:
    """A literal in the input's place is a mistake, which the parser should get to report."""
    return not isinstance(node, ast.Constant | ast.List | ast.Tuple | ast.Starred)


def _owners(name: str) -> list[Framework]:
    every = catalog.frameworks().values()
    return [
        known
        for known in every
        if catalog.canonical_name(name, known) in known.by_name or catalog.find_composite(name, known)
    ]
