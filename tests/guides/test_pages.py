"""Pages measured on the real frameworks. What they should say comes from the frameworks' manuals."""

import dataclasses
import json
import re

import pytest
from fakes.harness import ROOT, conformance
from guides import page_checks
from msgspec.structs import replace
from playwright.sync_api import sync_playwright
from report.browsing import offline_browser

from conformance.core.probe import NEGATIVE
from conformance.guides import formats
from conformance.guides.builder import GuideBuilder
from conformance.guides.index import file_stem
from conformance.guides.measured_api import MeasuredApi
from conformance.guides.page import page
from conformance.guides.parameter_table import table
from conformance.porting.samples import reproduces
from conformance.programs import catalog

AVERAGE = "torch.nn.AvgPool2d", "paddle.nn.AvgPool2D"
MAXIMUM = "tf.nn.max_pool2d", "mindspore.nn.MaxPool2d"
CONVOLUTION = "torch.nn.Conv2d", "mindspore.nn.Conv2d"
PADDING_MODES = "torch.nn.Conv2d", "paddle.nn.Conv2D"
SAME_WITH_A_STRIDE = "tf.nn.conv2d", "torch.nn.functional.conv2d"
GLOBAL = "tf.keras.layers.GlobalMaxPooling2D", "torch.nn.AdaptiveMaxPool2d"
GUIDES = ["tensorflow-to-mindspore", "torch-to-mindspore", "torch-to-paddle", "paddle-to-mindspore"]


@pytest.fixture(scope="module")
def builder():
    with GuideBuilder([], 120) as opened:
        yield opened


@pytest.fixture(scope="module")
def measured(builder):
    pages = {}

    def measure(*names):
        if names not in pages:
            pages[names] = builder.page(*(subject(builder, name) for name in names))
        return pages[names]

    return measure


def subject(builder, name):
    return builder.measured(*catalog.find_api(name))


def by_names(rows):
    return {(" ".join(row.source), " ".join(row.target)): row for row in rows}


def declared(builder, source, target):
    return by_names(table(subject(builder, source).side, subject(builder, target).side, lambda meant: False).rows)


def writes(found):
    return {row.wrote.strip("`"): row.write.strip("`") for row in found.advice}


def test_the_page_opens_with_what_goes_wrong_and_what_to_do(measured):
    found = measured(*AVERAGE)
    assert found.summary == "The same arguments give other numbers with `padding`. Add `exclusive=False`."
    assert {
        "AvgPool2d(2)": "AvgPool2D(2)",
        "AvgPool2d(3, 2, 1)": "AvgPool2D(3, 2, 1, exclusive=False)",
        "AvgPool2d(3, 2, 1, count_include_pad=False)": "AvgPool2D(3, 2, 1)",
        "AvgPool2d(3, 1, 1, divisor_override=1)": "AvgPool2D(3, 1, 1, exclusive=False, divisor_override=1)",
    }.items() <= writes(found).items()


def test_a_difference_reaches_only_the_row_that_it_concerns(measured):
    rows = by_names(measured(*AVERAGE).rows)
    assert "last ceil window" in rows["ceil_mode", "ceil_mode"].text
    assert rows["count_include_pad", "exclusive"].text.startswith("Opposite meanings")
    # Both default to True, which is the trap.
    assert {"inverted", "default_differs"} <= set(rows["count_include_pad", "exclusive"].differences)
    assert rows["kernel_size", "kernel_size"].text == rows["stride", "stride"].text == "-"


def test_an_example_shows_the_difference_and_its_cure(measured):
    example = measured(*AVERAGE).differences[0]
    # Of the nine cells of a corner window four are ones, and six of a window on an edge.
    assert example.source.printed == example.target.printed == "[[0.44 0.67]\n [0.67 1.  ]]"
    assert "# not the same\n# [[1. 1.]\n#  [1. 1.]]" in example.target.script


