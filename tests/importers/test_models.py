import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner
from fakes.harness import ROOT, conformance

from conformance.casefile.load import load_cases
from conformance.cli import main
from conformance.core.errors import BadInput
from conformance.importers.cases import import_model

# onnx stays out of this process, like every framework.
_WRITE_ONNX = """
import sys, onnx.parser
onnx.save(onnx.parser.parse_model(sys.stdin.read()), sys.argv[1])
"""


def exported(framework, folder):
    script = Path(__file__).with_name("export_models.py")
    subprocess.run([sys.executable, script, framework, folder], check=True, capture_output=True)
    return folder


@pytest.fixture(scope="module")
def keras_models(tmp_path_factory):
    return exported("keras", tmp_path_factory.mktemp("keras"))


@pytest.fixture(scope="module")
def torch_models(tmp_path_factory):
    return exported("torch", tmp_path_factory.mktemp("torch"))


def imported(model, *shapes):
    """The cases by the layer's name, and the reasons by the name of each layer that was left out."""
    listing = import_model(model, shapes).listing
    (path := model.with_suffix(".yaml")).write_text(listing.source, encoding="utf-8")
    cases = {case.id.removeprefix(f"{model.stem}/"): case for case in load_cases([path]) if not case.links}
    return cases, {
        name: why for why, names in listing.places.items() for name in names if "not known, so it runs" not in why
    }


def onnx_model(folder, text):
    subprocess.run([sys.executable, "-c", _WRITE_ONNX, folder / "model.onnx"], input=text, text=True, check=True)
    return folder / "model.onnx"


def keras_file(folder, config):
    with zipfile.ZipFile(folder / "model.keras", "w") as archive:
        archive.writestr("config.json", json.dumps(config))
    return folder / "model.keras"


def test_a_sequential_models_layers_get_the_shapes_that_keras_saw(keras_models):
    cases, skipped = imported(keras_models / "sequential.keras")
    seen = json.loads((keras_models / "seen.json").read_text()) | {"pad": [None, 33, 40, 3]}
    halves = cases.pop("separable/depthwise"), cases.pop("separable/pointwise")
    assert " ".join(cases) == "pad conv stem up transition depthwise up_sampling2d crop row causal head"
    assert {name: case.input.shape for name, case in cases.items()} == {name: (1, *seen[name][1:]) for name in cases}
    assert cases["pad"].operation.pads == ((0, 0), (1, 2), (0, 3), (0, 0))
    assert (cases["stem"].operation.kernel, cases["stem"].operation.padding) == ((3, 3), "same")
    assert cases["row"].input.layout == "channels_first"
    assert (cases["conv"].operation.stride, cases["conv"].operation.padding) == ((2, 2), "same")
    assert "activation=relu" in cases["conv"].note and not cases["up"].note
    assert (cases["up_sampling2d"].operation.scale, cases["up_sampling2d"].operation.mode) == ((2, 1), "nearest")
    assert halves[0].input.shape == (1, *seen["separable"][1:])
    assert [(half.operation.kernel, half.operation.groups) for half in halves] == [((2, 2), 5), ((1, 1), 1)]
    assert skipped == {}


def test_nested_shared_and_wrapped_keras_layers_are_all_found(keras_models):
    cases, skipped = imported(keras_models / "nested.keras")
    assert {name: case.input.shape for name, case in cases.items() if not case.input.symbolic_axes} == {
        "block/inside": (1, 12, 10, 2),
        "shared": (1, 6, 5, 2),
        "shared-2": (1, 5, 4, 2),
        "first": (1, 4, 3, 2),
        "pad": (1, 4, 3, 2),
        "max_pool": (1, 6, 5, 2),
        "half": (1, 3, 2, 2),
        "frames/frame": (1, 6, 8, 3),
    }
    assert cases["first"].layers == ("first", "second")
    assert cases["half"].input.dtype == "float16"
    assert [case.input.symbolic_axes for name, case in cases.items() if name.startswith("any size[")] == [(1, 2)] * 3
    assert list(skipped) == ["opaque"]


def shapes_by_layer(cases):
    found = {}
    for case in cases.values():
        for place in case.places:
            found.setdefault(place.partition(":")[2], []).append(list(case.input.shape))
    return found


