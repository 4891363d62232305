"""Timing the reference beside the frameworks that it judges, each in a worker and one at a time."""

import contextlib
import itertools
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from conformance.core.dtypes import Array, Shape
from conformance.core.errors import BadInput, RunError
from conformance.core.operation import FIRST, LAST, Operation
from conformance.core.problem import Output, Problem
from conformance.judge.agreement import agrees
from conformance.kernels.cpu.threads import thread_count
from conformance.lowering import catalog, code
from conformance.lowering.direct import direct_plans
from conformance.lowering.plan import Plan
from conformance.lowering.recipe_search import recipe_plans
from conformance.lowering.translation import Unspellable
from conformance.operators import PARAMS, resolve
from conformance.runner.session import Session
from conformance.runner.targets import Target, parse_target

GPU_BATCHES = 32
_PEERS = {
    "cpu": ("onnxruntime", "tensorflow:mode=onednn", "torch", "jax:mode=jit"),
    "cuda": ("torch", "jax:mode=jit"),
}
_TIMEABLE = {"cpu": ("onnxruntime", "tensorflow", "torch", "jax"), "cuda": ("tensorflow", "torch", "jax")}
_THREAD_SETTINGS = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "NPROC")
_ATTEMPTS = 2


@dataclass(frozen=True)
class Workload:
    name: str
    operation: Operation
    shape: Shape

    def input(self) -> Array:
        return np.random.default_rng(0).random(self.shape, np.float32) - np.float32(0.5)


def workloads(device: str) -> Iterator[Workload]:
    stem, both = {"kernel": 3, "stride": 2, "padding": 1}, (FIRST, LAST)
    reflect = {"pads": [[0, 0], [0, 0], [3, 3], [3, 3]], "mode": "reflect"}
    table: list[tuple[str, str, Mapping[str, Any], Shape, Sequence[str]]] = [
        ("max 3, stride 2", "max_pool", stem, (8, 64, 112, 112), both),
        ("max 2, stride 2", "max_pool", {"kernel": 2}, (2, 64, 224, 224), both),
        ("average 3, stride 1", "avg_pool", {"kernel": 3, "stride": 1, "padding": "same"}, (16, 288, 35, 35), both),
        ("max 13, stride 1", "max_pool", {"kernel": 13, "stride": 1, "padding": 6}, (8, 512, 20, 20), both),
        ("max 3 with indices", "max_pool", {**stem, "indices": True}, (8, 64, 112, 112), [FIRST]),
        ("3-D max 3, stride 2", "max_pool", stem, (2, 32, 32, 56, 56), [FIRST]),
        ("adaptive average 7x7", "adaptive_avg_pool", {"output_size": 7}, (4, 512, 60, 60), [FIRST]),
        ("reflect pad 3", "pad", reflect, (2, 64, 256, 256), [FIRST]),
    ]
    for name, op, params, (batch, channels, *spatial), layouts in table:
        batch *= 1 if device == "cpu" else GPU_BATCHES
        for layout in layouts:
            shape = (batch, channels, *spatial) if layout == FIRST else (batch, *spatial, channels)
            yield Workload(name, resolve(op, params, len(shape), layout), shape)


@dataclass(frozen=True)
class Timing:
    seconds: float
    agrees: bool
    """With the reference on the CPU."""
    bytes_moved: int


@dataclass
class Measurement:
    workload: Workload
    ours: Timing
    copy_seconds: float
    """For a copy that moves as many bytes as the input and the output hold."""
    peers: dict[str, Timing] = field(default_factory=dict)
    """Those that could run it."""

    @property
    def ratio(self) -> float | None:
        """Above 1 where the reference is faster than every peer that gave the same answer."""
        times = [timing.seconds for timing in self.peers.values() if timing.agrees]
        return min(times) / self.ours.seconds if times else None


@dataclass(frozen=True)
class Benchmark:
    rows: list[Measurement]
    versions: dict[str, str]
    """Of the peers."""
    threads: int

    @property
    def mean_ratio(self) -> float | None:
        ratios = [row.ratio for row in self.rows if row.ratio]
        return statistics.geometric_mean(ratios) if ratios else None

    @property
    def disagreements(self) -> list[tuple[str, Workload]]:
        timings = ((name, t, row) for row in self.rows for name, t in {"reference": row.ours, **row.peers}.items())
        return [(name, row.workload) for name, timing, row in timings if not timing.agrees]