@pytest.mark.accept
def test_the_page_for_max_pool2d_has_the_guides_rows_and_what_the_guide_misses(measured):
    found = measured(*MAXIMUM)
    rows = by_names(found.rows)
    assert list(rows) == [
        *[("input", "x"), ("ksize", "kernel_size"), ("strides", "stride"), ("padding", "pad_mode padding")],
        *[("data_format", "data_format"), ("name", ""), ("", "dilation"), ("", "return_indices"), ("", "ceil_mode")],
    ]
    assert rows["input", "x"].text == "Same function, different parameter names"
    assert {"renamed", "required_in_source"} <= set(rows["ksize", "kernel_size"].differences)
    assert "`'SAME'` is `pad_mode='same'`" in rows["padding", "pad_mode padding"].text
    assert "`padding` needs `pad_mode='pad'`" in rows["padding", "pad_mode padding"].text
    assert "`ceil_mode` needs `pad_mode='pad'`" in rows["", "ceil_mode"].text
    layout = rows["data_format", "data_format"]
    assert layout.defaults == {"source": {"data_format": "'NHWC'"}, "target": {"data_format": "'NCHW'"}}
    assert "'SAME'" in found.differences[0].source.script
    assert (found.verified, found.headline) == (True, "needs_other_arguments")
    assert all(default.confirmed for side in found.sides for default in side.defaults)
    assert any("NaN" in rarity for rarity in found.rarities)


def test_the_row_for_the_layout_tells_the_silent_trap_and_no_cure_that_is_refused(measured):
    assert by_names(measured(*MAXIMUM).rows)["data_format", "data_format"].text == (
        "By default MindSpore reads NHWC input as NCHW, and on the CPU it refuses `data_format='NHWC'`"
    )


def test_each_parameter_is_tried_with_the_others_forms(measured):
    found = measured(*PADDING_MODES)
    assert by_names(found.rows)["padding_mode", "padding_mode"].text == (
        "Paddle refuses `padding='same'` together with `padding_mode='reflect'`; "
        "Paddle refuses `padding_mode='reflect'` together with a tuple for `padding`"
    )
    assert {
        "Conv2d(4, 8, 3, padding='same', padding_mode='reflect')": "Conv2D(4, 8, 3, padding=1, padding_mode='reflect')",
        "Conv2d(4, 8, 3, padding=(1, 0), padding_mode='reflect')": (
            "Conv2D(4, 8, 3)(paddle.nn.Pad2D([0, 0, 1, 1], mode='reflect')(x))"
        ),
    }.items() <= writes(found).items()
    # Paddle takes a tuple for each size, so those calls need no row.
    assert not any(re.search(r"\(\d, \d\)", row.wrote) and "padding_mode" not in row.wrote for row in found.advice)


def test_two_options_that_are_right_alone_and_wrong_together_are_a_silent_trap(measured):
    found = measured(*AVERAGE)
    assert "exclusive=False" in writes(found)["AvgPool2d(3, 2, 1, count_include_pad=False, divisor_override=1)"]
    assert any({"exclusive", "divisor_override"} <= set(pitfall.parameters) for pitfall in found.pitfalls)


def test_an_argument_that_only_the_source_takes_by_position_is_told(measured):
    found = measured(*PADDING_MODES)
    row = by_names(found.rows)["bias", "bias bias_attr"]
    assert (row.text, "keyword_only" in row.differences) == ("Pass it by name, as it is keyword-only in Paddle", True)
    assert "pass `bias` and later arguments by name" in found.summary


@pytest.mark.parametrize("pair", [MAXIMUM, PADDING_MODES], ids=" to ".join)
def test_the_targets_first_example_runs_alone(measured, pair, tmp_path):
    script = page_checks.scripts_of(formats.content(measured(*pair), "markdown"))[1]
    page_checks.assert_prints_what_it_shows(script, tmp_path)


