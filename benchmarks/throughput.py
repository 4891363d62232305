"""How long the built-in cases take on every installed framework, how large workers grow, and the rate on tiny cases."""

import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import yaml


def timed_run(*arguments: str) -> tuple[float, float]:
    """Seconds for `conformance run`, and the largest resident size of any of its workers, in GiB."""
    started, largest = time.monotonic(), 0
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "conformance", "run", "--out", out, *arguments]
        run = psutil.Popen(command, stdout=subprocess.DEVNULL)
        while run.poll() is None:
            try:
                largest = max([largest, *(child.memory_info().rss for child in run.children(recursive=True))])
                run.wait(0.5)
            except (psutil.NoSuchProcess, psutil.TimeoutExpired):
                continue
    if run.returncode:
        sys.exit(f"{' '.join(command)} exited with {run.returncode}")
    return time.monotonic() - started, largest / 2**30


def tiny_cases(count: int) -> str:
    """No two alike."""
    options = itertools.product(range(1000), ("max_pool", "avg_pool"), range(4, 10), (2, 3), (1, 2), (0, 1))
    cases = [
        {
            "id": str(number),
            "op": op,
            "input": {"shape": [1, 2, size, 5], "seed": seed},
            "params": {"kernel": kernel, "stride": stride, "padding": padding},
        }
        for number, (seed, op, size, kernel, stride, padding) in zip(range(count), options, strict=False)
    ]
    return yaml.safe_dump(cases)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path, count = Path(folder, "tiny.yaml"), 20_000
        path.write_text(tiny_cases(count))
        seconds, _ = timed_run(str(path), "-t", "torch")
        print(f"{count:,} tiny cases on the reference and torch: {count / seconds:.0f} a second, from start to report")
    if "--tiny" not in sys.argv:
        seconds, largest = timed_run()
        print(f"The built-in cases on every framework: {seconds:.0f} s; the largest worker took {largest:.1f} GiB")


if __name__ == "__main__":
    main()
