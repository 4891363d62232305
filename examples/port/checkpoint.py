"""Stands in for a file of trained weights, so that the example needs no download. Names and shapes are Keras's."""

import zlib

import numpy as np


def stored(name, shape):
    """Such as `stored("Conv1/kernel", (3, 3, 3, 32))`."""
    random = np.random.default_rng(zlib.crc32(name.encode()))
    if name.endswith("kernel"):
        inputs = np.prod(shape[:2] if "depthwise" in name else shape[:-1])
        return (random.standard_normal(shape) * np.sqrt(1.5 / inputs)).astype("float32")
    if name.endswith(("gamma", "variance")):
        return random.uniform(0.6, 1.4, shape).astype("float32")
    return (0.2 * random.standard_normal(shape)).astype("float32")
