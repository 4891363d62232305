"""A port for the terminal: its code, then what was measured as comments, so that the whole can be saved and run."""

import textwrap
from collections.abc import Iterator, Sequence

from conformance.operators.causes import sentence
from conformance.porting.records import Port
from conformance.render import text

_WIDTH = 110


def terminal(port: Port) -> str:
    comments = "\n#\n".join("\n".join(_commented(paragraph)) for paragraph in _paragraphs(port))
    return "\n\n".join(filter(None, (port.code, comments))) + "\n"


def _commented(paragraph: Sequence[str]) -> Iterator[str]:
    for number, line in enumerate(paragraph):
        start = "#   " if number else "# "
        wrapped = textwrap.wrap(
            text.line(line), _WIDTH, initial_indent=start, subsequent_indent=f"{start}  " if number else start
        )
        yield from wrapped


def _shapes(shapes: Sequence[Sequence[int]]) -> str:
    return text.listed(("x".join(map(str, shape)) for shape in shapes), 12)


def _paragraphs(port: Port) -> Iterator[list[str]]:
    if not port.verified:
        stands = ["The code above follows the call's documented meaning."] if port.code else []
        yield [f"NOT VERIFIED: {port.reason}", *stands]
    else:
        against = port.source if port.verified_against == "framework" else "the reference"
        yield [f"Verified on {port.target} against {against}, in {port.dtype}:", port.call, *port.notes]
        if port.fails_at:
            yield [f"Holds only at some sizes: {_shapes(port.holds_at)}.", f"Wrong at {_shapes(port.fails_at)}."]
        else:
            yield [f"Holds at every size tried: {_shapes(port.holds_at)}."]
        if port.conventions:
            yield [f"Reproduced: {port.source} {sentence(port.conventions)}."]
        specials = "NaN or infinities" if "float" in port.dtype else f"the extremes of {port.dtype}"
        yield (
            ["Still differs:", *port.still_differs] if port.still_differs else [f"No difference seen with {specials}."]
        )
    for trap in port.traps:
        sizes = f"At {_shapes(trap.fails_at[:1])}: {trap.effect}"
        rest = [f"It happens to be equal at {_shapes(trap.holds_at)}."] if trap.holds_at else []
        yield ["An obvious translation that fails:", trap.call, f"{text.capitalised(trap.why)}.", sizes, *rest]
