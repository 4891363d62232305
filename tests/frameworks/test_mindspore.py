import re
import subprocess
import sys

import numpy as np
import pytest
from frameworks.signatures import declared_signature, live_signature, public_callables
from frameworks.trials import as_written, disagreement, distinct, refusal_of_invalid, trials
from shorthands import define, observe

from conformance.core.errors import InvalidCase
from conformance.core.operation import FIRST, LAST
from conformance.frameworks.mindspore import FRAMEWORK
from conformance.operators import resolve
from conformance.programs import scripts
from conformance.programs.direct import direct_programs
from conformance.programs.printer import Printer
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target

EXCLUDED = {
    "(Ext|_ext)$": "the undocumented names behind `mint`",
    r"ops\.(Conv[23]D|DepthwiseConv|MaxUnpool)": "the primitives behind the declared functions and layers",
    "BnAct|Thor": "a convolution with more attached",
    "(?i)crop_?and_?resize|ResizeArea": "resize a region, or by a filter that we do not have",
    r"upsample_\w+_op$": "the primitives behind the declared layers",
    "(?i)unique": "finds unique elements",
    r"ops\.[Pp]adding$": "deprecated; widens a last axis of length 1 to a given length",
}
ON_CPU = [api for api in FRAMEWORK.apis if not re.search(r"mint\.(?!.*(?i:adaptive_?max_?pool2d))", api.name)]
MINT_RESIZES = [api for api in FRAMEWORK.apis if api not in ON_CPU and api.op == "resize"]
NO_CPU_KERNEL = [api for api in FRAMEWORK.apis if api not in [*ON_CPU, *MINT_RESIZES]]
OVERLOADED = ["mindspore.mint.nn.functional.conv1d", "mindspore.mint.nn.functional.conv3d"]
LIMITS = {
    "mindspore.nn.Pad": "only 'paddings' up to 4 dims is supported",
    "mindspore.ops.PadV3": "input dims for reflect mode must be less than or equal to 4",
}


def each(apis):
    return pytest.mark.parametrize("api", apis, ids=lambda api: api.name)


def without_crops(api):
    """A repeated crop goes wrong, and can damage the process: it has a test and a child of its own."""
    return [
        (program, x)
        for program, x in trials(api, FIRST)
        if min(map(min, getattr(program.meaning, "pads", ())), default=0) >= 0
    ]


@pytest.fixture(scope="module")
def mindspore():
    with session_for(parse_target("mindspore")) as session:
        yield session


def test_every_public_callable_is_declared_or_excluded(mindspore):
    modules = [f"mindspore.{name}" for name in ("nn", "ops", "numpy", "mint", "mint.nn", "mint.nn.functional")]
    assert public_callables(mindspore, modules, EXCLUDED) == set(FRAMEWORK.by_name)


@each([api for api in FRAMEWORK.apis if api.name not in OVERLOADED])
def test_the_declaration_equals_the_live_signature(mindspore, api):
    assert declared_signature(api) == live_signature(mindspore, api)


@pytest.mark.parametrize("name", OVERLOADED)
def test_an_overloaded_function_is_declared_as_its_documentation_has_it(mindspore, name):
    documented = mindspore.evaluate(f"def main():\n    return {name}.__doc__").strip().partition(" -> ")[0]
    declared = [
        f"{one}={default}" if default else one for one, default, _ in declared_signature(FRAMEWORK.by_name[name])
    ]
    assert documented == f"{name.rpartition('.')[2]}({', '.join(declared)})"


def test_a_layer_names_its_input_as_construct_does(mindspore):
    source = """
import inspect

def main(names):
    layers = {name: eval(name) for name in names if issubclass(eval(name), mindspore.nn.Cell)}
    return {name: list(inspect.signature(layer.construct).parameters)[1:] for name, layer in layers.items()}
"""
    declared = {api.name: list(api.applied) for api in FRAMEWORK.apis if api.applied and ".ops." not in api.name}
    assert mindspore.evaluate(source, names=list(declared)) == declared


