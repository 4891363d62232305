"""The verdict on one pair: sample after sample, until one shows a fault."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence

from conformance.casefile.case import Case
from conformance.core.errors import BadInput
from conformance.models import gradients, pictures
from conformance.models.diagnosis import Fault
from conformance.models.faults import MOST_FAULTS, Search
from conformance.models.noise import largest_error
from conformance.models.outputs import OutputPair, paired_outputs
from conformance.models.pair import NotCompared, Observed, Pair, Traces
from conformance.models.preparing import failure
from conformance.models.quantized import losses
from conformance.models.quantized.runtimes import Steps
from conformance.models.records import ComparisonRecord, Parting
from conformance.models.samples import Sample
from conformance.models.sizes import Sizes
from conformance.models.traces import Trace
from conformance.models.worker import Failed
from conformance.operators.quantized import ROUNDS_HALVES_OTHERWISE
from conformance.report import text

_LIVELY = 256
"""An output that another input moves by less than so many limits hardly depends on its input."""
_IN_A_TAIL = (
    "The output lies wholly in a sigmoid's tail, which runtimes only approximate, so it can show neither a fault nor "
    "agreement. Give an input that the model responds to with --input, or return the logits."
)
_NO_GRADIENTS = "The outputs agree, but the gradients were not compared"


class Verdict:
    """Fills in a record. `given` are the user's own inputs, or the one that was generated."""

    def __init__(self, pair: Pair, record: ComparisonRecord, given: Sequence[Sample], expected: Trace) -> None:
        self._pair, self._record, self._given, self._expected = pair, record, given, expected
        self._agreed_at: dict[str, list[Case]] | None = None
        self._is_cheap = all(side.looks_cheaply for side in pair.sides)
        self._refused: list[str] = []
        self._is_quantized, self._rounded = False, list[str]()
        self.faults: list[Fault] = []

    def reach(self, sizes: Sizes | None, most: int | None) -> Iterator[Sample]:
        """Yields each sample before it is tried, and finds `most` faults. Raises `NotCompared`."""
        first = self._given[0]
        for sample in itertools.chain(self._given, [first.harsher()], sizes.samples() if sizes else ()):
            yield sample
            if self._try(sample, sizes, most):
                break
        if self._refused:
            self._pair.note(f"Not compared at {text.listed(self._refused, 2)}.")
        if self._rounded:
            self._pair.note(
                f"Given the same integers, the two differ only by steps of rounding ({ROUNDS_HALVES_OTHERWISE.name}), "
                f"at {text.listed(dict.fromkeys(self._rounded), 4)}. Later layers spread those."
            )
        self._record.agrees = not self.faults

    def _try(self, sample: Sample, sizes: Sizes | None, most: int | None) -> bool:
        """Whether it shows a fault."""
        pair, is_given = self._pair, any(sample is one for one in self._given)
        if not is_given and pair.target.why_declined(pair.sample_for(pair.target, sample)):
            if pair.target.plan.kind in ("onnx", "litert", "openvino", "code"):
                pair.note("The target says that it takes only some sizes, so it was not tried at others.")
            return False
        is_first = sample is self._given[0]
        is_larger_batch = not is_given and len(sample.shape) > 1 and sample.shape[0] != self._given[0].shape[0]
        look = not is_larger_batch if self._is_cheap else is_first and not self._is_lively()
        look = look or self._is_quantized
        seen = pair.observe(sample, look=look)
        if not self._can_be_judged(sample, seen, is_given=is_given):
            return False
        if seen.inside and not seen.plain.target.failure and any(trace.is_quantized for trace in seen.inside):
            self._is_quantized = True
            plain, inside = seen.plain, seen.inside
            if self._between_grids(sample, plain, inside, most) or self._against_floats(sample, plain, inside):
                self._note(sample, seen, None, sizes)
                self._record.limit = None
                return bool(self.faults)
        differs = self._outputs_differ(sample, seen)
        if differs and not seen.inside and not look:
            seen = Observed(seen.plain, pair.observe(sample, look=True).inside)
        search = seen.inside and Search(pair, sample, seen.inside, self._agreed_at)
        if why := self._why_no_evidence(sample, seen.plain, search, differs=differs):
            if is_given:
                raise NotCompared(why)
            return False
        if search and seen.inside and not differs and search.hidden_gap():
            pair.measure(sample, seen.inside.source, *pair.noise.further_jitters)
            search = Search(pair, sample, seen.inside, self._agreed_at)
            differs_inside = bool(search.hidden_gap())
        else:
            differs_inside = False
        self._note(sample, seen, search, sizes)
        if differs or differs_inside:
            self._investigate(sample, seen, search, differs=differs, most=most)
        return bool(self.faults)

    def _between_grids(self, sample: Sample, plain: Traces, inside: Traces, most: int | None) -> bool:
        """Judges two quantised sides. False if they have no tensor on the same grid."""
        pair, steps = self._pair, Steps(self._pair, sample, inside)
        if not steps.tensors:
            return False
        self.faults = list(itertools.islice(steps.faults(), most or MOST_FAULTS))
        self._rounded += steps.rounded
        self._record.tensors = steps.tensors
        if not self.faults and pair.differing(steps.traces):
            search = Search(pair, sample, steps.traces, None, steps.patches)
            self._investigate(sample, Observed(steps.traces, steps.traces), search, differs=True, most=most)
        elif not self.faults and (unseen := steps.unseen_fault(plain)):
            self.faults = [unseen]
        return True

    def _against_floats(self, sample: Sample, plain: Traces, inside: Traces) -> bool:
        """Judges one quantised side against the other's real numbers. False if it loses nothing that can be named."""
        pair = self._pair
        quantized, floats = reversed(inside) if inside.target.is_quantized else inside
        if not pair.differing(plain) or not (found := losses.losses(quantized, floats)):
            return False
        self.faults, self._record.profile = [losses.largest_loss(pair, sample, inside, found)], losses.profile(found)
        if sample.is_generated:
            pair.note("What a grid loses depends on the input, and this one was made up. Give real ones with --input.")
        return True

    def _can_be_judged(self, sample: Sample, seen: Observed, *, is_given: bool) -> bool:
        pair, (source, target) = self._pair, seen.plain
        if source.failure or target.is_declined:
            side, trace = (pair.source, source) if source.failure else (pair.target, target)
            if is_given:
                raise BadInput(failure(side, pair.sample_for(side, sample), trace.failure))
            return False
        if target.failure and not is_given and pair.is_other_model and pair.target.is_code:
            self._refused.append(f"{text.shape(sample.shape)}, which the target refuses")
            return False
        return is_given or not _has_nan(source)

    def _outputs_differ(self, sample: Sample, seen: Observed) -> bool:
        pair = self._pair
        if seen.plain.target.failure:
            return True
        if not pair.differing(seen.plain):
            return False
        looked = seen.inside.source if seen.inside else pair.look(pair.source, sample)
        trace = seen.plain.source if looked.failure else looked
        pair.measure_tails(sample, trace)
        pair.measure(sample, trace, *pair.noise.further_jitters)
        return bool(pair.differing(seen.plain))

    def _why_no_evidence(self, sample: Sample, plain: Traces, search: Search | None, *, differs: bool) -> str:
        """Why the outputs show neither agreement nor a fault. Empty if they show one or the other."""
        pair = self._pair
        if differs:
            return _IN_A_TAIL if search and self._is_lost_in_a_tail(plain, search) else ""
        if _has_nan(plain.source):
            return "Both sides give NaN. If the model needs inputs of a certain kind, give some with --input."
        if any(pair.noise.is_chaotic(one.key) for one in pair.outputs(plain)):
            return "Rounding alone changes much of the source's output, so no other side can be held to it."
        has_inside = search and search.found[len(sample.arrays) :]
        if self._agreed_at is None and not has_inside and not self._is_lively():
            return "The outputs hardly depend on the input, and no inner layer could be compared. Load trained weights."
        return ""

    def _is_lost_in_a_tail(self, plain: Traces, search: Search) -> bool:
        """Whether the outputs differ by no more than an approximate sigmoid explains, and first part at one."""
        error = math.inf if plain.target.failure else max(one.error for one in self._pair.differing(plain))
        return error <= self._pair.noise.precision.tail and search.parts_at_a_sigmoid()

    def _is_lively(self) -> bool:
        pair, expected = self._pair, self._expected
        other = pair.source.run(self._given[0].another())
        for number in range(len(other.outputs)):
            tensor, moved = expected.output(number), other.output(number)
            if moved.shape != tensor.shape:
                return True
            if largest_error(tensor, moved.values, 0) > min(
                _LIVELY * pair.noise.limit(f"output {number}", tensor), tensor.scale / 8
            ):
                return True
        return False

    def _note(self, sample: Sample, seen: Observed, search: Search | None, sizes: Sizes | None) -> None:
        pair, record = self._pair, self._record
        record.shapes += [] if list(sample.shape) in record.shapes else [list(sample.shape)]
        outputs = [] if seen.plain.target.failure else pair.outputs(seen.plain)
        worst = max(outputs, key=lambda one: one.excess, default=None)
        if worst and (self._agreed_at is None or not worst.agrees):
            record.difference = worst.error if worst.arrangement else None
            expected = seen.plain.source.output(worst.source)
            limit = None if expected.has_mask else pair.noise.limit(worst.key, expected)  # A mask's cells have more.
            record.limit = worst.channel.limit if worst.channel else limit
        if seen.inside and sizes:
            sizes.saw(seen.inside.source)
        if self._agreed_at is None:
            self._note_outputs(seen.plain, outputs)
            self._agreed_at = {}
            for step in self._expected.steps:
                self._agreed_at.setdefault(step.name, []).extend([step.case] if step.case else [])
            if search and seen.inside:
                record.tensors = len({one.source for one in search.found if one.source in seen.inside.source.producers})
                record.profile = pictures.profile(seen.inside, search.found, pair.noise)

    def _note_outputs(self, traces: Traces, outputs: Sequence[OutputPair]) -> None:
        for side, trace in zip(("source", "target"), traces, strict=True):
            paired = {getattr(one, side) for one in outputs if one.target is not None}
            if outputs and (
                lone := [one.name or str(place) for place, one in enumerate(trace.outputs) if place not in paired]
            ):
                self._pair.note(f"Only the {side} has the output {text.listed(lone, 4)}, so that was not compared.")
        if any(one.arrangement and not one.arrangement.keeps_order for one in outputs) and not any(self._pair.moves):
            self._pair.note("The target gives an output with its channels on another axis.")
        if any(one.agrees and one.source != one.target for one in outputs):
            self._pair.note("The target gives its outputs in another order.")

    def _investigate(
        self, sample: Sample, seen: Observed, search: Search | None, *, differs: bool, most: int | None
    ) -> None:
        pair, target = self._pair, seen.plain.target
        if search:
            if sample.shape == self._given[0].shape:
                search.agreed_at = None
            self.faults = list(itertools.islice(search.faults(outputs_differ=differs), most))
            self._record.profile = search.profile or self._record.profile
        if target.failure:
            words = failure(pair.target, pair.sample_for(pair.target, sample), target.failure)
            is_explained = any(fault.record.difference is None for fault in self.faults)
            if sample is self._given[0] and not is_explained:
                raise BadInput(words) if pair.is_other_model else NotCompared(words)
            pair.note(words)
        if not self.faults and differs:
            self.faults = [Fault(Parting(shape=list(sample.shape), summary=self._of_outputs(seen.plain)))]
        elif search and not search.is_complete and most is None:
            pair.note("More faults may follow these: the two sides could not be brought together again.")

    def _of_outputs(self, traces: Traces) -> str:
        if traces.target.failure:
            return "The target says that it takes this size, and then fails on it."
        first, noise = self._pair.differing(traces)[0], self._pair.noise
        if all(one.agrees for one in paired_outputs(*traces, noise, is_other_model=True, has_order=False)):
            return "The target gives the same numbers, but its outputs are in another order or layout."
        name = traces.source.outputs[first.source].name or (str(first.source) if traces.source.outputs[1:] else "")
        output = f"output {name}".strip()
        if first.target is None:
            return f"The target lacks the source's {output}."
        if first.arrangement is None:
            shapes = [
                text.shape(trace.output(one).shape)
                for trace, one in zip(traces, (first.source, first.target), strict=True)
            ]
            return f"The {output} has the shape {shapes[1]} in the target, and {shapes[0]} in the source."
        if first.channel:
            where = f"index {first.channel.channel} of axis {first.channel.axis}"
            return f"The {output} differs at {where}, where its numbers are small. No layer could be named for it."
        return f"The {output} differs, and no layer could be named for it."

    def add_gradients(self, samples: Iterable[Sample]) -> None:
        """After the outputs have agreed. A difference must show on every one of these inputs. Raises `NotCompared`."""
        pair, record = self._pair, self._record
        if lacking := [side.plan.label for side in pair.sides if side.plan.kind != "code"]:
            raise NotCompared(
                f"{_NO_GRADIENTS}: they cannot be had of {text.listed(dict.fromkeys(lacking))}. Both sides must be "
                "code that is neither exported nor compiled. To compare only the outputs, leave out --gradients."
            )
        differing: set[str] | None = None
        for sample in samples:
            try:
                seen = gradients.backward(pair, sample)
            except Failed as error:
                raise NotCompared(f"{_NO_GRADIENTS}, as a backward pass failed: {error}") from None
            differing = seen.differing_leaves if differing is None else differing & seen.differing_leaves
            if not differing:
                if not seen.covers_the_inputs:
                    raise NotCompared(f"{_NO_GRADIENTS}: a side has none, or rounding alone changes them too much.")
                if seen.detached:
                    raise NotCompared(f"{_NO_GRADIENTS}: the target has none by {text.listed(seen.detached, 4)}.")
                if seen.unpaired:
                    names = text.listed(seen.unpaired, 4)
                    pair.note(f"The target has no weights equal to {names}, so those gradients were not compared.")
                record.gradients = "agree"
                return
        self.faults, record.gradients, record.agrees = [gradients.located(pair, sample, seen)], "differ", False


def _has_nan(trace: Trace) -> bool:
    outputs = (trace.output(number) for number in range(len(trace.outputs)))
    return any(not one.is_finite and bool((one.values != one.values).any()) for one in outputs)
