"""What must hold of every mapping page. The code is taken from the page's text, as a reader would take it."""

import re
import subprocess
import sys

import numpy as np
from fakes.harness import BARE_ENVIRONMENT
from msgspec.structs import replace

from conformance.casefile.fills import operands_of, problem_of
from conformance.guides import calls, cells
from conformance.guides.advice import usual_comparisons
from conformance.guides.combinations import combined_comparisons
from conformance.guides.comparison import ApiPair
from conformance.programs import catalog

_RUN_A_CELL = """
def main(api, short, loading, zeroing, statements, to_tensor, to_numpy, **operands):
    names = dict(globals())
    names.update({name: eval(to_tensor.format(x="array"), names, {"array": array}) for name, array in operands.items()})

    def with_weights(*arguments, **keywords):
        layer = eval(api, names)(*arguments, **keywords)

        def apply(x, *more, **keywords):
            scope = dict(names, layer=layer, x=x)
            exec(loading, scope)
            if getattr(layer, "bias", None) is not None:
                exec(zeroing, scope)
            return layer(x, *more, **keywords)

        return apply

    names[short] = with_weights if loading else eval(api, names)
    names["applied"] = lambda value, x: value(x) if callable(value) else value
    exec(statements, names)
    answers = names["x"] if isinstance(names["x"], (tuple, list)) else [names["x"]]
    return [np.array(eval(to_numpy.format(x="answer"), names, {"answer": answer})) for answer in answers]
"""


def assert_each_write_gives_what_was_written(builder, page):
    source, target = (builder.measured(*catalog.find_api(name)) for name in (page.source, page.target))
    pair = ApiPair(source, target)
    combined = [one.case for one in combined_comparisons(pair, usual_comparisons(pair))] if page.advice else []
    tried = {cells.wrote(source, case): case for case in (*combined, *calls.usual_calls(source.api))}
    writes = [(row, False) for row in page.advice if row.code]
    for one in page.gradients.differences if page.gradients else ():
        row = next(row for row in page.advice if row.wrote == one.wrote[0])
        writes += [(replace(row, write=one.write, code=one.code), True)] if one.code else []
    for row, stands_alone in writes:
        case = tried[row.wrote]
        operands = operands_of(case)
        if source.is_installed and "::" not in page.source:
            loading = source.api.loading.weights if source.api.loading else ""
            wanted = _evaluated(source, f"x = applied({row.wrote.split('`')[1]}, x)", loading, operands)
        else:
            wanted = [array for array in problem_of(case).answer() if array is not None]
        loading = "\n".join(page.weights.loading) if page.weights else ""
        got = _evaluated(target, _written(page, row, operands, stands_alone), loading, operands)
        assert [array.shape for array in got] == [array.shape for array in wanted], (page.source, row.wrote)
        for ours, theirs in zip(wanted, got, strict=True):
            np.testing.assert_allclose(theirs, ours, rtol=1e-4, atol=1e-3, err_msg=f"{page.source}: {row.wrote}")


def _written(page, row, operands, stands_alone):
    """The cell with what the page says to put around it, or the whole port where the cell only points to one."""
    cell = re.fullmatch(r"`(.*)`(, with no transposes)?(, at some sizes only)?", row.write)
    if not cell:
        return f"{row.code}\nx = ported({', '.join(operands)})"
    before, after = page.around if page.around and not (cell[2] or stands_alone) else ("", "")
    arranging = page.weights.arranging if page.weights and not stands_alone else []
    indexed = "x, *indices = x if isinstance(x, tuple) else [x]"
    return "\n".join([*arranging, before, f"x = applied({cell[1]}, x)", indexed, after, "x = [x, *indices]"])


def _evaluated(side, statements, loading, operands):
    session = side.runs.session
    return session.evaluate(
        _RUN_A_CELL,
        api=side.api.name,
        short=side.name,
        loading=loading,
        zeroing=side.api.loading.bias if loading else "",
        statements=statements,
        to_tensor=session.dialect.to_tensor,
        to_numpy=session.dialect.to_numpy,
        **operands,
    )


def scripts_of(markdown):
    return re.findall(r"```python\n(.*?)\n```", markdown, re.S)


def assert_prints_what_it_shows(script, folder):
    """Pasted into a file, and run in a new process with nothing added."""
    (folder / "example.py").write_text(script)
    done = subprocess.run(
        [sys.executable, "-I", "example.py"], cwd=folder, env=BARE_ENVIRONMENT, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{script}\n{done.stderr[-2000:]}"
    shown = "".join(re.findall(r"^print\(.*\n((?:#.*\n)+)", script + "\n", re.M))
    printed = [line.rstrip() for line in done.stdout.splitlines()]
    assert printed == [line[2:] for line in shown.splitlines()] != [], script


def assert_cells_are_short_and_plain(markdown):
    gone = r"not shown to agree|different default values|different forms|layout=channels|Traceback|\.cc:|…"
    assert not re.search(gone, markdown)
    for line in re.findall(r"^\|.*", markdown, re.M):
        for cell in line.split(" | "):
            assert len(re.sub(r"\*\*|\]\(.*?\)|\\", "", cell).strip("| ")) <= 160, cell
