"""What the command and the Python API call. Each starts the frameworks, and raises `BadInput` or `RunError`."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from conformance.casefile.load import load_files
from conformance.core.dtypes import DTYPES, Shape
from conformance.core.errors import BadInput, suggestion
from conformance.core.scope import out_of_scope
from conformance.porting.call import pasted_case
from conformance.porting.layouts import read_layout
from conformance.porting.model import Wishes, port_case, port_cases, source_of
from conformance.porting.module import module
from conformance.porting.records import ModelPortRecord, PortRecord
from conformance.porting.sessions import choose_destination, for_a_model, started
from conformance.programs import catalog
from conformance.workers.supervisor import DEFAULT_TIMEOUT

_FILE = re.compile(r"[^(]*(/[^(]*|\.(ya?ml|json|onnx|keras|h5))", re.IGNORECASE)


def names_a_file(argument: str) -> bool:
    """As opposed to a call. A file that is missing must be reported as one."""
    return os.path.exists(argument) or bool(_FILE.fullmatch(argument))  # noqa: PTH110 (never raises)


def port_call(
    call: str,
    *,
    to: str,
    shape: Shape | None = None,
    weights: Shape | None = None,
    source: str | None = None,
    dtype: str = "float32",
    sizes: range | None = None,
    layout: str | None = None,
    layer: bool = False,
    gradients: bool = False,
    targets: Sequence[str] = (),
    timeout: float = DEFAULT_TIMEOUT,
) -> PortRecord:
    """Ports one pasted call. With `layer`, to the target's own kind of layer."""
    if dtype not in DTYPES:
        hint = out_of_scope(dtype) or suggestion(dtype, DTYPES)
        raise BadInput(f'unknown dtype "{dtype}".{hint} Known: {", ".join(DTYPES)}')
    layout = layout and read_layout(layout)
    destination, within = choose_destination(to, targets), None if source is None else catalog.framework(source)
    framework, case = pasted_case(call, shape, dtype, within, weights, destination.is_likely_source)
    with started(destination.origins([framework]), destination.target, timeout) as sessions:
        return port_case(case, sessions, Wishes(sizes, layout, destination.package, layer, gradients)).port


def port_file(
    path: Path,
    *,
    to: str,
    keywords: Sequence[str] = (),
    sizes: range | None = None,
    layout: str | None = None,
    gradients: bool = False,
    targets: Sequence[str] = (),
    timeout: float = DEFAULT_TIMEOUT,
    progress: Callable[[str, int, int], None] = lambda name, done, total: None,
) -> ModelPortRecord:
    """Ports every case of a case file, or of a folder of them, to the target's own kind of layer."""
    layout = layout and read_layout(layout)
    cases, left_out = load_files([path], *keywords)
    target, package, _ = destination = choose_destination(to, targets)
    if not target.exporter:
        # A model's layers are in its file one by one too, and only an export is known to fuse them.
        cases = [case for case in cases if not (case.links and case.places)] or cases
    origins = destination.origins(dict.fromkeys(filter(None, map(source_of, cases))))
    workers, wishes = (
        for_a_model(origins, target, timeout, len(cases)),
        Wishes(sizes, layout, package, layer=True, gradients=gradients),
    )
    ported = port_cases(cases, workers, wishes, lambda done: progress(target.name, done, len(cases)))
    return ModelPortRecord([port for port, _ in ported], module(workers[0].target, ported, left_out), left_out)
