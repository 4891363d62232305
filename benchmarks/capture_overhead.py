"""What `conformance capture` adds to a PyTorch call that it has seen before.

One process, under `capture`, times each call with the recorder and without it, in turns.
"""

import statistics
import subprocess
import sys
import tempfile
import timeit

CALLS, TURNS = 2000, 15


def measure() -> None:
    import torch
    from _conformance_capture.stand_in import original_of, thread

    torch.set_num_threads(1)
    x, functional = torch.ones(1, 1, 4, 4), torch.nn.functional
    calls = {
        "F.avg_pool2d": (functional.avg_pool2d, x, 2),
        "F.pad": (functional.pad, x, (1, 1, 1, 1)),
        "nn.MaxPool2d": (torch.nn.MaxPool2d.forward, torch.nn.MaxPool2d(2), x),
        "nn.Conv2d": (torch.nn.Conv2d.forward, torch.nn.Conv2d(1, 1, 3), x),
    }

    def microseconds(function, arguments, *, recording: bool) -> float:
        thread.covered = not recording  # Or the functions inside a layer would be recorded in its place.
        return timeit.timeit(lambda: function(*arguments), number=CALLS) / CALLS * 1e6

    for name, (function, *arguments) in calls.items():
        original = original_of(function)
        turns = [
            (microseconds(original, arguments, recording=False), microseconds(function, arguments, recording=True))
            for _ in range(TURNS)
        ]
        alone, recorded = map(statistics.median, zip(*turns, strict=True))
        print(f"{name:<14}{alone:6.1f} us alone, {recorded - alone:4.1f} us more under capture")


if __name__ == "__main__":
    if sys.argv[1:] == ["measure"]:
        measure()
    else:
        with tempfile.TemporaryDirectory() as folder:
            capture = [sys.executable, "-m", "conformance", "capture", "--out", f"{folder}/layers.yaml", "--"]
            sys.exit(subprocess.call([*capture, sys.executable, __file__, "measure"]))
