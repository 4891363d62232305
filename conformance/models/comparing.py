"""Compares a model with each of its other sides."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from conformance.core.dtypes import Shape
from conformance.core.errors import BadInput
from conformance.models import preparing, samples
from conformance.models.diagnosis import Fault
from conformance.models.mending import mend
from conformance.models.named import NamedModel, named_model
from conformance.models.pair import NotCompared, Pair
from conformance.models.plans import SidePlan, plan_to_identify, planned
from conformance.models.records import ComparisonRecord, Parting
from conformance.models.samples import Sample
from conformance.models.sides import Side
from conformance.models.sizes import Sizes
from conformance.models.traces import Trace
from conformance.models.verdicts import Verdict
from conformance.models.worker import Ended, Failed, OtherFramework
from conformance.operators.causes import LOWER_PRECISION
from conformance.workers.together import start_together

DEFAULT_TIMEOUT = 120.0
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Wishes:
    targets: Sequence[str] = ()
    shapes: Sequence[Shape] = ()
    inputs: Sequence[Sample] = ()
    sizes: range | Literal["fixed"] | None = None
    gradients: bool = False
    timeout: float = DEFAULT_TIMEOUT


def compare(
    source: object, other: object, wishes: Wishes, progress: Progress = lambda *_: None
) -> list[ComparisonRecord]:
    """Raises `BadInput`, and `RunError` if the source cannot be run."""
    if wishes.shapes and wishes.inputs:
        raise BadInput("give --shape or --input, and not both: the arrays have their shapes")
    with tempfile.TemporaryDirectory(prefix="conformance-models-") as name:
        folder = Path(name)
        models = [named_model(one, folder) for one in (source, other) if one is not None]
        progress("Building the models", 0, 1)
        with _started(models, wishes, folder) as (own, first, plans):
            progress("Building the models", 1, 1)
            source_side = _Source(own, first, wishes)
            others = (first, *(Side(plan, folder, wishes.timeout) for plan in plans))
            return [_Comparison(source_side, side, progress, is_started=side is first).made() for side in others]


@contextmanager
def _started(models: list[NamedModel], wishes: Wishes, folder: Path) -> Iterator[tuple[Side, Side, list[SidePlan]]]:
    """The source and its first target, side by side, and the plans for any others. A wrong guess costs a restart."""
    known: set[NamedModel] = set()
    while True:
        try:
            unknown = next((model for model in models if not model.framework), None)
            own, others = (plan_to_identify(unknown), []) if unknown else _planned(models, wishes, known)
            sides = [Side(plan, folder, wishes.timeout) for plan in (own, *others[:1])]
            start_together(sides)
            break
        except OtherFramework as found:
            models = [replace(one, framework=found.framework) if one == found.model else one for one in models]
            known.add(replace(found.model, framework=found.framework))
    with ExitStack() as stack:
        for side in sides:
            stack.callback(side.close)
        yield sides[0], sides[1], others[1:]


def _planned(models: Sequence[NamedModel], wishes: Wishes, known: set[NamedModel]) -> tuple[SidePlan, list[SidePlan]]:
    """Targets that do not suit a guessed framework are no mistake until the guess is known to be right."""
    try:
        return planned(models[0], models[1] if models[1:] else None, wishes.targets)
    except BadInput:
        guessed = next(
            (model for model in models if model.form == "code" and not model.is_certain and model not in known), None
        )
        if guessed is None:
            raise
        return plan_to_identify(guessed), []


class _Source:
    """What every comparison needs of the source."""

    def __init__(self, side: Side, first_target: Side, wishes: Wishes) -> None:
        self.side, self.wishes = side, wishes
        declaring = side if side.declared or wishes.shapes or not first_target.declared else first_target
        self.given = list(wishes.inputs) or [samples.from_shapes(wishes.shapes, declaring.declared, side.plan.label)]
        if declaring is not side and not wishes.inputs:
            self.given = [self._in_own_layout(self.given[0])]
        self.trace, self.digest = preparing.first_run(side, self.given[0])

    def _in_own_layout(self, sample: Sample) -> Sample:
        """The shapes came from the other side, which may have its channels elsewhere."""
        for move in (lambda x: x, samples.channels_first, samples.channels_last):
            moved = replace(sample, arrays=[move(x) for x in sample.arrays])
            try:
                preparing.first_run(self.side, moved)
            except BadInput:
                continue
            return moved
        return sample

    def sizes(self) -> Sizes | None:
        wanted = self.wishes.sizes
        return None if wanted == "fixed" else Sizes(self.side, self.given[0], self.trace, wanted)


class _Comparison:
    def __init__(self, source: _Source, target: Side, progress: Progress, *, is_started: bool) -> None:
        self._source, self._pair, self._is_started = source, Pair(source.side, target), is_started
        own, other = source.side.plan, target.plan
        self._progress = lambda what, done, total: progress(f"{other.name}: {what}", done, total)
        self._record = ComparisonRecord(
            source=own.name, target=other.name, source_model=own.model.label, target_model=other.model.label
        )

    def made(self) -> ComparisonRecord:
        pair, record, faults = self._pair, self._record, list[Fault]()
        try:
            faults = self._faults()
        except (NotCompared, Ended, Failed) as error:
            record.agrees, record.reason = None, str(error)
        finally:
            pair.target.close()
        if any(fault.source_cases for fault in faults):
            self._progress("writing code", 0, 1)
            mend(pair, faults, self._source.wishes.timeout)
            self._progress("writing code", 1, 1)
        record.faults = [fault.record for fault in faults]
        record.first = next(iter(record.faults), None)
        record.source_versions, record.target_versions = pair.source.versions, pair.target.versions
        record.notes = list(dict.fromkeys([*pair.target.notes, *pair.notes]))
        return record

    def _faults(self) -> list[Fault]:
        pair, source = self._pair, self._source
        if not self._is_started:
            pair.target.start()
        sizes, first = source.sizes(), source.given[0]
        if sizes and not sizes.axes:
            pair.note("The source takes no other height, width or length.")
        self._prepare(first, source.trace, sizes.open_axes if sizes else [])
        setting = pair.target.plan.target.keeping_float32
        verdict = self._verdict(sizes, most=1 if setting else None)
        faults = self._at_float32(verdict, setting) if setting and verdict.faults else verdict.faults
        if source.wishes.gradients and not faults:
            verdict.add_gradients([first, first.second()])
            faults = verdict.faults
        return faults

    def _prepare(self, first: Sample, trace: Trace, open_axes: Sequence[Sequence[int]]) -> None:
        pair, doing = self._pair, "exporting" if self._pair.target.plan.target.exporter else "loading"
        self._progress(doing, 0, 1)
        if pair.is_other_model:
            preparing.measured_noise(pair, first, trace)
            preparing.recognise_layout(pair, first, trace, open_axes)
        else:
            preparing.share_weights(pair, first, self._source.digest)

            def prepare(side: Side) -> None:
                if side is pair.source:
                    preparing.measured_noise(pair, first, trace)
                else:
                    preparing.convert_twin(pair, first, open_axes, trace)

            pair.on_both(prepare)
        self._progress(doing, 1, 1)

    def _verdict(self, sizes: Sizes | None, most: int | None = None) -> Verdict:
        verdict, done = Verdict(self._pair, self._record, self._source.given, self._source.trace), 0
        for done, _ in enumerate(verdict.reach(sizes, most)):
            self._progress("inputs", done, max(done + 1, 6 if sizes else 2))
        self._progress("inputs", done + 1, done + 1)
        return verdict

    def _at_float32(self, usual: Verdict, setting: str) -> list[Fault]:
        """A runtime that lowers precision unasked is judged without that too, so that rounding hides no other fault."""
        pair, record, source = self._pair, self._record, self._source
        seen, first = (record.difference, record.limit, record.profile, record.shapes), usual.faults[0].record
        pair.target.keep_float32(None if pair.is_other_model else pair.source)
        pair.hidden, record.shapes = {}, []
        preparing.measured_noise(pair, source.given[0], source.trace)
        faults = self._verdict(source.sizes()).faults
        if faults and LOWER_PRECISION.name not in first.causes:
            return faults
        if not faults:
            record.agrees, (record.difference, record.limit, record.profile, _) = False, seen
        words = f"{first.summary if LOWER_PRECISION.name in first.causes else 'The target lowers precision.'} It does so unasked"
        lowered = Parting(
            **{
                name: getattr(first, name)
                for name in ("shape", "source_layers", "target_layers", "source", "target", "difference", "limit")
            }
        )
        lowered.causes, lowered.blame, lowered.write = [LOWER_PRECISION.name], "runtime", setting
        lowered.summary = f"{words}." if faults else f"{words}, and agrees once it is told not to."
        return [*faults, Fault(lowered)]
