"""How long the built-in cases take on every installed framework, how large workers grow, and the rate on tiny cases."""

import itertools
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil


def timed_run(*arguments: str) -> tuple[float, float]:
    """Seconds for `conformance run`, and the largest resident size of any of its workers, in GiB."""
    started, largest = time.monotonic(), 0
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "conformance", "run", "--out", out, *arguments]
        run = psutil.Popen(command, stdout=subprocess.DEVNULL)
        while run.poll() is None:
            try:
                largest = max([largest, *(child.memory_info().rss for child in run.children(recursive=True))])
                time.sleep(0.25)
            except psutil.NoSuchProcess:
                continue
    if run.returncode:
        sys.exit(f"{' '.join(command)} exited with {run.returncode}")
    return time.monotonic() - started, largest / 2**30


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


def main() -> None:
    for geometries, inputs in ((100, 200), (20_000, 1)):
        with tempfile.TemporaryDirectory() as folder:
            path, count = Path(folder, "tiny.json"), geometries * inputs
            path.write_text(tiny_cases(geometries, inputs))
            seconds, _ = timed_run(str(path), "-t", "torch")
        print(f"{count:,} tiny cases of {geometries:,} geometries, reference and torch: {count / seconds:.0f} a second")
    if "--tiny" not in sys.argv:
        seconds, largest = timed_run()
        print(f"The built-in cases on every framework: {seconds:.0f} s; the largest worker took {largest:.1f} GiB")


if __name__ == "__main__":
    main()
