import subprocess
import sys

import pytest
from fakes.harness import records, run

MEASURED = """
import resource, sys
from conformance.cli import main
main(sys.argv[1:], standalone_mode=False)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)
"""


def test_a_large_case_is_explained_on_a_corner_and_shrunk(tmp_path):
    case = "{id: a, op: max_pool, input: {shape: [64, 20000, 5]}, params: {kernel: 2, padding: 1, ceil_mode: true}}"
    _, results = run(tmp_path, case, "-tright=fake", "-twrong=fake:mode=keeps_window")
    assert results["a", "right"]["verdict"] == "match"
    assert results["a", "wrong"]["causes"] == ["ceil_keeps_empty_window", "max_starts_finite"]
    assert len(records(tmp_path / "out", "finding")[0]["example"]["input"]["values"]) <= 2


@pytest.mark.accept
@pytest.mark.parametrize("call", ["avg_pool2d(x, 3, 1, 1)", "lp_pool2d(x, 1, 2)", "pad(x, (1, 1, 1, 1), 'reflect')"])
def test_a_gibibyte_of_input_needs_under_four_in_the_main_process(tmp_path, call):
    (tmp_path / "case.yaml").write_text(
        f'{{id: a, call: "torch.nn.functional.{call}", input: {{shape: [4, 64, 1024, 1024]}}}}'
    )
    arguments = ["run", "case.yaml", "-ttorch", "--out", "out", "--timeout", "600"]
    printed = subprocess.check_output([sys.executable, "-c", MEASURED, *arguments], cwd=tmp_path, text=True)
    assert int(printed.split()[-1]) < 4 << 30
    (result,) = [result for result in records(tmp_path / "out", "result") if result["target"] == "torch"]
    assert (result["verdict"], result["causes"]) == (("differs", ["lp_without_abs"]) if "lp" in call else ("match", []))
