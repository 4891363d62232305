"""The examples of the pages that have no test beside their subject."""

import re
import shlex

import numpy as np
import pytest
from fakes.harness import ROOT, conformance, records

from conformance import reference
from conformance.operators import CONVENTIONS
from conformance.operators.causes import OTHER_CAUSES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.S)
    return [shlex.split(line)[1:] for block in blocks for line in block.splitlines() if line.startswith("conformance ")]


@pytest.mark.accept
def test_the_sweep_in_the_manual_works(tmp_path):
    done = conformance(*commands("docs/sweep.md")[0], cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "reports/sweep/findings.yaml").exists()


def test_the_example_of_explaining_works_on_the_gates_layers(tmp_path):
    (tmp_path / "layers.yaml").write_text(re.search(r"```yaml\n(.*?)```", (ROOT / "docs/gate.md").read_text(), re.S)[1])
    (explain,) = [arguments for arguments in commands("docs/explaining.md") if arguments[0] == "explain"]
    done = conformance(*explain, cwd=tmp_path)
    assert done.returncode == 0, done.stderr


def test_the_python_example_of_the_operators_runs():
    scope = {"x": np.ones((1, 9, 9, 9), "float32"), "w": np.ones((4, 9, 3, 3), "float32")}
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/operators.md").read_text(), re.S)[1], scope)
    assert (scope["indices"].shape, scope["y"].shape) == ((1, 9, 7, 7), (1, 9, 5, 5))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(
        r"\]\((?!https?:|#)([^)#\s]+)", re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    )
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_examples_of_gradients_give_what_the_page_says(tmp_path):
    page = (ROOT / "docs/gradients.md").read_text()
    (tmp_path / "layers.yaml").write_text(re.search(r"```yaml\n(.*?)```", page, re.S)[1])
    assert conformance("run", "layers.yaml", "--gradients", "--strict", "-ttorch", cwd=tmp_path).returncode == 0


@pytest.mark.parametrize("page", ["gradients", "causes"])
def test_the_reference_gives_what_a_comment_says(page):
    calls = re.findall(r"^\w+ = (reference.*)  # (.*)", (ROOT / f"docs/{page}.md").read_text(), re.M)
    scope = {"reference": reference, "x": [[[1.0, 2.0, 3.0]]]}
    assert [eval(call, scope).tolist() for call, _ in calls] == [eval(said) for _, said in calls] != []


def test_the_example_of_targets_runs_both(tmp_path):
    done = conformance(*commands("docs/targets.md")[0], cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert {target["name"] for target in records(tmp_path / "reports/latest", "target")} >= {"old", "onnxruntime"}


def test_the_manual_has_a_row_for_every_cause():
    tables = "".join(line for page in PAGES for line in page.read_text().splitlines() if line.startswith("|"))
    assert [name for name in (*CONVENTIONS, *OTHER_CAUSES) if f"`{name}`" not in tables] == []


def test_the_page_in_the_manual_of_mapping_is_the_one_in_the_guide():
    shown = re.search(r"^\*\*.*?\n\n.*?\n\n", (ROOT / "docs/mapping.md").read_text(), re.S | re.M)[0]
    page = (ROOT / "reports/torch-to-paddle/torch.nn.AvgPool2d-class.md").read_text()
    assert set(shown.splitlines()) <= set(page.splitlines())
