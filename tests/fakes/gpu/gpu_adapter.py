"""Declares `gpulib`. With this folder on PYTHONPATH it is the framework `fakegpu`."""

from pathlib import Path

from conformance.adapters import Api, Dialect, Framework, Input, PerAxis, Spelling, Widths

WINDOW = {"x": Input(), "kernel": PerAxis("kernel", forms=("int",)), "stride": PerAxis("stride", forms=("int",))}
FRAMEWORK = Framework(
    "fakegpu",
    [
        Api("gpulib.max_pool1d", "max_pool", WINDOW, spatial=1),
        Api("gpulib.pad", "pad", {"x": Input(), "pads": Widths("pads", [Spelling("pairs", "all")])}),
    ],
    lambda options: Dialect("import gpulib"),
    module="gpulib",
    devices=("cpu", "cuda"),
    driver=Path(__file__).with_name("gpulib.py"),
)
