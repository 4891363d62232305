import pytest
from fakes.harness import ROOT, conformance, records
from report.samples import case, result, target

from conformance.results.changes import Evidence, WrongCell
from conformance.results.natures import labelled
from conformance.results.promises import PROMISES
from conformance.results.reading import read_results

TAGS = {"fault": "fault", "contradiction": "contradicts-docs", "convention": "convention", "unknown": "unexplained"}


def nature(verdict, causes=(), framework="beta", **more):
    return labelled(result("a", framework, verdict, causes, **more), case("a"), target(framework)).nature


@pytest.mark.parametrize(
    ("verdict", "causes", "expected"),
    [
        *((verdict, [], "fault") for verdict in ("crash", "timeout", "unstable")),
        *((verdict, [], None) for verdict in ("match", "rejected", "unsupported")),
        ("differs", ["ceil_keeps_empty_window", "infers_other_shape"], "fault"),
        *(("differs", [cause], "fault") for cause in ("reads_outside_input", "modifies_input")),
        ("differs", ["depends_on_earlier_call"], "fault"),
        ("differs", ["lp_without_abs"], "convention"),
        ("differs", ["as_if ceil_mode=false"], "unknown"),
        ("differs", [], "unknown"),
    ],
)
def test_a_nature_follows_from_the_evidence(verdict, causes, expected):
    assert nature(verdict, causes) == expected


@pytest.mark.parametrize(("actual", "expected"), [(1.0009765625, "unknown"), (4.5e-41, "fault")])
def test_a_rounded_maximum_is_not_called_stray_memory(actual, expected):
    assert nature("differs", ["invents_values"], evidence=Evidence(1, [WrongCell([0], 1.001, actual)])) == expected


def test_a_promise_binds_only_the_framework_that_made_it_and_no_recipe():
    causes = ["lp_scales_to_kernel"]
    assert nature("differs", causes, "torch") == "contradiction"
    assert nature("differs", causes, "jax") == nature("differs", causes, "torch", via="recipe") == "convention"


def test_released_results_gain_natures_when_they_are_read():
    results = read_results([ROOT / "tests/fixtures/format1/results.jsonl"]).results
    assert {bool(one.nature) for one in results if one.verdict == "differs"} == {True}


@pytest.mark.parametrize(
    "framework",
    [name if name == "torch" else pytest.param(name, marks=pytest.mark.accept) for name in PROMISES],
)
def test_the_found_cases_get_the_natures_that_they_are_tagged_with_and_break_every_promise(tmp_path, framework):
    # TensorFlow breaks two of its promises only with oneDNN off, and its default goes by the CPU.
    target = "tensorflow:mode=eager" if framework == "tensorflow" else framework
    done = conformance("run", f"cases/found/{framework}.yaml", "-t", target, "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    tags = {found["id"]: found["tags"][:1] for found in records(tmp_path, "case")}
    # Stray memory can happen to hold the right answer.
    differing = [found for found in records(tmp_path, "result") if "nature" in found]
    assert {found["case"]: [TAGS[found["nature"]]] for found in differing} == {
        found["case"]: tags[found["case"]] for found in differing
    }
    broken = {found["contradicts"] for found in differing if found["nature"] == "contradiction"}
    assert broken == set(map(str, PROMISES[framework]))
