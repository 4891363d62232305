"""Examples: a difference and its cure on an input that can be checked by eye, with what they printed when they ran."""

import ast
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from conformance.casefile.case import Case
from conformance.casefile.fills import problem_of
from conformance.core.dtypes import Array, Shape
from conformance.core.errors import RunError
from conformance.core.problem import Output
from conformance.guides import calls
from conformance.guides.advice import Ported, without_transposes
from conformance.guides.comparison import Pair
from conformance.guides.measured_api import MeasuredApi
from conformance.guides.reasons import LAYOUT, Reason, harm_of
from conformance.guides.records import Example, Snippet
from conformance.guides.runs import Failure
from conformance.lowering.plan import Plan
from conformance.render import text

_SIZES: dict[int, list[Shape]] = {
    1: [(size,) for size in range(4, 10)],
    2: [(2, 3), *((size, size) for size in range(3, 9))],
    3: [(1, 2, 3), (2, 2, 3), (2, 3, 3), (3, 3, 3), (3, 3, 4), (3, 4, 4), (4, 4, 4), (3, 3, 5), (5, 5, 5), (6, 6, 6)],
}
"""By the number of spatial axes, the smallest first."""

_CAPTURE = """
def main(script):
    printed = []
    exec(script, {"__name__": "__main__", "print": lambda value: printed.append(str(value))})
    return printed
"""


@dataclass(frozen=True)
class _Numbers:
    """An input, as source in which `{shape}` and `{end}` are to be filled in."""

    source: str

    def spelt(self, shape: Shape) -> str:
        return self.source.format(shape=shape, end=math.prod(shape) + 1)

    def array(self, shape: Shape) -> Array:
        numbers: Array = eval(self.spelt(shape), {"np": np})
        return numbers


_ONES = _Numbers("np.ones({shape}, 'float32')")
_COUNTING = _Numbers("np.arange(1, {end}, dtype='float32').reshape{shape}")
_NEGATIVE = _Numbers(f"-{_COUNTING.source}")


def example(pair: Pair, ported: Ported, reason: Reason, meeting: int) -> Example | None:
    """None where no small input shows it. `meeting` is how many of the usual calls meet the difference."""
    if reason.mistake and ported.plan and reason.mistake.has_indices != ported.plan.has_indices:
        reason = replace(reason, mistake=None)
    harm = harm_of(pair, reason.mistake, ported.comparison) if reason.mistake else "none"
    reason = replace(reason, harm=harm, mistake=None if harm == "none" else reason.mistake)
    if ported.plan is None or not (found := _small_input(pair, ported, reason)):
        return None
    case, numbers = found
    assert case.call
    shape, cure, mistake = case.input.shape, ported.plan, reason.mistake
    wanted = pair.source.own_answer(case)
    wrong = pair.target.runs.answer(mistake, case) if mistake else None
    assert isinstance(wanted, Output)
    view = _View.of(wanted, wrong)
    own = Plan.of(case.call, case.operation)
    source = _snippet(pair.source, numbers.spelt(shape), own, view) if pair.source.is_installed else None
    # With one channel a transpose moves no number, so an example about something else can start in the other layout.
    bare = [plan and without_transposes(plan) for plan in (cure, mistake or cure)]
    if reason.topic != LAYOUT and bare[0] and bare[1] and _channels(case) == 1 and not view.shape_only:
        cure, mistake, shape = bare[0], mistake and bare[1], _in_other_layout(case)
    also_shown = [other for other in ported.news if reason.topic == LAYOUT != other.topic and other.harm != "silent"]
    return Example(
        title=reason.title or reason.topic,
        sentence=" ".join(f"{text.capitalised(one.sentence)}." for one in (reason, *also_shown)),
        calls=meeting,
        input=numbers.spelt(case.input.shape),
        source=source or Snippet(call=str(case.call), script="", printed=None),
        target=_snippet(pair.target, numbers.spelt(shape), cure, view, mistake, wrong),
    )


def _channels(case: Case) -> int:
    assert case.operation
    return case.input.shape[case.operation.but(layout=case.input.layout).channel_axis]


def _in_other_layout(case: Case) -> Shape:
    assert case.operation
    there, _ = case.operation.but(layout=case.input.layout).transposes
    return tuple(case.input.shape[axis] for axis in there)


def _small_input(pair: Pair, ported: Ported, reason: Reason) -> tuple[Case, _Numbers] | None:
    """The first on which the mistake does the harm that it does on larger ones, and the port holds."""
    assert ported.plan
    fallback = None
    for case, numbers in _inputs(ported.case, reason):
        wanted = pair.source.own_answer(case)
        if isinstance(wanted, Failure) or not wanted.values.size or not np.isfinite(wanted.values).all():
            continue
        if reason.mistake:
            wrong = pair.target.runs.answer(reason.mistake, case)
            is_error = isinstance(wrong, Failure) and not wrong.is_silent
            if is_error != (reason.harm == "error") or pair.agrees(reason.mistake, case):
                continue
        if pair.agrees(ported.plan, case):
            if sum(size > 1 for size in wanted.values.shape) >= min(len(case.input.shape) - 2, 2):
                return case, numbers
            fallback = fallback or (case, numbers)
    return fallback


