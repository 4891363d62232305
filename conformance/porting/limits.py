"""Saying at which sizes a port holds, where it does not hold at all of them."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from conformance.core.dtypes import Shape
from conformance.porting.sizes import SizedAxis
from conformance.report import text


@dataclass(frozen=True)
class Limit:
    """The sizes of one axis that lie within the bounds and leave one of the remainders."""

    least: int
    most: int | None = None
    period: int = 1
    remainders: tuple[int, ...] = (0,)

    def __contains__(self, size: int) -> bool:
        return self.least <= size <= (self.most or size) and size % self.period in self.remainders

    def covers(self, sizes: range) -> bool:
        return all(size in self for size in (*sizes[: self.period], sizes[-1]))

    def __str__(self) -> str:
        """Reads on from "the height is". Empty if it allows every size."""
        if self.most:
            return str(self.most) if self.least == self.most else f"from {self.least} to {self.most}"
        parts = [self._remainders()] if self.period > 1 else []
        return " and ".join([*parts, f"at least {self.least}"] if self.least > 1 else parts)

    def _remainders(self) -> str:
        if self.period == 2:
            return "odd" if self.remainders == (1,) else "even"
        if self.remainders == (0,):
            return f"a multiple of {self.period}"
        runs = ([one for _, one in run] for _, run in itertools.groupby(enumerate(self.remainders), _run_of))
        spelt = [part for run in runs for part in ([f"{run[0]} to {run[-1]}"] if len(run) > 2 else map(str, run))]
        return f"{' or '.join(filter(None, (', '.join(spelt[:-1]), spelt[-1])))} modulo {self.period}"


def _run_of(numbered: tuple[int, int]) -> int:
    """Equal for consecutive numbers at consecutive places."""
    return numbered[1] - numbered[0]


def limit_of(axis: SizedAxis, held: Mapping[int, bool]) -> Limit:
    """From whether the port held at each size of `Sizes.along` that the source accepts."""
    failed = [size for size, holds in held.items() if not holds]
    good = set(range(axis.period)) - {size % axis.period for size in failed if size > axis.ample}
    period = next(
        period
        for period in range(1, axis.period + 1)
        if axis.period % period == 0 and good == {(remainder + period) % axis.period for remainder in good}
    )
    least = 1 + max((size for size in failed if size % axis.period in good), default=0)
    limit = Limit(least, None, period, tuple(sorted({remainder % period for remainder in good})))
    return limit if axis.given in limit else Limit(axis.given, axis.given)


def only_where(limits: Mapping[SizedAxis, Limit]) -> str:
    """Such as "Only where the height and the width are even and at least 4"."""
    named: dict[str, list[str]] = {}
    for axis, limit in limits.items():
        if condition := str(limit):
            named.setdefault(condition, []).append(axis.name)
    clauses = (f"{text.listed(names)} {'is' if len(names) == 1 else 'are'} {one}" for one, names in named.items())
    return f"Only where {', and '.join(clauses)}."


def only_at(shapes: Sequence[Shape]) -> str:
    return f"Only at {spelt_shapes(shapes)}."


def spelt_shapes(shapes: Iterable[Sequence[int]], limit: int = 6) -> str:
    return text.listed(("x".join(map(str, shape)) for shape in shapes), limit)
