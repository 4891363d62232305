"""`conformance.port`."""

from collections.abc import Sequence

from msgspec.structs import asdict

from conformance.api import arguments
from conformance.porting import records
from conformance.porting.entry import port_call
from conformance.porting.report import terminal
from conformance.render import captured, markdown, text
from conformance.runner.session import DEFAULT_TIMEOUT


class Port(records.Port, frozen=True, kw_only=True):
    """What `conformance port` prints, with the fields of its JSON form: `code`, `verified`, `holds_for`, ..."""

    def __repr__(self) -> str:
        state = "not verified" if not self.verified else "verified" + (self.holds_for != "all") * " at some sizes"
        return f"<Port {text.line(self.call, 60)} to {self.api or self.target}: {state}>"

    def __str__(self) -> str:
        return terminal(self).rstrip()

    def _repr_html_(self) -> str:
        return captured.for_notebook(markdown.fenced(str(self), "python"))


def port(
    call: str,
    *,
    to: str,
    shape: Sequence[int] | None = None,
    source: str | None = None,
    weights: Sequence[int] | None = None,
    dtype: str = "float32",
    sizes: range | None = None,
    targets: str | Sequence[str] = (),
    timeout: float = DEFAULT_TIMEOUT,
) -> Port:
    """Finds code that gives the call's numbers in the framework `to`, and runs both to verify it.

    `source` names the call's framework, for names such as `nn` and `F`. `shape` and `weights` are the shapes of the
    input and of a convolution's weights, in the call's own layout. `sizes` are the heights and widths that the code
    must serve. Finding no code is no error: see `verified` and `reason`.
    """
    if sizes is not None and not (isinstance(sizes, range) and sizes and sizes.start > 0 and sizes.step == 1):
        raise arguments.wrong("sizes", "a range of sizes from 1 up, such as range(200, 521)", sizes)
    with arguments.as_a_library(timeout) as seconds:
        found = port_call(
            arguments.word("call", call),
            to=arguments.word("to", to),
            shape=arguments.shape("shape", shape),
            weights=arguments.shape("weights", weights),
            source=None if source is None else arguments.word("source", source),
            dtype=arguments.word("dtype", dtype),
            sizes=sizes,
            targets=arguments.words("targets", targets),
            timeout=seconds,
        )
    return Port(**asdict(found))
