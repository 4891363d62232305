"""The process that loads a framework and executes the programs sent to it.

It runs by path under any Python from 3.9, with only the standard library, NumPy and the framework. It imports once.
Where it may fork, each channel that it is handed is served by a fresh child; elsewhere it serves one channel itself.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import inspect
import itertools
import linecache
import os
import platform
import resource
import runpy
import signal
import socket
import sys
import traceback
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

wire = runpy.run_path(str(Path(__file__).with_name("wire.py")))
memory = runpy.run_path(str(Path(__file__).with_name("memory.py")))
_serial = itertools.count()


class Driver:
    """The hooks that a framework's driver file may define, as plain functions, and what happens where it does not.

    The file's globals gain `OPTIONS` (device, mode, opset) and `SCOPE`, the namespace in which programs run.
    """

    def __init__(self, start: dict[str, Any]) -> None:
        self.module = start["module"]
        self.scope: dict[str, Any] = {"__name__": "__main__"}
        if start["driver"]:
            hooks = runpy.run_path(start["driver"], {"OPTIONS": start["options"], "SCOPE": self.scope})
            vars(self).update({name: hook for name, hook in hooks.items() if name in vars(Driver) and name[0] != "_"})

    def opset(self) -> int | None:
        """The opset to use where the target names none. Called first; raise to say why the target cannot start."""
        return None

    def version(self) -> str:
        return str(getattr(sys.modules[self.module], "__version__", "unknown"))

    def devices(self) -> list[str]:
        """Such as `["cpu", "cuda:0"]`. Called after the fork."""
        return ["cpu"]

    def settings(self) -> dict[str, str]:
        """What the framework has chosen by itself that can change an answer. Called after the fork."""
        return {}

    def check_gpu(self) -> None:
        """Raises to say why this installation cannot use a GPU. Only called when the target's device is not the CPU."""

    def cuda_version(self) -> str | None:
        """The CUDA that this build was made for, such as "12.8", if that is known. Asked when it finds no GPU."""
        return None

    def device_of(self, tensor: Any) -> str:
        """Where the operator that gave this result ran. Only asked when the target's device is not the CPU."""
        return "cpu"

    def warm_up(self) -> list[str]:
        """Runs in each fresh child, after the set-up. Returns any faults of the environment that it worked round."""
        return []

    def settle(self) -> None:
        """Runs after each call, failed or not: drain late errors, drop caches."""

    def message(self, error: Exception) -> str:
        """A refusal's words, without any stack trace that the framework puts among them."""
        return str(error)

    def has(self, api: str) -> bool:
        return self._find(api) is not None

    def signature(self, api: str) -> dict[str, Any] | None:
        """`origin`, `open` (takes more keywords) and `parameters`, each a `name`, `default` and `keyword_only`.

        A default is Python source, or None for a required parameter. None altogether leaves it to `inspect`.
        """
        return None

    def infer(self, program: dict[str, Any], x: Any, symbolic: list[int]) -> list[int | None] | None:
        """The output shape that the framework declares before it runs `program["operator"]` on the array `x`.

        The axes in `symbolic` are given to it as symbols. Lengths are reported at x's sizes, or None where unknown.
        The operator's further arguments, such as weights, are the arrays in `program["others"]`.
        """
        return None

    def _find(self, api: str) -> Any:
        first, *rest = api.split(".")
        return functools.reduce(lambda owner, name: getattr(owner, name, None), rest, self.scope.get(first))


@functools.lru_cache(maxsize=256)
def compiled(source: str) -> Any:
    return compile(source, f"<program {next(_serial) % 256}>", "exec")


def execute(source: str, scope: dict[str, Any]) -> None:
    code = compiled(source)
    # Tracing compilers read a function's source back.
    linecache.cache[code.co_filename] = (len(source), None, source.splitlines(keepends=True), code.co_filename)
    exec(code, scope)


def inspected(function: Any) -> dict[str, Any] | None:
    try:
        found = inspect.signature(function.__init__ if inspect.isclass(function) else function).parameters.values()
    except (TypeError, ValueError):
        return None
    parameters = [
        {
            "name": one.name,
            "default": None if one.default is one.empty else repr(one.default),
            "keyword_only": one.kind is one.KEYWORD_ONLY,
        }
        for one in found
        if one.name != "self" and one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
    ]
    is_open = any(one.kind is one.VAR_KEYWORD for one in found)
    return {"origin": "signature", "open": is_open, "parameters": parameters} if parameters else None


def signatures(driver: Driver, request: dict[str, Any]) -> dict[str, Any]:
    present = [api for api in request["apis"] if driver.has(api)]
    found = {api: driver.signature(api) or inspected(driver._find(api)) for api in present}
    return {"signatures": found, "settings": driver.settings()}


def packed(values: Any, indices: Any, dtype: Any) -> dict[str, Any]:
    values, indices = np.asarray(values), None if indices is None else np.asarray(indices)
    if values.dtype.kind not in "biuf":
        values = values.astype("float32")
    return {"values": values, "indices": indices, "dtype": str(dtype)}


