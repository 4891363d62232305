import json
import re
import subprocess
import sys

import pytest
from fakes.harness import ROOT, conformance

from conformance.guides import layout
from conformance.guides.counterparts import GuideBuilder
from conformance.guides.measured_api import MeasuredApi
from conformance.guides.page import page
from conformance.guides.parameter_table import table
from conformance.lowering import catalog
from conformance.render import document

GUIDES = ["tensorflow-to-mindspore", "torch-to-mindspore", "torch-to-paddle", "paddle-to-mindspore"]
RUN_ALL = """
import contextlib, io, json, sys
printed = []
for script in json.load(sys.stdin):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(script, {"__name__": "__main__"})
    printed.append(output.getvalue().splitlines())
json.dump(printed, open("printed.json", "w"))
"""


@pytest.fixture(scope="module")
def builder():
    with GuideBuilder([], 120) as opened:
        yield opened


def subject(builder, name):
    return builder.subject(*catalog.find_api(name))


def rows(builder, source, target):
    found = table(subject(builder, source).side, subject(builder, target).side, lambda meant: False)
    return {(" ".join(row.source), " ".join(row.target)): row for row in found.rows}


def test_the_page_for_max_pool2d_has_the_guides_rows_and_what_the_guide_misses(builder):
    measured = page(subject(builder, "tf.nn.max_pool2d"), subject(builder, "mindspore.nn.MaxPool2d"))
    found = {(" ".join(row.source), " ".join(row.target)): row for row in measured.rows}
    assert list(found) == [
        *[("input", "x"), ("ksize", "kernel_size"), ("strides", "stride"), ("padding", "pad_mode padding")],
        *[("data_format", "data_format"), ("name", ""), ("", "dilation"), ("", "return_indices"), ("", "ceil_mode")],
    ]
    assert found["input", "x"].text == "Same function, different parameter names"
    assert {"renamed", "required_in_source"} <= set(found["ksize", "kernel_size"].differences)
    layout = found["data_format", "data_format"]
    assert "default_differs" in layout.differences
    assert layout.defaults == {"source": {"data_format": "'NHWC'"}, "target": {"data_format": "'NCHW'"}}
    assert found["name", ""].differences == ["not_involved"]
    assert (measured.verified, measured.headline) == (True, "needs_other_arguments")
    assert all(default.confirmed for side in measured.sides for default in side.defaults)
    assert any("NaN" in difference.sentence for difference in measured.differences)


def test_exclusive_is_the_inverse_of_count_include_pad(builder):
    row = rows(builder, "torch.nn.functional.avg_pool2d", "paddle.nn.functional.avg_pool2d")[
        "count_include_pad", "exclusive"
    ]
    # Both default to True, which is the trap.
    assert {"inverted", "default_differs"} <= set(row.differences)


def test_mindspores_default_stride_is_one(builder):
    row = rows(builder, "torch.nn.MaxPool2d", "mindspore.nn.MaxPool2d")["stride", "stride"]
    assert row.differences == ["default_differs"]
    assert "None (the kernel size) in PyTorch, 1 in MindSpore" in row.text


def test_pad_lists_are_shown_to_run_in_opposite_orders(builder):
    row = rows(builder, "torch.nn.functional.pad", "paddle.nn.functional.pad")
    (text,) = [one.text for (source, _), one in row.items() if source == "pad" and "form_differs" in one.differences]
    assert re.search("last axis first.*first axis first", text)


def test_tvms_default_divisor_changes_with_rank(builder):
    found = rows(builder, "tvm.relax.op.nn.avg_pool1d", "tvm.relax.op.nn.avg_pool2d")
    assert found["count_include_pad", "count_include_pad"].differences == ["default_differs"]


def test_same_function_is_not_claimed_where_runs_disagree(builder):
    measured = page(
        subject(builder, "torch.nn.functional.max_pool1d"), subject(builder, "paddle.nn.functional.max_pool1d")
    )
    texts = {row.source[0]: row.text for row in measured.rows if row.source}
    assert texts["ceil_mode"].startswith("Same purpose")
    assert texts["input"].startswith("Same function")
    (ceil,) = [difference for difference in measured.differences if "ceil window" in difference.sentence]
    assert ceil.input.count(",") <= 2


