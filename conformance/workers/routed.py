"""A started target with an exporter: its calls are exported, and what comes out is run.

It has a worker for the framework without the route, one for the exporter, and one for the runtime if there is any.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from cachetools import LRUCache

from conformance.adapters.route import Runtime
from conformance.core.dtypes import Array, numpy_dtype
from conformance.core.dy import DY, fitted
from conformance.core.errors import RunError
from conformance.core.problem import Output
from conformance.operators.recipes.pieces import Glue
from conformance.programs import exported
from conformance.programs.printer import NO_GRADIENT
from conformance.programs.program import Program
from conformance.workers.direct import DirectSession, for_worker
from conformance.workers.replies import ExportedModel, Refusal, Reply, Request
from conformance.workers.session import Session
from conformance.workers.steps import StepWorker, exporter_worker, runtime_worker
from conformance.workers.supervisor import START_TIMEOUT, Supervisor
from conformance.workers.targets import Target
from conformance.workers.together import Startable, start_together

_BATCH_BYTES = 32 << 20
_KEPT_BYTES, _KEPT_MODELS = 256 << 20, 4096
_TRIAL = Request(Program("recipe:trial", (Glue("source", {"source": "x + x"}),), None), {"x": np.ones(2, "float32")})


@dataclass(frozen=True, eq=False)
class _Call:
    """A request as an exporter's worker takes it."""

    request: Request
    source: str
    operands: Mapping[str, Array] = field(repr=False)
    example: Mapping[str, Array] = field(repr=False)
    """What it is exported on."""
    open_axes: list[list[int]] | None
    """For each of the model's inputs."""

    @property
    def inputs(self) -> list[Array]:
        return [self.operands[name] for name in exported.input_names(self.request.program)]

    @property
    def outputs(self) -> int:
        return len(self.request.program.outputs)

    @property
    def kind(self) -> tuple[str, str, bool]:
        """Calls of one kind tend to be refused together."""
        return self.request.program.api, self.request.dtype, bool(self.open_axes)

    def key(self, *, with_inputs: bool = False) -> str:
        """Equal for calls that export the same model."""
        hashed, held = hashlib.sha256(self.source.encode()), exported.constant_names(self.request.program)
        hashed.update(repr(self.open_axes).encode())
        for name, array in (self.operands if with_inputs else self.example).items():
            hashed.update(f"{name}{array.dtype}{array.shape}".encode())
            hashed.update(array.tobytes() if with_inputs or name in held else b"")
        return hashed.hexdigest()


