"""Traced and compiled functions give what they give alone, and their calls are recorded or listed."""

import re

import pytest
from capture.running import captured, plain_output

FUNCTIONS = ["pad", "avg_pool2d", "lp_pool2d", "adaptive_avg_pool2d", "adaptive_max_pool2d"]
AS_LAYERS, AS_FUNCTIONS = ["ConvTranspose2d", "MaxPool2d", *FUNCTIONS], ["conv_transpose2d", "max_pool2d", *FUNCTIONS]
UNDER_TORCH = {
    **dict.fromkeys(["trace", "subclass", "pickle", "export"], AS_LAYERS),
    **dict.fromkeys(["dynamo", "dynamic", "break", "inductor"], AS_FUNCTIONS),
    "script": [],
    # The graph calls a function that was imported by name through a private module.
    "fx": [name for name in AS_LAYERS if name != "avg_pool2d"],
}


def by_batch(cases):
    """The last word of each API, by the input's first size, which tells the programs' compilers apart."""
    found = {}
    for case in cases:
        found.setdefault(case.input.shape[0], []).append(case.call.api.rpartition(".")[2])
    return found


@pytest.mark.parametrize(
    "compilers", [["script", "trace", "dynamo"], pytest.param(list(UNDER_TORCH), marks=pytest.mark.accept)], ids=len
)
def test_pytorchs_compilers(tmp_path, compilers):
    done, cases = captured(tmp_path, "torch_compiled.py", *compilers)
    assert done.stdout == plain_output("torch_compiled.py", *compilers)
    found = by_batch(cases)
    assert [found.get(batch, []) for batch, _ in enumerate(compilers, 2)] == [UNDER_TORCH[name] for name in compilers]
    assert "the calls inside TorchScript" in done.stderr
    compiled = [case.places for case in cases if case.input.shape[0] == 2 + compilers.index("dynamo")]
    assert compiled == [(f"torch_compiled.py:{line}",) for line in (20, 20, 21, 22, 22, 23, 23)]
    assert {case.id.partition("/")[0] for case in cases} <= {"Net", "torch_compiled"}


PADDLE = ["Conv2D", "MaxPool2D", "pad", "avg_pool2d"]
OTHERS = {
    "keras": ({10: ["pad"], 2: ["Conv2D", "MaxPooling2D", "avg_pool2d"]}, "inside a SavedModel"),
    "paddle": ({2: PADDLE, 3: PADDLE, 4: PADDLE}, "inside a saved program"),
    "mindspore": ({2: ["Conv2d", "MaxPool", "pad", "avg_pool2d"]}, "inside a compiled graph"),
    "jax": (
        {1: ["pad"], 2: ["pad"], 3: ["max_pool", "pad"], 4: ["max_pool", "pad"], 5: ["max_pool", "pad"], 7: ["Conv"]},
        "constant_values is a .*Tracer whose value is not known",
    ),
}


@pytest.mark.accept
@pytest.mark.parametrize("name", OTHERS)
def test_the_other_frameworks_compilers(tmp_path, name):
    program, (expected, listed) = f"{name}_compiled.py", OTHERS[name]
    done, cases = captured(tmp_path, program, tmp_path)
    assert done.stdout == plain_output(program, tmp_path)
    assert by_batch(cases) == expected
    assert {place.partition(":")[0] for case in cases for place in case.places} == {program}
    assert re.search(f"Left out: {program}.*{listed}", done.stderr)
