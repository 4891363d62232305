"""The search for causes: candidate explanations of an answer, each of which the reference puts to the test."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from conformance.comparing.answers import agrees, blocks, identical, same_shape
from conformance.comparing.bounds import STANDARD, Allowance, is_exact
from conformance.comparing.conventions import applicable
from conformance.core.dtypes import Array, Shape, unit_roundoff
from conformance.core.errors import InvalidCase
from conformance.core.operation import Operation
from conformance.core.problem import Output, Problem
from conformance.judge.precision import LowerPrecision, lower_precisions
from conformance.operators import CONVENTIONS, quantized
from conformance.operators.causes import LOWER_PRECISION, NARROW_ROUNDING, Cause, Setting, as_if, following

_MOST_CONVENTIONS = 4
_ENOUGH_CELLS = 256
_FORMATS = 3
"""Beside a convention, only the first lower precisions are tried: every operand rounded to each of these."""
_CELLS_FOR_SLIPS = 1 << 14
"""Slips are slow to compute, and hand-written kernels are checked on small inputs."""


@dataclass(frozen=True)
class Hypothesis:
    """With nothing set, it says that the values are right."""

    conventions: tuple[str, ...] = ()
    as_if: Setting | None = None
    excuses: tuple[str, ...] = ()
    """Conventions that cannot be computed, and only excuse some cells."""
    narrow_rounding: bool = False
    precision: LowerPrecision | None = None

    @property
    def causes(self) -> list[Cause]:
        followed = [following(CONVENTIONS[name]) for name in (*self.conventions, *self.excuses)]
        if self.as_if:
            return [as_if(*self.as_if), *followed]
        return [*followed, *[NARROW_ROUNDING] * self.narrow_rounding, *[LOWER_PRECISION] * bool(self.precision)]

    @classmethod
    def of(cls, causes: Collection[Cause], operation: Operation) -> "Hypothesis":
        """From stored causes that predict. Raises `InvalidCase` if the operation cannot have them."""
        if (setting := next((cause.setting for cause in causes if cause.setting), None)) is None:
            return cls(tuple(cause.name for cause in causes if cause.convention))
        name, value = setting
        if name == "layout":
            return cls(as_if=Setting(name, operation.other_layout))
        if name not in operation.parameters:
            raise InvalidCase(f"{operation.op} has no {name}")
        return cls(as_if=Setting(name, operation.parameters[name].read(value, len(operation.axes))))

    def supposing(self, problem: Problem) -> Problem:
        """The problem that a framework which follows it solves instead."""
        problem = self.precision.applied(problem) if self.precision else problem
        return problem.under(self.conventions, **dict([self.as_if] if self.as_if else []))

    def shows(self, problem: Problem, expected: Output, allowance: Allowance = STANDARD) -> bool:
        """Whether a framework that follows it would give a wrong answer here."""
        try:
            return not agrees(problem, expected, self.supposing(problem).answer(), allowance)
        except InvalidCase:
            return False


OTHER_HALVES = Hypothesis(excuses=(quantized.ROUNDS_HALVES_OTHERWISE.name,))
"""A quantised answer that is right, but for the way in which it rounds halves."""


@dataclass(frozen=True, eq=False)
class Trial:
    """A problem, and a framework's answer to it."""

    problem: Problem
    actual: Output
    allowance: Allowance = STANDARD
    forward: Output | None = None
    """Beside a gradient: the framework's own output, which a hypothesis must account for too."""

    def under(self, hypothesis: Hypothesis) -> "Trial":
        """With the problem and the allowance that the hypothesis implies."""
        allowance = self.allowance
        # Against another framework, narrow sums may also be added in another order.
        narrowed = allowance.both_round and any(CONVENTIONS[name].narrows_sums for name in hypothesis.conventions)
        if hypothesis.narrow_rounding or narrowed:
            allowance = replace(allowance, exact_sums=False, narrow_sums=True)
        return Trial(hypothesis.supposing(self.problem), self.actual, allowance, self.forward)

    @cached_property
    def first_fit(self) -> Hypothesis | None:
        """The best hypothesis that accounts for it."""
        return next(fitting(self), None)

    @cached_property
    def _is_nearly_right(self) -> bool:
        """Whether its values are within what rounding to 16 bits could do. Trying each way to round takes longer."""
        problem, actual = self.problem, self.actual.values
        if not problem.operation.rounds or not np.isfinite(actual).all():
            return True
        try:
            expected = problem.answer().values
        except InvalidCase:
            return False
        if expected.shape != actual.shape or expected.size < _ENOUGH_CELLS:
            return expected.shape == actual.shape
        errors, sizes = (np.asarray(one, "float64").ravel() for one in (actual - expected.astype("float64"), expected))
        return bool(np.linalg.norm(errors) < np.linalg.norm(sizes) / 16 or not actual.any())

    @property
    def is_drowned_in_nan(self) -> bool:
        """Whether a NaN or an infinity of the input has made every cell NaN, as it would under many other settings."""
        problem, values = self.problem, self.actual.values
        with suppress(InvalidCase):
            if values.size and values.shape == problem.output_shape():
                return bool(np.isnan(values).all() and not np.isfinite(problem.x).all())
        return False

    @property
    def is_near_in_16_bits(self) -> bool:
        """Whether every cell is within a few roundings of bfloat16, of the largest."""
        expected, actual = (one.values.astype("float64") for one in (self.problem.answer(), self.actual))
        if expected.shape != actual.shape or not np.array_equal(finite := np.isfinite(expected), np.isfinite(actual)):
            return False
        largest = max(np.abs(expected[finite]).max(initial=0), self.problem.mixed_magnitude)
        return bool((np.abs(actual[finite] - expected[finite]) <= 4 * unit_roundoff("bfloat16") * largest).all())

    def fits(self, hypothesis: Hypothesis) -> bool:
        if self.forward and not Trial(self.problem.forward, self.forward, self.allowance).fits(hypothesis):
            return False
        if hypothesis.precision and not hypothesis.conventions and not self._is_nearly_right:
            return False
        supposed, actual = self.under(hypothesis), self.actual
        problem = supposed.problem
        try:
            if problem.output_shape() != actual.values.shape:
                return False
            predicted = problem.answer()
        except InvalidCase:
            return False
        with np.errstate(all="ignore"):
            for name in hypothesis.excuses if same_shape(predicted, actual) else ():
                excuse = CONVENTIONS[name].excuse
                assert excuse
                if CONVENTIONS[name].concerns(problem):
                    predicted = excuse(problem.operation, problem, predicted, actual)
        allowance, precision = supposed.allowance, hypothesis.precision
        if precision and precision.holds(actual.values):
            predicted = predicted._replace(values=precision.rounded(predicted.values))
            if not is_exact(problem, problem.dtype, allowance):
                allowance = replace(allowance, stored_unit=precision.unit)
        return agrees(problem, predicted, actual, allowance)

    def distance(self, hypothesis: Hypothesis) -> float:
        """How far the answer lies from that of a hypothesis that fits."""
        with np.errstate(all="ignore"):
            errors = hypothesis.supposing(self.problem).answer().values.astype("float64") - self.actual.values
        return float(np.abs(errors[np.isfinite(errors)]).sum())


