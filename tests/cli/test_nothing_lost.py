"""No command destroys what it did not write."""

import subprocess

import pytest
from fakes.harness import COMMAND, conformance, environment

from conformance.gate.baseline_file import read_baseline

MODEL = '<ir_version: 8, opset_import: ["": 17]> g (float[1,1,4] x) => (y) { y = MaxPool <kernel_shape = [2]> (x) }'
GATE = ("--baseline", "baseline.toml", "-t", "fake")


@pytest.fixture
def folder(tmp_path):
    for name in "abcd":
        (tmp_path / f"{name}.yaml").write_text(
            f"{{id: {name}, op: max_pool, input: {{shape: [1, 1, 8]}}, params: {{kernel: 2}}}}"
        )
    (tmp_path / "net.onnxtxt").write_text(MODEL)
    return tmp_path


def test_a_baseline_of_some_cases_keeps_the_others_until_it_is_told_to_prune(folder):
    conformance("baseline", "a.yaml", "b.yaml", *GATE, "-t", "other=fake", cwd=folder)
    file = folder / "baseline.toml"
    file.write_text(text := file.read_text().replace('= "match"', '= { verdict = "match", reason = "seen" }'))
    assert "kept: other and 1 case" in conformance("baseline", "a.yaml", *GATE, cwd=folder).stdout
    assert file.read_text() == text
    assert "--prune" in conformance("check", "a.yaml", *GATE, "-t", "other=fake", cwd=folder).stdout
    conformance("baseline", "a.yaml", *GATE, "--prune", cwd=folder)
    assert [(key[:2], entry.reason) for key, entry in read_baseline(file).entries()] == [(("fake", "a"), "seen")]


def test_writers_of_one_baseline_at_the_same_time_all_keep_their_work(folder):
    commands = ([*COMMAND, "baseline", f"{name}.yaml", *GATE] for name in "abcd")
    writers = [subprocess.Popen(command, cwd=folder, env=environment()) for command in commands]
    assert [writer.wait(300) for writer in writers] == [0] * 4
    assert set(read_baseline(folder / "baseline.toml").cases) == set("abcd")


@pytest.mark.parametrize(
    ("file", "arguments"),
    [
        ("b.yaml", ("import", "net.onnxtxt", "--out", "b.yaml")),
        ("other.onnx", ("import", "net.onnxtxt", "--out", "other.onnx")),
        ("train.py", ("capture", "--out", "train.py", "--", "true")),
        ("model.py", ("port", "torch.nn.MaxPool1d(2)", "--to", "fake", "--out", "model.py")),
        ("site/index.html", ("run", "a.yaml", "-t", "fake", "--out", "site")),
        ("site/index.html", ("check", "a.yaml", *GATE, "--out", "site")),
        ("site/summary.md", ("check", "a.yaml", *GATE, "--out", "site")),
        ("site/junit.xml", ("diff", "baseline.toml", "baseline.toml", "--out", "site")),
        ("site/findings.yaml", ("sweep", "-t", "fake", "--out", "site")),
    ],
)
def test_out_refuses_a_file_of_the_users(folder, file, arguments):
    path = folder / file
    path.parent.mkdir(exist_ok=True)
    path.write_text(text := path.read_text() if path.exists() else "mine\n")
    done = conformance(*arguments, cwd=folder)
    assert (done.returncode, path.read_text()) == (2, text)
    assert "that conformance wrote" in done.stderr


def test_out_replaces_what_it_wrote_before(folder):
    conformance("run", "a.yaml", "-t", "fake", "-t", "other=fake", "--out", "out", cwd=folder)
    for arguments in (
        ("import", "net.onnxtxt", "--out", "layers.yaml"),
        *(("report", "out", "--out", name) for name in ("a.html", "a.md", "a.xml")),
        ("report", "out", "--against", "fake", "--out", "b.md"),
        *(
            ("map", "onnx.GlobalMaxPool", "onnx.GlobalMaxPool", "--format", form, "--out", form)
            for form in ("markdown", "json", "terminal")
        ),
    ):
        for _ in range(2):
            done = conformance(*arguments, cwd=folder)
            assert done.returncode == 0, (arguments, done.stderr)


def test_a_file_of_another_kind_gets_the_right_command(folder):
    assert "conformance import net.onnxtxt" in conformance("run", "net.onnxtxt", cwd=folder).stderr
    assert "conformance check" in conformance("diff", "a.yaml", "b.yaml", cwd=folder).stderr
