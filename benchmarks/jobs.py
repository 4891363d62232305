"""Timing a command from start to end, and the inputs that several benchmarks give it."""

import itertools
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
PROGRAMS = ROOT / "tests" / "models" / "programs"


def python(*arguments: str | Path, package: Path = ROOT, exits: int = 0) -> float:
    """Its seconds, with `conformance` taken from the folder `package`."""
    started, command = time.monotonic(), [sys.executable, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (package, PROGRAMS)))}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != exits:
        sys.exit(f"{' '.join(command)} exited with {done.returncode}:\n{done.stdout[-1000:]}{done.stderr[-1000:]}")
    return time.monotonic() - started


def conformance(*arguments: str | Path, package: Path = ROOT, exits: int = 0) -> float:
    return python("-m", "conformance", *arguments, package=package, exits=exits)


def tiny_cases(geometries: int, inputs: int = 1) -> str:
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
