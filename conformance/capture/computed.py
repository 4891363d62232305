"""Whether a program works out a call's arguments from a tensor's size. Its source is parsed, and never run."""

import ast
import linecache
from collections.abc import Collection
from functools import lru_cache

_SIZES = {"shape", "size", "get_shape"}
_Scope = ast.FunctionDef | ast.Module


def reads_a_size(file: str, line: int, api: str, settings: Collection[str]) -> bool:
    """Whether an argument reads a size, or uses a name that its function has assigned from one.

    `settings` are the names of the API's parameters that are no tensors.
    """
    scope, calls = _calls(file, line, api)
    arguments = [value for call in calls for value in call.args[1:]]
    arguments += [keyword.value for call in calls for keyword in call.keywords if keyword.arg in settings]
    sized = _sized_names(scope)
    return any(_is_sized(value, sized) for value in arguments)


def is_written_out(file: str, line: int, api: str) -> bool:
    """Whether the source has the call, with nothing but literals after its input."""
    _, calls = _calls(file, line, api)
    arguments = (value for call in calls for value in (*call.args[1:], *(one.value for one in call.keywords)))
    return bool(calls) and not any(isinstance(node, ast.Name) for value in arguments for node in ast.walk(value))


@lru_cache(maxsize=1024)
def _calls(file: str, line: int, api: str) -> tuple[_Scope, list[ast.Call]]:
    """The innermost function that holds the line, and the calls of that name on it."""
    module, name = _parsed(file), api.rpartition(".")[2]
    functions = [node for node in ast.walk(module) if isinstance(node, ast.FunctionDef) and _spans(node, line)]
    scope = max(functions, key=lambda node: node.lineno) if functions else module
    calls = [node for node in ast.walk(scope) if isinstance(node, ast.Call) and _spans(node, line)]
    return scope, [call for call in calls if getattr(call.func, "attr", getattr(call.func, "id", "")) == name]


@lru_cache(maxsize=64)
def _parsed(file: str) -> ast.Module:
    try:
        return ast.parse("".join(linecache.getlines(file)))
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])


def _spans(node: ast.stmt | ast.expr, line: int) -> bool:
    return node.lineno <= line <= (node.end_lineno or node.lineno)


def _sized_names(scope: _Scope) -> set[str]:
    """A tensor that a sized call returns is no size, so only arithmetic and plain functions pass that on."""
    assignments = [node for node in ast.walk(scope) if isinstance(node, ast.Assign | ast.AugAssign)]
    sized: set[str] = set()
    for node in sorted(assignments, key=lambda one: one.lineno):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        if _is_sized(node.value, sized) and not _gives_a_tensor(node.value):
            sized |= {one.id for target in targets for one in ast.walk(target) if isinstance(one, ast.Name)}
    return sized


def _gives_a_tensor(value: ast.expr) -> bool:
    if not isinstance(value, ast.Call) or not isinstance(value.func, ast.Attribute):
        return False
    return value.func.attr not in (*_SIZES, "ceil", "floor", "maximum", "as_list")


def _is_sized(value: ast.expr, sized: set[str]) -> bool:
    return any(getattr(node, "attr", None) in _SIZES or getattr(node, "id", None) in sized for node in ast.walk(value))
