"""Whatever is declared is captured, as a call that means what the program's did."""

import itertools
import json
from contextlib import suppress

import pytest
from capture.running import captured
from frameworks.trials import uneven_operations

from conformance.adapters import Options
from conformance.core.errors import InvalidCase
from conformance.core.operation import FIRST, LAST
from conformance.operators import resolve
from conformance.programs import catalog, scripts
from conformance.programs.direct import direct_programs
from conformance.programs.printer import Printer
from conformance.programs.sampling import natural_rank, sample_programs
from conformance.programs.translation import Unspellable, lift

# Each call has a file name of its own, so that its origin tells which it was. Some have no kernel for the CPU.
CALLING = """
import json

answered = []
for number, (source, shapes) in enumerate(json.load(open("calls.json"))):
    exec(compile(source, f"{number}.py", "exec"))
    try:
        run(**{name: np.zeros(shape, "int64" if name == "indices" else "float32") for name, shape in shapes.items()})
        answered.append(number)
    except Exception:
        pass
print(answered)
"""


def uneven_programs(api):
    rank = natural_rank(api)
    for layout in (FIRST, LAST) if 3 <= rank <= 5 else ():
        sizes = (9, 11, 8)[: rank - 2]
        shape = (2, 3, *sizes) if layout == FIRST else (2, *sizes, 3)
        for op, params in uneven_operations(rank - 2, layout):
            with suppress(Unspellable, InvalidCase):
                program = next(direct_programs(api, resolve(op, params, rank, layout), shape, "float32"))
                yield from [] if program.before else [(program, shape)]


def unbiased(operation):
    """The program that runs a layer may switch its bias off."""
    return operation.but(bias=False) if "bias" in operation.parameters else operation


@pytest.mark.accept
@pytest.mark.parametrize("name", [known.name for known in catalog.frameworks().values() if known.capturing])
def test_a_call_to_any_api_is_captured_with_its_meaning(tmp_path, name):
    framework = catalog.framework(name)
    dialect, apis = framework.dialect(Options(mode=framework.modes[0])), framework.apis
    calls = [
        (api, program, shape)
        for api in apis
        if api.modes != ("cpp",)
        for program, shape in [*itertools.islice(sample_programs(api, "float32"), 2), *list(uneven_programs(api))[::2]]
    ]
    sources = [
        (
            Printer(framework, dialect).runnable(program, "float32"),
            {"x": shape} | {operand.name: operand.shape(program.meaning, shape) for operand in program.operands},
        )
        for _, program, shape in calls
    ]
    (tmp_path / "calls.json").write_text(json.dumps(sources))
    (tmp_path / "calling.py").write_text(scripts.script(scripts.head(dialect), "", CALLING))
    done, cases = captured(tmp_path, "calling.py", cwd=tmp_path)
    answered = json.loads(done.stdout.splitlines()[-1])
    assert len(answered) > len(calls) / 2
    by_number = {}
    for case in cases:
        for place in case.places:
            by_number.setdefault(int(place.partition(".")[0]), []).append(case)
    wrong = []
    for number in answered:
        api, program, shape = calls[number]
        meant = lift(api, program.calls[0], shape, "float32")
        found = by_number.get(number, [])
        if [(case.input.shape, unbiased(case.operation)) for case in found] != [(shape, unbiased(meant))]:
            wrong.append(f"{program.calls[0]} became {[str(case.call) for case in found]}")
    assert not wrong, "\n".join([f"{len(wrong)} of {len(answered)}", *wrong])
