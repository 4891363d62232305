"""Timing inside a worker. The text of this file is sent there, followed by the definition of `run` and `operator`."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any
from unittest import mock

import numpy as np

_WARM_UP_RUNS, _MIN_RUNS = 2, 3
_GPU_BATCH = 10
"""Calls between waits for a GPU, which hides the cost of a launch."""


def main(task: str, **arguments: Any) -> Any:
    return _time_copy(**arguments) if task == "copy" else _time_operator(**arguments)


def _best_time(call: Callable[[], Any], wait: Callable[[Any], Any], device: str, seconds: float) -> float:
    batch = 1 if device == "cpu" else _GPU_BATCH
    times: list[float] = []
    while len(times) < _WARM_UP_RUNS + _MIN_RUNS or sum(times[_WARM_UP_RUNS:]) < seconds:
        start = time.perf_counter()
        for _ in range(batch - 1):
            call()
        wait(call())
        times.append(time.perf_counter() - start)
    return min(times[_WARM_UP_RUNS:]) / batch


def _time_operator(framework: str, x: Any, device: str, threads: int, seconds: float) -> dict[str, Any]:
    program, tensors = globals(), []
    operator = program["operator"]

    def keeping_input(tensor: Any) -> Any:
        tensors.append(tensor)
        return operator(tensor)

    # The input arrives as a mapped file, whose small pages would slow whichever framework reads it in place.
    x = np.array(x)
    program["operator"] = keeping_input
    try:
        values, indices, _ = program["run"](x)
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}
    call = _prebuilt_session(operator, x, threads) if framework == "onnxruntime" else partial(operator, tensors[0])
    best = _best_time(call, _waiter(framework, device), device, seconds)
    return {"seconds": best, "values": np.asarray(values), "indices": None if indices is None else np.asarray(indices)}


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


def _prebuilt_session(operator: Callable[[Any], Any], x: Any, threads: int) -> Callable[[], Any]:
    """The adapter builds a model and a one-thread session at each call. Users build theirs once, so this does too."""
    import onnxruntime

    sessions, create = [], onnxruntime.InferenceSession

    def threaded(model: bytes, options: Any, providers: Any) -> Any:
        options.intra_op_num_threads = threads
        sessions.append(create(model, options, providers))
        return sessions[-1]

    with mock.patch.object(onnxruntime, "InferenceSession", threaded):
        operator(x)
    (session,) = sessions
    return partial(session.run, None, {"x": x})


def _time_copy(size: int, device: str, threads: int, seconds: float) -> float:
    """The time to copy `size` bytes between arrays that exist already."""
    if device != "cpu":
        cupy = globals()["cupy"]
        source, target = cupy.ones(size, "uint8"), cupy.ones(size, "uint8")
        return _best_time(partial(cupy.copyto, target, source), _waiter("reference", device), device, seconds)
    sources, targets = (np.array_split(np.ones(size, "uint8"), threads) for _ in range(2))
    with ThreadPoolExecutor(threads) as pool:
        return _best_time(lambda: pool.map(np.copyto, targets, sources), wait=list, device=device, seconds=seconds)