def fitting(*trials: Trial) -> Iterator[Hypothesis]:
    """The hypotheses that account for every one of these trials of one operation, the best first."""
    candidates = hypotheses(*(trial.problem for trial in trials))
    if all(trial.is_drowned_in_nan for trial in trials):
        candidates = (one for one in candidates if not one.as_if)
    for is_lowered, group in itertools.groupby(candidates, lambda one: bool(one.precision and not one.conventions)):
        found = (hypothesis for hypothesis in group if all(trial.fits(hypothesis) for trial in trials))
        # In a long sum, rounding one operand is within the bound of rounding another.
        yield from sorted(found, key=lambda one: sum(trial.distance(one) for trial in trials)) if is_lowered else found


def hypotheses(*problems: Problem) -> Iterator[Hypothesis]:
    """In the order of preference: the fewest conventions, other values of a parameter, the looser causes, slips."""
    first, every = problems[0], applicable(*problems)
    relevant, slips = [one for one in every if not one.is_slip], [one.name for one in every if one.is_slip]
    computable, excuses = ([one.name for one in relevant if bool(one.excuse) == excusing] for excusing in (False, True))
    sets = [chosen for size in range(_MOST_CONVENTIONS + 1) for chosen in _combinations(computable, size)]
    # With no input cell, almost any value fits.
    settings = _other_values(first.operation, first.x.shape) if first.x.size else ()
    for one in itertools.chain(map(Hypothesis, sets), (Hypothesis(as_if=Setting(*other)) for other in settings)):
        yield one
        if first.quantized:  # Most kernels on integers round halves their own way, whatever else they do.
            yield replace(one, excuses=OTHER_HALVES.excuses)
    if first.dtype in ("float16", "bfloat16", "float64") and not is_exact(first, first.dtype):
        for chosen in sets:
            # A sum that is kept in 16 bits is rounded in them already. One kept in float64 is not rounded to float32.
            if first.dtype == "float64" or not any(CONVENTIONS[name].narrows_sums for name in chosen):
                yield Hypothesis(chosen, narrow_rounding=True)
    loose = [
        Hypothesis(chosen, excuses=allowed)
        for size in (1, 2)
        for allowed in _combinations(excuses, size)
        for chosen in sets
        if len(chosen) + size <= _MOST_CONVENTIONS and _all_take_effect((*chosen, *allowed))
    ]
    # An account that fixes every value is better than a shorter one that leaves some open.
    yield from sorted(
        loose, key=lambda one: (sum(not CONVENTIONS[name].only_indices for name in one.excuses), len(one.causes))
    )
    lowered = list(lower_precisions(*problems))
    yield from (Hypothesis(precision=precision) for precision in lowered)
    if first.x.size <= _CELLS_FOR_SLIPS:
        yield from (Hypothesis((name,), precision=precision) for name in computable for precision in lowered[:_FORMATS])
    if first.x.size <= _CELLS_FOR_SLIPS and not first.is_gradient:
        with_slips = [(*chosen, slip) for chosen in sets if len(chosen) <= 2 for slip in slips]
        yield from map(Hypothesis, sorted([*with_slips, *itertools.combinations(slips, 2)], key=len))


