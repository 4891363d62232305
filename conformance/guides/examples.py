"""Examples: a difference and its cure on an input that can be checked by eye, with what they printed when they ran."""

import ast
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from conformance.casefile.build import with_dy
from conformance.casefile.case import Case, CaseInput
from conformance.casefile.fills import operands_of, problem_of
from conformance.core.dtypes import Array, Shape
from conformance.core.errors import RunError
from conformance.core.operation import FIRST
from conformance.core.problem import Output
from conformance.guides import calls, wording
from conformance.guides.advice import Ported, port_of
from conformance.guides.cells import weight_moves, without_transposes
from conformance.guides.comparison import ApiPair, CallComparison
from conformance.guides.measured_api import MeasuredApi
from conformance.guides.pitfalls import LAYOUT, WEIGHTS, Reason, harm_of
from conformance.guides.reasons import reasons
from conformance.guides.records import PageExample, Snippet
from conformance.guides.runs import Failure
from conformance.operators.recipes.pieces import Glue
from conformance.programs.printer import function, returning
from conformance.programs.program import Program
from conformance.programs.scripts import array_source, head, prelude
from conformance.report import text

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
_ZEROS = _Numbers("np.zeros({shape}, 'float32')")
_NEGATIVE = _Numbers(f"-{_COUNTING.source}")


def example(
    pair: ApiPair, ported: Ported, reason: Reason, meeting: int, others: Sequence[CallComparison]
) -> PageExample | None:
    """None where no small input shows it. `meeting` is how many of the usual calls meet the difference."""
    errors = [other for other in ported.news if other.harm == "error" and other.topic not in (LAYOUT, WEIGHTS)]
    also_shown = errors[:1] if reason.topic == LAYOUT else []
    if ported.program and any(operand.implies for operand in ported.program.operands):
        ported, reason = _narrowed(pair, ported, reason, others) or (ported, reason)
    if reason.mistake and ported.program and reason.mistake.has_indices != ported.program.has_indices:
        reason = replace(reason, mistake=None)
    harm = harm_of(pair, reason.mistake, ported.comparison) if reason.mistake else "none"
    reason = replace(reason, harm=harm, mistake=None if harm == "none" else reason.mistake)
    if ported.program is None or not (found := _small_input(pair, ported, reason)):
        return None
    case, numbers = found
    assert case.call
    shape, cure, mistake = case.input.shape, ported.program, reason.mistake
    wanted = pair.source.own_answer(case)
    wrong = pair.target.runs.answer(mistake, case) if mistake else None
    assert isinstance(wanted, Output)
    view = _View.of(wanted, wrong)
    own = Program.of(case.call, case.operation)
    further = {name: _spelt(array) for name, array in operands_of(case).items() if name != "x"}
    source = (
        _snippet(pair.source, {"x": numbers.spelt(shape), **further}, own, view) if pair.source.is_installed else None
    )
    # With one channel a transpose moves no number, so an example about something else can start in the other layout.
    bare = [program and without_transposes(program) for program in (cure, mistake or cure)]
    remark = ""
    if reason.topic != LAYOUT and bare[0] and bare[1] and calls.channels(case) == 1 and not view.shape_only:
        cure, mistake, shape = bare[0], mistake and bare[1], _in_other_layout(case)
        remark = f"  # {wording.layout_name(calls.other_layout(case.input.layout), len(shape))}"
    trap = reason.trap if harm == "silent" and not ported.comparison.refused_layout else ""
    sentences = [trap or reason.sentence, *(one.sentence for one in also_shown)]
    return PageExample(
        title=reason.title or reason.topic,
        kind=reason.on_any_page,
        sentence=" ".join(f"{text.capitalised(words)}." for words in sentences if words),
        calls=meeting,
        input=numbers.spelt(case.input.shape),
        source=source or Snippet(call=str(case.call), script="", printed=None),
        target=_snippet(
            pair.target, {"x": numbers.spelt(shape), **further}, cure, view, mistake=mistake, wrong=wrong, remark=remark
        ),
    )