@pytest.mark.parametrize(
    ("source", "target", "headline"),
    [
        ("torch.nn.AvgPool2d", "torch.nn.AvgPool2d", "drop_in"),
        ("torch.nn.functional.max_pool2d", "torch.nn.functional.avg_pool2d", "no_equivalent"),
        ("torch.nn.functional.adaptive_avg_pool2d", "tf.nn.avg_pool2d", "needs_recipe"),
        # The signatures agree, but MindSpore refuses sizes that do not divide.
        ("torch.nn.AdaptiveAvgPool1d", "mindspore.nn.AdaptiveAvgPool1d", "needs_recipe"),
        ("tf.keras.layers.MaxPooling2D", "tf.nn.max_pool2d", "needs_other_arguments"),
    ],
)
def test_the_headline_says_what_a_port_takes(builder, source, target, headline):
    assert page(subject(builder, source), subject(builder, target)).headline == headline


def test_a_page_without_the_framework_is_unverified(builder):
    absent = MeasuredApi(*catalog.find_api("paddle.nn.AvgPool2D"), None)
    measured = page(subject(builder, "torch.nn.AvgPool2d"), absent)
    text = document.as_markdown(layout.page_blocks(measured))
    assert not measured.verified
    assert "Unverified" in text
    assert "Same function" not in text
    assert "`exclusive`" in text


def test_the_command_prints_json_writes_html_and_suggests_a_name(tmp_path):
    pair = ("torch.nn.MaxPool1d", "onnx.MaxPool")
    printed = json.loads(conformance("map", *pair, "--format", "json").stdout)
    assert (printed["source"], printed["target"]) == pair
    assert {"source", "target", "defaults", "differences"} <= set(printed["rows"][0])
    assert conformance("map", *pair, "--format", "html", "--out", tmp_path / "page.html").returncode == 0
    assert "<th>Subcategories</th>" in (tmp_path / "page.html").read_text()
    mistyped = conformance("map", "torch.nn.MaxPol1d", "onnx.MaxPool")
    assert (mistyped.returncode, 'Did you mean "torch.nn.MaxPool1d"' in mistyped.stderr) == (2, True)


def parameter_rows(markdown):
    """Without the claim of sameness, which is measured."""
    lines = re.findall(r"^\|.*\| Parameter \d+ \|.*", markdown, re.M)
    return [re.sub(r"Same function, |Same purpose \(.*?\)(, )?|(?<=\| )-(?= \|$)", "", line) for line in lines]


@pytest.mark.parametrize("name", GUIDES)
def test_the_committed_parameter_tables_are_current(builder, name):
    folder, framework = ROOT / "reports" / name, catalog.framework(name.split("-to-")[0])
    index = re.findall(r"^\| \[?`(.+?)`.*?\| `?(.+?)`? \|", (folder / "index.md").read_text(), re.M)
    assert [source for source, _ in index] == [api.name for api in framework.apis], "run `make guides`"
    for source, target in ((source, target) for source, target in index if target != "-"):
        found = table(subject(builder, source).side, subject(builder, target).side, lambda meant: True)
        fresh = document.as_markdown([layout.parameter_table(found.rows, *found.frameworks)])
        committed = (folder / f"{layout.file_stem(source)}.md").read_text()
        assert parameter_rows(committed) == parameter_rows(fresh) != [], "run `make guides`"


@pytest.mark.accept
@pytest.mark.parametrize("label", ["TensorFlow", "MindSpore", "PyTorch", "Paddle"])
def test_every_example_in_the_guides_prints_what_the_page_shows(label, tmp_path):
    pages = (path.read_text() for name in GUIDES for path in sorted((ROOT / "reports" / name).glob("*.md")))
    scripts = sorted({code for text in pages for code in re.findall(rf"```python\n(# {label}.*?)\n```", text, re.S)})
    assert len(scripts) > 20
    subprocess.run([sys.executable, "-c", RUN_ALL], input=json.dumps(scripts), text=True, cwd=tmp_path, check=True)
    for script, printed in zip(scripts, json.loads((tmp_path / "printed.json").read_text()), strict=True):
        assert printed == [
            line[2:] for line in script[script.rindex("\nprint(") :].splitlines() if line.startswith("# ")
        ], script