@pytest.mark.accept
@pytest.mark.parametrize(
    "pair",
    [
        ("torch.nn.AvgPool2d", "onnx.AveragePool"),
        ("torch.nn.AvgPool2d", "tvm.relax.op.nn.avg_pool2d"),
        ("torch.nn.MaxPool2d", "flax.linen.max_pool"),
    ],
    ids=" to ".join,
)
def test_examples_for_a_framework_without_a_guide_run_alone(measured, pair, tmp_path):
    scripts = page_checks.scripts_of(formats.content(measured(*pair), "markdown"))
    assert scripts
    for script in scripts:
        page_checks.assert_prints_what_it_shows(script, tmp_path)


def test_code_holds_none_of_the_harness(measured):
    found = measured(*MAXIMUM)
    scripts = [snippet.script for example in found.differences for snippet in (example.source, example.target)]
    for source in (*scripts, *(row.code for row in found.advice)):
        assert not re.search("environ|set_device|set_visible", source), source


def test_a_default_that_only_an_equivalent_call_meets_is_told(measured):
    found = measured("tf.keras.layers.AveragePooling2D", "torch.nn.AvgPool2d")
    assert writes(found)["AveragePooling2D(3, 1, padding='same')"] == "AvgPool2d(3, 1, 1, count_include_pad=False)"
    assert "`count_include_pad=False`" in found.summary


def test_paddle_reads_a_list_over_every_axis_in_the_other_order(measured):
    found = measured("torch.nn.functional.pad", "paddle.nn.functional.pad")
    assert writes(found)["pad(x, (0, 2, 0, 0, 0, 0, 1, 0))"] == "pad(x, [1, 0, 0, 0, 0, 0, 0, 2])"
    assert ["first axis first" in pitfall.sentence for pitfall in found.pitfalls] == [True]


@pytest.mark.accept
def test_mindspores_convolution_pads_by_default_and_has_no_bias(measured):
    found = measured(*CONVOLUTION)
    assert found.summary.startswith("The same arguments give other numbers where `padding` is left out.")
    assert writes(found)["Conv2d(4, 8, 3)"] == "Conv2d(4, 8, 3, pad_mode='valid', has_bias=True)"
    assert found.weights.arranging == []
    assert "Add `has_bias=True`" in [pitfall.cure for pitfall in found.pitfalls]
    # The sums of the four 3 x 3 windows of the numbers 1 to 16.
    assert found.differences[0].target.printed == "[[54. 63.]\n [90. 99.]]"


def test_weights_are_rearranged_once_and_padding_1_is_not_same(measured):
    found = measured(*SAME_WITH_A_STRIDE)
    assert found.weights.shapes == ([3, 3, 4, 8], [8, 4, 3, 3])
    assert found.weights.arranging == ["w = w.permute((3, 2, 0, 1))"]
    assert "`padding=1` gives other numbers at some sizes" in found.summary
    # SAME pads 4 x 4 at the end alone, so the first window lies wholly inside.
    assert found.differences[0].source.printed == found.differences[0].target.printed == "[[54. 45.]\n [72. 54.]]"


def test_arguments_in_other_places_are_no_all_clear(measured):
    found = measured("torch.nn.ConvTranspose2d", "paddle.nn.Conv2DTranspose")
    assert by_names(found.rows)["groups", "groups"].text == "Pass it by name, as Paddle has `dilation` in this place"
    assert found.remedy == "Pass `groups` and later arguments by name"
    found = measured("torch.nn.MaxUnpool2d", "paddle.nn.MaxUnPool2D")
    assert found.remedy == "Move `output_size` to the constructor"


def test_an_argument_that_the_source_has_in_its_name_is_a_silent_trap(measured):
    """Without arguments Paddle takes the nearest cell, and PyTorch's function is bilinear with aligned corners."""
    found = measured("torch.nn.functional.upsample_bilinear", "paddle.nn.functional.interpolate")
    assert found.summary.startswith("The same arguments give other numbers.")
    assert "Add `align_corners=True`" in [pitfall.cure for pitfall in found.pitfalls]


