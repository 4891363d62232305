"""The forms of a port: a function, a layer or a graph. The search runs each program in the form that is shown."""

import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial

from conformance.adapters.api import Api
from conformance.casefile.case import Case
from conformance.porting.graphs import as_graph
from conformance.porting.layers import as_layer, as_single_layer, is_own_layer, layer_apis
from conformance.porting.written import Written
from conformance.programs.printer import needs_64_bits
from conformance.programs.program import Program
from conformance.programs.scripts import script
from conformance.workers.session import Session


class Form:
    def __init__(self, write: Callable[[Program], Written | None] | None, *, is_optional: bool = False) -> None:
        """Without `write`, a program is a function as it stands.

        An optional form is tried only for single calls, and is dropped unless it serves every size.
        """
        self._write, self.is_optional = write and cache(write), is_optional

    def can_write(self, program: Program) -> bool:
        return self._write is None or self._write(program) is not None

    def written(self, program: Program) -> Written | None:
        return self._write(program) if self._write else None

    def runnable(self, program: Program) -> Program:
        written = self.written(program)
        return written.runnable(program) if written else program


FUNCTION = Form(None)


def forms(session: Session, case: Case, apis: Sequence[Api], *, layer: bool) -> list[tuple[Form, Sequence[Api]]]:
    """The forms to search before a plain function, each with the APIs to search in it, the preferred first."""
    if session.dialect.graph:
        return [(Form(partial(as_graph, session, case)), apis)]
    if layer:
        return [(Form(partial(as_layer, session, case)), some) for some in layer_apis(session, apis, case)]
    # Whoever pastes a layer would like one back. One with weights would need a loader too, so a function is plainer.
    if case.call and case.call.applied is not None and not case.others:
        own = [api for api in apis if is_own_layer(session, api)]
        return [(Form(partial(as_single_layer, session, case), is_optional=True), own)]
    return []


def with_header(session: Session, headers: Iterable[str], definitions: str, dtypes: Iterable[str]) -> str:
    """A file that stands alone. It has none of the harness's preparations, and runs wherever its input lies.

    `dtypes` are those of its inputs.
    """
    setup = session.dialect.idioms.get("setup_64_bit", "") if needs_64_bits(definitions, *dtypes) else ""
    head = script("\n".join(header.strip() for header in dict.fromkeys(headers))).strip()
    lines = definitions.splitlines()
    imports = list(itertools.takewhile(lambda line: line.startswith("import "), lines))
    text = script(*["\n".join([head, *imports, "", setup]), "\n".join(lines[len(imports) :])])
    return f"import numpy as np\n{text}" if re.search(r"\bnp\.", text) else text