def _combinations(names: Sequence[str], size: int) -> Iterator[tuple[str, ...]]:
    return filter(_all_take_effect, itertools.combinations(names, size))


def _all_take_effect(names: Sequence[str]) -> bool:
    return not any(other in names for name in names for other in CONVENTIONS[name].overrides)


def _other_values(operation: Operation, shape: Shape) -> Iterator[tuple[str, Any]]:
    """Options before lists, and of the lists the required one last: the likelier a slip, the earlier."""
    every = operation.parameters.values()
    for param in (*(one for one in every if not one.is_per_axis), *(one for one in reversed(every) if one.is_per_axis)):
        others = dict.fromkeys(param.others(operation, shape))
        yield from ((param.name, value) for value in others if value != getattr(operation, param.name))
    if operation.has_channels:
        yield "layout", operation.other_layout


def invents_values(problem: Problem, values: Array) -> bool:
    """Whether an operator that only copies cells gave a number that neither the input nor any convention explains."""
    if problem.operator.constants is None or problem.operation.rounds or problem.is_gradient or problem.quantized:
        return False
    x, constants = problem.x, problem.operator.constants(problem.operation, problem.dtype)
    with suppress(InvalidCase):
        if identical(Output(problem.answer().values), Output(values)):  # Far quicker than looking each number up.
            return False
    with np.errstate(all="ignore"):
        known = [np.asarray(x).ravel(), *(np.array([number]).astype(x.dtype) for number in constants)]
        allowed = np.unique(np.concatenate(known).astype(values.dtype).astype("float64"))
        for block in blocks(values.shape):
            piece = np.asarray(values[block]).astype("float64")
            if not (np.isin(piece, allowed) | (np.isnan(piece) & np.isnan(allowed).any())).all():
                return True
    return False