def test_a_first_line_that_leaves_out_a_change_says_so(measured):
    found = measured("tf.raw_ops.ResizeBilinear", "torch.nn.functional.interpolate")
    assert found.remedy == "Transpose to NCHW and back, and add `mode='bilinear'`"
    found = measured("tf.keras.layers.Resizing", "torch.nn.Upsample")
    assert "write `height` and `width` as `size`" in found.remedy
    assert "nearest-exact" not in found.remedy and found.remedy.endswith(", and more")


def test_a_port_that_needs_transposes_does_all_its_work_between_them(measured):
    found = measured("tf.keras.layers.Conv1DTranspose", "torch.nn.ConvTranspose1d")
    assert found.around == ["x = x.permute((0, 2, 1))"] * 2
    # Kernel 3 with stride 2 gives 2n + 1 cells, and SAME keeps the first 2n.
    assert writes(found)["Conv1DTranspose(8, 3, 2, padding='same')"] == "ConvTranspose1d(4, 8, 3, 2)(x)[:, :, :-1]"


def test_a_pad_of_one_axis_goes_between_the_same_transposes_as_the_others(measured):
    found = measured("tf.keras.layers.ZeroPadding2D", "torch.nn.ZeroPad2d")
    # Keras lists height, then width. PyTorch lists left, right, top, bottom.
    assert writes(found)["ZeroPadding2D((0, 2))"] == "ZeroPad2d((2, 2, 0, 0))"


def test_indices_that_count_otherwise_are_a_silent_trap(measured):
    found = measured("torch.nn.MaxUnpool1d", "onnx.MaxUnpool")
    assert [pitfall.sentence for pitfall in found.pitfalls] == [
        "PyTorch takes `indices` counted in the plane, and ONNX Runtime counted in the tensor"
    ]
    assert "# not the same" in found.differences[0].target.script
    assert "cannot be differentiated" in found.gradients.not_compared


def test_a_page_says_where_the_backward_passes_differ(measured):
    (ties,) = measured(*GLOBAL).gradients.differences
    assert ties.sentence == "TensorFlow splits the gradient evenly among tied maxima"
    assert ties.example.source.printed == "[[0.17 0.17 0.17]\n [0.17 0.17 0.17]]"
    assert ties.example.target.printed == "[[1. 0. 0.]\n [0. 0. 0.]]"
    assert ties.write == "`x.amax((1, 2))`"
    assert "has another gradient" in formats.content(measured(*GLOBAL), "markdown").split("| You wrote")[0]
    assert measured(*MAXIMUM).gradients.compared
    assert measured(*MAXIMUM).gradients.differences == []


@pytest.mark.parametrize(
    "pair", [AVERAGE, MAXIMUM, CONVOLUTION, PADDING_MODES, SAME_WITH_A_STRIDE, GLOBAL], ids=" to ".join
)
def test_each_write_runs_as_it_is_printed(builder, measured, pair):
    assert all(row.code for row in measured(*pair).advice)
    page_checks.assert_each_write_gives_what_was_written(builder, measured(*pair))


def test_a_wrong_write_is_noticed(builder, measured):
    found = measured(*AVERAGE)
    advice = [replace(row, write=row.write.replace(", exclusive=False", "")) for row in found.advice]
    with pytest.raises(AssertionError, match=r"AvgPool2d\(3, 2, 1\)"):
        page_checks.assert_each_write_gives_what_was_written(builder, replace(found, advice=advice))


@pytest.mark.parametrize(
    ("guide", "pair"),
    [("torch-to-paddle", AVERAGE), ("tensorflow-to-mindspore", MAXIMUM), ("torch-to-mindspore", CONVOLUTION)],
)
def test_a_committed_page_is_what_the_command_writes_today(measured, guide, pair):
    def own_part(markdown):
        """The rest also speaks of the 1-D and 3-D forms."""
        above = markdown.partition("\n## Gradients")[0]
        return re.sub(r"^(Other traps|For training).* (?=Measured on)", "", above, flags=re.M)

    committed = (ROOT / "reports" / guide / f"{file_stem(pair[0])}.md").read_text()
    assert own_part(formats.content(measured(*pair), "markdown")) == own_part(committed), "run `make guides`"


