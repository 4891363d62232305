"""Why two runs of layers part, and which step is to blame."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from conformance.casefile.case import Case
from conformance.core.errors import RunError
from conformance.judge.precision import LowerPrecision
from conformance.models import operations, pictures, weights
from conformance.models.locating import Gap, Run
from conformance.models.matching import agreement
from conformance.models.noise import PRECISIONS, Precision, largest_error
from conformance.models.pair import Pair
from conformance.models.records import Blame, LayerShown, Parting
from conformance.models.samples import Sample
from conformance.models.sides import Side
from conformance.models.traces import Step, Tensor
from conformance.models.worker import Failed
from conformance.operators import causes as known
from conformance.operators.causes import Cause
from conformance.report import text

_ROUNDINGS = 16
"""How many of a narrower format's steps the result of one layer may be off by."""


@dataclass(eq=False)
class Fault:
    """A parting, with what it takes to mend it."""

    record: Parting
    causes: list[Cause] = field(default_factory=list)
    source_cases: list[Case] = field(default_factory=list)
    target_cases: list[Case] = field(default_factory=list)
    """The runs' calls to our operators, where those are what differs."""
    departing: Side | None = None
    """The side that does not compute what its calls mean."""


class Diagnosis:
    """Of a gap in the sides' last look. `agreed_at` has the source's calls, by step, at a size where all agreed."""

    def __init__(self, pair: Pair, sample: Sample, gap: Gap, agreed_at: Mapping[str, list[Case]] | None = None) -> None:
        self._pair, self._sample, self._gap, self._agreed_at = pair, sample, gap, agreed_at
        self._runs = {pair.source: gap.source, pair.target: gap.target}
        self._details = {step: side.details(step) for side, run in self._runs.items() for step in run.steps}
        self.held: weights.Held = {step: details.weights for step, details in self._details.items()}
        self._own, self._others = operations.cases_of(gap.source), operations.cases_of(gap.target)

    def lowered(self) -> Precision | None:
        """The narrower format that the target keeps its numbers in here, if that accounts for the difference."""
        gap, own = self._gap, self._pair.noise.precision
        if gap.actual is None or gap.source.result.is_whole:
            return None
        error = largest_error(gap.source.result, gap.actual, 0)
        narrower = (one for one in PRECISIONS.values() if one.unit > own.unit)
        fitting = (one for one in narrower if self._is_in(gap.target, one) and not self._is_in(gap.source, one))
        return next((one for one in fitting if error <= _ROUNDINGS * one.unit * gap.source.result.scale), None)

    def _is_in(self, run: Run, precision: Precision) -> bool:
        tensors = [run.trace.tensors[key] for step in run.steps for key in step.outputs if key in run.trace.tensors]
        if any(one.dtype == precision.name for one in tensors) or precision.name == "float32":
            return any(one.dtype == precision.name for one in tensors)
        arrays = (run.result.values, weights.kernel_of(run, self.held))
        holds = LowerPrecision(precision.name, ()).holds
        return any(
            one is not None and len(np.unique(one.ravel()[:4096])) > 8 and holds(one.astype("float32"))
            for one in arrays
        )

    def of_precision(self, precision: Precision) -> Fault:
        return self.fault([known.LOWER_PRECISION], self._usual_blame, f"The target rounds to {precision.name}.")

    def of_fusion(self, side: Side) -> Fault:
        title = side.plan.target.route.steps[-1].title if side.plan.target.route else side.plan.target.framework.label
        which = title if side is self._pair.target else f"The source's {title}"
        words = f"{which} fuses these layers, and gets them wrong: kept apart, they are right."
        return self.fault([known.FUSED], "runtime" if side.onnx else "export", words, departing=side, with_cases=True)

    def explained(self) -> Fault:
        if runtime := self._departing_runtime():
            return self._of_runtime(runtime)
        if self._is_fixed_at_export():
            words = "The export takes this size, but computes as for the size that it was made at."
            return self.fault([known.FIXED_AT_EXPORT], "export", words, departing=self._pair.target, with_cases=True)
        causes = operations.other_parameters(self._own, self._others) if self._own and self._others else []
        if causes:
            settings = text.listed(str(cause.setting) for cause in causes)
            departing = None if self._pair.is_other_model else self._pair.target
            words = f"The target behaves as if {settings}."
            return self.fault(causes, self._usual_blame, words, departing=departing, with_cases=True)
        if mismatch := weights.mismatch(self._gap, self.held):
            holding = [[step for step in run.steps if self.held[step]] or run.steps for run in self._runs.values()]
            fault = self.fault([known.OTHER_WEIGHTS], self._usual_blame, mismatch.sentence, steps=holding)
            fault.record.write = mismatch.write
            return fault
        return self._of_conventions(self._usual_blame) or self._of_other_layer(self._usual_blame)

    @property
    def _usual_blame(self) -> Blame:
        pair = self._pair
        if pair.is_other_model:
            return "port" if pair.target.plan.model.form != "file" or pair.target.plan.kind == "code" else "export"
        return "export" if pair.target.plan.kind in ("exported", "converted") else "runtime"

    def _departing_runtime(self) -> Side | None:
        """A side whose nodes, by ONNX's definition, give the other's answer and not its own."""
        pair, gap = self._pair, self._gap
        for side, other in ((pair.target, pair.source), (pair.source, pair.target)):
            if not (side.onnx and side.fuses and (run := self._runs[side]).steps):
                continue
            if other.plan.kind == "definition" and not pair.is_other_model:
                return side
            with suppress(Failed, RunError):
                ends = {side: Tensor.of(side.defined(run.trace, run.steps, run.end)), other: self._runs[other].result}
                if agreement(gap.source.end, ends[pair.source], ends[pair.target], pair.noise):
                    return side
        return None

    def _of_runtime(self, side: Side) -> Fault:
        run, whose = self._runs[side], "target" if side is self._pair.target else "source"
        causes = operations.departures(run, self.held) if operations.cases_of(run) else [known.OTHER_LAYER]
        how = f": it {known.sentence(causes)}" if causes and known.OTHER_LAYER not in causes else ""
        words = f"The model is right by ONNX's definition, and the {whose}'s runtime departs from that{how}."
        return self.fault(causes or [], "runtime", words, departing=side, with_cases=True)

    def _is_fixed_at_export(self) -> bool:
        pair = self._pair
        if self._agreed_at is None or self._usual_blame != "export" or not pair.source.is_code:
            return False
        if not self._own or any(not step.case for step in self._gap.source.steps[-1:]):
            return True
        names = dict.fromkeys(step.name for step in self._gap.source.steps)
        before = [case for name in names for case in self._agreed_at.get(name, ())]
        now = [step.case for step in self._gap.source.trace.steps if step.case and step.name in names]
        return operations.follows_size(before, now)

    def _of_conventions(self, blame: Blame) -> Fault | None:
        """Both sides mean the same, so one must depart from the definition."""
        for side in reversed(self._pair.sides):
            causes = operations.departures(self._runs[side], self.held)
            if causes != [] and self._own:
                whose = "target" if side is self._pair.target else "source"
                words = f"The calls mean the same, but the {whose} {known.sentence(causes or ())}."
                return self.fault(causes or [], blame, words, departing=side, with_cases=True)
        steps, gap = self._gap.source.steps, self._gap
        if self._others or not self._own or any(not step.case or step.case.lacks for step in steps):
            return None
        # The target's calls cannot be read, so its answer is held against the source's last call.
        problem = operations.problem_at(gap.source, steps[-1], self.held)
        found = problem and gap.actual is not None and operations.explanation(problem, gap.actual)
        causes = found.causes if found else []
        if not causes and self._pair.target.plan.kind == "code":
            return None
        departing = None if self._pair.is_other_model else self._pair.target
        return self.fault(causes, blame, f"The target {known.sentence(causes)}.", departing=departing, with_cases=True)

    def _of_other_layer(self, blame: Blame) -> Fault:
        gap = self._gap
        is_balanced = bool(gap.source.majors) and len(gap.source.majors) == len(gap.target.majors)
        own, others = (
            [step for step in run.steps if not (is_balanced and (step.is_major or step.case))]
            for run in (gap.source, gap.target)
        )
        steps = [own or gap.source.steps, others or gap.target.steps]
        return self.fault([known.OTHER_LAYER], blame, self._how_other(own, others), steps=steps)

    def _how_other(self, own: Sequence[Step], others: Sequence[Step]) -> str:
        """Given the steps that are left when those which are alike on both sides are taken out."""
        gap = self._gap
        if weights.is_folded(gap, self.held):
            return "One side has folded the normalisation into its weights, with other statistics or another epsilon."
        if bool(own) != bool(others):
            kinds = text.listed((step.kind for step in own or others), 3)
            return (
                f"The {'source' if own else 'target'} has {kinds} here, and the other side nothing that does the same."
            )
        if not own and self._own and self._others and not any(case.lacks for case in (*self._own, *self._others)):
            return "The calls and their weights are the same, but they are given different tensors."
        expected = gap.source.result
        if gap.actual is not None and np.allclose(
            np.sort(expected.values, axis=None), np.sort(gap.actual, axis=None), atol=1e-8 * expected.scale
        ):
            return "These layers give the same numbers in another order."
        if all(
            any(self.held[step] for step in steps) for steps in (own or gap.source.steps, others or gap.target.steps)
        ):
            return "These layers have the same weights, and compute something else. Look at their settings."
        return "These layers compute something else."

    def fault(
        self,
        causes: Sequence[Cause],
        blame: Blame,
        summary: str,
        *,
        departing: Side | None = None,
        with_cases: bool = False,
        steps: Sequence[Sequence[Step]] | None = None,
    ) -> Fault:
        gap, noise = self._gap, self._pair.noise
        own, others = (list(map(self._shown, one)) for one in steps or (gap.source.steps, gap.target.steps))
        if gap.actual is None:
            shapes = " and ".join(text.shape(run.result.shape) for run in (gap.source, gap.target))
            summary += f" The results have the shapes {shapes}."
        record = Parting(
            shape=list(self._sample.shape),
            source_layers=list(dict.fromkeys(layer.name for layer in own)),
            target_layers=list(dict.fromkeys(layer.name for layer in others)),
            causes=known.names_of(causes),
            blame=blame,
            summary=summary,
            source=own,
            target=others,
            difference=None if gap.actual is None else largest_error(gap.source.result, gap.actual, 0),
            limit=None if gap.actual is None else noise.limit(gap.source.end, gap.source.result),
            is_hidden=gap.is_hidden,
            heat=pictures.heat(gap),
        )
        return Fault(
            record, list(causes), self._own if with_cases else [], self._others if with_cases else [], departing
        )

    def _shown(self, step: Step) -> LayerShown:
        if step.case and step.case.call:
            what = f"{step.case.call}{f', with {step.case.lacks}' if step.case.lacks else ''}"
        else:
            what = "other code" if step.is_guessed else f"{step.kind}({', '.join(self._details[step].settings)})"
        return LayerShown(step.name, text.line(what, 400), step.origin)
