"""A started target with an exporter: its calls are exported, and what comes out is run.

It has a worker for the framework without the route, one for the exporter, and one for the runtime if there is any.
"""

import hashlib
from collections import OrderedDict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from conformance.adapters.route import Runtime
from conformance.core.dtypes import Array, Shape, dtype_name, numpy_dtype
from conformance.core.dy import DY, fitted
from conformance.core.errors import RunError
from conformance.core.problem import Output
from conformance.lowering import code, exported
from conformance.lowering.plan import Plan
from conformance.operators.recipes.pieces import Glue
from conformance.results.records import Blame
from conformance.runner.session import DEFAULT_TIMEOUT, START_TIMEOUT, Observation, Request, Session, for_worker
from conformance.runner.step_session import StepSession, exporter_session, runtime_session
from conformance.runner.targets import Target

_BATCH_BYTES = 32 << 20
_KEPT_BYTES, _KEPT_MODELS = 256 << 20, 4096
_TRIAL = Request(Plan("recipe:trial", (Glue("source", {"source": "x + x"}),), None), {"x": np.ones(2, "float32")})


@dataclass(frozen=True, eq=False)
class Graph:
    """One call's ONNX model."""

    model: Array
    """Its bytes."""
    nodes: list[str]
    shared: bool
    """Whether it was cut out of a model of many calls."""


@dataclass(frozen=True)
class Passage(Observation):
    """What came of sending one call down a route."""

    step: Blame = "export"
    """The last that it reached."""
    graph: Graph | None = None
    shared: bool = False
    """Whether it was exported along with other calls."""


@dataclass(frozen=True, eq=False)
class _Call:
    """A request as an exporter's worker takes it."""

    request: Request
    source: str
    operands: Mapping[str, Array] = field(repr=False)

    @property
    def inputs(self) -> list[Array]:
        return [self.operands[name] for name in exported.input_names(self.request.plan)]

    @property
    def outputs(self) -> int:
        return 1 + self.request.plan.has_indices

    @property
    def kind(self) -> tuple[str, str]:
        """Calls of one kind tend to be refused together."""
        return self.request.plan.api, dtype_name(self.request.operands["x"])

    def key(self, *, with_inputs: bool = False) -> str:
        """Equal for calls that export the same model."""
        hashed, held = hashlib.sha256(self.source.encode()), exported.constant_names(self.request.plan)
        for name, array in self.operands.items():
            hashed.update(f"{name}{array.dtype}{array.shape}".encode())
            hashed.update(array.tobytes() if with_inputs or name in held else b"")
        return hashed.hexdigest()