@pytest.mark.parametrize("guide", GUIDES)
def test_a_committed_guide_has_every_api_with_todays_signatures(builder, guide):
    files = {path.stem: path.read_text() for path in (ROOT / "reports" / guide).iterdir()}
    for text in files.values():
        page_checks.assert_cells_are_short_and_plain(text)
    index = files.pop("index")
    assert set(re.findall(r"\]\((.*?)\.md\)", index)) == set(files)
    paired = {name for text in files.values() for name in re.findall(r"^##? `(\S+)` to `\S+`$", text, re.M)}
    unmatched = set(re.findall(r"`(\S+)`", index.splitlines()[-1]))
    source = catalog.framework(guide.partition("-")[0])
    assert {api.name for api in source.apis} - paired - unmatched == set(), "run `make guides`"
    for text in files.values():
        for name in re.match(r"# `(\S+)` to `(\S+)`", text).groups():
            assert subject(builder, name).signature in text, "run `make guides`"


def test_mindspores_default_stride_is_one(builder):
    row = declared(builder, "torch.nn.MaxPool2d", "mindspore.nn.MaxPool2d")["stride", "stride"]
    assert row.differences == ["default_differs"]
    assert row.text == "`stride` defaults to the kernel size in PyTorch, and to `1` in MindSpore"


def test_tvms_default_divisor_changes_with_rank(builder):
    found = declared(builder, "tvm.relax.op.nn.avg_pool1d", "tvm.relax.op.nn.avg_pool2d")
    assert found["count_include_pad", "count_include_pad"].differences == ["default_differs"]


@pytest.mark.parametrize(
    ("source", "target", "headline"),
    [
        ("torch.nn.AvgPool1d", "torch.nn.AvgPool1d", "drop_in"),
        ("torch.nn.AdaptiveMaxPool1d", "paddle.nn.AdaptiveMaxPool1D", "needs_renaming"),
        ("torch.nn.functional.max_pool1d", "torch.nn.functional.avg_pool1d", "no_equivalent"),
        # The signatures agree, but MindSpore refuses sizes that do not divide.
        ("torch.nn.AdaptiveAvgPool1d", "mindspore.nn.AdaptiveAvgPool1d", "needs_recipe"),
        ("tf.keras.layers.MaxPooling1D", "tf.nn.max_pool1d", "needs_other_arguments"),
    ],
)
def test_the_headline_says_what_a_port_takes(measured, source, target, headline):
    assert measured(source, target).headline == headline


@pytest.mark.parametrize(
    ("source", "counterpart"),
    [
        ("tf.nn.max_pool2d", "mindspore.nn.MaxPool2d"),
        ("tf.keras.ops.max_pool", "mindspore.nn.MaxPool2d"),
        ("tf.keras.layers.ZeroPadding1D", "mindspore.nn.ConstantPad1d"),
        ("torch.nn.functional.max_pool2d", "mindspore.ops.max_pool2d"),
        ("torch.nn.AvgPool2d", "paddle.nn.AvgPool2D"),
        ("torch.nn.Conv2d", "tf.keras.layers.Conv2D"),
    ],
)
def test_a_guide_pairs_an_api_with_the_one_that_a_person_would_pick(builder, source, counterpart):
    framework, _ = catalog.find_api(counterpart)
    assert builder.counterparts(catalog.find_api(source)[1], framework)[0].name == counterpart


