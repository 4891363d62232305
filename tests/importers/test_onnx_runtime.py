"""An imported ONNX model is what a runtime runs: its opset, its functions and its shapes."""

import json
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
from fakes.harness import conformance, records

from conformance.casefile.load import load_cases
from conformance.core.errors import BadInput
from conformance.importers import cases as importing
from conformance.importers.layer import Reading

OLD_OPSET = """
<ir_version: 8, opset_import: ["" : 17]>
main (float[1, 1, 4, 4] x) => (float[1, 1, h, w] y) {
  y = MaxPool <kernel_shape = [1, 1], strides = [2, 2], ceil_mode = 1> (x)
}
"""
TWO_INPUTS = """
<ir_version: 9, opset_import: ["" : 19]>
main (float[N, 3, H, W] image, float[N, 1, H, W] mask, float[N, 2, T] sound) => (float a, float b, float c) {
  a = MaxPool <kernel_shape = [2, 2]> (image)
  b = MaxPool <kernel_shape = [2, 2]> (mask)
  c = MaxPool <kernel_shape = [2]> (sound)
}
"""


def cases_of(folder, text, *shapes):
    (folder / "m.onnxtxt").write_text(text)
    (folder / "m.yaml").write_text(importing.import_model(folder / "m.onnxtxt", shapes).listing.source)
    return [case for case in load_cases([folder / "m.yaml"]) if not case.links]


@pytest.mark.parametrize("count", [150, pytest.param(3000, marks=pytest.mark.accept)])
def test_generated_models_get_the_shapes_that_the_runtime_computes(tmp_path, monkeypatch, count):
    command = [sys.executable, Path(__file__).with_name("generate_onnx.py"), tmp_path, str(count)]
    models = list(map(json.loads, subprocess.run(command, check=True, capture_output=True).stdout.splitlines()))
    assert len(models) > 0.8 * count and {min(model["functions"], 2) for model in models} == {0, 1, 2}
    for model in models:
        readings = msgspec.convert(model["readings"], list[Reading])
        monkeypatch.setattr(importing, "_read_onnx", lambda path, shapes, readings=readings: readings)
        imported = importing.import_model(tmp_path / f"model{model['seed']}.onnx").listing
        (tmp_path / "m.yaml").write_text(imported.source)
        cases = load_cases([tmp_path / "m.yaml"]) if imported.entries else []
        by_layer = {int(place.rpartition("v")[2]): case for case in cases if not case.links for place in case.places}
        for number, shape in enumerate(model["shapes"][1:], 1):
            # One cell may come from a window that is too large for its input, which only the runtime takes.
            if min(shape[2:]) < 2:
                break
            assert number in by_layer, (model["seed"], imported.left_out)
            case = by_layer[number]
            imported_shapes = [case.input.shape, case.operation.output_shape(case.input.shape)]
            assert imported_shapes == [tuple(model["shapes"][number - 1]), tuple(shape)], (
                model["seed"],
                str(case.call),
            )
            assert case.opset == model["opset"]


