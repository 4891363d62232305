"""Each feature on a usual input and on one ten times as large: `growth.py [FEATURE]...`, by default all.

Exits 1 if the time of one grows faster than its input.
"""

import contextlib
import sys
import tempfile
from pathlib import Path

from jobs import conformance, python, tiny_cases

TIMES = 10
LEEWAY = 1.2
STACK = """
import torch

def model():
    torch.manual_seed(0)
    convolutions = (torch.nn.Conv2d(8 + n, 9 + n, 3, padding=1) for n in range({layers} // 2))
    return torch.nn.Sequential(*(layer for one in convolutions for layer in (one, torch.nn.MaxPool2d(3, 1, 1)))).eval()

if __name__ == "__main__":
    model()(torch.ones(1, 8, 16, 16))
"""
PAD = "s{0} = Shape(x{0}) r{0} = Mod(s{0}, two) p{0} = Concat <axis = 0> (one, r{0}) x{1} = Pad(x{0}, p{0})"
VERIFYING = """
import conformance, torch

def pool(x, kernel, stride):
    return torch.nn.functional.max_pool2d(torch.from_numpy(x), kernel, stride).numpy()

conformance.verify(pool, op="max_pool", cases={cases})
"""


def capture(layers: int) -> float:
    Path("stack.py").write_text(STACK.format(layers=layers))
    return conformance("capture", "--out", f"captured-{layers}.yaml", "--", sys.executable, "stack.py")


def importing(pads: int) -> float:
    """Each pad's widths are computed from the length that the one before has given."""
    nodes = " ".join(PAD.format(number, number + 1) for number in range(pads))
    graph = f"g (float[1,1,4] x0) => (x{pads}) <int64[3] two = {{1,1,2}}, int64[3] one = {{0,0,1}}> {{ {nodes} }}"
    Path("pads.onnxtxt").write_text(f'<ir_version: 8, opset_import: ["" : 18]> {graph}')
    return conformance("import", "pads.onnxtxt", "--out", f"imported-{pads}.yaml")


def compare(layers: int) -> float:
    Path("stack.py").write_text(STACK.format(layers=layers))
    return conformance("compare", "stack.py:model", "-t", "torch:route=onnx+onnxruntime", "--shape", "1,8,16,16")


def verify(cases: int) -> float:
    return python("-c", VERIFYING.format(cases=cases))


def run(cases: int) -> float:
    Path("tiny.json").write_text(tiny_cases(cases))
    return conformance("run", "tiny.json", "-t", "torch", "--out", f"run-{cases}")


def report(cases: int) -> float:
    if not Path(f"run-{cases}").exists():
        run(cases)
    return conformance("report", f"run-{cases}", "--out", "report.html")


FEATURES = {
    "capture": (capture, 20, "layers"),
    "import": (importing, 50, "computed pads"),
    "compare": (compare, 20, "layers"),
    "verify": (verify, 300, "random cases"),
    "run": (run, 1000, "tiny cases"),
    "report": (report, 1000, "tiny cases"),
}

if __name__ == "__main__":
    ratios = []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in sys.argv[1:] or FEATURES:
            timed, usual, unit = FEATURES[name]
            small, large = timed(usual), timed(TIMES * usual)
            ratios.append(large / small)
            print(f"{name}: {small:.1f} s for {usual:,} {unit}, and {large:.1f} s for {TIMES * usual:,}")
    sys.exit(max(ratios) > LEEWAY * TIMES)