def attempt(driver: Driver, program: dict[str, Any], inputs: dict[str, Any]) -> dict[str, Any]:
    try:
        copies = {name: a.copy() if a.nbytes <= wire["MAPPED_BYTES"] else a for name, a in inputs.items()}
        values, indices, dtype, *forward = program["run"](**copies)
        answer = packed(values, indices, dtype)
        return {**answer, "forward": packed(*forward[0])} if forward else answer
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        if isinstance(error, NameError) and frames[-1].filename.startswith("<program"):
            raise
        is_backward = "run_forward" in program and all(frame.name != "run_forward" for frame in frames)
        return {
            "error": f"{type(error).__name__}: {driver.message(error)}",
            "raised": type(error).__name__,
            "in_backward_pass": is_backward,
            # The program's own `run` raises this where the framework's `gradient` gives None.
            "lacks_gradient": is_backward and isinstance(error, NotImplementedError) and len(frames) == 2,
        }
    finally:
        with contextlib.suppress(Exception):
            driver.settle()


def identical(one: dict[str, Any], other: dict[str, Any]) -> bool:
    def same(a: Any, b: Any) -> bool:
        if not isinstance(a, np.ndarray) or not isinstance(b, np.ndarray):
            return type(a) is type(b) and a == b
        if a.nbytes <= wire["MAPPED_BYTES"]:
            return (a.dtype, a.shape, a.tobytes()) == (b.dtype, b.shape, b.tobytes())
        return a.dtype == b.dtype and np.array_equal(a.view(f"u{a.itemsize}"), b.view(f"u{a.itemsize}"))

    return one.keys() == other.keys() and all(same(one[key], other[key]) for key in one if key != "forward")


def noting_device(driver: Driver, program: dict[str, Any], places: set[str]) -> Callable[..., Any]:
    """The program's operator, which now adds where it ran to `places`."""
    operator, to_array = program["operator"], program["to_array"]

    def run(*tensors: Any) -> Any:
        result = operator(*tensors)
        if result is not None:
            values = result[0] if isinstance(result, (tuple, list)) else result
            place = driver.device_of(values)
            # A pad of no cells needs no kernel. MindSpore then hands back x or dy, which it never moved to the device.
            handed_back = (np.array_equal(to_array(values), to_array(given), equal_nan=True) for given in tensors)
            if place != "cpu" or not any(handed_back):
                places.add(place)
        return result

    return run


class InputProbe:
    """Stands between a program and its operator, to watch the tensors that it is given or to put guards around them."""

    def __init__(self, driver: Driver, program: dict[str, Any], inputs: dict[str, Any]) -> None:
        self.driver, self.program, self.inputs = driver, program, inputs
        self.operator = program["operator"]
        self.modified = False
        self.others: list[Any] = []
        """The arrays after x that the watched operator was given, so with its weights in its own order."""

    def watched(self) -> dict[str, Any]:
        """An attempt that sets `modified` if an input is not the same afterwards."""

        def operator(*tensors: Any) -> Any:
            before, self.others = self._read(tensors)
            result = self.operator(*tensors)
            self.modified = bool(before) and self._read(tensors)[0] != before
            return result

        return self._through(operator)

    def guarded(self, guard: int) -> dict[str, Any]:
        """An attempt on inputs that lie among guard values."""
        arrays: list[Any] = []  # A tensor on borrowed memory need not keep it alive.

        def operator(*tensors: Any) -> Any:
            arrays.extend(memory["guarded"](self.program["to_array"](tensor), guard) for tensor in tensors)
            return self.operator(*map(self.program["to_shared_tensor"], arrays))

        answer = self._through(operator)
        # An older version may be unable to share memory, which is no fault of the call.
        return attempt(self.driver, self.program, self.inputs) if "error" in answer else answer

    def _read(self, tensors: tuple[Any, ...]) -> tuple[list[int], list[Any]]:
        """A checksum of each, and the arrays after x. Both are empty if the tensors cannot be read."""
        try:
            arrays = [np.ascontiguousarray(self.program["to_array"](tensor)) for tensor in tensors]
            return [zlib.crc32(array.data) for array in arrays], arrays[1:]
        except Exception:  # A plug-in's `to_numpy` may take only results.
            return [], []

    def _through(self, operator: Callable[..., Any]) -> dict[str, Any]:
        self.program["operator"] = operator
        try:
            return attempt(self.driver, self.program, self.inputs)
        finally:
            self.program["operator"] = self.operator


