import pytest

from conformance.casefile.load import built_in_cases, load_cases
from conformance.core.errors import RunError
from conformance.lowering import catalog
from conformance.runner.session import Session
from conformance.runner.targets import parse_target


@pytest.mark.parametrize("name", ["tensorflow", "mindspore", "paddle", "torch"])
def test_the_library_calls_every_python_api(name):
    cases = load_cases([built_in_cases() / "frameworks" / f"{name}.yaml"])
    apis = {api.name for api in catalog.framework(name).apis if api.modes != ("cpp",)}
    assert {case.call.api for case in cases if not case.invalid} == apis


@pytest.mark.parametrize("name", ["mindspore", "paddle", "torch"])
def test_a_gpu_that_is_not_there_stops_the_target(name):
    with pytest.raises(RunError, match="finds no GPU"), Session(parse_target(f"{name}:device=cuda:99")):
        pass
