import re

import numpy as np
import pytest
from frameworks.signatures import declared_signature, live_signature, public_callables
from frameworks.trials import as_written, disagreement, distinct, refusal_of_invalid, trials
from shorthands import observe

from conformance.core.dtypes import numpy_dtype
from conformance.core.errors import InvalidCase
from conformance.core.operation import FIRST, LAST
from conformance.frameworks.paddle import FRAMEWORK
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target

FLUID = "paddle.fluid.layers.adaptive_pool2d"
CURRENT = [api for api in FRAMEWORK.apis if api.name != FLUID]
# The kernel behind any list but the spatial one takes no negative width, and one layer takes a string apart.
REFUSALS = {
    "paddle.compat.nn.functional.pad": r"-\d < 0",
    "paddle.compat.nn.AvgPool1D": r"Invalid padding: \('S', 'A', 'M', 'E'\)",
}


@pytest.fixture(scope="module")
def paddle():
    with session_for(parse_target("paddle")) as session:
        yield session


def test_every_public_callable_is_declared_or_excluded(paddle):
    modules = ["paddle", "paddle.nn", "paddle.nn.functional", "paddle.compat.nn", "paddle.compat.nn.functional"]
    assert public_callables(paddle, modules) == {api.name for api in CURRENT}


@pytest.mark.parametrize("api", CURRENT, ids=lambda api: api.name)
def test_the_declaration_equals_the_live_signature(paddle, api):
    assert declared_signature(api) == live_signature(paddle, api)


@pytest.mark.parametrize("api", CURRENT, ids=lambda api: api.name)
def test_lowered_calls_equal_the_definition(paddle, api):
    outcomes = [disagreement(paddle, program, x) for layout in (FIRST, LAST) for program, x in trials(api, layout)]
    assert None in outcomes
    refused = [outcome for outcome in outcomes if outcome]
    assert bool(refused) == (api.name in REFUSALS)
    assert [outcome for outcome in refused if not re.search(REFUSALS[api.name], outcome)] == []


@pytest.mark.parametrize(
    ("arguments", "pads"),
    [
        ("[1, 2]", [(0, 0), (0, 0), (0, 0), (1, 2)]),
        ("[1, 2], data_format='NHWC'", [(0, 0), (0, 0), (0, 0), (1, 2)]),
        ("[1, 2, 3, 0]", [(0, 0), (0, 0), (3, 0), (1, 2)]),
        ("[1, 2, 3, 0], data_format='NHWC'", [(0, 0), (3, 0), (1, 2), (0, 0)]),
        ("[1, 2, 3, 0, 0, 1]", [(0, 0), (0, 1), (3, 0), (1, 2)]),
        ("[1, 2, 3, 0, 0, 1, 0, 0]", [(1, 2), (3, 0), (0, 1), (0, 0)]),
        ("[1, 2, 3, 0, 0, 1, 0, 0], pad_from_left_axis=False", [(0, 0), (0, 1), (3, 0), (1, 2)]),
    ],
)
def test_the_length_of_a_pad_list_decides_its_order(paddle, arguments, pads):
    x = distinct((1, 2, 3, 4))
    program = as_written(f"paddle.nn.functional.pad(x, {arguments})", x, FRAMEWORK)
    assert program.meaning.pads == tuple(pads)
    np.testing.assert_array_equal(observe(paddle, program, x).output.values, np.pad(x, pads))


@pytest.mark.parametrize(
    "call",
    [
        "paddle.nn.functional.max_pool2d(x, 3, 2, 'same')",
        "paddle.nn.functional.max_pool2d(x, 3, 2, [1, 0])",
        "paddle.nn.functional.avg_pool2d(x, 3, 1, [[0, 0], [1, 0], [0, 2], [0, 0]], data_format='NHWC')",
        "paddle.nn.functional.avg_pool2d(x, 3, 1, 1, False, False)",
        "paddle.nn.functional.adaptive_max_pool2d(input=x, output_size=[None, 2], return_indices=True)",
        "paddle.nn.ReflectionPad2d(2)(x)",
    ],
)
def test_other_spellings_mean_what_paddle_computes(paddle, call):
    x = distinct((1, 4, 5, 6))
    assert disagreement(paddle, as_written(call, x, FRAMEWORK), x) is None


@pytest.mark.parametrize(
    "call",
    [
        "max_pool2d(x, 2, return_mask=True, data_format='NHWC')",
        "max_pool2d(x, 2, padding=[[0, 0], [1, 0], [0, 0], [0, 0]])",
        "max_pool2d(x, 2, padding='full')",
        "pad(x, [1, 1, 1, 1], data_format='NCL')",
        "pad(x, [1, 1, 1, 1], mode='edge')",
    ],
)
def test_paddle_refuses_what_the_declaration_calls_invalid(paddle, call):
    refusal = refusal_of_invalid(paddle, f"paddle.nn.functional.{call}", distinct((1, 2, 3, 4)))
    assert refusal.startswith(("ValueError", "AssertionError"))


def test_bfloat16_comes_back_as_bfloat16(paddle):
    x = distinct((2, 3), numpy_dtype("bfloat16"))
    assert disagreement(paddle, as_written("paddle.nn.functional.pad(x, [1, 0, 0, 2])", x, FRAMEWORK), x) is None


def test_the_fluid_call_is_gone_and_its_replacements_are_there(paddle):
    assert FLUID not in paddle.signatures
    assert {name for name in FRAMEWORK.by_name[FLUID].replaced_by if name in paddle.signatures} == {
        "paddle.nn.functional.adaptive_max_pool2d",
        "paddle.nn.functional.adaptive_avg_pool2d",
    }


def test_the_fluid_call_is_still_read():
    meaning = as_written(f"{FLUID}(x, [3, 2], require_index=True)", distinct((1, 2, 5, 6)), FRAMEWORK).meaning
    assert (meaning.op, meaning.output_size, meaning.indices) == ("adaptive_max_pool", (3, 2), "plane")


@pytest.mark.parametrize(
    ("arguments", "blamed"),
    [("[3, 3], 'min'", "pool_type"), ("[3, 3], 'avg', True", "require_index"), ("[3, 3, 3]", "pool_size")],
)
def test_the_fluid_call_keeps_its_documented_errors(arguments, blamed):
    with pytest.raises(InvalidCase, match=blamed):
        as_written(f"{FLUID}(x, {arguments})", distinct((1, 2, 5, 6)), FRAMEWORK)
