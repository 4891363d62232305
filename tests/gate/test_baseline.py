import random
from pathlib import Path

import pytest
from gate.recorded import API, baseline, overwrites, result, wrong_average, wrong_declaration, wrong_max
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from conformance.core.errors import BadInput
from conformance.gate import compare
from conformance.gate.baseline import is_known
from conformance.gate.baseline_file import baseline_text, read_baseline
from conformance.results.records import ParameterRecord

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format1" / "baseline.toml"
RESULTS = [
    result(),
    wrong_max("-inf", case="b", causes=["nan_ignored"]),
    wrong_average(1e-30, case="c"),
    replace(wrong_declaration([None, 2]), case="d"),
    result("crash", case="e"),
    result("unsupported", case="f", api=""),
    replace(overwrites(), case="h", causes=["depends_on_earlier_call"], after=[("a", API)]),
    result("rejected", case="g", api="fw.other"),
]
SAMPLE = baseline(
    *RESULTS, parameters=[ParameterRecord("x"), ParameterRecord("k", "'same'", True, "documented")], lacks=["fw.new"]
)
TEXT = baseline_text(SAMPLE)


def read(folder, text):
    path = folder / "baseline.toml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_baseline(path)


def test_what_is_written_is_read_back(tmp_path):
    assert read(tmp_path, TEXT) == SAMPLE


def test_the_text_does_not_depend_on_the_order_of_results():
    assert baseline_text(baseline(*reversed(RESULTS))) == baseline_text(baseline(*RESULTS))


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(name=st.text(), reason=st.text())
def test_any_id_and_reason_stay_text_on_one_line(tmp_path_factory, name, reason):
    plain = baseline(result("rejected", case=name))
    noted = plain.with_entries((key, replace(entry, reason=reason)) for key, entry in plain.entries())
    assert read(tmp_path_factory.getbasetemp(), baseline_text(noted)) == noted
    assert len(baseline_text(noted).splitlines()) == len(baseline_text(baseline(result())).splitlines())


@pytest.mark.parametrize("character", ["\x1b", "\x7f", "\x85", "\N{LINE SEPARATOR}", "\N{RIGHT-TO-LEFT OVERRIDE}"])
def test_an_invisible_character_is_written_as_an_escape(tmp_path, character):
    stored = baseline(result(case=f"a{character}b"))
    assert character not in baseline_text(stored)
    assert read(tmp_path, baseline_text(stored)) == stored


def test_a_baseline_saved_on_windows_is_the_same(tmp_path):
    assert read(tmp_path, TEXT.replace("\n", "\r\n").encode("utf-8-sig")) == SAMPLE


def test_a_baseline_that_is_not_utf_8_says_how_to_save_it(tmp_path):
    with pytest.raises(BadInput, match="TOML must be saved as UTF-8"):
        read(tmp_path, TEXT.encode("utf-16"))


@pytest.mark.parametrize(("verdict", "cause"), [("unstable", "invents_values"), ("differs", "accepts_invalid")])
def test_numbers_that_were_seen_to_vary_are_not_written(verdict, cause):
    assert "98765" not in baseline_text(baseline(result(verdict, causes=[cause], values=[98765.0])))


def test_a_baseline_cut_short_anywhere_is_refused(tmp_path):
    for length in range(len(TEXT.rstrip())):
        with pytest.raises(BadInput):
            read(tmp_path, TEXT[:length])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "format = 2\nwho knows {", "format 1, not 2. Upgrade"),
        ("format = 1", "format = 0", "format = 1"),
        ('= "match"', '= "fine"', 'fw.a."fw.pool".*fine'),
        ('"rejected"', '"rejected", reson = "typo"', "fw.g.*reson"),
        ("[results]", '[results]\nfw.a."fw.pool" = "rejected"', r"line \d+"),
        ("[results]", '[results]\nfw.z."fw.pool" = "match"', r'"z".*not in \[cases\]'),
        ("[results]", '[results]\nother.a."fw.pool" = "match"', '"other" must be in both'),
        ("[results]", "[results]\n<<<<<<< HEAD", "merge conflict"),
        ("[results]", "[results]\nx = " + "[" * 5000, "nested too deeply"),
        ("100.0", "1" + "0" * 400, "too large"),
        ("[end]", '[end]\nfw.a.x = "match"', "goes on after"),
    ],
)
def test_damage_is_named(tmp_path, old, new, message):
    assert old in TEXT
    with pytest.raises(BadInput, match=message):
        read(tmp_path, TEXT.replace(old, new))


def test_a_mangled_baseline_is_refused_or_compared_but_never_gives_a_traceback(tmp_path):
    chance, outcomes = random.Random(0), set()
    pieces = [
        "nan",
        "-inf",
        '"nan"',
        '""',
        "[]",
        "{}",
        "true",
        "-1",
        "1e999",
        "1979-05-27",
        "[[1]]",
        "\0",
        "*",
        "9" * 99,
    ]
    words = TEXT.replace(",", " ,").replace("\n", " \n ").split(" ")
    for _ in range(1500):
        mangled = list(words)
        for _ in range(chance.randint(1, 2)):
            mangled[chance.randrange(len(words))] = chance.choice(chance.choice([pieces, words]))
        try:
            found = read(tmp_path, " ".join(mangled).replace(" \n ", "\n"))
        except BadInput:
            outcomes.add("refused")
        else:
            outcomes.add("changed" if compare.changes(found, SAMPLE) + compare.changes(SAMPLE, found) else "same")
            assert baseline_text(read(tmp_path, baseline_text(found))) == baseline_text(found)
    assert outcomes == {"refused", "changed", "same"}


def test_a_baseline_of_format_1_opens_and_is_written_back_unchanged():
    stored = read_baseline(FORMAT_1)
    entry = stored.entry(("onnxruntime", "ceil-average", "onnx.AveragePool"))
    assert (entry.verdict, entry.values, entry.reason) == ("differs", [1.5, 1.5], "our model was trained with this")
    assert baseline_text(stored) == FORMAT_1.read_text("utf-8")


@pytest.mark.parametrize(
    ("finding", "known"),
    [
        (("fw", API, "differs", ["nan_ignored"]), True),
        (("fw", API, "differs", ["nan_ignored", "last_nan_index"]), False),
        (("fw", API, "unstable", []), True),
        (("fw", API, "differs", ["invents_values"]), True),
        (("fw", API, "rejected", []), False),
        (("fw", "fw.other", "rejected", []), True),
        (("another", API, "differs", ["nan_ignored"]), False),
    ],
)
def test_a_finding_is_known_by_its_target_api_verdict_and_causes(finding, known):
    assert is_known(SAMPLE, *finding) == known