def attempts(probe: InputProbe, request: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The first is watched, and the last is guarded and finds memory littered, if the request says so."""
    answer: dict[str, Any] = {}
    for number in range(1, request["repeats"] + 1):
        probing = number == request["repeats"] and "error" not in answer
        with memory["littered"](request["litter"]) if probing and request["litter"] else contextlib.nullcontext():
            if probing and request["guard"] is not None:
                answer = probe.guarded(request["guard"])
            elif request["watch_input"] and number == 1:
                answer = probe.watched()
            else:
                answer = attempt(probe.driver, probe.program, probe.inputs)
        yield answer
        if probe.modified and any(array.nbytes > wire["MAPPED_BYTES"] for array in probe.inputs.values()):
            return  # So large an input is not copied for each attempt, and is now spoilt.


@functools.lru_cache(maxsize=64)
def defined(driver: Driver, source: str, conversions: str) -> tuple[dict[str, Any], Callable[..., Any]]:
    """A program's names, and its operator. They are kept, so that a traced operator is not compiled for each probe."""
    program = dict(driver.scope)
    execute(source, program)
    execute(conversions, program)
    return program, program["operator"]


def forward(driver: Driver, request: dict[str, Any]) -> dict[str, Any]:
    (program, operator), inputs = defined(driver, request["source"], request["conversions"]), request["inputs"]
    program["operator"] = operator
    places: set[str] = set()
    if request["watch_device"]:
        program["operator"] = noting_device(driver, program, places)
    probe = InputProbe(driver, program, inputs)
    each = attempts(probe, request)
    first = next(each)
    # One departure is enough, and a call that has begun to drift may go on to hang, as MindSpore's crops do.
    answers = [first, *itertools.islice((answer for answer in each if not identical(first, answer)), 1)]
    reply: dict[str, Any] = {"answers": answers, "modified": probe.modified}
    if request["symbolic"] is not None and "error" not in answers[0]:
        program["others"] = probe.others
        reply["inferred"] = driver.infer(program, inputs["x"], request["symbolic"])
    return {**reply, "devices": sorted(places), "peak_bytes": peak_bytes()}


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def evaluate(driver: Driver, request: dict[str, Any]) -> dict[str, Any]:
    program = dict(driver.scope)
    execute(request["source"], program)
    return {"value": program["main"](**request["arguments"]), "peak_bytes": peak_bytes()}


def newest_cuda() -> int:
    """The newest that NVIDIA's driver can run, such as 12040 for 12.4. It is 0 where there is no driver."""
    version = ctypes.c_int()
    with contextlib.suppress(OSError):
        ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version))
    return version.value


def without_gpu(driver: Driver, devices: list[str], words: str) -> dict[str, Any]:
    built_for = None
    with contextlib.suppress(Exception):
        built_for = driver.cuda_version()
    return {"no_gpu": {"devices": devices, "words": words, "built_for": built_for, "newest_cuda": newest_cuda()}}


def prepare(driver: Driver, request: dict[str, Any]) -> dict[str, Any]:
    wanted = request["device"]
    if wanted != "cpu":
        try:
            driver.check_gpu()
        except Exception as error:
            return without_gpu(driver, ["cpu"], str(error) or type(error).__name__)
    devices = driver.devices()
    if wanted not in devices and f"{wanted}:0" not in devices:
        return without_gpu(driver, devices, "")
    execute(request["source"], driver.scope)
    # A framework's own handler may take a second to print a stack trace that nobody reads.
    for fatal in (signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE, signal.SIGBUS, signal.SIGILL):
        signal.signal(fatal, signal.SIG_DFL)
    return {"devices": devices, "faults": driver.warm_up()}


def serve(driver: Driver, channel: Any) -> None:
    handlers = {handler.__name__: handler for handler in (prepare, signatures, forward, evaluate)}
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            request = channel.receive()
            try:
                channel.send(handlers[request["do"]](driver, request))
            except Exception:
                channel.send({"fault": traceback.format_exc()})


def opened(descriptor: int, **settings: bool) -> Any:
    os.set_inheritable(descriptor, False)
    return wire["Channel"](socket.socket(fileno=descriptor), sys.argv[2], **settings)


def main() -> None:
    control = opened(int(sys.argv[1]), carries_sockets=True)
    send, receive = control.send, control.receive
    start = receive()
    try:
        if start["protocol"] != wire["PROTOCOL"]:
            raise RuntimeError(f"the worker speaks protocol {wire['PROTOCOL']}, not {start['protocol']}")
        driver = Driver(start)
        send({"opset": driver.opset()})
        execute(receive()["source"], driver.scope)
        send({"version": driver.version(), "numpy": np.__version__, "python": platform.python_version()})
    except Exception as error:
        send({"fault": f"{type(error).__name__}: {error}"})
        receive()
    while True:
        _, descriptors, _, _ = socket.recv_fds(control.socket, 1, 1)
        if not descriptors:
            return
        channel = opened(descriptors[0])
        child = os.fork() if start["forks"] else 0
        if child == 0:
            control.close()
            try:
                serve(driver, channel)
            finally:
                os._exit(0)
        channel.close()
        receive()
        # A child that has died already keeps the status that it died with.
        os.kill(child, signal.SIGKILL)
        send({"status": os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])})


if __name__ == "__main__":
    main()
