"""The translations that people try first, and why they fail."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from msgspec import structs

from conformance.adapters.api import Api
from conformance.adapters.call import Call, Symbol, literal
from conformance.adapters.operands import Bias
from conformance.casefile.case import Case
from conformance.comparing.bounds import Allowance
from conformance.core.errors import InvalidCase
from conformance.core.operation import Operation
from conformance.core.param import REQUIRED
from conformance.core.problem import Output, Problem
from conformance.judge.hypotheses import Trial, fitting
from conformance.judge.refusals import missing_kernel
from conformance.operators.causes import sentence
from conformance.porting.account import Argument, account
from conformance.porting.differences import apart, effect
from conformance.porting.records import Obvious, Trap
from conformance.porting.samples import reproduces
from conformance.porting.sessions import label_of
from conformance.porting.source import Source
from conformance.porting.verifier import Verifier
from conformance.programs import catalog
from conformance.programs.direct import shape_as_given
from conformance.programs.program import Program
from conformance.programs.single_calls import uses_default_layout
from conformance.programs.translation import lift
from conformance.workers.planning import lowered
from conformance.workers.session import Session

_ENOUGH_SHAPES = 6
"""For a trap that has failed at one of them."""


class Attempts(NamedTuple):
    """What became of the obvious translations."""

    traps: Sequence[Trap] = ()
    some_hold: bool = False

    @property
    def verdict(self) -> Obvious:
        return "wrong" if self.traps else "right" if self.some_hold else "none"


def traps(verifier: Verifier, apis: Sequence[Api], port: Program | None, label: str) -> Attempts:
    """Runs the obvious translations, and `port` without each argument that it had to add.

    `port` is right at the usual sizes. `label` is the source's.
    """
    case, found = _without_defaults(verifier.source.case), dict[Program, Trap]()
    some_hold = False
    for program in [verifier.unchanged] if verifier.unchanged else _obvious(case, verifier.session, apis):
        if port and _is_the_port(program, port):
            some_hold = True
            continue
        trap = _as_trap(verifier, program, label)
        some_hold = some_hold or (not trap and verifier.holds(_runnable(program, case), case.input.shape))
        if trap and all(trap.why != known.why for known in found.values()):
            found[program] = trap
    for added in _added_arguments(case, port) if port else ():
        assert port
        without = _without(case, port, added.name)
        if trap := _as_trap(verifier, without, label):
            program = next((program for program in found if _errs_likewise(program, without, port)), without)
            trap = found.get(program, trap)
            found[program] = structs.replace(trap, needs=[*trap.needs, str(added)])
    # Wrong windows are harder to notice than a wrong bias, so they come first.
    return Attempts(sorted(found.values(), key=lambda trap: trap.is_of_bias), some_hold)


def _is_the_port(program: Program, port: Program) -> bool:
    """Whether the two are the same code, which has then been run already."""
    return program.inlined().steps == port.inlined().steps


def _without_defaults(case: Case) -> Case:
    """Drops keywords that are at their defaults: `capture` and `import` spell out what the author may not have."""
    assert case.call
    kinds, arguments = catalog.find_api(case.call.api)[1].parameters, case.call.arguments
    said = tuple(
        (name, value) for name, value in arguments.keywords if name not in kinds or value != kinds[name].default
    )
    return replace(case, call=replace(case.call, arguments=replace(arguments, keywords=said)))


def _errs_likewise(program: Program, without: Program, port: Program) -> bool:
    """Whether the program means what the port comes to mean without one argument, in all that the argument decides."""
    if not (program.meaning and without.meaning and port.meaning):
        return False
    ours, theirs, right = map(_settings, (program.meaning, without.meaning, port.meaning))
    return all(ours.get(name) == value for name, value in theirs.items() if value != right.get(name))


def _added_arguments(case: Case, program: Program) -> list[Argument]:
    """Those of a single call that someone who copied the source's arguments would leave to a wrong default."""
    assert case.call and case.operation
    if program.via != "direct" or len(program.calls) != 1:
        return []
    written, api = (catalog.find_api(call.api)[1] for call in (case.call, program.calls[0]))
    every = account(api, program.calls[0], written, case.call)
    added = (one for one in every if one.is_added and not isinstance(one.value, Symbol))
    return [
        one for one in added if one.overrides_a_default and _always_meant(case.operation).isdisjoint(one.kind.means)
    ]


