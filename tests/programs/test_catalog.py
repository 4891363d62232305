import pytest

from conformance.casefile.load import built_in_cases, load_cases
from conformance.core.errors import RunError
from conformance.operators import OPERATORS
from conformance.programs import catalog
from conformance.workers.planning import lowered
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target


def has_operands(api):
    return bool(OPERATORS[api.ops[0]].operands)


@pytest.mark.parametrize("name", ["tensorflow", "mindspore", "paddle", "torch"])
def test_the_library_calls_every_python_api_of_one_operand(name):
    cases = load_cases([built_in_cases() / "frameworks" / f"{name}.yaml"])
    apis = {api.name for api in catalog.framework(name).apis if api.modes != ("cpp",) and not has_operands(api)}
    assert {case.call.api for case in cases if not case.invalid} == apis


@pytest.mark.parametrize("name", ["tensorflow", "mindspore", "paddle", "torch", "jax", "tvm", "onnxruntime"])
def test_some_built_in_case_runs_on_every_api_with_further_operands(name):
    cases = load_cases([built_in_cases() / f"{stem}.yaml" for stem in ("convolution", "transposed", "unpooling")])
    apis = filter(has_operands, catalog.framework(name).apis)
    assert [api.name for api in apis if not any(next(lowered(api, case), None) for case in cases)] == []


@pytest.mark.parametrize("name", ["mindspore", "paddle", "torch"])
def test_a_gpu_that_is_not_there_stops_the_target(name):
    with pytest.raises(RunError, match="finds no GPU"), session_for(parse_target(f"{name}:device=cuda:99")):
        pass
