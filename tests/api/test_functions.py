"""The Python API, on the real frameworks."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
from fakes.harness import conformance as command

import conformance

LAYERS = """
- {id: <b>inception</b>, call: "torch.nn.AvgPool2d(3, 1, 1)(x)", input: {shape: [1, 2, 8, 8]}}
- {id: lp, call: "torch.nn.functional.lp_pool1d(x, 1, 2)", input: {values: [[[-1, 4]]]}}
"""


def test_importing_the_package_loads_nothing_heavy_and_no_module_hides_a_function():
    program = """
import pkgutil, sys, conformance
assert not {"numpy", "numba", "click", "rich"} & set(sys.modules)
assert not {module.name for module in pkgutil.iter_modules(conformance.__path__)} & set(conformance.__all__)
assert conformance.reference.max_pool
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_run_gives_records_and_leaves_the_caller_as_it_was(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("layers.yaml").write_text(LAYERS)
    handler = signal.getsignal(signal.SIGTERM)
    run = conformance.run("layers.yaml", targets="onnxruntime", against="torch")
    assert [(pair.target, pair.agrees) for pair in run.pairs] == [("onnxruntime", True), ("onnxruntime", False)]
    assert [finding.causes for finding in run.findings if finding.target == "torch"] == [["lp_without_abs"]]
    assert {result.target for result in run.results} == {"reference", "torch", "onnxruntime"}
    assert not run.ok
    assert repr(run).startswith("<Run: onnxruntime differs from torch in 1 of 2 cases")
    assert "count_include_pad=1" in str(run)
    assert "&lt;b&gt;inception" in run._repr_html_()
    assert "<b>" not in run._repr_html_()
    assert (signal.getsignal(signal.SIGTERM), capfd.readouterr()) == (handler, ("", ""))
    assert [path.name for path in tmp_path.iterdir()] == ["layers.yaml"]


def test_a_port_is_what_the_command_prints():
    call = "onnx.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2])"
    port = conformance.port(call, to="torch", shape=(1, 3, 8, 8))
    done = command("port", call, "--to", "torch", "--shape", "1,3,8,8", "--format", "json")
    assert port.verified
    assert msgspec.to_builtins(port) == json.loads(done.stdout)
    assert str(port).startswith(port.code.strip())
    assert repr(port).endswith(": verified>")
    assert "def ported(x):" in port._repr_html_()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: conformance.run("nowhere.yaml"), "No such file"),
        (lambda: conformance.run([]), "paths is empty"),
        (lambda: conformance.run(3), "3: No such file"),
        (lambda: conformance.run(targets=["trch"]), 'Did you mean "torch"'),
        (lambda: conformance.run(targets=[sys]), "module 'sys'"),
        (lambda: conformance.run(timeout=0), "timeout: 0.0 is not in the range"),
        (lambda: conformance.run(jobs=0), "jobs: 0 is not in the range"),
        (lambda: conformance.port("torch.nn.MaxPool2d(2)", to="padle", shape=(1, 1, 4, 4)), 'Did you mean "paddle"'),
        (
            lambda: conformance.port("torch.nn.MaxPool2d(2)", to="paddle", shape=(1, 1, 4.5)),
            "shape: .* is not a list of sizes",
        ),
        (
            lambda: conformance.port("torch.nn.MaxPool2d(2)", to="paddle", shape=(1, 4), sizes=(2, 9)),
            "sizes: .* is not a range",
        ),
        (lambda: conformance.port(print, to="paddle"), "call"),
        (lambda: conformance.port("layers.yaml", to="paddle"), "conformance.port_model"),
        (lambda: conformance.port("torch.nn.MaxPool2d(2)", to="paddle", layout="first"), "unknown layout"),
        (lambda: conformance.port_model("nowhere.yaml", to="paddle"), "No such file"),
        (lambda: conformance.port_model("model.onnx", to="paddle"), "conformance import model.onnx"),
        (lambda: conformance.mapping("torch.nn.AvgPol2d", "paddle.nn.AvgPool2D"), "torch.nn.AvgPool2d"),
        (lambda: conformance.mapping("torch.nn.AvgPool2d", None), 'unknown API "None"'),
    ],
)
def test_bad_input_raises_one_type_that_names_the_cause(call, words):
    with pytest.raises(conformance.BadInput, match=words):
        call()


def test_a_run_that_compares_nothing_is_an_error(tmp_path):
    (tmp_path / "a.yaml").write_text(
        "{id: a, op: adaptive_max_pool, input: {shape: [1, 1, 5]}, params: {output_size: 1}}"
    )
    with pytest.raises(conformance.RunError, match="cannot start"):
        conformance.run(tmp_path / "a.yaml", ["onnxruntime:python=false"])
