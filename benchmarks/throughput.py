"""Whole commands, beside the same ones of an earlier revision: `throughput.py REVISION [JOB]...`, by default all."""

import contextlib
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from jobs import ROOT, conformance, python, tiny_cases

TINY_CASES = 5000
IMPORTS = ("tensorflow", "mindspore", "paddle", "torch", "jax, flax.linen, flax.nnx", "tvm.relax", "onnxruntime")
RESNET = "import torch, real_nets; real_nets.resnet18()(torch.ones(1, 3, 224, 224))"
SPOILING = """
import torch.nn.functional as F

for name in ("conv2d", "max_pool2d", "adaptive_avg_pool2d"):
    setattr(F, name, lambda *args, right=getattr(F, name), **keywords: right(*args, **keywords) * 1.01)
"""


def beside(name: str, earlier: Path, job: Callable[[Path], float]) -> float:
    """`job` is given the folder that holds the package."""
    before, now = job(earlier), job(ROOT)
    print(f"{name}: {now:.1f} s, which is {now / before:.2f} of the earlier {before:.1f} s")
    return now


def library(earlier: Path) -> None:
    beside("Its built-in cases", earlier, lambda package: conformance("run", earlier / "cases", package=package))


def tiny(earlier: Path) -> None:
    Path("tiny.json").write_text(tiny_cases(TINY_CASES))
    name = f"{TINY_CASES:,} tiny cases of distinct geometries, on PyTorch"
    beside(name, earlier, lambda package: conformance("run", "tiny.json", "-t", "torch", package=package))


def port(earlier: Path) -> None:
    python("-c", "import keras; keras.applications.MobileNetV2(weights=None).save('mobilenet.keras')")
    conformance("import", "mobilenet.keras", "--out", "mobilenet.yaml", package=earlier)
    command = "port", "mobilenet.yaml", "--to", "torch"
    beside("Porting MobileNetV2 from Keras to PyTorch", earlier, lambda package: conformance(*command, package=package))
    command = "port", "torch.nn.Conv2d(32, 64, 3, padding=1, groups=4)", "--shape", "1,32,28,28", "--to", "keras"
    beside("Porting a grouped convolution to Keras", earlier, lambda package: conformance(*command, package=package))


def starting(earlier: Path) -> None:
    print(f"The slowest import: {max(python('-c', f'import {modules}') for modules in IMPORTS):.1f} s")
    for command in (["map", "tf.nn.max_pool2d", "mindspore.nn.MaxPool2d"], ["doctor"]):
        beside(" ".join(command), earlier, lambda package, own=command: conformance(*own, package=package))


def gate(_: Path) -> None:
    """The failing one runs on a PyTorch whose every layer is off by a hundredth."""
    conformance("capture", "--out", "resnet.yaml", "--", sys.executable, "-c", RESNET)
    Path("sitecustomize.py").write_text(SPOILING)
    Path("spoilt").write_text(f'#!/bin/sh\nPYTHONPATH="{Path.cwd()}" exec "{sys.executable}" "$@"\n')
    Path("spoilt").chmod(0o755)
    conformance("baseline", "resnet.yaml", "--baseline", "baseline.json", "-t", "torch")
    passing = conformance("check", "resnet.yaml", "--baseline", "baseline.json", "-t", "torch")
    failing = conformance("check", "resnet.yaml", "--baseline", "baseline.json", "-t", "torch:python=./spoilt", exits=1)
    print(f"A gate that fails on all of ResNet-18: {failing:.1f} s, {failing / passing:.1f} times a passing one")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (tiny, port, starting, gate, library)}
    revision, *names = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        checkout = Path(folder, "earlier")
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, checkout], check=True)
        subprocess.run(["git", "-C", checkout, "checkout", "--quiet", revision], check=True)
        python("-m", "compileall", checkout / "conformance", ROOT / "conformance")
        # Each version compiles its kernels once, and that is not what is timed.
        Path("few.json").write_text(tiny_cases(20))
        for package in (checkout, ROOT):
            conformance("run", "few.json", "-t", "reference", package=package)
        for name in names or jobs:
            jobs[name](checkout)
