"""A port for the terminal: its code, then what was measured as comments, so that the whole can be saved and run."""

import textwrap
from collections.abc import Iterator, Sequence

from conformance.operators.causes import read_causes, sentence
from conformance.porting.limits import spelt_shapes
from conformance.porting.records import PortRecord
from conformance.porting.verifier import ALL
from conformance.report import text

_WIDTH = 110
NO_LAYER = "no layer gives its numbers: port the call alone for a function"


def terminal(port: PortRecord) -> str:
    comments = "\n#\n".join("\n".join(_commented(paragraph)) for paragraph in _paragraphs(port))
    return "\n\n".join(filter(None, (port.code, comments))) + "\n"


def _commented(paragraph: Sequence[str]) -> Iterator[str]:
    for number, line in enumerate(paragraph):
        start = ("#   " if number else "# ") + " " * (len(line) - len(line.lstrip(" ")))
        wrapped = textwrap.wrap(
            text.line(line), _WIDTH, initial_indent=start, subsequent_indent=f"{start}  " if number else start
        )
        yield from wrapped


def _paragraphs(port: PortRecord) -> Iterator[list[str]]:
    if not port.verified:
        stands = ["The code above follows the call's documented meaning."] if port.code and not port.holds_at else []
        yield [f"NOT VERIFIED: {port.reason}", *stands]
    else:
        scope = " for inference only, as its gradient differs," if port.gradient == "differs" else ""
        yield [f"Verified{scope} on {port.target} against {against(port)}, in {port.dtype}:", port.call, *port.notes]
    if port.weights:
        yield ["Weights:", port.weights]
    if port.holds_at:
        yield from _measurements(port)
    for trap in port.traps:
        needs = [f"It needs {text.listed(trap.needs)}."] if trap.needs else []
        sizes = f"At {spelt_shapes(trap.fails_at[:1])}: {trap.effect}"
        rest = [f"It happens to be equal at {spelt_shapes(trap.holds_at, 3)}."] if trap.holds_at else []
        yield ["An obvious translation that fails:", trap.call, *needs, f"{text.capitalised(trap.why)}.", sizes, *rest]


def _measurements(port: PortRecord) -> Iterator[list[str]]:
    if port.holds_for == ALL:
        tried = text.counted(len(port.holds_at), "shape")
        steady = " at which the source gives no garbage" if port.source_erratic_at else ""
        yield [f"Holds at all sizes{steady}: {tried} cover every remainder on each axis, and the small sizes."]
    else:
        yield [port.holds_for, *([f"Wrong at {spelt_shapes(port.fails_at)}."] if port.fails_at else [])]
    if port.shorter:
        body = "\n".join(port.shorter.steps)
        yield [f"Shorter code for fewer sizes. {port.shorter.holds_for}", *body.splitlines()]
    if port.conventions:
        yield [reproduced(port)]
    if port.gradient != "differs":
        yield [port.gradient_note]
    specials = "NaN or infinities" if "float" in port.dtype else f"the extremes of {port.dtype}"
    yield ["Still differs:", *port.still_differs] if port.still_differs else [f"No difference seen with {specials}."]
    if port.settings:
        yield ["Settings that matter:", *port.settings]


def against(port: PortRecord) -> str:
    return port.source if port.verified_against == "framework" else "the reference"


def reproduced(port: PortRecord) -> str:
    return f"Reproduced: {port.source} {sentence(read_causes(port.conventions))}."


def differs_with(port: PortRecord) -> str:
    """`still_differs` in one sentence, which is alike for many layers. Empty where nothing differs."""
    return f"Still differs with {' or '.join(port.differs_with)} in the input." if port.differs_with else ""