def choose_peers(spellings: Sequence[str], device: str) -> list[Target]:
    """Those named, else the installed ones in their fastest modes. All are moved to the device."""
    defaults = (peer for peer in map(parse_target, _PEERS[device]) if catalog.is_installed(peer.framework))
    peers = list(map(parse_target, spellings) if spellings else defaults)
    peers = [peer for peer in peers if peer.framework.name != "reference"]
    for peer in peers:
        if peer.framework.name not in _TIMEABLE[device]:
            raise BadInput(f"bench cannot time {peer.name} on {device}. It times: {', '.join(_TIMEABLE[device])}")
        if peer.options.device not in ("cpu", device):
            raise BadInput(f"{peer.name} is on {peer.options.device}, but the benchmark is for --device {device}")
        if peer.name == "reference" or [other.name for other in peers].count(peer.name) > 1:
            raise BadInput(f'two targets are named "{peer.name}". Name one: -t other={peer.framework.name}:...')
    return peers


def benchmark(
    chosen: Sequence[Workload], peers: Sequence[Target], device: str, seconds: float, progress: Callable[[str], None]
) -> Benchmark:
    """`seconds` is about how long each target repeats each workload."""
    rows, versions = [], {}
    with _started(parse_target("reference"), device) as session:
        for workload in chosen:
            progress(f"reference: {workload.name}")
            timing = _time(session, workload, seconds)
            if isinstance(timing, str):
                raise RunError(f"the reference cannot run {workload.name}: {timing}")
            rows.append(Measurement(workload, timing, _ask(session, "copy", "", seconds, size=timing.bytes_moved // 2)))
    for peer in peers:
        with _started(peer, device) as session:
            versions[peer.name], reason = session.facts["version"], ""
            for row in rows:
                progress(f"{peer.name}: {row.workload.name}")
                timing = _time(session, row.workload, seconds)
                if isinstance(timing, Timing):
                    row.peers[peer.name] = timing
                else:
                    reason = timing
            if not any(peer.name in row.peers for row in rows):
                raise RunError(f"{peer.name} ran no workload: {reason}")
    return Benchmark(rows, versions, thread_count())


def _started(target: Target, device: str) -> Session:
    environment = {**target.framework.environment, **dict.fromkeys(_THREAD_SETTINGS, str(thread_count()))}
    framework = replace(target.framework, environment=environment)
    session = Session(replace(target, framework=framework, options=replace(target.options, device=device)))
    # A peer is timed with its own default for idle threads.
    session.tuning.clear()
    return session


def _time(session: Session, workload: Workload, seconds: float) -> Timing | str:
    """Of the first spelling that runs, or the reason why none did."""
    x, reason = workload.input(), "no API computes it"
    for operation, plan in _plans(session, workload):
        source = code.program(session.framework, session.dialect, code.inlined(plan), "float32")
        reply = _ask(session, "operator", source, seconds, framework=session.framework.name, x=x)
        if "error" not in reply:
            problem, actual = Problem(operation, {"x": x}), Output(reply["values"], reply["indices"])
            moved = sum(part.nbytes for part in (x, *actual) if part is not None)
            return Timing(reply["seconds"], agrees(problem, problem.answer(), actual), moved)
        reason = reply["error"]
    return reason


def _plans(session: Session, workload: Workload) -> Iterator[tuple[Operation, Plan]]:
    """Single calls, which may number indices in their own way, then calls between transposes, then recipes."""
    operation, tensor = workload.operation, (workload.shape, "float32")
    numberings = PARAMS["indices"].words if "indices" in operation.outputs else ()
    variants = [operation.but(indices=name) for name in numberings] or [operation]
    direct: list[tuple[Operation, Plan]] = []
    for variant, api in itertools.product(variants, session.apis):
        with contextlib.suppress(Unspellable):
            direct += [(variant, plan) for plan in direct_plans(api, variant, *tensor)]
    yield from [(variant, plan) for variant, plan in direct if not plan.before][:_ATTEMPTS]
    # ONNX Runtime's transposes and recipes would run in NumPy, between sessions.
    if session.framework.name != "onnxruntime":
        yield from [(variant, plan) for variant, plan in direct if plan.before][:_ATTEMPTS]
        for plan in itertools.islice(recipe_plans(session.framework, session.apis, operation, *tensor), _ATTEMPTS):
            yield operation, plan


def _ask(session: Session, task: str, program: str, seconds: float, **arguments: Any) -> Any:
    source = f"{Path(__file__).with_name('timer.py').read_text('utf-8')}\n{program}"
    settings = {"device": session.options.device, "threads": thread_count(), "seconds": seconds}
    return session.evaluate(source, task=task, **settings, **arguments)