def _inputs(usual: Case, reason: Reason) -> Iterator[tuple[Case, _Numbers]]:
    assert usual.operation
    rank, layout = len(usual.input.shape), usual.input.layout
    # Ones show best what is divided by what, and nothing about where a window lies.
    about_a_divisor = usual.operation.operator.is_linear and reason.harm == "silent" and reason.topic != LAYOUT
    fills = [_ONES, _COUNTING, _NEGATIVE] if about_a_divisor else [_COUNTING, _NEGATIVE]
    for batch, channels in ((1, 1), (1, 2), (2, 1)):
        for numbers in fills:
            for sizes in _SIZES[rank - 2 if rank > 2 else rank]:
                shape = calls.shaped(sizes, layout, batch, channels) if rank > 2 else sizes
                case = calls.on(usual, replace(usual.input, shape=shape, values=numbers.array(shape)))
                if not case.invalid and (numbers is not _ONES or _is_varied(case)):
                    yield case, numbers


def _is_varied(case: Case) -> bool:
    return len(np.unique(problem_of(case).answer().values)) > 1


@dataclass(frozen=True)
class _View:
    """How the answers of one example are printed."""

    shape_only: bool
    rounded: bool
    """The last digits of an average vary with the CPU."""
    with_values: bool
    """False where only the indices differ."""

    @classmethod
    def of(cls, wanted: Output, wrong: Output | Failure | None) -> "_View":
        shown = [wanted.values, *([wrong.values] if isinstance(wrong, Output) else [])]
        squeezed_alike = len(shown) == 2 and np.array_equal(shown[0].squeeze(), shown[1].squeeze())
        return cls(
            shape_only=squeezed_alike and shown[0].shape != shown[1].shape,
            rounded=any(map(_has_long_fractions, shown)),
            with_values=wanted.indices is None or not np.array_equal(shown[0], shown[-1]),
        )

    def printing(self, side: MeasuredApi, tensor: str) -> str:
        array = side.runs.session.dialect.to_numpy.format(x=tensor)
        if self.shape_only:
            return f"print({array}.shape)"
        return f"print({array}.squeeze(){'.round(2)' if self.rounded and self.with_values else ''})"


def _has_long_fractions(values: Array) -> bool:
    finite = values[np.isfinite(values)].astype("float64")
    return bool((finite * 4 % 1).any())


def _snippet(
    side: MeasuredApi,
    numbers: str,
    plan: Plan,
    view: _View,
    mistake: Plan | None = None,
    wrong: Output | Failure | None = None,
) -> Snippet:
    session = side.runs.session
    lines = [f"x = {session.dialect.to_tensor.format(x=numbers)}"]
    if mistake and isinstance(wrong, Failure):
        *before, last = _into_y(side.runs.statements(mistake))
        lines += [*(f"# {line}" for line in before), f"# {last}  # {wrong.does}"]
    elif mistake:
        *before, last = _shown(side, mistake, view)
        lines += [*before, f"{last}  # not the same"]
    lines += [*([""] if mistake else []), *_shown(side, plan, view)]
    prelude = side.described.prelude
    try:
        printed: list[str] = session.evaluate(_CAPTURE, script="\n".join([prelude, *lines]))
    except RunError as error:
        raise RunError(f"an example for {side.api.name} did not run: {error}") from None
    return Snippet(
        call=str(plan.calls[0]) if plan.calls else "",
        script="\n".join([prelude, *_with_output(lines, printed)]),
        printed=printed[-1],
        outcome=wrong.does if isinstance(wrong, Failure) else "",
    )


def _shown(side: MeasuredApi, plan: Plan, view: _View) -> list[str]:
    return [*_into_y(side.runs.statements(plan)), view.printing(side, "y" if view.with_values else "indices")]


def _with_output(lines: Sequence[str], printed: Sequence[str]) -> Iterator[str]:
    outputs = iter(printed)
    for line in lines:
        yield line
        if line.startswith("print("):
            yield from (f"# {row}".rstrip() for row in next(outputs).splitlines())


def _into_y(statements: Sequence[str]) -> list[str]:
    """Statements that rebind `x`, rewritten to leave it alone and their result in `y`."""
    lines, current = [], "x"
    for statement in ast.parse("\n".join(statements)).body:
        names = [] if isinstance(statement, ast.FunctionDef) else list(ast.walk(statement))
        uses = [node for node in names if isinstance(node, ast.Name) and node.id == "x"]
        for node in uses:
            node.id = "y" if isinstance(node.ctx, ast.Store) else current
        current = "y" if any(isinstance(node.ctx, ast.Store) for node in uses) else current
        source = ast.unparse(statement)
        lines.append(f"\n{source}\n" if isinstance(statement, ast.FunctionDef) else source)
    return lines
