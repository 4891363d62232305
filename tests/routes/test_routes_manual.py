"""docs/routes.md and reports/routes.md say what happens."""

import re
import runpy
import shlex
import subprocess
import sys

import pytest
from fakes.harness import ROOT, conformance, run

PAGE = (ROOT / "docs/routes.md").read_text()
FILES = dict(re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))
TABLE = runpy.run_path(str(ROOT / "tools/routes_page.py"))
EXPORTING = """
import onnx.reference, torch
from exportable import LAYERS

x = torch.tensor([[[[1.0, 2], [3, 6]]]])
torch.onnx.export(LAYERS["1"]().eval(), (x,), "ported.onnx", input_names=["x"], dynamo=False)
print(onnx.reference.ReferenceEvaluator("ported.onnx").run(None, {"x": x.numpy()})[0].item())
"""


@pytest.mark.accept
def test_the_commands_lead_from_a_program_to_a_verdict_on_its_export(tmp_path):
    (tmp_path / "model.py").write_text(FILES["model.py"])
    printed = ""
    for line in "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)).splitlines():
        done = conformance(
            *(sys.executable if word == "python" else word for word in shlex.split(line)[1:]), cwd=tmp_path
        )
        assert done.returncode == 0, done.stderr
        printed += " ".join(done.stdout.split())
    for excerpt in re.findall(r"```text\n(.*?)```", PAGE, re.DOTALL):
        for piece in excerpt.split("..."):
            assert " ".join(piece.split()) in printed
    assert "max_pool 1/1 avg_pool 0/1" in printed
    assert "The call survives the route as it is" in (tmp_path / "exportable.py").read_text()
    assert subprocess.check_output([sys.executable, "-c", EXPORTING], cwd=tmp_path, text=True).strip() == "6.0"


def test_the_example_of_a_plug_in_adds_a_runtime(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in FILES.keys() - {"model.py"}:
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(FILES[name])
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", *offline, "--target", site, source], check=True)
    cases = "cases: [{id: max, op: max_pool, params: {kernel: 2}, input: {values: [[[1, 2, 3, 4]]]}}]"
    done, results = run(tmp_path, cases, "-tonnx:route=unoptimized,opset=19", "--strict", PYTHONPATH=str(site))
    assert done.returncode == 0, done.stderr
    assert results["max", "onnx+unoptimized"]["output"]["values"] == [2, 4]


@pytest.mark.parametrize(
    "route",
    [pytest.param(route, marks=() if "evaluator" in route else pytest.mark.accept) for route in TABLE["ROUTES"]],
)
def test_the_table_of_options_is_current(route):
    rows = [line.split(" | ") for line in TABLE["PAGE"].read_text().splitlines() if line.count(" | ") > 10][1:]
    stored = [row[2 + TABLE["ROUTES"].index(route)].removesuffix(" |") for row in rows]
    assert TABLE["column"](TABLE["measured"](route)) == stored
