"""The entries of "From X to Y" and the conventions' evidence, from one run of PyTorch and Paddle."""

import html
import re

import pytest
from fakes.harness import run
from report import samples

from conformance.comparing.pairs import Pairing
from conformance.report import comparison
from conformance.report.html import page
from conformance.results.changes import Evidence, WrongCell
from conformance.results.reading import read_results
from conformance.results.records import Tensor

CASES = """
cases:
  - {id: zeros, op: lp_pool, input: {values: [[[0, 0, 0, 3]]]}, params: {kernel: 2, p: 2}, dy: true}
  - {id: tie, op: max_pool, input: {values: [[[5, 5]]]}, params: {kernel: 2}, dy: {values: [[[7]]]}}
  - {id: positive, op: lp_pool, input: {values: [[[3]]]}, params: {kernel: 1, p: .inf}}
  - id: same-with-ceil
    op: avg_pool
    input: {values: [[[1, 2]]]}
    params: {kernel: 1, stride: 2, padding: same, ceil_mode: true}
  - id: dilated-same
    op: conv_transpose
    input: {values: [[[1, 10, 100]]]}
    weights: {values: [[[1, 2]]]}
    params: {dilation: 2, padding: same}
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("entries")
    done, _ = run(folder, CASES, "-ttorch", "-tpaddle")
    assert done.returncode == 0, done.stderr
    return read_results([folder / "out"])


def gaps(results, source):
    (one,) = comparison.compare(results, source)
    return {(gap.example.case.id, gap.name): gap for gap in one.gaps}


def test_a_gradient_is_labelled_and_comes_with_its_dy(results):
    pairing = gaps(results, "torch")["zeros", "zero_norm_pays_nan"].example
    assert comparison.given(pairing.case) == "float32 [1, 1, 4]: 0 0 0 3; dy [1, 1, 2]: 1 2"
    assert comparison.outcomes(pairing) == ("gradient of the input: 0 0 0 2", "gradient of the input: nan nan 0 2")


def test_the_evidence_for_a_convention_of_the_backward_pass_shows_a_gradient(results):
    cards = re.findall(r'id="evidence-\d+".*?</dl>', page(results), re.S)
    words = [" ".join(html.unescape(re.sub("<.*?>", " ", card)).split()) for card in cards if "tied maxima" in card]
    assert len(words) == 2
    for card in words:
        assert "float32 [1, 1, 2]: 5 5; dy [1, 1, 1]: 7" in card
        assert card.endswith("Gradient of the input float32 [1, 1, 2]: 7 0")


def test_a_difference_that_only_other_numbers_show_names_its_cell(results):
    ours, theirs = comparison.outcomes(gaps(results, "torch")["positive", "lp_without_abs"].example)
    assert re.fullmatch(r"[\d.]+ at \[0, 0, 0\], given .*numbers.*", ours)
    assert theirs == f"-{ours}"


def test_an_argument_that_the_source_lacks_is_no_reason_to_warn_of_the_target(results):
    def pressing(source):
        return {case for (case, _), gap in gaps(results, source).items() if gap.is_pressing}

    only_paddle_says = {"same-with-ceil", "dilated-same"}
    assert only_paddle_says <= {case for case, _ in gaps(results, "torch")} - pressing("torch")
    assert only_paddle_says <= pressing("paddle")
    ours, theirs = comparison.outcomes(gaps(results, "torch")["dilated-same", "same_drops_dilation"].example)
    assert (ours.partition(",")[0], theirs) == ("10 102 20 (it cannot say the other's padding", "1 12 120")


def test_no_entry_shows_the_same_on_both_sides(results):
    for gap in (*gaps(results, "torch").values(), *gaps(results, "paddle").values()):
        assert len(set(comparison.outcomes(gap.example))) == 2, gap.name


def test_a_call_that_takes_the_weights_in_another_order_says_so():
    case = samples.case("a", "conv", operands={"weights": {"shape": [1, 1, 2], "values": [[[1, 10]]]}})
    source = samples.result("a", "x", output=samples.tensor(21.0), weights=[1, 1, 2])
    target = samples.result("a", "y", output=samples.tensor(12.0), weights=[2, 1, 1])
    assert comparison.outcomes(Pairing(case, source, [target])) == ("21", "12, with w rearranged to [2, 1, 1]")


LARGE = Tensor([1, 1, 300], "float32")


def wrong_at(*places):
    cells = [WrongCell([0, 0, place], 1.0, 2.0) for place in places]
    return {"verdict": "differs", "evidence": Evidence(len(cells), cells)}


@pytest.mark.parametrize(
    ("ours", "theirs", "shown"),
    [
        (wrong_at(3, 5), wrong_at(3), ("2 at [0, 0, 5]", "1 at [0, 0, 5]")),
        (
            {},
            {"verdict": "differs", "causes": ["infers_other_shape"], "evidence": Evidence(0, inferred_shape=[1, 1, 9])},
            ("float32 [1, 1, 300]", "float32 [1, 1, 300]; but it declares the shape [1, 1, 9]"),
        ),
        (
            {},
            {"verdict": "unstable", "reason": "the same call gave different answers"},
            ("float32 [1, 1, 300]", "float32 [1, 1, 300]; the same call gave different answers"),
        ),
    ],
    ids=["both wrong", "declared shape", "unstable"],
)
def test_answers_whose_cells_are_not_stored_still_show_what_parts_them(ours, theirs, shown):
    source, target = (samples.result("a", name, output=LARGE, **more) for name, more in (("x", ours), ("y", theirs)))
    assert comparison.outcomes(Pairing(samples.case("a"), source, [target])) == shown
