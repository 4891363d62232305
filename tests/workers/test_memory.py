import numpy as np
import pytest

from conformance.workers.memory import guarded


@pytest.mark.parametrize("shape", [(2, 3), (1, 0, 1)])
@pytest.mark.parametrize("dtype", ["int8", "float32", "float64"])
def test_a_guarded_copy_is_aligned_and_has_guards_on_both_sides(shape, dtype):
    x = np.ones(shape, dtype)
    inside = guarded(x, 77)
    np.testing.assert_array_equal(inside, x, strict=True)
    assert inside.ctypes.data % 64 == 0
    start = (inside.ctypes.data - inside.base.ctypes.data) // x.itemsize
    assert start > 0
    assert inside.base[[start - 1, start + x.size]].tolist() == [77, 77]