def gradient_example(pair: ApiPair, ported: Ported, sentence: str, meeting: int) -> PageExample | None:
    """The gradients of a call and of its port, on the smallest input where they differ."""
    program, usual = ported.program, ported.case
    assert program and usual.call
    rank = len(usual.input.shape)
    every_sizes = _SIZES[rank - 2 if rank > 2 else rank]
    shapes = [calls.shaped(sizes, usual.input.layout, 1, n) for n in (1, 2) for sizes in every_sizes]
    for shape, numbers in itertools.product(shapes if rank > 2 else every_sizes, (_ONES, _COUNTING, _ZEROS)):
        forward = calls.on(usual, replace(usual.input, shape=shape, values=numbers.array(shape)))
        if forward.invalid or not isinstance(y := pair.source.own_answer(forward), Output) or not y.values.size:
            continue
        if y.values.shape != problem_of(forward).output_shape() or not pair.agrees(program, forward):
            continue
        case = with_dy(forward, CaseInput(y.values.shape, values=_COUNTING.array(y.values.shape)))
        ours, theirs = pair.source.own_answer(case), pair.target.runs.answer(program, case)
        if isinstance(ours, Output) and isinstance(theirs, Output) and not pair.agrees(program, case):
            operands = {name: _spelt(array) for name, array in operands_of(case).items()}
            view = replace(_View.of(ours, theirs), shape_only=False)
            return PageExample(
                title="the gradient",
                sentence=f"{sentence}.",
                calls=meeting,
                input=operands["x"],
                source=_gradient_snippet(pair.source, operands, Program.of(usual.call, case.operation), view, ""),
                target=_gradient_snippet(pair.target, operands, program, view, "  # not the same"),
            )
    return None


def _gradient_snippet(
    side: MeasuredApi, operands: Mapping[str, str], program: Program, view: "_View", note: str
) -> Snippet:
    dialect = side.runs.session.dialect
    parameters = ["x", *(f"{name}={name}" for name in operands if name not in ("x", "dy"))]
    body = returning(side.runs.session.printer.statements(program.inlined()), ["x"])
    lines = [
        *(f"{name} = {dialect.to_tensor.format(x=numbers)}" for name, numbers in operands.items()),
        f"\n{function('forward', parameters, body)}",
        f"\n{dialect.gradient.strip()}\n",
        view.printing(side, "gradient(forward, x, dy)") + note,
    ]
    return _executed(side, lines, program)


def _narrowed(
    pair: ApiPair, ported: Ported, reason: Reason, others: Sequence[CallComparison]
) -> tuple[Ported, Reason] | None:
    """The same difference in a call for one channel. A call with weights may spell its channels and output sizes."""
    rank, layout = len(ported.case.input.shape), ported.case.input.layout
    for case in calls.narrowed(ported.case, (sizes for sizes in _SIZES[rank - 2] if len(set(sizes)) == 1)):
        if not _shows_windows(pair.source.own_answer(case), case):
            continue
        shapes = (calls.shaped(shape[2:], layout) for shape in calls.trial_shapes(rank, FIRST))
        larger = (calls.on(case, replace(case.input, shape=shape)) for shape in shapes)
        comparison = pair.compare([case, *larger])
        comparison = comparison and replace(comparison, combined=ported.comparison.combined)
        found = reasons(pair, comparison, others) if comparison else []
        if comparison and reason.topic in (WEIGHTS, *(one.topic for one in found)):
            small = port_of(pair, comparison, found, others)
            if same := [one for one in small.reasons if one.topic == reason.topic]:
                return small, replace(same[0], title=reason.title)
    return None


def _shows_windows(answer: Output | Failure, case: Case) -> bool:
    """Whether the answer has several cells along two axes, or along the only one."""
    return isinstance(answer, Output) and sum(n > 1 for n in answer.values.shape) >= min(len(case.input.shape) - 2, 2)


def _spelt(array: Array) -> str:
    """Source for an operand."""
    known = (numbers for numbers in (_ONES, _ZEROS, _COUNTING) if np.array_equal(numbers.array(array.shape), array))
    if array.dtype == "float32" and (numbers := next(known, None)):
        return numbers.spelt(array.shape)
    return array_source(array)


def _in_other_layout(case: Case) -> Shape:
    assert case.operation
    there, _ = case.operation.but(layout=case.input.layout).transposes
    return tuple(case.input.shape[axis] for axis in there)


