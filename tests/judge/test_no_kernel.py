from fakes.harness import conformance, records, run

CASES = """
cases:
  - {id: stem, op: max_pool, input: {shape: [1, 1, 6, 6]}, params: {kernel: 2}}
  - {id: bytes, op: avg_pool, input: {shape: [1, 1, 6, 6], dtype: int8}, params: {kernel: 2}}
"""
MINT = "mindspore.mint.nn.MaxPool2d"


def test_an_api_with_no_kernel_is_unsupported_and_a_baseline_that_has_it_as_refused_passes(tmp_path):
    done, _ = run(tmp_path, CASES, "-tmindspore")
    assert done.returncode == 0, done.stderr
    verdicts = {(result["case"], result["api"]): result["verdict"] for result in records(tmp_path / "out", "result")}
    assert verdicts["stem", MINT] == "unsupported"
    assert verdicts["bytes", "mindspore.nn.AvgPool2d"] == "rejected"

    stored = tmp_path / "out/results.jsonl"
    (tmp_path / "old.jsonl").write_text(stored.read_text().replace('"verdict":"unsupported"', '"verdict":"rejected"'))
    assert conformance("diff", "old.jsonl", stored, "--out", "diff", cwd=tmp_path).returncode == 0