@each(ON_CPU)
def test_lowered_calls_equal_the_definition(mindspore, api):
    # Once each, because the last bit of an Lp pool varies from call to call.
    outcomes = {disagreement(mindspore, program, x, repeats=1) for program, x in without_crops(api)}
    limit = LIMITS.get(api.name)
    assert {outcome for outcome in outcomes if not (outcome and limit and limit in outcome)} == {None}


def test_the_resizes_of_mint_equal_the_definition_where_they_find_a_cpu_kernel(mindspore):
    outcomes = {disagreement(mindspore, *trial, repeats=1) for api in MINT_RESIZES for trial in trials(api, FIRST)}
    assert {outcome for outcome in outcomes if not re.search(FRAMEWORK.no_kernel, outcome or "")} == {None}


@each(NO_CPU_KERNEL)
def test_most_of_mint_takes_the_arguments_and_then_finds_no_cpu_kernel(mindspore, api):
    program, x = without_crops(api)[0]
    assert re.search(FRAMEWORK.no_kernel, observe(mindspore, program, x).failure)


@pytest.mark.parametrize(
    ("call", "shape"),
    [
        ("ops.max_pool2d(x, (3, 2), 2, (1, 0), 1, True, False)", (1, 2, 6, 7)),
        ("ops.max_pool3d(x, (3, 2, 2), 2, (1, 0, 0), 1, True, False)", (1, 2, 6, 7, 3)),
        ("ops.avg_pool2d(x, (3, 2), 1, (1, 0, 0, 1))", (1, 2, 6, 7)),
        ("ops.avg_pool1d(x, 3)", (1, 2, 7)),
        ("nn.MaxPool2d((3,), 2, 'PAD', [1])(x)", (2, 6, 7)),
        ("nn.AvgPool1d(2, 2, ceil_mode=True)(x)", (2, 5)),
        ("ops.MaxPoolWithArgmaxV2(2, argmax_type=mindspore.int32)(x)", (1, 2, 4, 6)),
        ("ops.PadV3('constant', False)(x, (1, 0, 2, 3), 1.5)", (2, 3)),
        ("mint.nn.functional.pad(x, (1, 2), 'circular')", (2, 3)),
    ],
)
def test_unbatched_inputs_and_other_spellings_mean_what_mindspore_computes(mindspore, call, shape):
    x = distinct(shape)
    assert disagreement(mindspore, as_written(f"mindspore.{call}", x, FRAMEWORK), x) is None


@pytest.mark.parametrize(
    "call",
    [
        "nn.MaxPool2d(2, padding=1)(x)",
        "nn.MaxPool2d(2, pad_mode='same', dilation=2)(x)",
        "nn.MaxPool2d(2, return_indices=True)(x)",
        "nn.MaxPool2d(2, ceil_mode=True)(x)",
        "nn.AvgPool2d(2, pad_mode='same', padding=1)(x)",
        "ops.MaxPool(2, pad_mode='pad')(x)",
        "ops.avg_pool2d(x, 2, padding=(1, 1))",
        "ops.pad(x, (1, 1), 'replicate')",
        "ops.pad(x, (1, 1, 1, 1), 'reflect', 2)",
        "ops.AdaptiveMaxPool2D(2)(x)",
    ],
)
def test_mindspore_refuses_what_the_declaration_calls_invalid(mindspore, call):
    refusal = refusal_of_invalid(mindspore, f"mindspore.{call}", distinct((1, 2, 4, 5)))
    assert refusal.startswith(("ValueError", "TypeError"))


def test_channels_last_is_refused_and_works_through_transposes(mindspore):
    x, operation = distinct((2, 5, 6, 3)), resolve("max_pool", {"kernel": [2, 3]}, 4, LAST)
    programs = direct_programs(FRAMEWORK.by_name["mindspore.nn.MaxPool2d"], operation, x.shape, "float32")
    assert "'NHWC' format only support in GPU" in observe(mindspore, next(programs), x).failure
    transposed = observe(mindspore, next(programs), x).output
    np.testing.assert_array_equal(transposed.values, define(operation, x).values)


