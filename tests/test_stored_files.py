"""Files with all that format 1 gained, as users have stored them. Never edit the fixtures to make these pass."""

import json

import msgspec
import pytest
from fakes.harness import ROOT, conformance, records

from conformance.casefile.load import load_cases
from conformance.casefile.spelling import case_record
from conformance.gate.baseline_file import baseline_text, read_baseline
from conformance.porting.records import CasePort
from conformance.results.reading import read_results

STORED = ROOT / "tests/fixtures/format1-additions"
ROUTE = "torch+onnx-legacy+onnxruntime"


def holds(written, stored):
    """Keys may be added at any depth."""
    if isinstance(stored, dict):
        return all(key in written and holds(written[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(written) == len(stored) and all(map(holds, written, stored))
    return written == stored


def as_json(record):
    return json.loads(msgspec.json.encode(record))


def test_the_cases_keep_their_ids_digests_and_keys():
    cases = load_cases([STORED / "cases.yaml"])
    for case, stored in zip(cases, records(STORED, "case"), strict=True):
        stored.pop("states", None)  # A run works that out; it is no part of the file.
        assert holds(as_json(case_record(case)), stored), case.id
    assert [list(case.layers) for case in cases if case.layers] == [["stem", "stage.0"]]


def test_the_reference_meets_the_expectations_and_generates_the_same_weights_indices_and_dy(tmp_path):
    done = conformance("run", STORED / "cases.yaml", "-treference", "--strict", "--out", tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    now, then = (
        {one["case"]: one["output"] for one in records(folder, "result") if one["target"] == "reference"}
        for folder in (tmp_path, STORED)
    )
    assert holds(now, then)
    assert all("values" in output for output in then.values())


@pytest.mark.parametrize("kind", ["result", "pair", "finding"])
def test_the_results_lose_no_key_in_reading(kind):
    read = getattr(read_results([STORED / "results.jsonl"]), f"{kind}s")
    assert holds([as_json(record) for record in read], records(STORED, kind))
    assert read


def test_the_results_say_what_they_said():
    stored = read_results([STORED / "results.jsonl"])
    assert (stored.unfinished, stored.against) == (None, "torch")
    assert {(one.case, one.target, one.nature, one.blame, one.backward) for one in stored.results if one.nature} == {
        ("against-its-schema", "onnxruntime", "contradiction", None, False),
        ("declared-shape", "onnxruntime", "fault", None, False),
        ("lp", "torch", "convention", None, False),
        ("tie", "tensorflow", "convention", None, True),
        ("divisor", ROUTE, "unknown", "export", False),
    }
    agrees = {pair.case: pair.agrees for pair in stored.pairs if pair.target == "onnxruntime"}
    assert (agrees["inclusive"], agrees["lp"], agrees["tie"]) == (True, False, None)


@pytest.mark.parametrize(
    ("form", "words"), [("html", "splits the gradient"), ("markdown", "count_include_pad=1"), ("junit", ROUTE)]
)
def test_the_results_give_every_report(form, words):
    done = conformance("report", STORED / "results.jsonl", "--format", form)
    assert (done.returncode, words in done.stdout) == (0, True), done.stderr


def test_the_baseline_is_written_back_unchanged_and_its_own_run_passes_it(tmp_path, monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    path = STORED / "baseline.toml"
    assert baseline_text(read_baseline(path)) == path.read_text("utf-8")
    done = conformance("diff", path, STORED / "results.jsonl", "--out", tmp_path)
    assert (done.returncode, "Nothing changed" in done.stdout) == (0, True), done.stdout + done.stderr


@pytest.mark.accept
def test_the_pinned_frameworks_still_pass_the_baseline(tmp_path):
    """TensorFlow's default mode was `eager` then, which the changelog says to name."""
    targets = ("torch", "onnxruntime", "tensorflow:mode=eager", "torch:route=onnx-legacy+onnxruntime")
    gate = (STORED / "cases.yaml", "--baseline", STORED / "baseline.toml", *(f"-t{one}" for one in targets))
    done = conformance("check", *gate, "--out", tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_models_ports_keep_their_keys():
    (stored,) = json.loads((STORED / "ports.json").read_text())["ports"]
    assert holds(as_json(msgspec.convert(stored, CasePort)), stored)