def _always_meant(operation: Operation) -> set[str]:
    """The parameters that nobody would leave to a default, even where the source API implies them."""
    essential = (name for name, param in operation.parameters.items() if param.essential)
    return {"input", "op", "layout", "keepdims", *essential}


def _without(case: Case, program: Program, name: str) -> Program:
    _, api = catalog.find_api(program.calls[0].api)
    kept = {other: value for other, value in api.bind(program.calls[0]).items() if other != name}
    return _with_call(case, program, api, api.call(kept))


def _with_call(case: Case, program: Program, api: Api, call: Call) -> Program:
    """Another call within the program's glue. One that its API does not define has no meaning."""
    assert program.meaning
    shape, meaning = shape_as_given(program, case.input.shape), None
    with contextlib.suppress(InvalidCase):
        old, new = (lift(api, one, shape, case.input.dtype) for one in (program.calls[0], call))
        if new.op == old.op:
            changes = {name: getattr(new, name) for name in new.parameters if getattr(new, name) != getattr(old, name)}
            # The call may be for more spatial axes than the meaning has. Those that the glue added come first.
            added = new.rank - program.meaning.rank
            changes |= {name: entries[added:] for name, entries in new.lists().items() if name in changes}
            meaning = program.meaning.but(**changes)
    return replace(program.calling(call), meaning=meaning)


def _as_trap(verifier: Verifier, program: Program, label: str) -> Trap | None:
    """The program as a trap, if it fails at a usual size."""
    session, source = verifier.session, verifier.source
    holds_at, fails_at = list[list[int]](), list[list[int]]()
    runnable = _runnable(program, source.case)
    verifier.expect(runnable, source.usual[:_ENOUGH_SHAPES])
    for shape in source.usual:
        (holds_at if verifier.holds(runnable, shape) else fails_at).append(list(shape))
        if fails_at and len(holds_at) + len(fails_at) >= _ENOUGH_SHAPES:
            break
    for sample in source.at(tuple(fails_at[0])) if fails_at else ():
        seen = verifier.observe(runnable, sample)
        if not reproduces(seen.answer, sample):
            answer = seen.answer or seen.reason
            if seen.refusal and missing_kernel(session, seen.refusal):
                return None  # That is no fault of the translation.
            if seen.answer and (said := _about_the_bias(program, source)):
                return Trap(str(program.calls[0]), *said, fails_at, holds_at, is_of_bias=True)
            why = _why(program, sample, answer, source, (label, label_of(session)))
            return Trap(
                str(program.calls[0]), why, effect(sample, answer), fails_at, holds_at, refused=isinstance(answer, str)
            )
    return None


def _about_the_bias(program: Program, source: Source) -> tuple[str, str] | None:
    """Why it fails and to what effect, if all that sets it apart is that it lacks the source's bias or adds one."""
    ours, theirs = source.case.operation, program.meaning
    assert ours
    if theirs is None or getattr(theirs, "bias", False) == (has_one := getattr(ours, "bias", False)):
        return None
    if not ours.is_equivalent(theirs.but(bias=has_one), source.case.input.shape):
        return None
    if has_one:
        return "it has no bias, and the source has one", "the bias is lost"
    return "it has a bias, and the source has none", "the bias is extra"


def _runnable(program: Program, case: Case) -> Program:
    """A layer is given its weights only in a program that has a meaning."""
    return replace(program, meaning=program.meaning or case.operation)


def _obvious(case: Case, session: Session, apis: Sequence[Api]) -> Iterator[Program]:
    """The arguments as they stand, or else carried over by meaning; and any lookalike that the API invites."""
    assert case.call and case.operation
    operation, (owner, written) = case.operation, catalog.find_api(case.call.api)
    if owner is session.framework and written.name in session.signatures:
        return
    given = {name for parameter in written.bind(case.call) for name in written.all_parameters[parameter].means}
    # People keep a layer a layer.
    apis = sorted(apis, key=lambda api: (api.applied is None) != (written.applied is None))
    apis = [api for api in apis if operation.op in api.ops]
    namesakes = [api for api in apis if _short(api) == _short(written)][:1]
    copies = (program for api in namesakes for program in _copied(api, case))
    carried = (
        program
        for near in (operation, _without_flags(operation))
        for api in apis
        for program in _carried(api, case, near, given)
    )
    if first := next(copies, None) or next(carried, None):
        yield first
    usual = next((api for api in apis if api.spatial in (None, operation.rank - 2)), None)
    for lookalike in operation.lookalikes(case.input.shape):
        changed = {name for name in operation.parameters if getattr(lookalike, name) != getattr(operation, name)}
        if usual and (first is None or _invites_a_word(usual, operation, changed)):
            yield from _carried(usual, case, _without_flags(lookalike), given | changed)


