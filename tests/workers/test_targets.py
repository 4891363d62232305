import pytest

from conformance.adapters.framework import Options
from conformance.core.errors import BadInput
from conformance.workers.targets import choose_targets, parse_target


def test_a_target_has_a_name_and_settings():
    target = parse_target("old=onnxruntime:opset=19,device=cuda:1")
    assert (target.name, target.framework.name) == ("old", "onnxruntime")
    assert target.options == Options("cuda:1", target.framework.modes[0], 19)
    assert parse_target(target.spelling) == target


@pytest.mark.parametrize(
    ("spellings", "words"),
    [
        (["pytorch"], 'Did you mean "torch"'),
        (["torch:devise=cpu"], 'Did you mean "device"'),
        (["torch:device=tpu"], "cpu, cuda or cuda:N"),
        (["torch:mode=xla"], "no mode"),
        (["torch:opset=19"], "no opset"),
        (["onnxruntime:opset=new"], "whole number"),
        (["torch:python=/no/such/python"], "no interpreter"),
        (["torch", "torch"], "two targets are named"),
        (["reference=torch"], "is taken"),
    ],
)
def test_a_wrong_target_is_bad_input(spellings, words):
    with pytest.raises(BadInput, match=words):
        choose_targets(spellings)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_targets_come_from_the_project_when_none_is_named(tmp_path, monkeypatch, encoding):
    (tmp_path / "pyproject.toml").write_text('[tool.conformance]\r\ntargets = ["a=torch", "jax"]\r\n', encoding)
    monkeypatch.chdir(tmp_path)
    assert [target.name for target in choose_targets([])] == ["a", "jax"]
    assert choose_targets(["reference"]) == []


def test_a_project_file_that_is_not_text_is_named_with_the_cause(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").write_text("# größe\n", "latin-1")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(BadInput, match=r"pyproject\.toml: 'utf-8' codec can't decode byte 0xf6 in position 4"):
        choose_targets([])


def test_an_interpreter_in_this_folder_is_not_taken_for_the_one_on_the_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "python3").touch(0o755)
    assert parse_target("onnxruntime:python=./python3").python == str(tmp_path / "python3")
