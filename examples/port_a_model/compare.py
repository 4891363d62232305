"""Holds a ported model to what `record.py` saved. It needs only NumPy, as some frameworks cannot share a process."""

from pathlib import Path

import numpy as np


def compare(run):
    """`run(x, dy)` returns the output and the input's gradient, as NumPy arrays."""
    trials = sorted(Path().glob("trial*.npz"))
    assert trials, "run record.py first"
    for trial in map(np.load, trials):
        y, dx = run(trial["x"], trial["dy"])
        np.testing.assert_allclose(y, trial["y"], rtol=1e-4, atol=1e-6, strict=True)
        np.testing.assert_allclose(dx, trial["dx"], rtol=1e-4, atol=1e-6, strict=True)
        print(f"{trial['x'].shape}: the output and the gradient are PyTorch's")
