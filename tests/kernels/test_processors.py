"""The vector kernels for other processors than the one that runs the tests."""

import os
import platform
import re
import subprocess
import sys
from pathlib import Path

import pytest

ASSEMBLY = """
from conformance.kernels.cpu import fast, fast_backward
from conformance.operators import resolve

for op, layout, plan in [
    ("max_pool", "channels_first", fast.plan),
    ("avg_pool", "channels_last", fast.plan),
    ("max_pool", "channels_last", fast_backward.plan),
]:
    pool = resolve(op, {"kernel": 3, "stride": 2}, 4, layout)
    kernel = plan(pool.operator.forward.task(pool, (8, 64, 64, 64), "float32", frozenset())).kernel
    print(kernel.inspect_asm(kernel.signatures[0]), "\\f")
"""


def python(source, cache, **environment):
    environment = os.environ | environment | {"NUMBA_CACHE_DIR": str(cache)}
    done = subprocess.run([sys.executable, "-c", source], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.skipif(platform.machine() != "x86_64", reason="Numba compiles for its own architecture")
@pytest.mark.parametrize(
    ("name", "features", "register"),
    [("haswell", "+avx2,+fma,+f16c", "ymm"), ("icelake-server", "+avx512f,+avx512bw,+f16c", "zmm")],
)
def test_the_kernels_compute_in_the_widest_registers_and_never_divide_a_vector(name, features, register, tmp_path):
    maximum, average, backward, _ = python(ASSEMBLY, tmp_path, NUMBA_CPU_NAME=name, NUMBA_CPU_FEATURES=features).split(
        "\f"
    )
    assert re.search(rf"vmaxps\s.*%{register}", maximum)
    assert re.search(rf"vaddpd\s.*%{register}", average)
    assert "vdivpd" not in average
    assert re.search(rf"vaddps\s.*%{register}", backward)


@pytest.mark.accept
def test_the_kernels_are_right_at_the_other_vector_width_and_without_float16_instructions(tmp_path):
    files = [
        str(Path(__file__).with_name(name)) for name in ("test_fast.py", "test_fast_backward.py", "test_large_tasks.py")
    ]
    # LLVM fits vectors of any width to this processor's registers.
    source = f"""
import pytest
from conformance.kernels.cpu import processor
processor.VECTOR_BYTES, processor.CONVERTS_FLOAT16 = 96 - processor.VECTOR_BYTES, False
raise SystemExit(pytest.main(["-q", *{files!r}]))
"""
    python(source, tmp_path)
