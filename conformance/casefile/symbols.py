"""Symbolic sizes: arithmetic that is parsed and never run as Python, and the sizes at which a symbol is tried."""

import ast
import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

from conformance.casefile import limits
from conformance.casefile.calls import syntax_tree
from conformance.core.dtypes import Shape
from conformance.core.errors import BadInput, suggestion

Sizes: TypeAlias = Mapping[str, int]

_BINARY: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: Fraction,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_ROUNDINGS: dict[str, Callable[[Any], int]] = {"ceil": math.ceil, "floor": math.floor}
_NOT_SYMBOLS = ("true", "false", "yes", "no", "none", "null", "nan", "inf")

# The least sizes of three trials (odd, even, mixed), in the symbols' order. Case ids hold them: they can never change.
_STARTS = ((3, 5, 7, 9, 11), (4, 6, 8, 10, 12), (11, 6, 9, 4, 7))
_GROWTH = (0, *(1 << power for power in range(1, 21)))


@dataclass(frozen=True)
class Expression:
    text: str
    symbols: tuple[str, ...]
    compute: Callable[[Sizes], Any]

    def __str__(self) -> str:
        return self.text.replace(" ", "")

    def at(self, sizes: Sizes) -> int:
        for symbol in self.symbols:
            if symbol not in sizes:
                raise BadInput(f'the symbol "{symbol}" is not in input.shape.{suggestion(symbol, sizes)}')
        try:
            size = Fraction(self.compute(sizes))
        except ZeroDivisionError:
            raise BadInput(f'"{self.text}" divides by zero at {spelt(sizes)}') from None
        if size.denominator != 1:
            raise BadInput(f'"{self.text}" is not a whole number at {spelt(sizes)}. Use //, ceil() or floor()')
        return int(size)


Dimension: TypeAlias = int | Expression


@lru_cache(maxsize=1024)
def parse_expression(text: str) -> Expression:
    symbols: dict[str, None] = {}

    def evaluator(node: ast.expr) -> Callable[[Sizes], Any]:
        match node:
            case ast.Constant(value=int(number)) if type(number) is int:
                return lambda sizes: number
            case ast.Name(id=name) if name.lower() not in _NOT_SYMBOLS:
                symbols[name] = None
                return lambda sizes: sizes[name]
            case ast.BinOp() if type(node.op) in _BINARY:
                apply, left, right = _BINARY[type(node.op)], evaluator(node.left), evaluator(node.right)
                return lambda sizes: apply(left(sizes), right(sizes))
            case ast.UnaryOp(op=ast.USub()):
                operand = evaluator(node.operand)
                return lambda sizes: -operand(sizes)
            case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name in _ROUNDINGS:
                inner = evaluator(argument)
                return lambda sizes: _ROUNDINGS[name](inner(sizes))
        raise BadInput(f'a size may hold only whole numbers, symbols, + - * / // %, ceil() and floor(), not "{text}"')

    tree = syntax_tree(text, "size", limits.EXPRESSION_LENGTH)
    compute = evaluator(tree)
    return Expression(ast.unparse(tree), tuple(symbols), compute)


def symbols_of(dimensions: Sequence[Dimension]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for size in dimensions if isinstance(size, Expression) for name in size.symbols))


def concrete(dimensions: Sequence[Dimension], sizes: Sizes) -> Shape:
    return tuple(size if isinstance(size, int) else size.at(sizes) for size in dimensions)


def spelt(sizes: Sizes) -> str:
    return ",".join(f"{name}={size}" for name, size in sizes.items())


def trials(symbols: Sequence[str], output_at: Callable[[Sizes], Shape | None]) -> Iterator[Sizes]:
    """Up to three sets of sizes: the smallest that give a valid output, with two cells on each axis where possible."""

    def score(sizes: Sizes) -> int:
        output = output_at(sizes)
        return -1 if output is None else sum(min(length, 2) for length in output)

    seen = []
    for starts in _STARTS:
        least = {name: starts[index % len(starts)] for index, name in enumerate(symbols)}
        # Grow all symbols together, then shrink each as far as the score allows.
        sizes = max(({name: size + more for name, size in least.items()} for more in _GROWTH), key=score)
        best = score(sizes)
        for name, size in least.items():
            sizes = next(smaller for more in _GROWTH if score(smaller := sizes | {name: size + more}) >= best)
        if sizes not in seen:
            seen.append(sizes)
            yield sizes