def _small_input(pair: ApiPair, ported: Ported, reason: Reason) -> tuple[Case, _Numbers] | None:
    """The first on which the mistake does the harm that it does on larger ones, and the port holds."""
    assert ported.program
    fallback = None
    for case, numbers in _inputs(ported.case, reason):
        wanted = pair.source.own_answer(case)
        if isinstance(wanted, Failure) or not wanted.values.size or not np.isfinite(wanted.values).all():
            continue
        is_blank = False
        if reason.mistake:
            wrong = pair.target.runs.answer(reason.mistake, case)
            is_error = isinstance(wrong, Failure) and not wrong.is_silent
            if is_error != (reason.harm == "error") or pair.agrees(reason.mistake, case):
                continue
            is_blank = isinstance(wrong, Output) and not wrong.values.size
        if pair.agrees(ported.program, case):
            if _shows_windows(wanted, case) and not is_blank:
                return case, numbers
            fallback = fallback or (case, numbers)
    return fallback


def _inputs(usual: Case, reason: Reason) -> Iterator[tuple[Case, _Numbers]]:
    assert usual.operation
    rank, layout = len(usual.input.shape), usual.input.layout
    # Ones show best what is divided by what, and nothing about where a window lies.
    about_a_divisor = usual.operation.operator.is_linear and reason.harm == "silent" and reason.topic != LAYOUT
    about_a_divisor &= not usual.others and not reason.is_lure
    fills = [_ONES, _COUNTING, _NEGATIVE] if about_a_divisor else [_COUNTING, _NEGATIVE]
    weighted = [operand.name for operand in usual.operation.operands if operand.moves]
    # The port of a call with weights may spell its channels, even where the call does not.
    fewer = () if weighted else ((1, 1), (1, 2), (2, 1))
    for batch, channels in (*fewer, (1, calls.channels(usual))):
        for numbers in fills:
            for sizes in _SIZES[rank - 2 if rank > 2 else rank]:
                shape = calls.shaped(sizes, layout, batch, channels) if rank > 2 else sizes
                case = calls.on(usual, replace(usual.input, shape=shape, values=numbers.array(shape)))
                # Sums of cells can be checked by eye. Only the weights' order needs weights that differ.
                plain = _COUNTING if reason.topic == WEIGHTS else _ONES
                given = {name: one for name, one in case.others.items() if name in weighted}
                filled = {name: replace(one, values=plain.array(one.shape)) for name, one in given.items()}
                case = replace(case, others={**case.others, **filled})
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
    operands: Mapping[str, str],
    program: Program,
    view: _View,
    *,
    mistake: Program | None = None,
    wrong: Output | Failure | None = None,
    remark: str = "",
) -> Snippet:
    """The `remark` follows the line that makes `x`."""
    session, again = side.runs.session, list[str]()
    lines = [f"{name} = {session.dialect.to_tensor.format(x=numbers)}" for name, numbers in operands.items()]
    lines[0] += remark
    if mistake and (moves := weight_moves(program)) and moves == weight_moves(mistake):
        lines += side.runs.statements(Program(program.api, moves, None))
        program, mistake = (_without(one, moves) for one in (program, mistake))
    elif mistake and mistake.arranging and isinstance(wrong, Output):
        # The mistake rearranges an operand in its own way, so the cure starts from a fresh one.
        again = lines[1:]
    if mistake and isinstance(wrong, Failure):
        *before, last = _into_y(side.runs.statements(mistake))
        lines += [*(f"# {line}" for line in before), f"# {last}  # {wrong.does}"]
    elif mistake:
        *before, last = _shown(side, mistake, view)
        lines += [*before, f"{last}  # not the same"]
    lines += [*(["", *again] if mistake else []), *_shown(side, program, view)]
    return _executed(side, lines, program, wrong.does if isinstance(wrong, Failure) else "")


def _executed(side: MeasuredApi, lines: Sequence[str], program: Program, outcome: str = "") -> Snippet:
    session = side.runs.session
    imports = session.printer.api_imports(program)
    try:
        # The worker has run the rest of the script's head already.
        printed: list[str] = session.evaluate(_CAPTURE, script="\n".join([prelude(session.dialect), *imports, *lines]))
    except RunError as error:
        raise RunError(f"an example for {side.api.name} did not run: {error}") from None
    return Snippet(
        call=str(program.calls[0]) if program.calls else "",
        script="\n".join([head(side.pasted_dialect, imports), *_with_output(lines, printed)]),
        printed=printed[-1],
        outcome=outcome,
    )


def _without(program: Program, moves: Sequence[Glue]) -> Program:
    return replace(program, arranging=tuple(glue for glue in program.arranging if glue not in moves))


def _shown(side: MeasuredApi, program: Program, view: _View) -> list[str]:
    return [*_into_y(side.runs.statements(program)), view.printing(side, "y" if view.with_values else "indices")]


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
