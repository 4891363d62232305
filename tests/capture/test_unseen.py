"""The program's own calls to `torch.ops` are listed, and those that PyTorch makes are not."""

import re

import pytest
from capture.running import PROGRAMS, captured, plain_output

from conformance.casefile.load import load_files

PROGRAM = "torch_operators.py"


@pytest.mark.parametrize("way", ["eager", pytest.param("compiled", marks=pytest.mark.accept)])
def test_only_the_programs_own_calls_to_operators_are_left_out(tmp_path, way):
    done, cases = captured(tmp_path, PROGRAM, way)
    lines = enumerate((PROGRAMS / PROGRAM).read_text().splitlines(), 1)
    marked = [(f"{PROGRAM}:{number}", line.split()[-1]) for number, line in lines if f"# {way}: " in line]
    left_out = "\n".join(load_files([tmp_path / "layers.yaml"]).left_out)
    assert re.findall(r"^(.*): torch\.ops\.aten\.(\w+): ", left_out, re.M) == marked
    assert {case.op for case in cases} == {"pad", "max_pool", "resize"}
    assert done.stdout == plain_output(PROGRAM, way)