def _short(api: Api) -> str:
    return api.name.rpartition(".")[2].lower()


def _without_flags(operation: Operation) -> Operation:
    """With every flag off, except those that say which operands it has and how they are stored."""
    flags = (name for name, param in operation.parameters.items() if param.spelling == "flag")
    return operation.but(**{name: False for name in flags if name not in ("mirrored", "bias")})


def _invites_a_word(api: Api, operation: Operation, names: set[str]) -> bool:
    """Whether one of these is required, or defaults to a word such as "valid", which makes people reach for another."""
    for kind in (kind for kind in api.parameters.values() if names.intersection(kind.means)):
        words = [word for name, param in operation.parameters.items() if name in kind.means for word in param.words]
        if kind.default is REQUIRED or str(kind.default).lower() in words:
            return True
    return False


def _copied(api: Api, case: Case) -> Iterator[Program]:
    assert case.call and case.operation
    call = replace(case.call, api=api.name)
    with contextlib.suppress(InvalidCase):
        meaning = lift(api, call, case.input.shape, case.input.dtype)
        takes_them = all(
            operand.shape(meaning, case.input.shape) == case.others[operand.name].shape
            for operand in meaning.operands
            if not operand.flag
        )
        if takes_them and (meaning.layout == case.operation.layout or not meaning.has_channels):
            yield Program.of(call, meaning)


def _carried(api: Api, case: Case, operation: Operation, given: set[str]) -> Iterator[Program]:
    """The call that says only what the source call said, and leaves the rest to the target's defaults."""
    literal_programs = (
        program for program in lowered(api, replace(case, operation=operation)) if program.meaning == operation
    )
    for program in sorted(literal_programs, key=lambda program: not uses_default_layout(program, [api]))[:1]:
        meant, kinds, bound = given | _always_meant(operation), api.all_parameters, api.bind(program.calls[0])
        meant |= {name for kind in kinds.values() if isinstance(kind, Bias) for name in kind.means}
        said = {name: bound[name] for name in bound if kinds[name].default is REQUIRED or {*kinds[name].means} & meant}
        yield _with_call(case, program, api, api.call(said))


def _why(program: Program, sample: Trial, answer: Output | str, source: Source, labels: tuple[str, str]) -> str:
    if isinstance(answer, str):
        return f"{labels[1]} refuses it"
    if program.meaning is None:
        return f"{labels[1]} does not define it"
    ours, theirs = map(_settings, (sample.problem.operation, program.meaning))
    names = [name for name in ours if literal(ours[name]) != literal(theirs.get(name))]
    if "padding" in names and _widths(program.meaning, sample) == _widths(sample.problem.operation, sample):
        names.remove("padding")
    reasons = []
    if names:
        if "padding" in names and theirs["padding"] == "same":
            theirs["padding"] = f"same (here {_widths(program.meaning, sample)})"
        means, meant = (", ".join(f"{name}={side.get(name)}" for name in names) for side in (theirs, ours))
        reasons.append(f"it means {means}, and the source means {meant}")
    own = next(
        fitting(Trial(Problem(program.meaning, sample.problem.operands), answer, Allowance(both_round=True))), None
    )
    hypothesis = source.hypothesis_for([sample.problem.x.shape])
    causes = [one.causes if one else [] for one in (hypothesis, own)]
    reasons += [f"{label} {sentence(only_its)}" for label, only_its in apart(labels, *causes)]
    return "; ".join(reasons) or "it differs in a way that no known cause explains"


def _settings(operation: Operation) -> dict[str, Any]:
    """Every parameter that bears on the answer, also those that only native calls have."""
    return {name: param.spelt(getattr(operation, name)) for name, param in operation.parameters.items()}


def _widths(operation: Operation, sample: Trial) -> list[list[int]] | None:
    try:
        return [list(pair) for pair in operation.widths(sample.problem.x.shape)]
    except InvalidCase:
        return None
