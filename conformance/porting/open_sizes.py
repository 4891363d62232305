"""Whether a port for a route also holds where it is exported with open sizes, and code that does where others fail."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from conformance.core.dtypes import Shape
from conformance.judge.hypotheses import Trial
from conformance.operators.recipes.masks import masked_windows
from conformance.porting.limits import spelt_shapes
from conformance.porting.samples import reproduces
from conformance.programs.program import RECIPE, Program
from conformance.workers.replies import Request
from conformance.workers.session import Session

FIXED_ONLY = "Only at the size that it is exported at"


class OpenExport(NamedTuple):
    trouble: str
    """Empty where it is right at every shape."""

    @property
    def holds_for(self) -> str:
        return f"{FIXED_ONLY}: {self.trouble}."


def open_export(session: Session, program: Program, samples: Sequence[Trial]) -> OpenExport | None:
    """Exported on the first sample, and run on all that differ from it only on its open axes. None if no route does."""
    if session.target.exports in ("", "fixed"):
        return None
    given = samples[0].problem
    for sample in samples:
        if not _differs_only_on(given.x.shape, sample.problem.x.shape, given.operation.open_axes):
            continue
        # The model holds the first sample's weights.
        weights = {one.name: given.operands[one.name] for one in given.operation.operands if one.is_learned}
        problem = sample.problem.holding({**sample.problem.operands, **weights})
        request = Request(program.inlined(), problem.operands, repeats=1, exported_at=given.operands)
        wanted, reply = session.unrouted.output(request.program, request.operands), session.run(request)
        if wanted and not reproduces(reply.output, Trial(problem, wanted, sample.allowance)):
            what = "is wrong" if reply.output else "is refused"
            return OpenExport(f"with open sizes it {what} at {spelt_shapes([problem.x.shape])}")
    return OpenExport("")


def for_open_sizes(session: Session, sample: Trial) -> Iterator[Program]:
    """Code whose windows follow the size when the model runs, and not when it is exported."""
    problem = sample.problem
    if steps := masked_windows(problem.operation, problem.dtype, session.dialect.idioms):
        yield Program(f"{RECIPE}mask_windows", steps, problem.operation)


def _differs_only_on(given: Shape, other: Shape, axes: Sequence[int]) -> bool:
    """An exporter may fix a batch of 1, and say so."""
    sized = [axis for axis in axes if axis or given[0] > 1]
    return all(size == own for axis, (size, own) in enumerate(zip(other, given, strict=True)) if axis not in sized)
