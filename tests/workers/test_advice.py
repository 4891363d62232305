"""A target that cannot start says why."""

from fakes.harness import ROOT, conformance


def test_a_framework_built_for_numpy_1_is_named_as_the_cause(tmp_path):
    (old,) = ROOT.glob(".venv-onnxruntime-1.17/lib/*/site-packages/onnxruntime")
    (tmp_path / "onnxruntime").symlink_to(old)
    done = conformance("doctor", "-t", "onnxruntime", PYTHONPATH=str(tmp_path))
    assert done.returncode == 3
    assert "ONNX Runtime was built for NumPy 1" in done.stdout
    assert "-t onnxruntime:python=ENV/bin/python" in done.stdout


def test_an_error_without_words_comes_with_what_the_framework_printed(tmp_path):
    (tmp_path / "onnxruntime.py").write_text(
        "import sys; print('libfoo is too old', file=sys.stderr); raise ImportError"
    )
    done = conformance("doctor", "-t", "onnxruntime", PYTHONPATH=str(tmp_path))
    assert (done.returncode, done.stdout.splitlines()[-1].strip()) == (3, "libfoo is too old")
