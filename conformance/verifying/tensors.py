"""Whether a function that stands for a framework's API takes that framework's tensors, or is written for NumPy."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from typing import Any

from conformance.adapters.framework import Framework
from conformance.casefile.fills import operands_of
from conformance.programs import catalog
from conformance.verifying.cases import Planned
from conformance.workers.replies import Request
from conformance.workers.session import Session

_TRIED_CASES = 24


def takes_tensors(
    function: Callable[..., Any],
    framework: Framework,
    cases: Sequence[Planned],
    started: Callable[[Framework | None], AbstractContextManager[Session]],
) -> bool:
    """Its first parameter's annotation says. Without one, it takes whichever it raises fewer errors on."""
    if not catalog.is_installed(framework):
        return False
    annotation = _first_annotation(function)
    if "ndarray" in annotation or framework.module in annotation or "tensor" in annotation:
        return "ndarray" not in annotation

    def errors(tensors_of: Framework | None) -> int:
        with started(tensors_of) as session:
            count = 0
            for case, program in cases[:_TRIED_CASES]:
                reply = session.run(Request(program, operands_of(case), repeats=1))
                if reply.death:
                    break
                count += bool(reply.refusal and reply.refusal.raised != NotImplementedError.__name__)
            return count

    on_arrays = errors(None)
    return on_arrays > 0 and errors(framework) < on_arrays


def _first_annotation(function: Callable[..., Any]) -> str:
    with suppress(TypeError, ValueError, StopIteration):
        return str(next(iter(inspect.signature(function).parameters.values())).annotation).lower()
    return ""