def test_a_page_without_the_framework_is_unverified_and_recommends_no_code(builder):
    absent = MeasuredApi(*catalog.find_api("paddle.nn.AvgPool2D"), None)
    found = page(subject(builder, "torch.nn.AvgPool2d"), absent)
    text = formats.content(found, "markdown")
    assert (found.verified, found.advice, found.differences) == (False, [], [])
    assert "Unverified" in text
    assert "Same function" not in text
    assert "Opposite meanings, so the defaults disagree" in text


def test_the_reference_cannot_stand_in_for_a_removed_api_whose_framework_is_known_to_depart(builder):
    """PyTorch's Lp pool rescales a last ceil window to the whole kernel. Its layer is planted as a removed one."""
    torch, api = catalog.find_api("torch.nn.LPPool1d")
    removed = MeasuredApi(torch, dataclasses.replace(api, replaced_by=("torch.nn.LPPool2d",)), None)
    found = page(removed, subject(builder, "onnx.LpPool"))
    doubted = [row for row in found.advice if row.reason]
    assert found.advice[0].code and any("ceil_mode=True" in row.call for row in doubted)
    assert all(not row.code and row.why != "Same numbers" for row in doubted)
    assert "PyTorch could not run this call" in formats.content(found, "markdown")
    assert "same numbers" not in found.summary


def test_a_call_that_fails_only_on_a_probe_is_not_said_to_give_the_same_numbers(builder, monkeypatch):
    def but_for_negative_numbers(answer, wanted):
        return wanted.allowance.probe is not NEGATIVE and reproduces(answer, wanted)

    monkeypatch.setattr("conformance.porting.verifier.reproduces", but_for_negative_numbers)
    side = subject(builder, "torch.nn.AdaptiveAvgPool1d")
    found = page(side, side)
    assert found.summary.startswith("The same arguments give other numbers on some inputs.")
    assert found.advice[0].why != "Same numbers"


def test_on_a_phone_the_tables_show_what_matters_and_an_example_can_be_copied(measured, tmp_path):
    found = measured(*AVERAGE)
    formats.save(found, "html", tmp_path / "page.html")
    with sync_playwright() as playwright:
        browser = offline_browser(playwright)
        permissions = ["clipboard-read", "clipboard-write"]
        tab = browser.new_context(
            viewport={"width": 375, "height": 700}, permissions=permissions, offline=True
        ).new_page()
        tab.goto((tmp_path / "page.html").as_uri())
        assert not tab.get_by_text("Parameter 5").is_visible()
        for words in ("Opposite meanings", "AvgPool2D(3, 2, 1, exclusive=False)"):
            box = tab.locator("td", has_text=words).first.bounding_box()
            assert 0 <= box["x"] < box["x"] + box["width"] <= 375
        assert tab.evaluate("document.documentElement.scrollWidth") == 375
        assert not tab.get_by_text("Run with and without it").first.is_visible()
        tab.get_by_role("button", name="Copy").nth(1).click()
        tab.get_by_role("button", name="Copied").wait_for()
        assert tab.evaluate("navigator.clipboard.readText()") == found.differences[0].target.script


@pytest.mark.accept
def test_the_command_prints_json_writes_html_and_suggests_a_name(tmp_path):
    pair = ("torch.nn.MaxPool1d", "onnx.MaxPool")
    printed = json.loads(conformance("map", *pair, "--format", "json").stdout)
    assert (printed["source"], printed["target"]) == pair
    assert {"source", "target", "defaults", "differences"} <= set(printed["rows"][0])
    assert conformance("map", *pair, "--format", "html", "--out", tmp_path / "page.html").returncode == 0
    assert ">Subcategories</th>" in (tmp_path / "page.html").read_text()
    mistyped = conformance("map", "torch.nn.MaxPol1d", "onnx.MaxPool")
    assert (mistyped.returncode, 'Did you mean "torch.nn.MaxPool1d"' in mistyped.stderr) == (2, True)
    mixed = conformance("map", "torch", "onnx.MaxPool")
    assert (mixed.returncode, "not one of each" in mixed.stderr) == (2, True)
