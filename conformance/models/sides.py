"""One side of a comparison: a model that can be run, looked into and, where its kind allows, given other tensors."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from conformance.capture.cases import place
from conformance.core.dtypes import Array
from conformance.core.errors import BadInput
from conformance.models.calls import Calls
from conformance.models.named import NamedModel
from conformance.models.plans import SidePlan, definition_of
from conformance.models.samples import Declared, Sample
from conformance.models.traces import ModelOutput, Step, Tensor, Trace, mapped_tensors
from conformance.models.worker import Failed, ModelWorker, gist
from conformance.report import text
from conformance.workers.supervisor import Message

OpenAxes = Sequence[Sequence[int]]
"""For each input."""


class Jitter(NamedTuple):
    amplitude: float
    seed: int


class Details(NamedTuple):
    weights: dict[str, Array]
    settings: list[str]


class Side:
    def __init__(self, plan: SidePlan, folder: Path, timeout: float) -> None:
        self.plan, self.timeout, self._folder = plan, timeout, folder
        self.declared: list[Declared] | None = None
        self.has_order = True
        """Whether the order of its inputs and outputs is the one that its author chose."""
        self.versions: dict[str, str] = {}
        self.notes: list[str] = []
        self.onnx: NamedModel | None = plan.model if plan.kind in ("onnx", "definition") else None
        """The file that it runs."""
        self._workers: list[ModelWorker] = []
        self._worker = self._new_worker(replace(plan, kind="converted") if plan.kind == "exported" else plan)
        self._definition: ModelWorker | None = None
        self._output_names: list[str] | None = None

    @property
    def is_code(self) -> bool:
        """It is built by running the user's code, and is still in its framework's hands."""
        return self._worker.plan.kind in ("code", "converted")

    @property
    def can_be_patched(self) -> bool:
        return self.plan.kind == "code" or self.onnx is not None

    @property
    def fuses(self) -> bool:
        """Looking into it may change its answer."""
        return self.plan.kind not in ("code", "definition")

    @property
    def looks_cheaply(self) -> bool:
        """Otherwise a look takes a second conversion."""
        return self.plan.kind != "converted"

    def start(self) -> None:
        try:
            self._open()
        except Failed as error:
            verb = "opened" if self.plan.model.form == "file" else "built"
            raise BadInput(f"{self.plan.label} could not be {verb}:\n{error}") from None

    def abort(self) -> None:
        for worker in self._workers:
            worker.abort()

    def close(self) -> None:
        for worker in self._workers:
            worker.close()

    def _new_worker(self, plan: SidePlan) -> ModelWorker:
        self._workers.append(worker := ModelWorker(plan, self._folder, self.timeout))
        return worker

    def _open(self) -> None:
        worker = self._worker
        described = worker.open()
        self.declared = msgspec.convert(described["inputs"], list[Declared] | None)
        self.has_order, self._calls = described.get("has_order", True), Calls(worker.log, described.get("opset"))
        own = (
            {} if worker.target.framework.module == "numpy" else {worker.target.framework.name: worker.facts["version"]}
        )
        self.versions |= own | described["versions"]

    def complete(self, sample: Sample) -> int | None:
        """Readies a model of code for such inputs, and returns a digest of its weights. Raises `Failed`."""
        return self._worker.call("complete", is_long=True, **self._fed(sample))["digest"] if self.is_code else None

    def take_weights(self, twin: "Side") -> None:
        """From the same model, as another worker has built it."""
        self._worker.call("load_weights", **twin._worker.call("weights"))

    def unconverted(self, sample: Sample) -> Trace:
        """What its own build gives before any export."""
        return self._trace(self._worker.call("run_unconverted", **self._fed(sample)), [])

    def convert(self, sample: Sample, open_axes: OpenAxes) -> None:
        """Exports or compiles it, if its target does that, and has a runtime load the result. Raises `Failed`."""
        self._converted_with, target = (sample, open_axes), self.plan.target
        if self.is_code and self.plan.kind != "code":
            file = self._folder / f"export-{id(self)}.onnx" if self.plan.kind == "exported" else None
            wanted = open_axes if target.exports in ("both", "open") and any(open_axes) else None
            if target.exporter and any(open_axes) and not target.exporter.open_sizes:
                self.notes.append(f"{target.exporter.title} is given fixed sizes only.")
            self._export(sample, wanted, file)
            if file:
                self._worker.close()
                self.onnx = NamedModel(self.plan.model.label, "file", str(file))
                self._run_on(replace(self.plan, model=self.onnx, kind="onnx"))
        if self.onnx:
            self._worker.call("load", is_long=True, doing="was loaded")

    def _export(self, sample: Sample, open_axes: OpenAxes | None, file: Path | None) -> None:
        fed = self._fed(sample)
        try:
            reply = self._worker.call(
                "convert", is_long=True, doing="was exported", **fed, open_axes=open_axes, file=file and str(file)
            )
        except Failed as error:
            if open_axes is None or self.plan.target.exports == "open":
                raise
            self._export(sample, None, file)
            self.notes.append(f"It was exported at one size, as the export with open sizes failed: {gist(str(error))}")
            return
        self._output_names = reply["names"]
        if self.plan.target.exporter:
            self.declared = [
                Declared("", [None if axis in axes else size for axis, size in enumerate(x.shape)], x.dtype.name)
                for x, axes in zip(fed["inputs"], open_axes or [()] * len(fed["inputs"]), strict=True)
            ]

    def _run_on(self, plan: SidePlan) -> None:
        self._worker.close()
        self._worker = self._new_worker(plan)
        self._open()

    def keep_float32(self, twin: "Side | None") -> None:
        """Starts again with `precision=float32`. An ONNX file that was exported is kept."""
        self.plan = replace(self.plan, target=self.plan.target.at_float32)
        self._run_on(replace(self._worker.plan, target=self.plan.target))
        self.complete(self._converted_with[0])
        if twin and self.is_code:
            self.take_weights(twin)
        self.convert(*self._converted_with)

    def run(
        self,
        sample: Sample,
        *,
        look: bool = False,
        hidden: Collection[str] | None = None,
        patches: Mapping[str, Array] | None = None,
        jitter: Jitter | None = None,
    ) -> Trace:
        """`patches` replace the tensors of those keys for all that follows. The trace has them as computed."""
        if why_not := self.why_declined(sample):
            return Trace(failure=why_not, is_declined=True)
        fed = self._fed(sample)
        try:
            reply = self._worker.call(
                "run",
                is_long=self.plan.kind != "code",
                **fed,
                look=look,
                hidden=None if hidden is None else sorted(hidden),
                patches=dict(patches or {}),
                jitter=jitter and jitter._asdict(),
            )
        except Failed as error:
            return Trace(failure=str(error))
        return self._trace(reply, fed["inputs"] if look else [], with_cases=not jitter)

    def why_declined(self, sample: Sample) -> str:
        if self.declared is None:
            return ""
        if len(self.declared) != len(sample.arrays):
            names = text.listed(one.name for one in self.declared)
            return f"it takes {text.counted(len(self.declared), 'input')} ({names}), and not {len(sample.arrays)}"
        for one, x in zip(self.declared, self._fed(sample)["inputs"], strict=True):
            if not one.takes(x.shape):
                which = f'its input "{one.name}"' if one.name else "its input"
                return f"{which} has the shape {text.shape(one.shape or ())}, and not {text.shape(x.shape)}"
        return ""

    def _fed(self, sample: Sample) -> dict[str, Any]:
        """In the order and the dtypes that the model declares."""
        if not self.declared or len(self.declared) != len(sample.arrays):
            return {"inputs": sample.arrays, "names": sample.names}
        by_name = dict(zip(sample.names, sample.arrays, strict=False))
        is_named = self.plan.kind != "exported" and by_name.keys() == {one.name for one in self.declared}
        arrays = [by_name[one.name] for one in self.declared] if is_named else sample.arrays
        each = zip(arrays, self.declared, strict=True)
        return {
            "inputs": [x.astype(one.dtype, copy=False) for x, one in each],
            "names": [] if is_named else sample.names,
        }

    def _trace(self, reply: Message, inputs: Sequence[Array], *, with_cases: bool = False) -> Trace:
        tensors = {f"input {number}": Tensor.of(x) for number, x in enumerate(inputs)} | mapped_tensors(reply)
        steps = [self._step(number, one, tensors, with_cases) for number, one in enumerate(reply.get("steps", ()))]
        outputs = [ModelOutput(**one) for one in reply.get("outputs", ())]
        if self._output_names is not None and len(self._output_names) == len(outputs):
            outputs = [replace(one, name=name) for one, name in zip(outputs, self._output_names, strict=True)]
        return Trace(tensors, steps, outputs, reply.get("failure", ""))

    def _step(self, number: int, step: Message, tensors: Mapping[str, Tensor], with_case: bool) -> Step:
        case = self._calls.case(step) if with_case else None
        # A layer such as a local normalisation makes one of our calls on the way, and is no such call itself.
        if case and case.operation and (x := tensors.get(next(iter(step["inputs"]), ""))):
            case = case if x.shape == case.input.shape else None
        origin = place(step["origin"]) if step.get("origin") else ""
        plain = {
            name: step[name]
            for name in ("name", "kind", "inputs", "outputs", "weight_axes", "activation", "is_guessed")
            if name in step
        }
        return Step(number, **plain, origin=origin, case=case)

    def details(self, step: Step) -> Details:
        """Of a step of the last look."""
        try:
            return Details(**self._worker.call("details", step=step.number))
        except Failed:
            return Details({}, [])

    def gradients(self, sample: Sample, dys: Sequence[Array | None], jitter: Jitter | None = None) -> dict[str, Tensor]:
        """By a tensor's key, or as `weight NAME` beside its `value NAME`. Raises `Failed`."""
        reply = self._worker.call(
            "gradients", is_long=True, **self._fed(sample), dys=list(dys), jitter=jitter and jitter._asdict()
        )
        return mapped_tensors(reply)

    def defined(self, trace: Trace, steps: Sequence[Step], wanted: str) -> Array:
        """What these nodes give by ONNX's definition, on the tensors that they were given. Raises `Failed`."""
        assert self.onnx
        if self._definition is None:
            self._definition = self._new_worker(definition_of(self.onnx))
            self._definition.open()
        own = {key for step in steps for key in step.outputs}
        before = {key: one.values for key, one in trace.inner.items() if key not in own}
        given = {key: before[key] for step in steps for key in step.inputs if key in before}
        shapes = {key: (one.shape, one.dtype.name) for key, one in before.items()}
        return np.asarray(self._definition.call("defined", given=given, shapes=shapes, wanted=wanted)["value"])