def test_a_crop_is_right_only_the_first_time_and_is_not_repeated_until_it_hangs(mindspore):
    x = distinct((2, 5, 6, 7))
    program = as_written("mindspore.ops.pad(x, (-3, 0, -1, -2))", x, FRAMEWORK)
    first, second = observe(mindspore, program, x, clean=True, repeats=5).answers
    mindspore.refresh()
    assert first.values.tolist() == x[:, :, 1:-2, 3:].tolist() != second.values.tolist()


def test_a_fill_that_the_tensor_cannot_hold_is_not_wrapped_round_on_the_way_in():
    with pytest.raises(InvalidCase, match="uint8 holds"):
        as_written("mindspore.ops.PadV3()(x, (1, 0), 300)", np.ones(2, "uint8"), FRAMEWORK)


def test_a_late_error_does_not_reach_the_next_call(mindspore):
    x = distinct((1, 1, 3))
    failing, valid = (as_written(f"mindspore.ops.pad(x, ({width}, 0), 'reflect')", x, FRAMEWORK) for width in (5, 1))
    for _ in range(40):
        assert observe(mindspore, failing, x).output is None
        assert disagreement(mindspore, valid, x) is None


def test_the_first_call_of_a_child_works_and_the_fault_is_reported(mindspore):
    x = distinct((1, 1, 2, 4))
    mindspore.refresh()
    assert disagreement(mindspore, as_written("mindspore.ops.avg_pool2d(x, (1, 2))", x, FRAMEWORK), x) is None
    assert ["SystemError" in fault for fault in mindspore.facts["faults"]] == [True]


@pytest.mark.parametrize(("warmed", "error"), [(True, ""), (False, "SystemError")])
def test_a_port_runs_in_a_fresh_process_only_thanks_to_the_prelude(mindspore, tmp_path, warmed, error):
    x, operation = distinct((1, 4, 6, 2)), resolve("avg_pool", {"kernel": [2, 3]}, 4, LAST)
    program = next(direct_programs(FRAMEWORK.by_name["mindspore.ops.avg_pool2d"], operation, x.shape, "float32"))
    script = [
        scripts.prelude(mindspore.dialect) if warmed else "import numpy as np, mindspore",
        Printer(FRAMEWORK, mindspore.dialect).ported(program),
        f"y = ported(mindspore.Tensor(np.float32({x.tolist()}))).asnumpy()",
        f"np.testing.assert_allclose(y, {define(operation, x).values.tolist()}, atol=1e-5)",
    ]
    ran = subprocess.run([sys.executable, "-c", "\n".join(script)], cwd=tmp_path, capture_output=True, text=True)
    assert (ran.returncode == 0, error in ran.stderr) == (warmed, True), ran.stderr


def test_graph_mode_compiles_functions_layers_and_primitives():
    names = ["ops.max_pool2d", "nn.AvgPool2d", "ops.MirrorPad", "ops.PadV3"]
    with session_for(parse_target("mindspore:mode=graph")) as graph:
        for name in names:
            assert disagreement(graph, *without_crops(FRAMEWORK.by_name[f"mindspore.{name}"])[0]) is None
        # Only the compiler selects kernels ahead of running, so this message shows that it was used.
        program, x = without_crops(FRAMEWORK.by_name["mindspore.mint.nn.functional.avg_pool2d"])[0]
        assert "Kernel select failed" in observe(graph, program, x).failure


@pytest.mark.parametrize("mode", FRAMEWORK.modes)
def test_a_reshape_takes_a_tuple_or_a_list_as_it_is_written(mode):
    with session_for(parse_target(f"mindspore:mode={mode}")) as session:
        reshape = session.dialect.idioms["reshape"]
        assert reshape.format(x="w", shape=(3, 2)) == "mindspore.ops.reshape(w, (3, 2))"
        steps = [f"x = {reshape.format(x='x', shape=shape)}" for shape in ((3, 1, 2), [-1], "[*size[:1], -1]")]
        lines = ["size = x.shape", *steps, "return x"]
        function = f"{session.dialect.decorator}\ndef reshaped(x):\n    " + "\n    ".join(lines)
        main = "def main():\n    return reshaped(mindspore.Tensor(np.arange(6.0).reshape(2, 1, 3))).asnumpy().tolist()"
        assert session.evaluate(f"{function}\n{main}") == [[0, 1, 2], [3, 4, 5]]