def test_a_given_shape_is_followed_through_branches_shared_layers_and_nested_models(keras_models):
    found = shapes_by_layer(imported(keras_models / "open.keras", (1, 37, 50, 3))[0])
    seen = json.loads((keras_models / "seen.json").read_text())["open"]
    outer = ("shared", "between", "squeeze", "joined", "side")
    assert {name: found[name] for name in outer} == {name: seen[name] for name in outer}
    assert found["backbone/fine"] == seen["backbone"]


@pytest.mark.accept
def test_keras_applications_at_a_given_shape_get_the_shapes_that_keras_saw(tmp_path):
    for name, seen in json.loads((exported("applications", tmp_path) / "seen.json").read_text()).items():
        found = shapes_by_layer(imported(tmp_path / f"{name}.keras", (1, 227, 227, 3))[0])
        assert found and found == {layer: seen[layer] for layer in found}, name
    cases, skipped = imported(tmp_path / "EfficientNetV2B0.keras", (1, 224, 224, 3))
    strided = [case for case in cases.values() if case.op == "conv" and case.operation.stride == (2, 2)]
    assert ([case.operation.padding for case in strided], skipped) == (["same"] * 5, {})


def test_importing_loads_no_framework(keras_models, torch_models):
    script = f"""
import sys, pathlib
from conformance.importers.cases import import_model
for model in {[str(keras_models / "nested.keras"), str(torch_models / "opset10.onnx")]}:
    assert import_model(pathlib.Path(model)).layers
print(sorted({{"keras", "tensorflow", "onnx", "onnxruntime"}} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


@pytest.mark.parametrize("opset", [10, 17])
def test_a_torch_export_gets_the_shapes_that_torch_saw(torch_models, opset):
    cases, skipped = imported(torch_models / f"opset{opset}.onnx")
    cases = {name.partition("/")[0]: case for name, case in cases.items()}
    seen = json.loads((torch_models / "seen.json").read_text())
    assert list(cases) == ["mirror", "conv", "stem", "fill", "branch", "head"]
    assert {name: list(case.input.shape) for name, case in cases.items()} == {name: seen[name] for name in cases}
    assert (cases["mirror"].operation.pads[2:], cases["mirror"].operation.mode) == (((3, 0), (1, 2)), "reflect")
    assert (cases["fill"].operation.pads[2:], cases["fill"].operation.value) == (((-1, 2), (0, 1)), 1.5)
    assert cases["branch"].operation.count_include_pad
    assert any("again" in name for name in cases["branch"].layers)
    assert (cases["conv"].others["w"].shape, skipped) == ((4, 3, 3, 3), {})


def test_onnx_subgraphs_and_functions_are_searched_and_the_rest_is_listed(tmp_path):
    text = """
    <ir_version: 9, opset_import: ["" : 19, "local" : 1, "vendor" : 1]>
    main (float[N, 2, 6, 8] x, bool flag, int64[8] widths, float[N, 3, H, W] free, int16[1, 1, 4] short) => (float y)
    <int64[2] pads = {1, 2}, int64[1] axes = {-1}>
    {
        [branch] y = If(flag) <
            then_branch = yes () => (float a) { [then] a = Pad<mode = "wrap">(x, pads, , axes) },
            else_branch = no () => (float b) { [else] b, i = MaxPool<kernel_shape = [2, 2], storage_order = 1>(x) }
        >
        z = local.Block(x)
        [dynamic] d = Pad(x, widths)
        [after] e = GlobalMaxPool(d)
        [foreign] f = vendor.NhwcMaxPool(x)
        [unpool] u = MaxUnpool<kernel_shape = [2, 2]>(x, widths, widths)
        [open] o = AveragePool<kernel_shape = [7, 7]>(free)
        [int16] s = MaxPool<kernel_shape = [2]>(short)
        [broken] k = MaxPool<kernel_shape = [2, 2], strides = [0, 1]>(x)
    }
    <domain: "local", opset_import: ["" : 19]>
    Block (input) => (output) { [norm] output = LpPool<kernel_shape = [3, 3], p = 1>(input) }
    """
    cases, skipped = imported(onnx_model(tmp_path, text))
    assert cases["then"].operation.pads == ((0, 0), (0, 0), (0, 0), (1, 2))
    assert (cases["else"].input.shape, cases["else"].operation.indices) == ((1, 2, 6, 8), "tensor_transposed")
    assert [case.operation.p for name, case in cases.items() if name == "z/norm"] == [1]
    assert {case.input.shape[:2] for name, case in cases.items() if name.startswith("open[")} == {(1, 3)}
    assert set(skipped) == {"dynamic", "foreign", "unpool", "int16", "broken"}
    assert [case.input.symbolic_axes for name, case in cases.items() if name.startswith("after[")] == [(1, 2, 3)] * 3
    assert "run time" in skipped["dynamic"]
    assert "stride must be at least 1" in skipped["broken"]


def test_a_resize_is_read_as_its_opset_means_it(tmp_path):
    text = """
    <ir_version: 6, opset_import: ["" : %d]>
    main (float[N, 2, 6, 8] x) => (float y)
    <float[4] scales = {1, 1, 2, 1.5}, float[0] none = {}>
    { [up] y = %s }
    """
    nodes = {9: "Upsample<%s>(x, scales)", 10: "Resize<%s>(x, scales)", 11: "Resize<%s>(x, none, scales)"}
    found = {}
    for opset, node in nodes.items():
        cases, skipped = imported(onnx_model(tmp_path, text % (opset, node % 'mode = "linear"')))
        assert (cases["up"].operation.scale, cases["up"].operation.mode, skipped) == ((2, 1.5), "linear", {})
        found[opset] = cases["up"].operation.coordinates
    assert found == {9: "asymmetric", 10: "asymmetric", 11: "half_pixel"}


def test_a_resize_that_we_cannot_define_says_why(tmp_path):
    text = """
    <ir_version: 8, opset_import: ["" : 18]>
    main (float[1, 2, 6, 8] x, int64[4] asked) => (float y)
    <int64[4] sizes = {1, 2, 9, 5}, float[8] roi = {0, 0, 0.2, 0.2, 1, 1, 0.8, 0.8}>
    {
        [sized] y = Resize<mode = "cubic", antialias = 1>(x, , , sizes)
        [region] r = Resize<coordinate_transformation_mode = "tf_crop_and_resize">(x, roi, , sizes)
        [dynamic] d = Resize(x, , , asked)
    }
    """
    cases, skipped = imported(onnx_model(tmp_path, text))
    assert (cases["sized"].operation.size, cases["sized"].operation.antialias) == ((9, 5), True)
    assert "tf_crop_and_resize" in cases["region"].unsupported and "run time" in skipped["dynamic"]


def test_shape_arithmetic_that_would_be_huge_is_not_folded(tmp_path):
    text = """
    <ir_version: 9, opset_import: ["" : 19]>
    main (float[1, 1, 4] x) => (float y) <int64[2] size = {1000000, 1000000}>
    {
        widths = ConstantOfShape<value = int64[1] {1}>(size)
        [huge] y = Pad(x, widths)
        [plain] z = GlobalMaxPool(x)
    }
    """
    cases, skipped = imported(onnx_model(tmp_path, text))
    assert (list(cases), list(skipped)) == (["plain"], ["huge"])


def test_a_layers_name_stays_text(tmp_path):
    name = 'a: {b}\n- id: "x" #\x1b[31m'
    layer = {"module": "keras.layers", "class_name": "MaxPooling1D", "build_config": {"input_shape": [None, 4, 1]}}
    layer["config"] = {"name": name, "pool_size": [2]}
    cases, _ = imported(keras_file(tmp_path, {"class_name": "Sequential", "config": {"layers": [layer]}}))
    assert list(cases) == ['a: {b}_- id: "x" #_[31m']


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.onnx", b"not a model", "cannot be read as an ONNX model"),
        ("m.onnx", b"", "no nodes"),
        ("m.keras", b"\x89HDF\r\n", "not a zip archive"),
        ("m.h5", b"", "must be an .onnx or a .keras file"),
    ],
)
def test_a_file_that_is_no_model_is_bad_input(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BadInput, match=message):
        import_model(tmp_path / name)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_keras_config_may_have_a_byte_order_mark(tmp_path, encoding):
    layer = {"module": "keras.layers", "class_name": "MaxPooling1D", "build_config": {"input_shape": [None, 4, 1]}}
    layer["config"] = {"name": "größe", "pool_size": [2]}
    with zipfile.ZipFile(tmp_path / "m.keras", "w") as archive:
        config = {"class_name": "Sequential", "config": {"layers": [layer]}}
        archive.writestr("config.json", json.dumps(config, ensure_ascii=False).encode(encoding))
    assert list(imported(tmp_path / "m.keras")[0]) == ["größe"]


@pytest.mark.parametrize("config", [[], {}, {"class_name": "Sequential", "config": {"layers": [3]}}])
def test_a_damaged_keras_config_is_bad_input(tmp_path, config):
    with pytest.raises(BadInput, match="does not describe a Keras model"):
        import_model(keras_file(tmp_path, config))


def test_the_command_writes_the_file_and_lists_what_it_left_out(keras_models, tmp_path):
    result = CliRunner().invoke(main, ["import", str(keras_models / "nested.keras"), "--out", str(tmp_path / "c.yaml")])
    assert (result.exit_code, result.stdout) == (0, "")
    assert "Left out: opaque: Lambda" in result.stderr
    assert "Imported 10 layers as 9 cases" in result.stderr
    assert load_cases([tmp_path / "c.yaml"])


def test_the_command_writes_nothing_for_a_subclassed_model(tmp_path):
    model = keras_file(tmp_path, {"module": None, "class_name": "Mine", "config": {"name": "mine"}})
    result = CliRunner().invoke(main, ["import", str(model), "--out", str(tmp_path / "c.yaml")])
    assert result.exit_code == 2
    assert "Mine is Python code" in result.stderr
    assert not (tmp_path / "c.yaml").exists()


def test_the_command_never_overwrites_the_model(keras_models):
    model = str(keras_models / "sequential.keras")
    assert CliRunner().invoke(main, ["import", model, "--out", model]).exit_code == 2
    assert zipfile.is_zipfile(model)


@pytest.mark.accept
@pytest.mark.parametrize(
    ("models", "name", "target", "differences"),
    [
        ("keras_models", "sequential.keras", "tensorflow", {}),
        # Before opset 22, ONNX declares the ceil window that starts in the padding, and the runtime drops it.
        ("torch_models", "opset17.onnx", "onnxruntime", {"opset17/stem/MaxPool": ["infers_other_shape"]}),
    ],
)
def test_an_imported_model_runs_on_its_own_framework(request, tmp_path, models, name, target, differences):
    model = request.getfixturevalue(models) / name
    imported(model)
    result = CliRunner().invoke(main, ["run", str(model.with_suffix(".yaml")), "-t", target, "--out", str(tmp_path)])
    assert result.exit_code == 0, result.output
    lines = map(json.loads, (tmp_path / "results.jsonl").read_text().splitlines())
    ran = {r["case"]: r["causes"] or r["verdict"] for r in lines if r["type"] == "result" and r["target"] == target}
    assert ran == {case.id: "match" for case in load_cases([model.with_suffix(".yaml")])} | differences


RESNET_STEM = """
<ir_version: 8, opset_import: ["" : 17]>
stem (float[n,3,h,w] x, float[64,3,7,7] weights, float[1,5] regions) => (float[n,64,p,q] conv1) {
  conv1 = Conv <pads = [3, 3, 3, 3], strides = [2, 2]> (x, weights)
  roi = MaxRoiPool <pooled_shape = [2, 2]> (conv1, regions)
}
"""


def test_the_manuals_commands_give_what_it_shows(tmp_path):
    page = (ROOT / "docs/importing.md").read_text()
    blocks = dict(re.findall(r"```(\w*)\n(.*?)```", page, re.S))
    onnx_model(tmp_path, RESNET_STEM).rename(tmp_path / "resnet50.onnx")
    (tmp_path / "pyproject.toml").write_text('[tool.conformance]\ntargets = ["onnxruntime"]\n')
    importing, running = (conformance(*line.split()[1:], cwd=tmp_path) for line in blocks["sh"].splitlines())
    assert blocks[""] in importing.stdout + importing.stderr
    assert (tmp_path / "cases/resnet50.yaml").read_text() == blocks["yaml"]
    assert "No differences, but some of the model's layers are left out" in running.stdout
