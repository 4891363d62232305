"""Timing the reference beside the frameworks that it judges, each in a worker of its own. They take turns."""

import contextlib
import itertools
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from conformance.bench.workloads import Workload
from conformance.comparing.answers import agrees
from conformance.core.errors import BadInput, RunError
from conformance.core.operation import Operation
from conformance.core.problem import Output, Problem
from conformance.kernels.cpu.threads import thread_count
from conformance.operators import PARAMS
from conformance.programs import catalog
from conformance.programs.direct import direct_programs
from conformance.programs.program import Program
from conformance.programs.recipe_search import recipe_programs
from conformance.programs.translation import Unspellable
from conformance.workers.direct import DirectSession
from conformance.workers.session import Session
from conformance.workers.supervisor import DEFAULT_TIMEOUT, Supervisor
from conformance.workers.targets import Target, parse_target

_PEERS = {
    "cpu": ("onnxruntime", "tensorflow:mode=onednn", "torch", "jax:mode=jit"),
    "cuda": ("torch", "jax:mode=jit"),
}
_TIMEABLE = {"cpu": ("onnxruntime", "tensorflow", "torch", "jax"), "cuda": ("tensorflow", "torch", "jax")}
_THREAD_SETTINGS = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "NPROC")
_ATTEMPTS = 2
_TURNS, _LEAST_TURNS = 8, 3


@dataclass
class Timing:
    agrees: bool
    """Whether the answer agrees with the reference's on the CPU."""
    samples: list[float] = field(default_factory=list)
    """The seconds that each call took."""

    @property
    def seconds(self) -> float:
        return statistics.median(self.samples)

    @property
    def spread(self) -> float:
        """Half the distance between the quartiles, as a share of the median."""
        low, _, high = statistics.quantiles(self.samples, method="inclusive")
        return (high - low) / 2 / self.seconds


@dataclass
class Measurement:
    workload: Workload
    ours: Timing
    bytes_moved: int
    """What the reference's inputs and outputs hold."""
    copy: Timing
    """The timing of a plain copy that moves as many bytes."""
    peers: dict[str, Timing] = field(default_factory=dict)
    """The peers that could run it, by name."""

    @property
    def ratio(self) -> float | None:
        """Above 1 where the reference is faster than every peer that agrees. None if its own answer differs."""
        times = [timing.seconds for timing in self.peers.values() if timing.agrees]
        return min(times) / self.ours.seconds if times and self.ours.agrees else None


@dataclass(frozen=True)
class Benchmark:
    rows: list[Measurement]
    versions: dict[str, str]
    """Each peer's version, by its name."""
    threads: int

    @property
    def ratios(self) -> dict[str, list[float]]:
        """Those of each family of workloads that has any."""
        found: dict[str, list[float]] = {}
        for row in self.rows:
            if row.ratio:
                found.setdefault(row.workload.family, []).append(row.ratio)
        return found

    @property
    def disagreements(self) -> list[tuple[str, Workload]]:
        timings = ((name, t, row) for row in self.rows for name, t in {"reference": row.ours, **row.peers}.items())
        return [(name, row.workload) for name, timing, row in timings if not timing.agrees]


def choose_peers(spellings: Sequence[str], device: str) -> list[Target]:
    """Those named, else the installed ones in their fastest modes. All are moved to the device."""
    defaults = (peer for peer in map(parse_target, _PEERS[device]) if catalog.is_installed(peer.framework))
    # Their answers are held to float32's rounding, so that is what they must compute in.
    peers = [peer.at_float32 for peer in (map(parse_target, spellings) if spellings else defaults)]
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
    rows: list[Measurement] = []
    refusals: dict[str, str] = {}
    with contextlib.ExitStack() as stack:
        ours, *others = (stack.enter_context(_started(each, device)) for each in (parse_target("reference"), *peers))
        for workload in chosen:
            progress(workload.name)
            rows.append(_measure(workload, ours, others, seconds, refusals))
    if peers and not any(row.peers for row in rows):
        raise RunError("; ".join(f"{name} ran no workload: {reason}" for name, reason in refusals.items()))
    return Benchmark(rows, {other.target.name: other.facts["version"] for other in others}, thread_count())


