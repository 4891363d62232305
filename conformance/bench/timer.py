"""Timing inside a worker. The text of this file is sent there, followed by the definition of `run` and `operator`."""

from __future__ import annotations

import sys
import time
import types
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any
from unittest import mock

import numpy as np

_GPU_BATCH = 10
"""Calls between waits for a GPU, which hides the cost of a launch."""
_COPY_BATCH = 8
"""Copies that a thread makes each time it is woken, which hides the cost of waking it."""
_IDLE_SECONDS, _IDLE_LOOKS = 0.002, 150

# Each request runs this file afresh, so what is loaded for the turns is kept in a module of its own.
_loaded: dict[str, Any] = vars(sys.modules.setdefault("loaded_for_timing", types.ModuleType("loaded_for_timing")))


def main(task: str, **arguments: Any) -> Any:
    return globals()[task](**arguments)


def take_turn(name: str, device: str, threads: int, seconds: float) -> list[float]:
    """The times of calls for about so many seconds. Before them comes one that wakes threads and fills the caches."""
    batch, calls = _loaded[name]
    batch()
    times: list[float] = []
    deadline = time.perf_counter() + seconds
    while not times or time.perf_counter() < deadline:
        start = time.perf_counter()
        batch()
        times.append((time.perf_counter() - start) / calls)
    _wait_until_idle()
    return times


def _wait_until_idle() -> None:
    """A framework's threads may spin after a call, and would take the cores from whoever is next."""
    for _ in range(_IDLE_LOOKS):
        before = time.process_time()
        time.sleep(_IDLE_SECONDS)
        if time.process_time() - before < _IDLE_SECONDS / 10:
            return


def load_operator(framework: str, wrt: int | None, device: str, threads: int, **operands: Any) -> dict[str, Any]:
    """Readies the call, or the backward pass to the operand at `wrt`, and gives its answer."""
    program, tensors = globals(), list[Any]()
    operator = program["operator"]
    _loaded.pop("operator", None)

    def keeping(*given: Any) -> Any:
        tensors[:] = given
        return operator(*given)

    # An input arrives as a mapped file, whose small pages would slow whichever framework reads it in place.
    arrays = [np.array(operand) for operand in operands.values()]
    # `run` converts to and from the framework's tensors, which must not be timed. Standing in for the `operator` that
    # it calls gets hold of those tensors.
    program["operator"] = keeping
    try:
        values, indices, *_ = program["run"](*arrays)
        if framework == "onnxruntime":
            call = _prebuilt_session(operator, tensors, threads)
        elif wrt is None or framework == "reference":
            call = partial(operator, *tensors)
        else:
            call = _backward_pass(framework, tensors, wrt)
            program["operator"] = lambda *_: call()
            values, indices, *_ = program["run"](*arrays)
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}
    _loaded["operator"] = _batched(call, _waiter(framework, device), 1 if device == "cpu" else _GPU_BATCH)
    return {"values": np.asarray(values), "indices": None if indices is None else np.asarray(indices)}


def _backward_pass(framework: str, tensors: list[Any], wrt: int) -> Callable[[], Any]:
    """A peer keeps what its forward pass saved, such as a max's indices, and that pass is not timed."""
    scope, (*inputs, dy) = globals(), tensors
    x = inputs[wrt]

    def forward(varied: Any) -> Any:
        return scope["forward"](*inputs[:wrt], varied, *inputs[wrt + 1 :])

    if framework == "torch":
        y = forward(x.requires_grad_())
        return lambda: scope["torch"].autograd.grad(y, x, dy, retain_graph=True)[0]
    if framework == "tensorflow":
        with scope["tf"].GradientTape(persistent=True) as tape:
            tape.watch(x)
            y = forward(x)
        return partial(tape.gradient, y, x, dy)
    pull_back = scope["jax"].jit(lambda saved, dy: saved(dy)[0])
    return partial(pull_back, scope["jax"].vjp(forward, x)[1], dy)


def _batched(call: Callable[[], Any], wait: Callable[[Any], Any], calls: int) -> tuple[Callable[[], None], int]:
    def batch() -> None:
        for _ in range(calls - 1):
            call()
        wait(call())

    return batch, calls


def _waiter(framework: str, device: str) -> Callable[[Any], Any]:
    scope = globals()
    if framework == "jax":
        return lambda result: scope["jax"].block_until_ready(result)
    if device == "cpu":
        return lambda _: None
    if framework == "torch":
        return lambda _: scope["torch"].cuda.synchronize(device)
    if framework == "tensorflow":
        return lambda _: scope["tf"].test.experimental.sync_devices()
    return lambda _: scope["cupy"].cuda.Device().synchronize()


def _prebuilt_session(operator: Callable[..., Any], tensors: list[Any], threads: int) -> Callable[[], Any]:
    """The adapter builds a model and a one-thread session at each call. Users build theirs once, so this does too."""
    import onnxruntime

    sessions, create = [], onnxruntime.InferenceSession

    def threaded(model: bytes, options: Any, providers: Any) -> Any:
        options.intra_op_num_threads = threads
        sessions.append(create(model, options, providers))
        return sessions[-1]

    with mock.patch.object(onnxruntime, "InferenceSession", threaded):
        operator(*tensors)
    (session,) = sessions
    return partial(session.run, None, {"x": tensors[0]})


def load_copy(size: int, device: str, threads: int) -> None:
    """Readies a copy of `size` bytes between arrays that exist already."""
    if device != "cpu":
        cupy = globals()["cupy"]
        source, target = cupy.ones(size, "uint8"), cupy.ones(size, "uint8")
        _loaded["copy"] = _batched(partial(cupy.copyto, target, source), _waiter("reference", device), _GPU_BATCH)
        return
    sources, targets = (np.array_split(np.ones(size, "uint8"), threads) for _ in range(2))
    pool = ThreadPoolExecutor(threads)

    def copy(target: Any, source: Any) -> None:
        for _ in range(_COPY_BATCH):
            np.copyto(target, source)

    _loaded["copy"] = (lambda: list(pool.map(copy, targets, sources))), _COPY_BATCH
