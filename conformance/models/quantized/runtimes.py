"""Two quantised sides. Each layer is given the same integers on both, so that its own steps of rounding stand alone."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from conformance.casefile.build import on_grids, why_not_quantized
from conformance.casefile.case import Case
from conformance.casefile.spelling import dump_cases
from conformance.core.dtypes import Array, finite_range
from conformance.core.problem import Problem
from conformance.core.quantization import Quantization
from conformance.judge.hypotheses import OTHER_HALVES, Hypothesis
from conformance.models import operations
from conformance.models.diagnosis import Diagnosis, Fault
from conformance.models.locating import Gap, Run
from conformance.models.noise import relative_error
from conformance.models.pair import NotCompared, Pair, Traces
from conformance.models.quantized.counterparts import Counterparts, counterparts, gap_at
from conformance.models.records import Blame, Parting
from conformance.models.samples import Sample
from conformance.models.sides import Side
from conformance.models.traces import Tensor
from conformance.operators import causes
from conformance.report import text

_MOST_AFTER_WEIGHTS, _MOST_WITHOUT_WEIGHTS = 1 / 16, 0.3
"""The share of a layer's cells that rounding can move by a step. Sums of few integers often lie on a half."""
_FEW_CELLS = 3
"""So many may be moved in any tensor, however small it is."""
_SPREAD, _LEAST_SPREAD = 4, 0.05
"""Steps of rounding spread otherwise while nobody looks, but not to so many times as much, and this share more."""


