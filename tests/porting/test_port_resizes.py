"""Ports of resizes, run beside their sources at sizes that were not tried."""

import re

import numpy as np
import pytest
from porting.random_ports import FRAMEWORKS, assert_equal, port, port_all_pairs, run_code, source_code

from conformance.porting.call import pasted_case

INTERPOLATE = "torch.nn.functional.interpolate"
LAST, FIRST = [(1, 6, 8, 2), (1, 11, 5, 2)], [(1, 2, 6, 8), (1, 2, 11, 5)]


@pytest.mark.parametrize(
    ("text", "shapes", "dtype", "to", "words"),
    [
        ("tf.keras.layers.UpSampling2D(2, interpolation='bilinear')", LAST, "float32", "torch", "mode='bilinear'"),
        ("tf.image.resize(x, (9, 4), 'nearest')", LAST, "float32", "torch", "mode='nearest-exact'"),
        (f"{INTERPOLATE}(x, scale_factor=2, mode='bicubic')", FIRST, "float32", "onnxruntime", "mode='cubic'"),
        pytest.param(
            f"{INTERPOLATE}(x, (7, 9), mode='bilinear', align_corners=True)",
            *(FIRST, "float32", "tensorflow", "align_corners=True"),
            marks=pytest.mark.accept,
        ),
        pytest.param(
            f"{INTERPOLATE}(x, scale_factor=2)",
            FIRST,
            "uint8",
            "tensorflow",
            "(?i)nearest|Up",
            marks=pytest.mark.accept,
        ),
    ],
)
def test_a_resize_ports_at_all_sizes(sessions, text, shapes, dtype, to, words):
    framework, case = pasted_case(text, shapes[0], dtype)
    source = sessions(framework.name)
    found = port(framework, case, source, sessions(to))
    assert (found.verified, found.holds_for) == (True, "all")
    assert re.search(words, found.code), found.code
    for shape in shapes:
        x = np.random.default_rng(0).uniform(0, 9, shape).astype(dtype)
        assert_equal(run_code(sessions(to), found.code, x), run_code(source, source_code(source, case.call), x), shape)


@pytest.mark.accept
@pytest.mark.parametrize("source", FRAMEWORKS)
def test_random_resizes_hold_at_sizes_that_were_not_tried(source, sessions):
    tally, short = port_all_pairs(sessions, FRAMEWORKS.index(source), calls=2, sources=[source], ops=["resize"])
    print(dict(tally), *short, sep="\n")
    assert tally["at all sizes"] >= 0.75 * tally["ports"], short
    assert tally["runs at untried sizes"] >= tally["ports"]
