"""What the processor that the kernels are compiled for can do. `NUMBA_CPU_FEATURES` overrides the host's."""

from numba.core import codegen, config

_FEATURES = (codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(",")

CONVERTS_FLOAT16 = "+f16c" in _FEATURES or "+neon" in _FEATURES
VECTOR_BYTES = 64 if "+avx512bw" in _FEATURES else 32
"""Narrower registers are used in pairs."""
CACHE_LINE = 64
