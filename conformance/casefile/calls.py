"""Native calls as text. They are parsed, and never evaluated."""

import ast
import math
import re
import warnings
from functools import lru_cache
from typing import Any

from conformance.adapters.call import Arguments, Call, Symbol, X
from conformance.adapters.framework import Framework
from conformance.casefile import limits
from conformance.core.dy import DY
from conformance.core.errors import BadInput, InvalidCase, suggestion
from conformance.operators import OPERANDS
from conformance.programs import catalog

_NOT_FINITE = {
    f"{module}.{name}": float(name)
    for module in ("math", "np", "numpy", "jnp", "jax.numpy", "torch")
    for name in ("inf", "nan")
} | {"inf": math.inf, "nan": math.nan}
_NAMING = {
    "": " The input is called x.",
    **dict.fromkeys(("W", "weight", "weights", "kernel", "filter", "filters", "rhs"), " The weights are called w."),
    **dict.fromkeys(("B", "bias"), " The bias is called b."),
    **dict.fromkeys(("i", "I", "idx", "ind", "index", "mask"), " The indices are called indices."),
}
_MAX_NESTING = 8


@lru_cache(maxsize=1024)
def parse_call(text: str, within: Framework | None = None) -> Call:
    """Raises `BadInput` unless the text is one call to a catalogued API, with `x` and literals as arguments."""
    callee, bracket, rest = text.partition("(")
    outer = syntax_tree(callee.replace("::", ".") + bracket + rest, "call", limits.CALL_LENGTH)
    if not isinstance(outer, ast.Call):
        raise BadInput("a call must look like torch.nn.functional.max_pool2d(x, 2) or torch.nn.MaxPool2d(2)(x)")
    inner = outer.func if isinstance(outer.func, ast.Call) else outer
    if (name := _dotted(inner.func)) is None:
        raise BadInput(f"a call must start with the name of an API, not {_quoted(inner.func)}")
    framework, api = catalog.find_callable(name, within)
    arguments = _arguments(inner, framework)
    call = Call(api.name, arguments, applied=None if inner is outer else _arguments(outer, framework))
    if (call.applied is None) != (api.applied is None):
        raise BadInput(f"{api.name} is written {api.name}{'(x, ...)' if api.applied is None else '(...)(x)'}")
    return call


def plain_calls(call: Call) -> list[Call]:
    """The call, or those that it stands for if it is a composite's. Raises `BadInput`."""
    found = catalog.find_composite(call.api)
    try:
        return found[1].calls(call) if found else [call]
    except InvalidCase as error:
        raise BadInput(str(error)) from None


def syntax_tree(text: str, what: str, longest: int) -> ast.expr:
    if len(text) > longest:
        raise BadInput(f"the {what} is too long: {len(text):,} characters, and the limit is {longest:,}")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.strip(), mode="eval").body
    except SyntaxError as error:
        raise BadInput(f"cannot read the {what}: {error.msg}") from None
    except (ValueError, RecursionError, MemoryError):
        raise BadInput(f"cannot read the {what}: it is nested too deeply or is not text") from None


def _dotted(node: ast.expr) -> str | None:
    names = []
    while isinstance(node, ast.Attribute):
        names.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(names)]) if isinstance(node, ast.Name) else None


def _quoted(node: ast.AST) -> str:
    try:
        return f'"{ast.unparse(node)[:60]}"'
    except (RecursionError, ValueError):
        return "an expression"


def _arguments(call: ast.Call, framework: Framework) -> Arguments:
    keywords: dict[str, Any] = {}
    for keyword in call.keywords:
        if keyword.arg is None:
            raise BadInput("a call cannot unpack arguments with **")
        if keyword.arg in keywords:
            raise BadInput(f"the call gives {keyword.arg} twice")
        keywords[keyword.arg] = _value(keyword.value, framework)
    return Arguments(tuple(_value(node, framework) for node in call.args), tuple(keywords.items()))


def _value(node: ast.expr, framework: Framework, depth: int = 0) -> Any:
    if depth > _MAX_NESTING:
        raise BadInput(f"an argument is nested too deeply: the limit is {_MAX_NESTING} levels")
    match node:
        case ast.Constant(value=int(number)) if number > 2**64:
            raise BadInput("an integer in the call is too large: the limit is 64 bits")
        case ast.Constant(value=None | int() | float() | str()):
            return node.value
        case ast.List(elts=items) | ast.Tuple(elts=items):
            values = [_value(item, framework, depth + 1) for item in items]
            return values if isinstance(node, ast.List) else tuple(values)
        case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
            if type(operand := _value(node.operand, framework, depth + 1)) in (int, float):
                return -operand if isinstance(node.op, ast.USub) and not math.isnan(operand) else operand
        case ast.Call(func=ast.Name(id="float"), args=[ast.Constant(value=str(text))], keywords=[]):
            if re.fullmatch(r"[-+]?(inf|infinity|nan)", text.lower()):
                return math.nan if "nan" in text.lower() else float(text)
        case ast.Name() | ast.Attribute() if name := _dotted(node):
            return _named(name, framework)
    raise BadInput(f"an argument must be x or a literal, not {_quoted(node)}")


def _named(name: str, framework: Framework) -> Any:
    if name == X.name:
        return X
    if name in OPERANDS and name != DY.name:
        return Symbol(name)
    if name in _NOT_FINITE:
        return _NOT_FINITE[name]
    if (constant := catalog.canonical_name(name, framework)) in framework.constants:
        return Symbol(constant)
    if constant in framework.named_literals:
        return framework.named_literals[constant]
    known = [*framework.constants, *framework.named_literals, "True", "False", "None"]
    hint = suggestion(constant, known) or _NAMING.get(name, _NAMING[""])
    raise BadInput(f'an argument must be x or a literal, not the name "{name[:60]}".{hint}')
