import subprocess
import sys

import pytest
from fakes.harness import conformance

CASES = """
cases:
  - {id: "[red]window-2", op: max_pool, input: {values: [[[1, 2]]]}, params: {kernel: 2}, expect: {values: [1]}}
  - id: "[red]window"
    op: avg_pool
    input: {values: [[[1, 2, 3]]]}
    params: {kernel: 2, stride: 2, padding: 1, ceil_mode: true}
  - {id: large, op: lp_pool, input: {shape: [1, 4, 20, 20], fill: negative}, params: {kernel: 2, p: 1}}
"""


@pytest.fixture
def explain(tmp_path):
    (tmp_path / "cases.yaml").write_text(CASES)
    return lambda *arguments: conformance("explain", "cases.yaml", *arguments, cwd=tmp_path)


def test_it_shows_every_target_the_window_the_cause_and_a_script_that_needs_nothing_of_ours(explain):
    done = explain("-k", "[red]window", "-t", "onnxruntime", "-t", "paddle")
    assert done.returncode == 0, done.stderr
    shown, script = done.stdout.split("# To reproduce it:\n")
    words = " ".join(shown.split())
    assert words.startswith("Case [red]window input float32 [1, 1, 3] 1 2 3")
    assert "match output float32 [1, 1, 2] 1 2.5" in words
    assert "paddle.nn.functional.avg_pool1d(x, " in words
    assert "differs: keeps a last ceil window that starts beyond the input" in words
    assert "First differing cell: values[0, 0, 2]" in words
    assert ". 1 2 3 [.][~]" in words
    blocked = "import sys\nsys.modules['conformance'] = None\n"
    ran = subprocess.run([sys.executable, "-c", blocked + script], capture_output=True, text=True)
    assert "[[[1.0, 2.5, nan]]]" in ran.stdout, ran.stderr


def test_a_case_too_large_to_print_gets_its_first_wrong_cell_and_a_smaller_example(explain):
    shown = explain("-k", "large", "-t", "torch").stdout
    assert "input float32 [1, 4, 20, 20], too large to print" in shown
    assert shown.index("First differing cell: values[0, 0, 0, 0]") < shown.index("on a smaller input")
    assert "no absolute value" in shown


def test_of_several_matches_the_first_is_shown_and_a_failed_expectation_exits_1(explain):
    done = explain("-k", "window", "-t", "reference")
    assert done.returncode == 1
    assert "2 cases match" in done.stderr
    assert "The case's expectation fails" in done.stdout


def test_a_second_keyword_is_refused_because_one_case_is_shown(explain):
    done = explain("-k", "large", "-k", "window", "-t", "reference")
    assert done.returncode == 2
    assert "Give -k once" in done.stderr


def test_a_keyword_that_matches_nothing_exits_2(explain):
    done = explain("-k", "larg3", "-t", "reference")
    assert done.returncode == 2
    assert 'Did you mean "large"' in done.stderr
