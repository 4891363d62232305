"""`conformance.port` and `conformance.port_model`."""

import os
from collections.abc import Sequence

from msgspec.structs import asdict

from conformance.api import arguments
from conformance.core.errors import BadInput
from conformance.porting import records, table
from conformance.porting.entry import names_a_file, port_call, port_file
from conformance.porting.report import terminal
from conformance.porting.verifier import ALL
from conformance.report import screen, text, web
from conformance.report.document import Code
from conformance.workers.supervisor import DEFAULT_TIMEOUT


class Port(records.PortRecord, frozen=True, kw_only=True):
    """What `conformance port` prints, with the fields of its JSON form: `code`, `verified`, `holds_for`, ..."""

    def __repr__(self) -> str:
        state = "not verified"
        if self.verified:
            state = "verified" if self.holds_for == ALL else "verified at some sizes"
            state += " for inference only" if self.gradient == "differs" else ""
        return f"<Port {text.line(self.call, 60)} to {self.api or self.target}: {state}>"

    def __str__(self) -> str:
        return terminal(self).rstrip()

    def _repr_html_(self) -> str:
        return web.for_notebook([Code(str(self))])


class ModelPort(records.ModelPortRecord, frozen=True):
    """A port for each case of a file, as `ports`, and the source of a module that builds them all, as `module`."""

    keyword: str = ""
    """What the layers were chosen by. If it was given, none of their rows is folded."""

    def __repr__(self) -> str:
        usable = sum(port.is_usable for port in self.ports)
        state = f"{usable:,} of {text.counted(len(self.ports), 'layer')} verified"
        caveat = ", but not the whole model" if records.gaps_of(self.ports, self.left_out) else ""
        return f"<ModelPort to {self.ports[0].target}: {state}{caveat}>"

    def __str__(self) -> str:
        return screen.as_text(table.document(self.ports, self.left_out, every_row=bool(self.keyword)))

    def _repr_html_(self) -> str:
        return web.for_notebook(table.document(self.ports, self.left_out, every_row=bool(self.keyword)))


def port(
    call: str,
    *,
    to: str,
    shape: Sequence[int] | None = None,
    source: str | None = None,
    weights: Sequence[int] | None = None,
    dtype: str = "float32",
    sizes: range | None = None,
    layout: str | None = None,
    layer: bool = False,
    gradients: bool = False,
    targets: str | Sequence[str] = (),
    timeout: float = DEFAULT_TIMEOUT,
) -> Port:
    """Finds code that gives the call's numbers in the framework `to`, and runs both to verify it.

    `source` names the call's framework, for names such as `nn` and `F`. `shape` and `weights` are the shapes of the
    input and of a convolution's weights, in the call's own layout. `sizes` are the heights and widths that the code
    must serve, and `layout` is the port's. `layer` asks for the target's own kind of layer, and `gradients` for code
    whose gradient agrees too. Finding no code is no error: see `verified` and `reason`.
    """
    if isinstance(call, os.PathLike) or names_a_file(str(call)):
        raise BadInput(f"{call} names a file, and not a call. Give it to conformance.port_model")
    with arguments.as_a_library(timeout) as seconds:
        found = port_call(
            str(call),
            to=str(to),
            shape=arguments.converted("shape", shape, arguments.SHAPE),
            weights=arguments.converted("weights", weights, arguments.SHAPE),
            source=None if source is None else str(source),
            dtype=str(dtype),
            sizes=arguments.converted("sizes", sizes, arguments.SIZES),
            layout=None if layout is None else str(layout),
            layer=bool(layer),
            gradients=bool(gradients),
            targets=arguments.words(targets),
            timeout=seconds,
        )
    return Port(**asdict(found))


def port_model(
    path: str | os.PathLike[str],
    *,
    to: str,
    keyword: str = "",
    sizes: range | None = None,
    layout: str | None = None,
    gradients: bool = False,
    targets: str | Sequence[str] = (),
    timeout: float = DEFAULT_TIMEOUT,
) -> ModelPort:
    """Ports each case of a case file or folder, such as `capture` and `import` write, to a layer of the framework `to`.

    `keyword` keeps the layers whose name, id or a tag holds it. The other arguments are those of `port`.
    """
    with arguments.as_a_library(timeout) as seconds:
        found = port_file(
            arguments.path(path),
            to=str(to),
            keywords=[str(keyword)],
            sizes=arguments.converted("sizes", sizes, arguments.SIZES),
            layout=None if layout is None else str(layout),
            gradients=bool(gradients),
            targets=arguments.words(targets),
            timeout=seconds,
        )
    return ModelPort(**asdict(found), keyword=str(keyword))
