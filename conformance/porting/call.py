"""A call as people paste it from a model, and the case that it stands for."""

import ast
import contextlib
import re
import warnings

from conformance.adapters.framework import Framework
from conformance.adapters.parameters import Input as InputParameter
from conformance.casefile import limits
from conformance.casefile.build import native_case
from conformance.casefile.calls import parse_call, syntax_tree
from conformance.casefile.case import Case, Input
from conformance.core.dtypes import Shape
from conformance.core.errors import BadInput
from conformance.lowering import catalog

_BEFORE_THE_CALL = re.compile(r"\s*(return\s+|[\w.]+(\s*,\s*[\w.]+)*\s*=(?!=))?")
_INPUT = ast.Name("x")


def pasted_case(text: str, shape: Shape, dtype: str, within: Framework | None = None) -> tuple[Framework, Case]:
    """Takes `out = F.max_pool2d(self.conv(out), 2)` and `nn.MaxPool2d(3, 2),` too. Nothing is evaluated."""
    tree = syntax_tree(_BEFORE_THE_CALL.sub("", text, count=1), "call", limits.CALL_LENGTH)
    if isinstance(tree, ast.Tuple) and len(tree.elts) == 1:
        tree = tree.elts[0]
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(RecursionError):
        text = ast.unparse(_with_input_named(tree, within))
    call = parse_call(text, within)
    case = native_case("port", call, Input(shape, dtype))
    if case.unsupported:
        raise BadInput(case.unsupported)
    if case.invalid:
        raise BadInput(f"the call has no answer on a {dtype} input of shape {list(shape)}: {case.invalid}")
    return catalog.find_api(call.api)[0], case


def _with_input_named(tree: ast.expr, within: Framework | None) -> ast.expr:
    inner = tree.func if isinstance(tree, ast.Call) and isinstance(tree.func, ast.Call) else tree
    if not isinstance(tree, ast.Call) or not isinstance(inner, ast.Call):
        return tree
    if not re.fullmatch(r"[\w.]+", name := ast.unparse(inner.func)):
        return tree
    try:
        _, api = catalog.find_api(name, within)
    except BadInput:
        if within is None and (owners := _owners(name)):
            raise BadInput(f'"{name}" needs its framework: add --from {" or --from ".join(owners)}') from None
        raise
    if api.applied is not None and inner is tree:
        return ast.Call(tree, [_INPUT], [])
    declared = api.applied or api.parameters
    for position, (parameter, kind) in enumerate(declared.items()):
        if isinstance(kind, InputParameter):
            if position < len(tree.args) and _is_tensor(tree.args[position]):
                tree.args[position] = _INPUT
            for keyword in tree.keywords:
                if keyword.arg == parameter and _is_tensor(keyword.value):
                    keyword.value = _INPUT
    return tree


def _is_tensor(node: ast.expr) -> bool:
    """A literal in the input's place is a mistake, which the parser should get to report."""
    return not isinstance(node, ast.Constant | ast.List | ast.Tuple | ast.Starred)


def _owners(name: str) -> list[str]:
    every = catalog.frameworks().values()
    return [known.name for known in every if catalog.canonical_name(name, known) in known.by_name]