class Steps:
    """Of one input. `looked` are the sides' looks, each on its own numbers."""

    def __init__(self, pair: Pair, sample: Sample, looked: Traces) -> None:
        self._pair, self._sample, self._looked, self._as_computed = pair, sample, looked, looked
        led = next((side for side in reversed(pair.sides) if side.can_be_patched), pair.target)
        own, other = reversed(looked) if led is pair.target else looked
        found = counterparts(own, other, is_same_model=not pair.is_other_model)
        self._pairs = [one for one in found if _is_on_the_same_grid(one)]
        self.patches: dict[Side, dict[str, Array]] = {side: {} for side in pair.sides}
        self.traces = looked
        """With one side led by the other: each of its tensors on a grid is the other's."""
        self.rounded: list[str] = []
        """The layers that differ by steps of rounding only."""
        if led.can_be_patched and any(_steps_apart(one).any() for one in self._pairs):
            self._lead(led)

    @property
    def tensors(self) -> int:
        return len(self._pairs)

    def _lead(self, side: Side) -> None:
        pair = self._pair
        self.patches[side] = patches = {
            one.key: one.arrangement.as_target(one.expected, one.own.tensors[one.key].shape) for one in self._pairs
        }
        computed = side.run(pair.sample_for(side, self._sample), look=True, patches=patches)
        if computed.failure:
            raise NotCompared(f"{side.plan.label} fails on the other side's tensors: {computed.failure}")
        given = {key: replace(Tensor.of(values), grid=computed.tensors[key].grid) for key, values in patches.items()}
        self._pairs = [replace(one, own=computed) for one in self._pairs]
        name = "target" if side is pair.target else "source"
        self._as_computed = self.traces._replace(**{name: computed})
        self.traces = self.traces._replace(**{name: replace(computed, tensors=computed.tensors | given)})

    def faults(self) -> Iterator[Fault]:
        """Raises `NotCompared` where neither side can be led, and a step of rounding hides what follows."""
        for one in self._pairs:
            if not (apart := _steps_apart(one)).any():
                continue
            gap = gap_at(self._as_computed, one, self._pairs)
            name = text.listed(step.name for step in gap.source.steps[-1:])
            if fault := self._of_operator(gap) if self._problem(gap.source) else self._of_layer(gap, one, apart):
                yield fault
            else:
                self.rounded.append(name)
            if not any(self.patches.values()):
                if fault:
                    return
                raise NotCompared(
                    f"They part by a step of rounding at {name}. Neither side can go on from the other's tensors, so "
                    "a fault in a later layer could not be told from the spread of that step."
                )

    def unseen_fault(self, plain: Traces) -> Fault | None:
        """Where the outputs are further apart while nobody looks, as a runtime may fuse layers across their grids."""
        most = _SPREAD * self._apart(self._looked) + _LEAST_SPREAD
        if not self._pair.differing(plain) or self._apart(plain) <= most:
            return None
        words = "The outputs differ more than the layers do one by one, so a fusion across their grids is at fault."
        return Fault(
            Parting(shape=list(self._sample.shape), causes=[causes.FUSED.name], blame="runtime", summary=words)
        )

    def _apart(self, traces: Traces) -> float:
        """The largest `relative_error` of an output."""
        errors = [0.0]
        for one in self._pair.outputs(traces):
            if one.target is None or one.arrangement is None:
                return math.inf
            expected = traces.source.output(one.source).values
            actual = one.arrangement.as_source(traces.target.output(one.target).values, expected.shape)
            errors.append(relative_error(expected, actual))
        return max(errors)

    def _problem(self, run: Run) -> tuple[Case, Problem] | None:
        """Where the run is one of our operators between two grids. It is given what the leading side computed."""
        trace = self.traces.source if run.trace is self._as_computed.source else self.traces.target
        step, output = run.steps[0] if len(run.steps) == 1 else None, run.result.grid
        key = step.inputs[0] if step and step.inputs else ""
        while key not in trace.tensors and key in trace.producers:
            key = trace.producers[key].inputs[0]
        x, case = trace.tensors.get(key), step.case if step else None
        if not (case and case.operation and x and x.grid and output) or x.shape != case.input.shape:
            return None
        operation, case = case.operation, replace(case, input=replace(case.input, dtype="float32"), quantized=None)
        if why_not_quantized(case) or "indices" in operation.outputs or x.grid.dtype != output.dtype:
            return None
        quantized = Quantization(x.grid, output)
        return on_grids(case, quantized), Problem(operation, {"x": x.values}, quantized=quantized)

    def _of_operator(self, gap: Gap) -> Fault | None:
        found = self._problem(gap.source)
        assert found and gap.actual is not None
        case, problem = found
        for whose, answer in (("target", gap.actual), ("source", gap.source.result.values)):
            if (explained := operations.explanation(problem, answer)) not in (Hypothesis(), OTHER_HALVES):
                known = explained.causes if explained else []
                fault = self._fault(gap, known, f"On these grids, the {whose} {causes.sentence(known)}.")
                fault.record.case = dump_cases([case])
                return fault
        return None

    def _of_layer(self, gap: Gap, pair: Counterparts, apart: Array) -> Fault | None:
        integers, ends = pair.grid.integers(pair.expected), finite_range(pair.grid.dtype)
        cells = np.count_nonzero(((integers > ends[0]) & (integers < ends[1])) | (apart > 0))
        has_weights = any(step.weight_axes for step in gap.source.steps)
        most = cells * (_MOST_AFTER_WEIGHTS if has_weights else _MOST_WITHOUT_WEIGHTS)
        if apart.max() <= 1 and np.count_nonzero(apart) <= most + _FEW_CELLS + math.sqrt(most):
            return None
        extent = f"{text.number(100 * np.count_nonzero(apart) / cells, 2)}% of the cells differ"
        words = f"Given the same integers, {extent}, by up to {text.counted(int(apart.max()), 'step')}."
        return self._fault(gap, [causes.OTHER_LAYER], f"{words} That is more than rounding can do.")

    def _fault(self, gap: Gap, known: list[causes.Cause], words: str) -> Fault:
        blame: Blame = "export" if self._pair.is_other_model else "runtime"
        fault = Diagnosis(self._pair, self._sample, gap).fault(known, blame, words)
        fault.record.limit = gap.source.result.grid.step if gap.source.result.grid else None
        return fault


def _is_on_the_same_grid(pair: Counterparts) -> bool:
    """In int8 or in uint8."""
    other = pair.other.tensors[pair.other_key].grid
    return other is not None and bool(np.allclose(other.ends, pair.grid.ends, rtol=0, atol=pair.grid.step / 16))


def _steps_apart(pair: Counterparts) -> Array:
    return np.asarray(np.abs(pair.grid.integers(pair.actual) - pair.grid.integers(pair.expected)))