class RoutedSession(Session):
    def __init__(self, target: Target, timeout: float) -> None:
        super().__init__(target, timeout)
        assert target.route and target.exporter
        self.route, self.exporter = target.route, target.exporter
        self._unrouted = DirectSession(Supervisor(target.without_exporter, timeout))
        self.forks = self._unrouted.forks
        self._exporting = exporter_worker(self.exporter, target, timeout)
        self._running = self.route.runtime and runtime_worker(self.route.runtime, target, timeout)
        self._other_runtimes: dict[str, StepWorker | None] = {}
        self._models = LRUCache[str, ExportedModel | Reply](_KEPT_BYTES, _room_for)
        """By the call's key: its model, or how its export failed."""
        self._answers: dict[str, Reply] = {}
        """From batches that the exporter ran itself. Each is given out once."""
        self._refused: set[tuple[str, str, bool]] = set()
        self._aborted = False

    def start(self) -> None:
        start_together(self._workers)
        try:
            self.signatures = self.unrouted.signatures
            self.dialect = exported.dialect_with(self.exporter, self.unrouted.dialect)
            steps = [self._exporting.described(self.exporter)]
            if self._running and self.route.runtime:
                steps.append(self._running.described(self.route.runtime))
            self.facts = self.unrouted.facts | {
                "packages": _merged([step["versions"] for step in steps]),
                "settings": _merged([part["settings"] for part in (self.unrouted.facts, *steps)]),
            }
            self._try_exporter()
        except BaseException:
            self.close()
            raise

    def _try_exporter(self) -> None:
        """A first export may take a minute, which must not count against a call. It also tells the opset."""
        call = self._call(_TRIAL)
        made = self._exported([call], START_TIMEOUT) if self._running else self._converted([call], START_TIMEOUT)
        if isinstance(made, Reply):
            raise RunError(f"{self.target.name} cannot start: {self.exporter.title} fails on x + x: {made.failure}")

    @property
    def unrouted(self) -> Session:
        return self._unrouted

    @property
    def calls_in_child(self) -> list[Request]:
        return self._unrouted.calls_in_child

    def run(self, request: Request) -> Reply:
        if request.program.gradient and not self.dialect.gradient:
            return Reply((Refusal(NO_GRADIENT, lacks_gradient=True),))
        call = self._call(request)
        if request.afresh:
            self._models.pop(call.key(), None)
            self._exporting.refresh()
            self.refresh()
        if self._running:
            return self._on_runtime(self._running, call)
        answer = self._answers.pop(call.key(with_inputs=True), None) if self._answers else None
        if answer and not request.afresh:
            return answer
        ran = self._converted([call], self.timeout)
        return ran if isinstance(ran, Reply) else ran[0]

    def run_all(self, requests: Sequence[Request]) -> Iterator[Reply]:
        for start in range(0, len(requests), self.exporter.batch):
            together = requests[start : start + self.exporter.batch]
            self.export_together(together)
            yield from map(self.run, together)

    def export_together(self, requests: Sequence[Request]) -> None:
        """Exports calls that `run` will be given, several to a model, as each export has a large fixed cost.

        A gradient is always exported by itself. So is an invalid call, which would spoil the others' model.
        """
        shareable = [one for one in requests if not (one.program.gradient or one.is_invalid or one.size > _BATCH_BYTES)]
        if self.exporter.batch == 1 or len(shareable) < 2:
            return
        self._answers.clear()
        new = {call.key(with_inputs=not self._running): call for call in map(self._call, shareable)}
        for batch in self._batches([call for key, call in new.items() if key not in self._models]):
            self._export_batch(batch)

    def evaluate(self, source: str, **arguments: Any) -> Any:
        return self.unrouted.evaluate(source, **arguments)

    def refresh(self) -> None:
        """Replaces the child of the worker that computes. The models stay as they were exported."""
        (self._running or self._exporting).refresh()

    def abort(self) -> None:
        self._aborted = True
        for worker in self._workers:
            worker.abort()

    def close(self) -> None:
        for worker in self._workers:
            worker.close()

    def arranged(self, request: Request) -> dict[str, Array]:
        """The operands as the request's calls take them. `dy` is fitted to the framework's own output."""
        operands = request.inputs
        if request.program.gradient:
            others = {name: array for name, array in operands.items() if name != DY.name}
            if output := self.unrouted.output(request.program.forward, others):
                operands[DY.name] = fitted(operands[DY.name], output.values.shape)
        return exported.arranged(request.program, operands)

    def inputs(self, request: Request) -> list[Array]:
        """What the request's model is given."""
        return self._call(request).inputs

    def output_of(self, request: Request, arrays: Sequence[Array]) -> Output | Refusal:
        """A model's outputs as an answer to the request, or why they are none."""
        if len(arrays) != (count := 1 if request.program.gradient else len(request.program.outputs)):
            return Refusal(f"the model has {len(arrays)} outputs, and the call {count}")
        values, *indices = arrays
        if request.dtype == "bfloat16" and values.dtype == np.float32:
            values = values.astype(numpy_dtype("bfloat16"))
        return exported.restored(request.program, Output(values, *indices))

    def read_graph(self, function: str, model: ExportedModel, **arguments: Any) -> dict[str, Any] | Reply:
        """Calls a function of `graph_worker.py`."""
        assert self._running
        return self._running.call(function, model=model.model, **arguments)

    def output_on(self, runtime: Runtime, request: Request) -> Output | None:
        """What another runtime makes of the request's model, if it is installed beside the route's own."""
        if runtime.name not in self._other_runtimes and not self._aborted:
            self._other_runtimes[runtime.name] = other = runtime_worker(runtime, self.target, self.timeout)
            try:
                other.start()
            except RunError:
                self._other_runtimes[runtime.name] = None
        started = self._other_runtimes.get(runtime.name)
        return self._on_runtime(started, self._call(request._replace(repeats=1))).output if started else None

    @property
    def _workers(self) -> list[Startable]:
        return [
            one
            for one in (
                self._unrouted,
                self._exporting,
                self._running,
                *self._other_runtimes.values(),
                *self.companions,
            )
            if one
        ]

    def _call(self, request: Request) -> _Call:
        program, dialect = request.program, self.dialect
        operands = for_worker(self.arranged(request))
        source = [
            f"import numpy as np\n{dialect.imports.strip()}\n",
            *exported.conversions(self.exporter, dialect, program),
            exported.definitions(self.printer, program, request.dtype),
            f"def to_array(x):\n    return {dialect.to_numpy.format(x='x')}\n",
        ]
        example = request.exported_at and for_worker(self.arranged(request._replace(operands=request.exported_at)))
        return _Call(request, "\n".join(source), operands, example or operands, self.open_axes(request))

    def _on_runtime(self, runtime: StepWorker, call: _Call) -> Reply:
        if (model := self._models.get(call.key())) is None:
            made = self._exported([call], self.timeout)
            self._models[call.key()] = model = made if isinstance(made, Reply) else made[0]
        if isinstance(model, Reply):
            return model
        loaded = hashlib.sha256(model.model.tobytes()).hexdigest()
        ran = runtime.call("run", model=model.model, inputs=call.inputs, key=loaded, repeats=call.request.repeats)
        reply = ran if isinstance(ran, Reply) else self._reply(call.request, ran["runs"])
        return replace(reply, model=model, is_shared=model.is_shared)

    def _exported(self, calls: Sequence[_Call], seconds: float) -> list[ExportedModel] | Reply:
        assert self._running
        opset = self.target.options.opset
        reply = self._exporting.call("export", seconds=seconds, calls=_sent(calls), opset=opset)
        if not isinstance(reply, Reply):
            names, counts = [exported.input_names(call.request.program) for call in calls], [c.outputs for c in calls]
            reply = self._running.call("split", model=reply["model"], inputs=names, outputs=counts)
        if isinstance(reply, Reply):
            return self._noting_refusal(calls, reply)
        if opset and reply["opset"] != opset:
            return Reply((Refusal(f"asked for opset {opset}, it wrote opset {reply['opset']}"),))
        self.options = replace(self.options, opset=self.options.opset or reply["opset"])
        return [ExportedModel(part["model"], part["nodes"], len(calls) > 1, part["sizes"]) for part in reply["parts"]]

    def _converted(self, calls: Sequence[_Call], seconds: float) -> list[Reply] | Reply:
        key, repeats = "".join(call.key() for call in calls), max(call.request.repeats for call in calls)
        reply = self._exporting.call("convert_and_run", seconds=seconds, calls=_sent(calls), key=key, repeats=repeats)
        if isinstance(reply, Reply):
            return self._noting_refusal(calls, reply)
        if len(calls) == 1:
            return [self._reply(calls[0].request, reply["runs"])]
        replies, start = [], 0
        for call in calls:
            runs = [arrays[start : start + call.outputs] for arrays in reply["runs"]]
            replies.append(replace(self._reply(call.request, runs), is_shared=True))
            start += call.outputs
        return replies

    def _reply(self, request: Request, runs: Sequence[Sequence[Array]]) -> Reply:
        """Repeats that are identical count as one. A gradient is followed by the outputs of the forward pass."""
        forward = None
        if request.program.gradient:
            forward = self.output_of(request._replace(program=request.program.forward), runs[0][1:])
            runs = [run[:1] for run in runs]
        distinct = {repr([(a.dtype, a.shape, hashlib.sha256(a.tobytes()).digest()) for a in run]): run for run in runs}
        answers = tuple(self.output_of(request, run) for run in distinct.values())
        return Reply(answers, forward=None if isinstance(forward, Refusal) else forward)

    def _noting_refusal(self, calls: Sequence[_Call], failure: Reply) -> Reply:
        if len(calls) == 1:
            self._refused.add(calls[0].kind)
        return failure

    def _batches(self, calls: Sequence[_Call]) -> Iterator[list[_Call]]:
        batch: list[_Call] = []
        for call in calls:
            if len(batch) == self.exporter.batch or sum(one.request.size for one in (*batch, call)) > _BATCH_BYTES:
                yield batch
                batch = []
            batch.append(call)
        yield batch

    def _export_batch(self, calls: Sequence[_Call]) -> None:
        """One call that is refused spoils its batch, which is then halved. What is left is exported in its turn."""
        calls = [call for call in calls if call.kind not in self._refused]
        if not calls or (len(calls) == 1 and not self._running):
            return
        seconds = self.timeout * (1 + len(calls) // 8)
        made = self._exported(calls, seconds) if self._running else self._converted(calls, seconds)
        if not isinstance(made, Reply):
            for call, one in zip(calls, made, strict=True):
                if isinstance(one, ExportedModel):
                    self._models[call.key()] = one
                elif isinstance(one, Reply):
                    self._answers[call.key(with_inputs=True)] = one
        elif len(calls) == 1:
            self._models[calls[0].key()] = made
        else:
            self._export_batch(calls[: len(calls) // 2])
            self._export_batch(calls[len(calls) // 2 :])


def _room_for(made: ExportedModel | Reply) -> int:
    """In bytes, as the cache counts them. However large a model is, it is kept until the next."""
    return min(max(made.model.size if isinstance(made, ExportedModel) else 0, _KEPT_BYTES // _KEPT_MODELS), _KEPT_BYTES)


def _sent(calls: Sequence[_Call]) -> list[dict[str, Any]]:
    return [
        {"source": call.source, "operands": dict(call.example), "open_axes": call.open_axes}
        | ({} if call.example is call.operands else {"run_on": dict(call.operands)})
        for call in calls
    ]


def _merged(versions: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """The two steps may have two versions of one package, if they run in two interpreters."""
    names = dict.fromkeys(name for step in versions for name in step)
    return {name: " and ".join(dict.fromkeys(step[name] for step in versions if name in step)) for name in names}