def test_a_case_runs_at_its_models_opset_unless_the_target_names_one(tmp_path):
    cases_of(tmp_path, OLD_OPSET)
    done = conformance(
        "run", "m.yaml", "-t", "onnxruntime", "-t", "new=onnxruntime:opset=22", "--out", ".", cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    results = {result["target"]: result for result in records(tmp_path, "result")}
    assert results["new"]["verdict"] == "match"
    assert results["onnxruntime"]["causes"] == ["infers_other_shape"]
    assert results["onnxruntime"]["evidence"]["inferred_shape"] == [1, 1, 3, 3]
    [case], [finding] = records(tmp_path, "case"), records(tmp_path, "finding")
    assert (case["opset"], case["origin"]) == (17, ["m.onnxtxt:y"])
    shown = subprocess.run([sys.executable, "-c", finding["example"]["script"]], capture_output=True, text=True)
    assert finding["example"]["reason"].rpartition(": ")[2] in shown.stdout.splitlines()[-1]


def test_a_functions_default_holds_where_its_caller_passes_on_nothing(tmp_path):
    text = """
    <ir_version: 9, opset_import: ["" : 18, "local" : 1]>
    main (float[1, 1, 8, 8] x, bool flag) => (float y) { y = local.Outer (x, flag) }
    <domain: "local", opset_import: ["" : 17, "local" : 1]>
    Outer <step> (a, c) => (b) {
      b = If (c) <
        then_branch = yes () => (float p) { p = local.Down <step: ints = @step> (a) },
        else_branch = no () => (float q) { q = Identity (a) }
      >
    }
    <domain: "local", opset_import: ["" : 17]>
    Down <step: ints = [2, 3]> (a) => (b) { b = MaxPool <kernel_shape = [2, 2], strides: ints = @step> (a) }
    """
    [case] = cases_of(tmp_path, text)
    assert (case.id, case.opset, case.input.shape, case.operation.stride) == ("m/y/p/b", 18, (1, 1, 8, 8), (2, 3))


def test_a_function_that_calls_itself_is_refused(tmp_path):
    text = """
    <ir_version: 9, opset_import: ["" : 18, "local" : 1]>
    main (float[1, 1, 8] x) => (float y) { y = local.Again (x) }
    <domain: "local", opset_import: ["local" : 1]>
    Again (a) => (b) { b = local.Again (a) }
    """
    with pytest.raises(BadInput, match="nested over 64 deep"):
        cases_of(tmp_path, text)


def test_shapes_go_to_the_inputs_that_they_fit_and_share_their_symbols(tmp_path):
    cases = cases_of(tmp_path, TWO_INPUTS, (4, 2, 100), (4, 3, 31, 33))
    assert {case.id: case.input.shape for case in cases} == {
        "m/a": (4, 3, 31, 33),
        "m/b": (4, 1, 31, 33),
        "m/c": (4, 2, 100),
    }


def test_a_second_shape_for_one_input_imports_the_model_again(tmp_path):
    cases = cases_of(tmp_path, OLD_OPSET.replace("1, 1, 4, 4", "1, 1, H, W"), (1, 1, 5, 5), (1, 1, 6, 8))
    assert {case.id: case.input.shape for case in cases} == {"m/y[1x1x5x5]": (1, 1, 5, 5), "m/y[1x1x6x8]": (1, 1, 6, 8)}


def test_a_shape_that_fits_no_input_is_refused_with_the_inputs(tmp_path):
    with pytest.raises(BadInput, match=r"--shape 1,8,8,3 fits no input of the model: image is \?,3,\?,\?; mask"):
        cases_of(tmp_path, TWO_INPUTS, (1, 8, 8, 3))


def test_a_convolution_is_imported_with_its_weights_shape_and_runs(tmp_path):
    text = """
    <ir_version: 9, opset_import: ["" : 19]>
    main (float[1, 2, 6, 6] x, float[3, 2, 3, 3] k, float[3] b) => (float y, float z) {
      features = Conv <strides = [2, 2], auto_pad = "SAME_UPPER"> (x, k, b)
      y = ConvTranspose <strides = [2, 2], output_shape = [6, 6]> (features, k)
      pooled, where = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (y)
      shape = Shape (y)
      unpooled = MaxUnpool <kernel_shape = [2, 2], strides = [2, 2]> (pooled, where, shape)
      z = GlobalAveragePool (unpooled)
    }
    """
    cases = {case.id: case for case in cases_of(tmp_path, text)}
    assert {name: case.input.shape[1:] for name, case in cases.items()} == {
        "m/features": (2, 6, 6),
        "m/y": (3, 3, 3),
        "m/pooled": (2, 6, 6),
        "m/unpooled": (2, 3, 3),
        "m/z": (2, 6, 6),
    }
    assert (cases["m/features"].operation.padding, cases["m/features"].others["w"].shape) == ("same", (3, 2, 3, 3))
    done = conformance("run", "m.yaml", "-t", "onnxruntime", "--strict", "--out", ".", cwd=tmp_path)
    assert done.returncode == 0, done.stdout
    assert {result["verdict"] for result in records(tmp_path, "result")} == {"match"}


def test_convolutions_that_are_not_imported_are_listed_with_the_reason(tmp_path):
    (tmp_path / "m.onnxtxt").write_text("""
    <ir_version: 9, opset_import: ["" : 19]>
    main (float[1, C, H, 6] x, float[4, 1, 3, 3] k, float[4, 2, K, K] free, uint8[1, 2, 6, 6] q) => (float a) {
      a = Conv <group = 2> (x, k)
      b = Conv (x, free)
      c = DeformConv (x, k, x)
      d = ConvInteger (q, q)
    }
    """)
    imported = importing.import_model(tmp_path / "m.onnxtxt").listing
    assert "shape: [1, 2, d2, 6]" in imported.source
    assert {name: why.rpartition(". ")[2] for why, names in imported.places.items() for name in names} == {
        "m/a": "the size of its input is not known, so it runs at a few small sizes only",
        "b": "the shape of its weights is not known",
        "c": "Deformable convolution is out of scope.",
        "d": "Quantised convolutions are out of scope.",
    }