class RoutedSession(Session):
    def __init__(self, target: Target, timeout: float = DEFAULT_TIMEOUT) -> None:
        super().__init__(target, timeout)
        assert target.route and target.route.exporter
        self.route, self.exporter = target.route, target.route.exporter
        self.unrouted = Session(
            Target(target.name, self.framework, replace(self.options, opset=None), target.python), timeout
        )
        self.batch = self.exporter.batch
        self._exporting = exporter_session(self.exporter, target, timeout)
        self._running = self.route.runtime and runtime_session(self.route.runtime, target, timeout)
        self._witnesses: dict[Runtime, StepSession | None] = {}
        self._models: OrderedDict[str, Graph | Observation] = OrderedDict()
        """By the call's key: its model, or how its export failed."""
        self._answers: dict[str, Passage] = {}
        """From batches that the exporter ran itself. Each is given out once."""
        self._refused: set[tuple[str, str]] = set()

    def __enter__(self) -> Self:
        try:
            with ThreadPoolExecutor() as pool:
                try:
                    list(pool.map(lambda session: session.__enter__(), self._sessions))
                except BaseException:
                    self.abort()
                    raise
            self.signatures, self.dialect = self.unrouted.signatures, self.unrouted.dialect
            if not self.exporter.differentiable:
                self.dialect = replace(self.dialect, gradient="")
            versions = [self._exporting.versions(self.exporter)]
            if self._running and self.route.runtime:
                versions.append(self._running.versions(self.route.runtime))
            self.facts = self.unrouted.facts | {"packages": _merged(versions)}
            self._try_exporter()
        except BaseException:
            self.close()
            raise
        return self

    def _try_exporter(self) -> None:
        """A first export may take a minute, which must not count against a call. It also tells the opset."""
        call = self._call(_TRIAL)
        made = self._exported([call], START_TIMEOUT) if self._running else self._converted([call], START_TIMEOUT)
        if isinstance(made, Observation):
            why = made.reason or made.answers[0]
            raise RunError(f"{self.target.name} cannot start: {self.exporter.title} fails on x + x: {why}")

    def run(self, request: Request, *, clean: bool = False) -> Passage:
        """With `clean`, exports the call by itself, and in fresh children."""
        self.calls += 1
        if request.plan.gradient and not self.dialect.gradient:
            return Passage((code.NO_GRADIENT,))
        call = self._call(request)
        if clean:
            self._models.pop(call.key(), None)
            self._exporting.refresh()
            self.refresh()
        if self._running:
            return self._on_runtime(self._running, call)
        if self._answers and (answer := self._answers.pop(call.key(with_inputs=True), None)) and not clean:
            return answer
        ran = self._converted([call], self.timeout)
        return Passage(**vars(ran)) if isinstance(ran, Observation) else ran[0]

    def takes_ahead(self, shape: Shape, dtype: str) -> bool:
        return False

    def export_together(self, requests: Sequence[Request]) -> None:
        """Exports calls that `run` will be given, several to a model. A gradient is always exported by itself."""
        if self.batch == 1:
            return
        self._answers.clear()
        calls = (self._call(request) for request in requests if not request.plan.gradient)
        new = {call.key(with_inputs=not self._running): call for call in calls if call.request.size <= _BATCH_BYTES}
        for batch in self._batches([call for key, call in new.items() if key not in self._models]):
            self._export_batch(batch)

    def can_guard(self, request: Request) -> bool:
        return False

    def evaluate(self, source: str, **arguments: Any) -> Any:
        return self.unrouted.evaluate(source, **arguments)

    def refresh(self) -> None:
        """Replaces the child of the worker that computes. The models stay as they were exported."""
        (self._running or self._exporting).refresh()

    def abort(self) -> None:
        self._aborted = True
        for session in self._sessions:
            session.abort()

    def close(self) -> None:
        for session in self._sessions:
            session.close()

    def arranged(self, request: Request) -> dict[str, Array]:
        """The operands as the request's calls take them. `dy` is fitted to the framework's own output."""
        operands = dict(request.operands)
        if request.plan.gradient:
            others = {name: array for name, array in operands.items() if name != DY.name}
            if output := self.unrouted.output(replace(request.plan, gradient=False), others):
                operands[DY.name] = fitted(operands[DY.name], output.values.shape)
        return exported.arranged(request.plan, operands)

    def inputs(self, request: Request) -> list[Array]:
        """What the request's model is given."""
        return self._call(request).inputs

    def output_of(self, request: Request, arrays: Sequence[Array]) -> Output | str:
        """A model's outputs as an answer to the request, or why they are none."""
        if len(arrays) != (count := 1 if request.plan.gradient else 1 + request.plan.has_indices):
            return f"the model has {len(arrays)} outputs, and the call {count}"
        values, *indices = arrays
        if dtype_name(request.operands["x"]) == "bfloat16" and values.dtype == np.float32:
            values = values.astype(numpy_dtype("bfloat16"))
        return exported.restored(request.plan, Output(values, *indices))

    def read_graph(self, function: str, graph: Graph, **arguments: Any) -> dict[str, Any] | Observation:
        """Calls a function of `graph_worker.py`."""
        assert self._running
        return self._running.call(function, model=graph.model, **arguments)

    def output_on(self, runtime: Runtime, request: Request) -> Output | None:
        """What another runtime makes of the request's model, if it is installed beside the route's own."""
        if runtime not in self._witnesses and not self._aborted:
            self._witnesses[runtime] = witness = runtime_session(runtime, self.target, self.timeout)
            try:
                witness.__enter__()
            except RunError:
                self._witnesses[runtime] = None
        started = self._witnesses.get(runtime)
        return self._on_runtime(started, self._call(request._replace(repeats=1))).output if started else None

    @property
    def _sessions(self) -> list[Session]:
        return [one for one in (self.unrouted, self._exporting, self._running, *self._witnesses.values()) if one]

    def _call(self, request: Request) -> _Call:
        plan, dialect = request.plan, self.dialect
        operands = for_worker(self.arranged(request))
        source = [
            f"import numpy as np\n{dialect.imports.strip()}\n",
            *exported.conversions(self.exporter, dialect, plan),
            exported.definitions(self.framework, dialect, plan, dtype_name(request.operands["x"])),
            f"def to_array(x):\n    return {dialect.to_numpy.format(x='x')}\n",
        ]
        return _Call(request, "\n".join(source), operands)

    def _on_runtime(self, runtime: StepSession, call: _Call) -> Passage:
        if (key := call.key()) not in self._models:
            made = self._exported([call], self.timeout)
            self._keep(key, made if isinstance(made, Observation) else made[0])
        graph = self._models[key]
        if isinstance(graph, Observation):
            return Passage(**vars(graph))
        loaded = hashlib.sha256(graph.model.tobytes()).hexdigest()
        reply = runtime.call("run", model=graph.model, inputs=call.inputs, key=loaded, repeats=call.request.repeats)
        seen = reply if isinstance(reply, Observation) else self._observation(call.request, reply["runs"])
        return Passage(**vars(seen), step="runtime", graph=graph, shared=graph.shared)

    def _exported(self, calls: Sequence[_Call], seconds: float) -> list[Graph] | Observation:
        assert self._running
        opset = self.target.options.opset
        reply = self._exporting.call("export", seconds=seconds, calls=_sent(calls), opset=opset)
        if not isinstance(reply, Observation):
            names, counts = [exported.input_names(call.request.plan) for call in calls], [c.outputs for c in calls]
            reply = self._running.call("split", model=reply["model"], inputs=names, outputs=counts)
        if isinstance(reply, Observation):
            return self._noting_refusal(calls, reply)
        if opset and reply["opset"] != opset:
            return Observation.of_error(f"asked for opset {opset}, it wrote opset {reply['opset']}")
        self.options = replace(self.options, opset=self.options.opset or reply["opset"])
        return [Graph(part["model"], part["nodes"], shared=len(calls) > 1) for part in reply["parts"]]

    def _converted(self, calls: Sequence[_Call], seconds: float) -> list[Passage] | Observation:
        key, repeats = "".join(call.key() for call in calls), max(call.request.repeats for call in calls)
        reply = self._exporting.call("convert_and_run", seconds=seconds, calls=_sent(calls), key=key, repeats=repeats)
        if isinstance(reply, Observation):
            return self._noting_refusal(calls, reply)
        if len(calls) == 1:
            return [Passage(**vars(self._observation(calls[0].request, reply["runs"])))]
        passages, start = [], 0
        for call in calls:
            runs = [arrays[start : start + call.outputs] for arrays in reply["runs"]]
            passages.append(Passage(self._observation(call.request, runs).answers, shared=True))
            start += call.outputs
        return passages

    def _observation(self, request: Request, runs: Sequence[Sequence[Array]]) -> Observation:
        """Repeats that are identical count as one. A gradient is followed by the outputs of the forward pass."""
        forward = None
        if request.plan.gradient:
            forward = self.output_of(request._replace(plan=replace(request.plan, gradient=False)), runs[0][1:])
            runs = [run[:1] for run in runs]
        distinct = {repr([(a.dtype, a.shape, hashlib.sha256(a.tobytes()).digest()) for a in run]): run for run in runs}
        answers = tuple(self.output_of(request, run) for run in distinct.values())
        return Observation(answers, forward=None if isinstance(forward, str) else forward)

    def _noting_refusal(self, calls: Sequence[_Call], failure: Observation) -> Observation:
        if len(calls) == 1:
            self._refused.add(calls[0].kind)
        return failure

    def _batches(self, calls: Sequence[_Call]) -> Iterator[list[_Call]]:
        batch: list[_Call] = []
        for call in calls:
            if len(batch) == self.batch or sum(one.request.size for one in (*batch, call)) > _BATCH_BYTES:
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
        if not isinstance(made, Observation):
            for call, one in zip(calls, made, strict=True):
                if isinstance(one, Graph):
                    self._keep(call.key(), one)
                elif isinstance(one, Passage):
                    self._answers[call.key(with_inputs=True)] = one
        elif len(calls) == 1:
            self._keep(calls[0].key(), made)
        else:
            self._export_batch(calls[: len(calls) // 2])
            self._export_batch(calls[len(calls) // 2 :])

    def _keep(self, key: str, made: Graph | Observation) -> None:
        self._models[key] = made
        sizes = [one.model.size if isinstance(one, Graph) else 0 for one in self._models.values()]
        while len(sizes) > 1 and (len(sizes) > _KEPT_MODELS or sum(sizes) > _KEPT_BYTES):
            self._models.popitem(last=False)
            del sizes[0]


def _sent(calls: Sequence[_Call]) -> list[dict[str, Any]]:
    return [{"source": call.source, "operands": dict(call.operands)} for call in calls]


def _merged(versions: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """The two steps may have two versions of one package, if they run in two interpreters."""
    names = dict.fromkeys(name for step in versions for name in step)
    return {name: " and ".join(dict.fromkeys(step[name] for step in versions if name in step)) for name in names}
