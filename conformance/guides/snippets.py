"""Code examples, each with what it printed when it ran."""

from conformance.adapters.call import literal
from conformance.casefile.case import Case
from conformance.casefile.fills import materialise
from conformance.guides.records import Snippet
from conformance.judge.bounds import is_exact
from conformance.judge.judge import Judgement
from conformance.lowering import code
from conformance.runner.session import Session

# The last digits of an average vary with the CPU.
_ROUNDED = "y.astype(float).round(3)"
_CAPTURE = """
import contextlib, io

def main(script):
    try:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(script, {"__name__": "__main__"})
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}
    return {"printed": printed.getvalue().strip()}
"""


def spelt_input(case: Case) -> str:
    x = materialise(case.input)
    whole = x.dtype.kind == "f" and all(number.is_integer() for number in x.ravel().tolist())
    return f"np.array({literal((x.astype('int64') if whole else x).tolist())}, {x.dtype.name!r})"


def snippet(session: Session, case: Case, judgement: Judgement) -> Snippet:
    assert case.operation
    framework, dialect, plan = session.framework, session.dialect, judgement.plan
    lines = [
        f"x = {dialect.to_tensor.format(x=spelt_input(case))}",
        *code.statements(framework, dialect, code.inlined(plan)),
        f"y = {dialect.to_numpy.format(x='x')}",
        f"print(y.dtype, {'y' if is_exact(case.operation, case.input.dtype) else _ROUNDED}.tolist())",
        *([f"print({dialect.to_numpy.format(x='indices')}.tolist())"] if plan.has_indices else []),
    ]
    script = code.script(dialect, "\n".join(lines), "").replace("\n\n\n", "\n\n").rstrip()
    call = str(plan.calls[0]) + (" between transposes" if plan.transposed else "")
    if judgement.erratic or judgement.output is None:
        return Snippet(call, script, None, judgement.reason or "returns stray numbers")
    # The set-up has run already, and some frameworks refuse to run it twice.
    ran = session.evaluate(_CAPTURE, script=code.prelude(dialect) + "\n".join(lines))
    return Snippet(call, script, ran.get("printed"), ran.get("error", ""))
