"""What a plug-in that was written against a release relies on, beyond the names in `interface.txt`."""

import pytest
from fakes.harness import environment, records, run

from conformance.adapters import Api, Choice, Flag, Input, Number, PerAxis, Spelling, Widths
from conformance.adapters.call import Arguments, Call, X
from conformance.programs.translation import lift

WHERE_ABSENT = {
    "layout": "channels_first",
    "kernel": (),
    "stride": (),
    "dilation": (),
    "padding": "valid",
    "ceil_mode": False,
    "indices": None,
    "count_include_pad": False,
    "divisor": None,
    "p": 2,
    "output_size": (),
    "pads": (),
    "mode": "constant",
    "value": 0,
    "missing_axes": 0,
    "keepdims": True,
    "rank": 4,
    "axes": range(2, 4),
    "spatial_axes": range(2, 4),
    "channel_axis": 1,
    "dropped_axes": set(),
    "other_layout": "channels_last",
    "transposes": ((0, 2, 3, 1), (0, 3, 1, 2)),
}
WINDOW = {"kernel": (2, 2), "stride": (2, 2), "dilation": (1, 1)}
KERNEL, SIZE = (PerAxis("kernel"), 2), (PerAxis("output_size"), 1)


@pytest.mark.parametrize(
    ("op", "arguments", "own"),
    [
        ("max_pool", [KERNEL, (Flag("indices", on="image"), True)], WINDOW | {"indices": "image"}),
        ("avg_pool", [KERNEL, (Number("divisor"), 3)], WINDOW | {"divisor": 3}),
        ("lp_pool", [KERNEL, (Number("p"), 3)], WINDOW | {"p": 3}),
        ("adaptive_max_pool", [SIZE], {"output_size": (1, 1)}),
        (
            "adaptive_avg_pool",
            [SIZE, (Flag("keepdims"), False)],
            {"output_size": (1, 1), "keepdims": False, "dropped_axes": {2, 3}},
        ),
        (
            "pad",
            [(Widths("pads", [Spelling("int", "all")]), 1), (Choice.of("mode", {"r": "reflect"}), "r")],
            {"pads": ((1, 1),) * 4, "mode": "reflect", "axes": range(4)},
        ),
    ],
)
def test_a_rule_can_read_every_neutral_name_whatever_the_operator(op, arguments, own):
    expected, seen = WHERE_ABSENT | own | {"op": op}, []

    def rule(given, meaning):
        seen.append({name: getattr(meaning, name) for name in expected})

    kinds = {f"a{number}": kind for number, (kind, _) in enumerate(arguments)}
    api = Api("lib.f", op, {"x": Input(), **kinds}, rules=[rule])
    lift(api, Call("lib.f", Arguments((X, *(value for _, value in arguments)))), (1, 1, 4, 4), "float32")
    assert seen == [expected]


ADAPTER = """
from pathlib import Path
from conformance.adapters import Api, Dialect, Framework, Input, PerAxis

PARAMETERS = {"x": Input(), "kernel": PerAxis("kernel", forms=("int",)), "stride": PerAxis("stride", forms=("int",))}
FRAMEWORK = Framework(
    "hooked",
    [Api(f"fakelib.{op}1d", op, PARAMETERS, spatial=1) for op in ("max_pool", "avg_pool")],
    lambda options: Dialect("import fakelib"),
    module="fakelib",
    modes=("error",),
    devices=("cpu", "cuda"),
    has_opset=True,
    environment={"FAKE_FAULT": "error"},
    driver=Path(__file__).with_name("hooks.py"),
)
"""
HOOKS = """
def opset(): return 11
def version(): return f"9.9-{OPTIONS['mode']}-{SCOPE['fakelib'].__version__}"
def devices(): return ["cpu", "cuda:0", "cuda:1"]
def device_of(tensor): return "cuda:0"
def has(api): return "max" in api
def signature(api):
    return {"origin": "schema", "open": True, "parameters": [{"name": "x", "default": None, "keyword_only": False}]}
def warm_up(): return ["a fault of the environment"]
def settle(): SCOPE["fakelib"].pending.clear()  # Or the refusal would leak into the call's repeat.
def message(error): return str(error).upper()
def infer(program, x, symbolic):
    assert program["operator"](x).shape == program["run"](x)[0].shape
    return [1, 1, x.size + len(symbolic)]
"""
CASES = """
defaults: {op: max_pool, input: {shape: [1, 1, 6], symbolic_axes: [2]}}
cases: [{id: runs, params: {kernel: 2}}, {id: refused, params: {kernel: 3}}]
"""


@pytest.fixture
def hooked(tmp_path):
    (tmp_path / "hooked.py").write_text(ADAPTER)
    (tmp_path / "hooks.py").write_text(HOOKS)
    (info := tmp_path / "hooked-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: hooked\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[conformance.adapters]\nhooked = hooked:FRAMEWORK\n")
    return lambda target: run(tmp_path, CASES, "-t", target, PYTHONPATH=f"{tmp_path}:{environment()['PYTHONPATH']}")


def test_every_driver_hook_is_called_as_the_manual_says(hooked, tmp_path):
    done, results = hooked("hooked:device=cuda:0")
    assert done.returncode == 0, done.stderr
    target = records(tmp_path / "out", "target")[-1]
    assert (target["opset"], target["version"]) == (11, "9.9-error-1.0")
    assert (target["faults"], target["lacks"]) == (["a fault of the environment"], ["fakelib.avg_pool1d"])
    assert records(tmp_path / "out", "signature")[0]["parameters"][0] == {"name": "x", "origin": "schema"}
    assert results["runs", "hooked"]["evidence"]["inferred_shape"] == [1, 1, 7]
    assert results["refused", "hooked"]["reason"] == "RuntimeError: KERNEL 3 IS REFUSED"


@pytest.mark.parametrize(("device", "complaint"), [("cuda:1", "ran on cuda:0"), ("cuda:2", "finds no GPU")])
def test_the_device_hooks_decide_where_a_target_may_run(hooked, device, complaint):
    done, _ = hooked(f"hooked:device={device}")
    assert (done.returncode, complaint in done.stderr) == (3, True)
