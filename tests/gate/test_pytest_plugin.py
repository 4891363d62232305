import re
import subprocess
import sys

import pytest
from fakes.harness import conformance, environment

CASES = """
- {id: stem, op: max_pool, input: {shape: [1, 2, 9]}, params: {kernel: 3, stride: 2}}
- {id: tail, op: max_pool, input: {values: [[[1, 2, 3]]]}, params: {kernel: 2, stride: 2, padding: 1, ceil_mode: true}}
- {id: frame, op: pad, input: {shape: [3]}, params: {pads: [[1, 1]]}}
"""


def run_pytest(folder, *arguments, fault="none"):
    command = [sys.executable, "-m", "pytest", "-v", *arguments]
    done = subprocess.run(command, cwd=folder, env=environment(FAKE_FAULT=fault), capture_output=True, text=True)
    return done, dict(re.findall(r"::(\S+) ([A-Z]+)\b", done.stdout))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "cases").mkdir()
    (tmp_path / "cases/layers.yaml").write_text(CASES)
    (tmp_path / "pyproject.toml").write_text('[tool.conformance]\ntargets = ["fake"]\n')
    return tmp_path


def test_unasked_it_collects_nothing_and_imports_nothing_heavy(folder):
    (folder / "test_own.py").write_text(
        "import sys\n"
        "def test_light():\n"
        "    loaded = {name for name in sys.modules if name.startswith('conformance')}\n"
        "    assert loaded == {'conformance', 'conformance.pytest_plugin'}\n"
    )
    assert run_pytest(folder, ".")[1] == {"test_light": "PASSED"}


def test_there_is_a_test_for_each_case_and_target(folder):
    targets = ("--conformance-target=fake", "--conformance-target=bad=fake:mode=keeps_window")
    done, outcomes = run_pytest(folder, "--conformance", "cases/", *targets)
    assert outcomes == {
        **dict.fromkeys(["stem[fake]", "stem[bad]", "tail[fake]"], "PASSED"),
        **dict.fromkeys(["frame[fake]", "frame[bad]"], "SKIPPED"),
        "tail[bad]": "FAILED",
    }
    assert "keeps a last ceil window" in done.stdout and "fakelib.max_pool1d(x" in done.stdout


@pytest.mark.accept
def test_baseline_entries_are_strict_expected_failures(folder):
    conformance("baseline", "cases", "--baseline", "baseline.toml", cwd=folder, FAKE_FAULT="keeps_window")
    arguments = ("--conformance", "cases", "--conformance-baseline=baseline.toml", "-k", "tail")
    assert run_pytest(folder, *arguments, fault="keeps_window")[1] == {"tail[fake]": "XFAIL"}
    assert run_pytest(folder, *arguments, fault="zero_first")[1] == {"tail[fake]": "FAILED"}
    done, outcomes = run_pytest(folder, *arguments)
    assert outcomes == {"tail[fake]": "FAILED"} and "XPASS(strict)" in done.stdout


def test_a_target_that_cannot_start_fails_and_is_never_skipped(folder):
    done, outcomes = run_pytest(folder, "--conformance", "cases", fault="no_start")
    assert list(outcomes.values()) == ["FAILED"] * 3 and "libfake.so" in done.stdout


def test_a_mistake_in_a_case_file_is_a_collection_error_with_its_line(folder):
    (folder / "cases/layers.yaml").write_text(CASES.replace("kernel: 3", "kernal: 3"))
    done, _ = run_pytest(folder, "--conformance", "cases")
    assert done.returncode == 2 and "layers.yaml:2:" in done.stdout and "Traceback" not in done.stdout


def test_a_call_that_was_unsupported_at_the_baseline_must_now_be_right(folder):
    conformance("baseline", "cases", "--baseline", "baseline.toml", cwd=folder)
    baseline = folder / "baseline.toml"
    without_a_kernel, count = re.subn(r'(?m)^(fake\.tail\..* = )"match"$', r'\1"unsupported"', baseline.read_text())
    assert count == 1
    baseline.write_text(without_a_kernel)
    arguments = ("--conformance", "cases", "--conformance-baseline=baseline.toml", "-k", "tail")
    done, outcomes = run_pytest(folder, *arguments, fault="keeps_window")
    assert outcomes == {"tail[fake]": "FAILED"} and "keeps a last ceil window" in done.stdout
    assert run_pytest(folder, *arguments)[1] == {"tail[fake]": "PASSED"}
