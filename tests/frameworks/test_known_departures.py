"""`Framework.conventions`, which keeps `port` from verifying a call of a framework that it cannot run."""

import pytest

from conformance.operators import CONVENTIONS
from conformance.porting.call import pasted_case
from conformance.porting.model import Wishes, port_case
from conformance.porting.sessions import PortSessions
from conformance.programs import catalog
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target

FRAMEWORKS = ["torch", "tensorflow", "mindspore", "paddle", "jax", "tvm", "onnxruntime"]


def test_every_convention_that_changes_finite_answers_is_declared_by_a_framework():
    def counts(known):
        return not (known.is_slip or known.excuse or known.non_finite or known.of_grids or known.narrows_sums)

    wanted = {name for name, known in CONVENTIONS.items() if known.of != "gradient" and counts(known)}
    declared = {name for framework in FRAMEWORKS for name in catalog.framework(framework).conventions}
    # APIs that recompute a scale document it, so their declarations say so.
    assert declared == wanted - {"scale_from_sizes"}


@pytest.fixture(scope="module")
def target():
    with session_for(parse_target("onnxruntime")) as started:
        yield started


@pytest.mark.parametrize(
    ("call", "shape", "weights"),
    [
        # JAX gives 4 cells, where the definition has 3.
        ("jax.lax.conv_transpose(x, w, (2,), 'VALID')", (1, 2, 1), (1, 1, 1)),
        # JAX takes the cell before an edge.
        ("jax.image.resize(x, (1, 25, 1), 'nearest')", (1, 10, 1), None),
        # PyTorch gives the first row twice.
        ("torch.nn.functional.interpolate(x, (2, 1), mode='bilinear', antialias=True)", (1, 1, 4, 2), None),
        # Paddle gives [1, 6, 2, 1], and not [1, 4, 6, 1].
        (
            "paddle.nn.functional.interpolate(x, scale_factor=2, data_format='NHWC', recompute_scale_factor=True)",
            (1, 2, 3, 1),
            None,
        ),
        # MindSpore gives the first cell, and not the middle.
        ("mindspore.ops.interpolate(x, size=1, mode='linear')", (1, 1, 2), None),
    ],
)
def test_a_call_on_which_a_missing_framework_departs_is_not_verified(target, call, shape, weights):
    _, case = pasted_case(call, shape, "float32", weights=weights)
    found = port_case(case, PortSessions({}, target, {}), Wishes()).port
    assert not found.verified
    assert "would change the answer at" in found.reason
