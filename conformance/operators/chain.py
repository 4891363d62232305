"""Operations that feed one another, as one. No framework has it as an API, so it is not registered."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from conformance.core.dtypes import Array, Pairs, Shape
from conformance.core.operand import Operand
from conformance.core.operation import NONE, Operation, Reach
from conformance.core.operator import Operator
from conformance.core.probe import INFINITIES, NAN, NEGATIVE, PRECISE
from conformance.core.problem import Output, Problem

CHAIN = "chain"
MOST_LINKS = 4


@dataclass(frozen=True, kw_only=True)
class Chain(Operation):
    """The first convolution's weights and bias are `w` and `b`. A later one's names end in its place, as in `w3`."""

    op = CHAIN
    parameters = {}  # noqa: RUF012
    has_channels = False
    has_windows = True
    is_chain = True

    links: tuple[Operation, ...]

    @cached_property
    def operator(self) -> Operator:  # type: ignore[override]
        rounds = any(link.rounds for link in self.links)
        mixes = any(link.operator.mixed_magnitude for link in self.links)
        return Operator(
            name=CHAIN,
            does="makes several calls, each on the output of the last",
            parameters=Chain,
            operands=self.operands,
            why_invalid=lambda chain, dtype: next(filter(None, (_why_invalid(one, dtype) for one in self.links)), None),
            forward=lambda chain, problem: self.problems(problem)[-1].answer(),
            definition=lambda chain, problem: self.problems(problem, Problem.defined_answer)[-1].defined_answer(),
            gradients={},
            # `comparing.bounds` works these two out link by link.
            error_bound=(lambda chain, problem, block, size, rounding: size * 0) if rounds else None,
            mixed_magnitude=(lambda chain, problem: 0.0) if mixes else None,
            probes=(PRECISE, NEGATIVE, NAN, INFINITIES),
            degree=lambda chain: math.prod(link.operator.degree(link) for link in self.links),
            is_linear=False,
            constants=None,
            conventions=(),
            samples=lambda shape, layout: (),
            usual=lambda shape, layout: (),
        )

    @cached_property
    def names(self) -> list[dict[str, str]]:
        """For each link: what the chain calls each of its operands."""
        first = next((place for place, link in enumerate(self.links) if link.operands), None)
        return [
            {one.name: one.name if place == first else f"{one.name}{place + 1}" for one in link.operands}
            for place, link in enumerate(self.links)
        ]

    @cached_property
    def operands(self) -> tuple[Operand, ...]:
        return tuple(self._adopted(place, one) for place, link in enumerate(self.links) for one in link.operands)

    def _adopted(self, place: int, operand: Operand) -> Operand:
        link, name = self.links[place], self.names[place][operand.name]
        return replace(
            operand,
            name=name,
            key=operand.key if name == operand.name else name,
            shape=lambda chain, shape: operand.shape(link, self.shapes(shape)[place]),
            generate=lambda chain, shape, dtype: operand.generate(link, self.shapes(shape)[place], dtype),
            why_not_generated=lambda chain, shape: None,
            moves=lambda source, target, shape: (),
            flag="",
        )

    def shapes(self, shape: Shape, conventions: Set[str] = NONE) -> list[Shape]:
        """Of each link's input, and then of the output."""
        shapes = [tuple(shape)]
        for link in self.links:
            shapes.append(link.output_shape(shapes[-1], conventions))
        return shapes

    def operands_of(self, place: int, operands: Mapping[str, Array]) -> dict[str, Array]:
        """A link's own, by the names that it knows them by."""
        return {own: operands[name] for own, name in self.names[place].items()}

    def problems(self, problem: Problem, solve: Callable[[Problem], Output] = Problem.answer) -> list[Problem]:
        """One for each link, on the answer of the one before."""
        found: list[Problem] = []
        grids = problem.quantized and problem.quantized.of_links(len(self.links))
        for place, link in enumerate(self.links):
            operands = {
                "x": solve(found[-1]).values if found else problem.x,
                **self.operands_of(place, problem.operands),
            }
            found.append(Problem(link, operands, problem.conventions, quantized=grids[place] if grids else None))
        return found

    def output_shape(self, shape: Shape, conventions: Set[str] = NONE) -> Shape:
        return self.shapes(shape, conventions)[-1]

    def largest_window(self, shape: Shape) -> int:
        each = zip(self.links, self.shapes(shape), strict=False)
        return math.prod(max(link.largest_window(own), 1) for link, own in each)

    @property
    def open_axes(self) -> list[int]:
        leading = next((link for link in self.links if link.has_channels), self.links[0])
        return [axis for axis in leading.open_axes if axis < self.rank]

    @property
    def axes(self) -> range:
        return range(0)

    @property
    def moving_axes(self) -> Sequence[int]:
        return range(self.rank)

    @property
    def outputs(self) -> tuple[str, ...]:
        return ("values",)

    @property
    def is_planewise(self) -> bool:
        return False

    @property
    def reach(self) -> list[Reach]:
        return []

    def widths(self, shape: Shape) -> Pairs:
        return ()

    def provenance(self, shape: Shape, at: Shape) -> None:
        """A cell has no one window."""

    def larger_shape(self, shape: Shape) -> Shape:
        return shape

    def equivalents(self, shape: Shape) -> Iterator[Self]:
        return iter(())

    def comparable(self) -> Self:
        return replace(self, links=tuple(link.comparable() for link in self.links))

    def lookalikes(self, shape: Shape) -> Iterator[Self]:
        return iter(())

    def traits(self, shape: Shape, *, valid: bool) -> Mapping[str, bool]:
        return {}


def _why_invalid(link: Any, dtype: str) -> str | None:
    reason: str | None = link.operator.why_invalid(link, dtype)
    return reason
