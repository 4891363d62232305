"""The operators as they are defined, on NumPy arrays or, with the `cuda` extra, on CuPy arrays."""

from conformance.reference.functions import (
    adaptive_avg_pool,
    adaptive_max_pool,
    avg_pool,
    conv,
    conv_transpose,
    lp_pool,
    max_pool,
    max_unpool,
    pad,
    quantized,
    resize,
    vjp,
)

__all__ = [
    "adaptive_avg_pool",
    "adaptive_max_pool",
    "avg_pool",
    "conv",
    "conv_transpose",
    "lp_pool",
    "max_pool",
    "max_unpool",
    "pad",
    "quantized",
    "resize",
    "vjp",
]
