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
from conformance.lowering import catalog, code
from conformance.lowering.direct import direct_plans
from conformance.lowering.sampling import natural_rank, sample_plans
from conformance.lowering.translation import Unspellable, lift
from conformance.operators import resolve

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


def uneven_plans(api):
    rank = natural_rank(api)
    for layout in (FIRST, LAST) if 3 <= rank <= 5 else ():
        sizes = (9, 11, 8)[: rank - 2]
        shape = (2, 3, *sizes) if layout == FIRST else (2, *sizes, 3)
        for op, params in uneven_operations(rank - 2, layout):
            with suppress(Unspellable, InvalidCase):
                plan = next(direct_plans(api, resolve(op, params, rank, layout), shape, "float32"))
                yield from [] if plan.before else [(plan, shape)]


def unbiased(operation):
    """The program that runs a layer may switch its bias off."""
    return operation.but(bias=False) if "bias" in operation.parameters else operation


@pytest.mark.accept
@pytest.mark.parametrize("name", [known.name for known in catalog.frameworks().values() if known.capturing])
def test_a_call_to_any_api_is_captured_with_its_meaning(tmp_path, name):
    framework = catalog.framework(name)
    dialect, apis = framework.dialect(Options(mode=framework.modes[0])), framework.apis
    calls = [
        (api, plan, shape)
        for api in apis
        if api.modes != ("cpp",)
        for plan, shape in [*itertools.islice(sample_plans(api, "float32"), 2), *list(uneven_plans(api))[::2]]
    ]
    programs = [
        (
            code.program(framework, dialect, plan, "float32"),
            {"x": shape} | {operand.name: operand.shape(plan.meaning, shape) for operand in plan.operands},
        )
        for _, plan, shape in calls
    ]
    (tmp_path / "calls.json").write_text(json.dumps(programs))
    (tmp_path / "calling.py").write_text(code.script(dialect, "", CALLING))
    done, cases = captured(tmp_path, "calling.py", cwd=tmp_path)
    answered = json.loads(done.stdout.splitlines()[-1])
    assert len(answered) > len(calls) / 2
    by_number = {}
    for case in cases:
        for place in case.places:
            by_number.setdefault(int(place.partition(".")[0]), []).append(case)
    wrong = []
    for number in answered:
        api, plan, shape = calls[number]
        meant = lift(api, plan.calls[0], shape, "float32")
        found = by_number.get(number, [])
        if [(case.input.shape, unbiased(case.operation)) for case in found] != [(shape, unbiased(meant))]:
            wrong.append(f"{plan.calls[0]} became {[str(case.call) for case in found]}")
    assert not wrong, "\n".join([f"{len(wrong)} of {len(answered)}", *wrong])
