"""APIs that do one job. Each has a fault that a sweep could miss, or could take for another's."""

import numpy as np

from conformance import reference

__version__ = "1.0"
reference.max_pool(np.ones((1, 1, 1), "float32"), kernel=1)


def _pool(x, kernel, stride, padding=0, ceil_mode=False):
    return reference.max_pool(x, kernel=kernel, stride=stride, padding=padding, ceil_mode=ceil_mode)


def doubles(x, **params):
    return _pool(x, **params) * (2 if params.get("ceil_mode") else 1)


def doubles_too(x, **params):
    return doubles(x, **params)


def triples(x, **params):
    return _pool(x, **params) * (3 if params.get("ceil_mode") else 1)


def misreads_a_number(x, **params):
    return _pool(x, **params) + np.float32(0.5 if isinstance(params["stride"], int) else 0)


def pad(x, pads, mode="constant", value=0):
    """Only a constant pad should use the value."""
    return reference.pad(x, pads=pads, mode=mode, value=value) + np.float32(value if mode == "edge" else 0)
