import subprocess
import sys

from fakes.harness import conformance, environment

CASE = f"{{id: long, op: avg_pool, input: {{values: [[{list(range(1, 61))}]]}}, params: {{kernel: 3, stride: 1}}}}"


def test_the_script_for_a_long_output_singles_out_the_first_wrong_cell(tmp_path):
    (tmp_path / "case.yaml").write_text(CASE)
    shown = conformance("explain", "case.yaml", "-k", "long", "-t", "fake:mode=divisor_off_by_one", cwd=tmp_path).stdout
    script = shown.split("# To reproduce it:\n")[1]
    assert script.rstrip().endswith("# expected: 2.0")
    ran = subprocess.run([sys.executable, "-c", script], env=environment(), capture_output=True, text=True)
    assert ran.stdout.splitlines()[-1] == "the first wrong cell: 1.5"
