from conformance.judge.routed import judge_for
from conformance.porting.call import pasted_case
from conformance.programs.program import Program
from conformance.sweep.siblings import shows_the_same
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target


def test_apis_share_a_fault_in_a_call_that_we_would_never_write():
    """Paddle's `area` is an adaptive average that drops the `data_format`, in the functions and the layer alike."""
    call = "paddle.nn.functional.interpolate(x, size=[1, 1], mode='area', data_format='NHWC')"
    _, case = pasted_case(call, (1, 1, 1, 2), "float32")
    with session_for(parse_target("paddle")) as session:
        judge = judge_for(session)
        found = judge.judge(case, Program.of(case.call, case.operation))
        assert found.verdict == "differs"
        others = "functional.upsample", "Upsample", "functional.adaptive_avg_pool2d", "functional.pad"
        shared = [shows_the_same(judge, f"paddle.nn.{name}", case, found) for name in others]
    assert shared == [True, True, False, None]
