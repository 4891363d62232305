import tracemalloc

import pytest

from conformance.casefile import limits


def case(op="max_pool", params="kernel: 2", shape="[1, 1, 4]", more=""):
    return f"id: a\nop: {op}\ninput: {{shape: {shape}}}\nparams: {{{params}}}\n{more}"


LAUGHS = "x-0: &a0 [1, 1]\n" + "".join(f"x-{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))
CHAIN = "x-0: &a0 [1]\n" + "".join(f"x-{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 2000))
HUNDRED = list(range(1, 101))
TOO_MUCH = {
    "nesting": ("[" * 100_000, "nesting is too deep"),
    "nesting through aliases": (CHAIN, "nesting is too deep"),
    "aliases": (LAUGHS, "aliases expanded"),
    "matrix": (
        case(more=f"matrix: {{params.kernel: {HUNDRED}, params.stride: {HUNDRED}, input.seed: {HUNDRED}}}"),
        "too many cases",
    ),
    "input": (case(shape="[1000, 1000, 1000, 1000]"), "the input is too large"),
    "empty input": (case(shape="[0, 1, 10000000000]"), "an axis of the input is too large"),
    "rank": (case("pad", f"pads: {[[0, 0]] * 33}", str([1] * 33)), "33 axes"),
    "pad output": (case("pad", "pads: [[0, 0], [0, 9000000], [0, 9000000]]"), "the output is too large"),
    "adaptive output": (case("adaptive_avg_pool", "output_size: 100000", "[1, 1, 2, 2]"), "the output is too large"),
    "window": (case(params="kernel: 100000, padding: same", shape="[1, 1, 2, 2]"), "the window is too large"),
    "stride": (case(params="kernel: 1, stride: 9223372036854775807"), "the stride is too large"),
    "work": (case(params="kernel: 4000, stride: 1", shape="[1, 1, 8000, 8000]"), "cell reads"),
    "invalid on purpose": (case(params="kernel: 1000000000, stride: 0", more="expect: {error: true}"), "too large"),
    "call": ("{id: a, input: {shape: [1, 4]}, call: 'torch.nn.functional.pad(x, (0, 999999999))'}", "too large"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_what_is_beyond_a_limit_is_refused_before_it_is_allocated(refusal, name):
    content, message = TOO_MUCH[name]
    refusal("warm: up")
    tracemalloc.start()
    try:
        said = refusal(content)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert message in said
    assert "the limit is" in said
    assert peak < 20 << 20


def test_a_file_beyond_the_limit_is_refused(refusal, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 1 << 20)
    assert "the limit is 1 MiB" in refusal(case() + "#" * (1 << 20))


def test_symbolic_cases_count_toward_the_limit_on_cases(refusal, monkeypatch):
    monkeypatch.setattr(limits, "CASES", 5)
    assert "too many cases" in refusal(case(shape="[1, 1, n]", more="matrix: {input.seed: [1, 2]}"))


def test_real_sizes_are_within_the_limits(load):
    assert load(case(params="kernel: 13, stride: 1, padding: same", shape="[256, 64, 128, 128]"))
