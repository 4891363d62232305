"""Whole runs, from start to report: `throughput.py [tiny] [scale] [library]`, by default all three."""

import contextlib
import itertools
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil


class Run(NamedTuple):
    seconds: float
    main_gib: float
    worker_gib: float
    """The largest resident sizes seen."""


def timed_run(*arguments: str) -> Run:
    started, main, worker = time.monotonic(), 0, 0
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "conformance", "run", "--out", out, *arguments]
        run = psutil.Popen(command, stdout=subprocess.DEVNULL)
        while run.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                main = max(main, run.memory_info().rss)
                worker = max([worker, *(child.memory_info().rss for child in run.children(recursive=True))])
            time.sleep(0.2)
        seconds = time.monotonic() - started
    if run.returncode:
        sys.exit(f"{' '.join(command)} exited with {run.returncode}")
    return Run(seconds, main / 2**30, worker / 2**30)


def tiny_cases(geometries: int, inputs: int) -> str:
    sizes, kernels, strides = range(4, 14), ([2, 2], [2, 3], [3, 2], [3, 3]), (1, 2, 3, [1, 2], [2, 1], [1, 3], [3, 1])
    every = list(itertools.product(("max_pool", "avg_pool"), sizes, sizes, kernels, strides, (0, 1), (False, True)))
    chosen = random.Random(0).sample(every, geometries)
    cases = [
        {
            "id": str(number),
            "op": op,
            "input": {"shape": [1, 1, height, width], "seed": number},
            "params": {"kernel": kernel, "stride": stride, "padding": padding, "ceil_mode": ceil_mode},
        }
        for number, (op, height, width, kernel, stride, padding, ceil_mode) in enumerate(chosen * inputs)
    ]
    return json.dumps(cases)


def tiny_run(count: int, geometries: int) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tiny.json")
        path.write_text(tiny_cases(geometries, count // geometries))
        run = timed_run(str(path), "-t", "torch")
    print(f"{count:,} tiny cases of {geometries:,} geometries, reference and torch: {count / run.seconds:.0f} a second")
    return run


def tiny() -> None:
    for geometries in (100, 20_000):
        tiny_run(20_000, geometries)


def scale() -> None:
    small, large = tiny_run(10_000, 100), tiny_run(100_000, 100)
    print(f"Ten times the cases: {large.seconds / small.seconds:.1f} times the time, and {large.main_gib:.1f} GiB")


def library() -> None:
    run = timed_run()
    print(f"The built-in cases on every framework: {run.seconds:.0f} s, and {run.worker_gib:.1f} GiB in one worker")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (tiny, scale, library)}
    for name in sys.argv[1:] or parts:
        parts[name]()
