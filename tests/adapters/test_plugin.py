"""The example of docs/adding-a-framework.md, installed as a package of its own."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "adding-a-framework.md"
CASES = """
defaults: {input: {shape: [1, 2, 5, 6]}}
cases:
  - {id: max, op: max_pool, params: {kernel: [2, 3], stride: 1, padding: same_lower}}
  - {id: average, op: avg_pool, params: {kernel: 3, stride: 1, padding: 1, count_include_pad: true}}
  - {id: pad, op: pad, params: {pads: [[0, 0], [1, 0], [2, 1], [0, 7]], mode: symmetric}}
  - {id: crop, op: pad, params: {pads: [[0, 0], [0, 0], [0, 0], [-1, 1]]}}
  - {id: lp, op: lp_pool, params: {kernel: 2}}
  - {id: native, call: "scipy.ndimage.maximum_filter(x, (1, 1, 3, 4), mode='nearest')"}
"""


@pytest.fixture(scope="module")
def conformance(tmp_path_factory):
    """Runs the command with the plug-in on its path."""
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    for name, text in re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)^```", PAGE.read_text(), re.MULTILINE | re.DOTALL):
        (source / name).parent.mkdir(exist_ok=True)
        (source / name).write_text(text)
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", *offline, "--target", site, source], check=True)
    environment = {**os.environ, "PYTHONPATH": str(site)}

    def run(*arguments):
        command = [sys.executable, "-m", "conformance", *arguments]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_an_installed_plugin_is_a_target(conformance, tmp_path):
    (tmp_path / "cases.yaml").write_text(CASES)
    conformance("run", tmp_path / "cases.yaml", "-t", "scipy", "--out", tmp_path)
    records = map(json.loads, (tmp_path / "results.jsonl").read_text().splitlines())
    results = [record for record in records if record["type"] == "result" and record["target"] == "scipy"]
    assert {result["case"]: result["verdict"] for result in results} == {
        "max": "match",
        "average": "differs",
        "pad": "match",
        "crop": "rejected",
        "lp": "unsupported",
        "native": "match",
    }
    # SciPy keeps a running sum: `uniform_filter([1e20, 1, 2, 3, 4], 3)[2]` is 0.
    [average] = (result for result in results if result["case"] == "average")
    assert average["evidence"]["probe"] == "a wide range of numbers"


def test_an_installed_plugin_has_mapping_tables(conformance):
    table = conformance("map", "numpy.pad", "onnx.Pad", "--format", "json")
    pairs = [(row["source"], row["target"]) for row in json.loads(table)["rows"]]
    assert any(source == ["pad_width"] and "pads" in target for source, target in pairs)