def _measure(
    workload: Workload, ours: Session, others: Sequence[Session], seconds: float, refusals: dict[str, str]
) -> Measurement:
    """Times one workload on every target. Adds to `refusals` why a peer could not run it."""
    problem = workload.problem()
    loaded = _load(ours, problem)
    if isinstance(loaded, str):
        raise RunError(f"the reference cannot run {workload.name}: {loaded}")
    timing, moved = loaded
    row = Measurement(workload, timing, moved, Timing(agrees=True))
    _ask(ours, "load_copy", size=moved // 2)
    contenders = [(ours, "operator", row.ours), (ours, "copy", row.copy)]
    for session in others:
        loaded = _load(session, problem)
        if isinstance(loaded, str):
            refusals[session.target.name] = loaded
        else:
            row.peers[session.target.name] = loaded[0]
            contenders.append((session, "operator", loaded[0]))
    # In turns, so that a slow spell of the machine falls on all alike.
    for turn in range(_TURNS):
        for session, name, timing in contenders:
            if turn < _LEAST_TURNS or sum(timing.samples) < seconds:
                timing.samples += _ask(session, "take_turn", name=name, seconds=seconds / _TURNS)
    return row


def _started(target: Target, device: str) -> Session:
    environment = {**target.framework.environment, **dict.fromkeys(_THREAD_SETTINGS, str(thread_count()))}
    framework = replace(target.framework, environment=environment)
    if target.exporter:
        raise BadInput(f"{target.name} has an exporter. A peer is a framework or a runtime by itself")
    timed = replace(target, framework=framework, options=replace(target.options, device=device))
    # A peer is timed with its own default for idle threads.
    return DirectSession(Supervisor(timed, DEFAULT_TIMEOUT, tuning={}))


def _load(session: Session, problem: Problem) -> tuple[Timing, int] | str:
    """Readies the first spelling that runs. Gives an empty timing and the bytes moved, or the reason why none ran."""
    reason = "no API computes it"
    for operation, found in _programs(session, problem):
        # Weights are rearranged beforehand, as a model's would be. The input's transposes are timed.
        program = replace(replace(found, arranging=()).inlined(), arranging=found.arranging).for_problem(problem)
        source, operands = session.printer.runnable(program, problem.dtype), problem.operands
        wrt = program.inputs.index(problem.wrt) if problem.is_gradient else None
        ordered = {name: operands[name] for name in program.inputs}
        reply = _ask(session, "load_operator", source, framework=session.framework.name, wrt=wrt, **ordered)
        if "error" not in reply:
            own, actual = replace(problem, operation=operation), Output(reply["values"], reply["indices"])
            unread = problem.wrt if problem.is_gradient and operation.operator.is_linear else None
            read = [array for name, array in operands.items() if name != unread]
            moved = sum(part.nbytes for part in (*read, *actual) if part is not None)
            return Timing(agrees(own, own.answer(), actual)), moved
        reason = reply["error"]
    return reason


def _programs(session: Session, problem: Problem) -> Iterator[tuple[Operation, Program]]:
    """Single calls, which may number indices in their own way, then calls between transposes, then recipes."""
    operation, tensor = problem.operation, (problem.x.shape, problem.dtype)
    if problem.is_gradient and not session.printer.dialect.gradient:
        return
    numberings = PARAMS["indices"].words if "indices" in operation.outputs else ()
    variants = [operation.but(indices=name) for name in numberings] or [operation]
    # A layer with weights would be built again at each call.
    apis = [api for api in session.apis if not api.loading]
    direct: list[tuple[Operation, Program]] = []
    for variant, api in itertools.product(variants, apis):
        with contextlib.suppress(Unspellable):
            direct += [(variant, program) for program in direct_programs(api, variant, *tensor)]
    yield from [(variant, program) for variant, program in direct if not program.before][:_ATTEMPTS]
    # ONNX Runtime's transposes and recipes would run in NumPy, between sessions.
    if session.framework.name != "onnxruntime":
        yield from [(variant, program) for variant, program in direct if program.before][:_ATTEMPTS]
        for program in itertools.islice(recipe_programs(session.framework, apis, operation, *tensor), _ATTEMPTS):
            yield operation, program


def _ask(session: Session, task: str, operator: str = "", **arguments: Any) -> Any:
    """Calls the function of `timer` that is named `task`."""
    source = f"{Path(__file__).with_name('timer.py').read_text('utf-8')}\n{operator}"
    return session.evaluate(source, task=task, device=session.options.device, threads=thread_count(), **arguments)
