import re

import pytest
from frameworks.signatures import declared_signature, live_signature, public_callables
from frameworks.trials import as_written, disagreement, distinct, refusal_of_invalid, trials
from shorthands import define

from conformance.core.dtypes import DTYPES, numpy_dtype
from conformance.core.operation import FIRST, LAST
from conformance.frameworks.torch import FRAMEWORK
from conformance.operators import resolve
from conformance.programs.direct import direct_programs
from conformance.programs.printer import Printer
from conformance.programs.translation import lower
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target

EXCLUDED = {
    r"^torch\.(\w+_)?convolution": "the undocumented kernels behind the declared convolutions",
    r"^torch\.(quantized|mkldnn)_": "for quantised or oneDNN tensors",
    "resize_as_": "reallocates a tensor",
    "sspaddmm": "a matrix product",
}
F = "torch.nn.functional"
every_api = pytest.mark.parametrize("api", FRAMEWORK.apis, ids=lambda api: api.name)


@pytest.fixture(scope="module")
def torch():
    with session_for(parse_target("torch")) as session:
        yield session


def test_every_public_callable_is_declared_or_excluded(torch):
    assert public_callables(torch, ["torch", "torch.nn", F], EXCLUDED) == set(FRAMEWORK.by_name)


@every_api
def test_the_declaration_equals_the_live_signature(torch, api):
    assert declared_signature(api) == live_signature(torch, api)


def test_another_name_for_a_function_gives_what_that_function_does(torch):
    script = """
def main(calls):
    x = torch.arange(120.0).sin().reshape(1, 2, 3, 4, 5)
    return [repr(eval(call, {"torch": torch, "x": x})) for call in calls]
"""
    pools = {name: function for name, function in FRAMEWORK.aliases.items() if re.search(r"(max|avg)_pool", name)}
    assert {"torch.max_pool2d", "torch.ops.aten.avg_pool2d.default"} <= set(pools)
    arguments = []
    for function in pools.values():
        n = FRAMEWORK.by_name[function].spatial
        rest = "" if "adaptive" in function else f", {[2] * n}, {[1] * n}, {[1] * n if 'max' in function else ''}"
        arguments.append(f"(x[{'0, ' * (3 - n)}:], {[2] * n}{rest})")
    theirs, ours = (
        [name + given for name, given in zip(side, arguments, strict=True)] for side in (pools, pools.values())
    )
    assert torch.evaluate(script, calls=theirs) == torch.evaluate(script, calls=ours)


def test_a_builtin_has_the_signature_of_its_schema(torch):
    assert torch.signatures[f"{F}.avg_pool2d"]["origin"] == "schema"
    assert torch.signatures[f"{F}.max_pool2d"]["origin"] == "signature"


@every_api
def test_lowered_calls_equal_the_definition(torch, api):
    outcomes = [disagreement(torch, program, x) for layout in (FIRST, LAST) for program, x in trials(api, layout)]
    assert set(outcomes) == {None}


@pytest.mark.parametrize(
    ("call", "shape"),
    [
        (f"{F}.max_pool2d(x, (3, 2), 2, (1, 0), 1, True, False)", (2, 6, 7)),
        ("torch.nn.MaxPool2d((3, 2), 2, (1, 0), 1, True, False)(x)", (2, 6, 7)),
        (f"{F}.avg_pool1d(x, 3, 1, 1)", (2, 5)),
        (f"{F}.avg_pool2d(x, [3], [], [1])", (1, 2, 6, 7)),
        (f"{F}.adaptive_max_pool3d(x, (2, None, 3), True)", (2, 3, 4, 5)),
        (f"{F}.pad(x, (1, 2, 0, 1), 'circular')", (2, 3, 4)),
        ("torch.nn.ZeroPad2d((1, 0, -1, 2))(input=x)", (3, 4)),
    ],
)
def test_unbatched_inputs_and_other_spellings_mean_what_torch_computes(torch, call, shape):
    x = distinct(shape)
    assert disagreement(torch, as_written(call, x, FRAMEWORK), x) is None


def test_a_reflection_of_one_axis_still_lists_every_spatial_axis():
    operation = resolve("pad", {"pads": [[0, 0], [0, 0], [0, 0], [1, 2]], "mode": "reflect"}, 4)
    call = lower(FRAMEWORK.by_name[f"{F}.pad"], operation, (1, 2, 3, 4), "float32")
    assert str(call) == f"{F}.pad(x, pad=(1, 2, 0, 0), mode='reflect')"


@pytest.mark.parametrize(
    ("call", "shape"),
    [
        ("pad(x, (1, 1), 'reflect')", (1, 2, 3, 4)),
        ("pad(x, (1, 1), 'replicate')", (4,)),
        ("pad(x, (1, 1), 'reflect', 2)", (1, 2, 4)),
        ("pad(x, (1, 1), 'edge')", (1, 2, 4)),
        ("pad(x, (1, 1, 1))", (1, 2, 4)),
        ("max_pool2d(x, 2, padding='same')", (1, 2, 3, 4)),
        ("max_pool2d(x, 2)", (3, 4)),
        ("adaptive_avg_pool1d(x, (None,))", (1, 2, 4)),
        ("lp_pool1d(x, 2, (2,))", (1, 2, 4)),
    ],
)
def test_torch_refuses_what_the_declaration_calls_invalid(torch, call, shape):
    assert refusal_of_invalid(torch, f"{F}.{call}", distinct(shape))


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_comes_back_as_it_went(torch, dtype):
    x = abs(distinct((2, 3))).astype(numpy_dtype(dtype))
    assert disagreement(torch, as_written(f"{F}.pad(x, (1, 0, 0, 2))", x, FRAMEWORK), x) is None


def test_a_port_transposes_torch_tensors(torch):
    x, operation = distinct((2, 5, 6, 3)), resolve("max_pool", {"kernel": [2, 3]}, 4, LAST)
    program = next(direct_programs(FRAMEWORK.by_name[f"{F}.max_pool2d"], operation, x.shape, "float32"))
    source = f"{Printer(FRAMEWORK, torch.dialect).ported(program)}\nmain = lambda x: ported(torch.tensor(x)).numpy()"
    assert torch.evaluate(source, x=x).tolist() == define(operation, x).values.tolist()
