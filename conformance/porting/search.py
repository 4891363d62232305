"""Ports a call to another framework: the shortest code that is seen to give the source's own numbers."""

import contextlib
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from conformance.adapters.framework import Framework
from conformance.casefile.case import Case
from conformance.core.dtypes import Shape
from conformance.core.errors import InvalidCase
from conformance.core.problem import Output, Problem
from conformance.judge.causes import Trial, fitting
from conformance.judge.planning import lowered
from conformance.lowering import catalog, code
from conformance.lowering.plan import Plan
from conformance.lowering.recipe_search import port_plans
from conformance.operators.causes import sentence
from conformance.operators.recipes.pieces import Need
from conformance.porting.records import Port
from conformance.porting.samples import finite_inputs, misses, reproduces
from conformance.porting.source import Source, measure
from conformance.porting.traps import traps
from conformance.runner.session import Session
from conformance.runner.targets import Target, choose_targets, parse_target

_MOST_ATTEMPTS = 24
"""Whole candidates that are run, in each of the searches."""


def choose_sides(source: Framework, to: str, spellings: Sequence[str]) -> tuple[Target | None, Target]:
    """The source's target, if it is installed, and the one to port to: of several, the first and the last."""
    known = choose_targets(spellings)
    named = [target for target in known if target.name == to] or [t for t in known if t.framework.name == to]
    target = named[-1] if named else parse_target(catalog.framework(to).name)
    installed = parse_target(source.name) if catalog.is_installed(source) else None
    return next((one for one in known if one.framework is source), installed), target


@contextlib.contextmanager
def started(source: Target | None, target: Target, timeout: float) -> Iterator[tuple[Session | None, Session]]:
    """Both sessions, whose frameworks are imported side by side."""
    sessions = [Session(one, timeout) for one in ((target,) if source == target else (target, source)) if one]
    with contextlib.ExitStack() as stack:
        for session in sessions:
            stack.callback(session.close)
        with ThreadPoolExecutor() as pool:
            try:
                list(pool.map(Session.__enter__, sessions))
            except BaseException:
                for session in sessions:
                    session.abort()
                raise
        yield sessions[-1] if source else None, sessions[0]


def port(framework: Framework, case: Case, origin: Session | None, session: Session) -> Port:
    """`case` holds a valid call of `framework`, which `origin` runs if it is installed. `session` is the target's."""
    return port_measured(framework, case, measure(framework, case, origin), origin, session)


def port_measured(framework: Framework, case: Case, source: Source, origin: Session | None, session: Session) -> Port:
    """For a source that is measured once and ported to several targets."""
    candidates = _Candidates(session, source)
    plan, held = candidates.best(case)
    reason = source.failure
    if plan is None:
        reason = reason or f"no {session.framework.label} code that was tried gives {framework.label}'s numbers"
        if source.hypothesis is None:
            reason += ", which depart from the definition in a way that no known cause explains"
        elif source.hypothesis.causes:
            reason += f": it {sentence(source.hypothesis.causes)}"
    return Port(
        code=_standing_alone(session, plan, case.input.dtype) if plan else "",
        verified=not reason,
        verified_against="framework" if source.live or source.failure else "reference",
        reason=reason,
        call=str(case.call),
        source=_titled(origin) if origin else framework.label,
        target=_titled(session),
        api=plan.api if plan else "",
        shape=list(case.input.shape),
        dtype=case.input.dtype,
        holds_at=[] if reason else [list(shape) for shape in held],
        fails_at=[] if reason else [list(shape) for shape in source.samples if shape not in held],
        conventions=source.hypothesis.causes if source.hypothesis else [],
        still_differs=_still_differs(candidates, plan, framework.label) if plan and not reason else [],
        traps=[] if source.failure else traps(case, source, framework.label, session),
        notes=source.notes,
    )


def _titled(session: Session) -> str:
    return f"{session.framework.label} {session.facts['version']}"


class _Candidates:
    """Runs candidates on the target, exactly as they would be printed."""

    def __init__(self, session: Session, source: Source) -> None:
        self.session, self.source = session, source
        self._worked: dict[tuple[str, Need, Shape], bool] = {}

    def answer(self, plan: Plan, sample: Trial) -> Output | None:
        return self.session.output(code.inlined(plan), sample.problem.operands)

    def holds(self, plan: Plan, samples: Iterable[Trial]) -> bool:
        return all(reproduces(self.answer(plan, sample), sample) for sample in samples)

    def works(self, plan: Plan, need: Need) -> bool:
        key = "\n".join(code.statements(self.session.framework, self.session.dialect, code.inlined(plan)))
        if (key, need, need.shape) not in self._worked:
            inputs = finite_inputs(need.operation, need.shape, need.dtype)
            problems = (Problem(need.operation, {"x": x}, need.conventions) for x in inputs)
            samples = (Trial(problem, problem.answer(), self.source.given.allowance) for problem in problems)
            try:
                self._worked[key, need, need.shape] = self.holds(plan, samples)
            except InvalidCase:
                self._worked[key, need, need.shape] = False
        return self._worked[key, need, need.shape]

    def best(self, case: Case) -> tuple[Plan | None, list[Shape]]:
        """The shortest code that holds wherever the source is understood; failing that, at the given shape."""
        samples, explained = self.source.samples, self.source.explained
        best: tuple[Plan | None, list[Shape]] = None, []
        for shapes, candidates in self._searches(case):
            for plan in itertools.islice(candidates, _MOST_ATTEMPTS):
                if not self.holds(plan, samples[case.input.shape]):
                    continue
                # What a damaged process let pass, or stray memory, does not count.
                self.session.refresh()
                held = [shape for shape in samples if self.holds(plan, samples[shape])]
                if case.input.shape in held and len(held) > len(best[1]):
                    best = plan, held
                if set(shapes) <= set(held):
                    break
            if best[0] and (set(explained) <= set(best[1]) or len(shapes) == 1):
                break
        return best

    def _searches(self, case: Case) -> Iterator[tuple[list[Shape], Iterator[Plan]]]:
        session, given, explained = self.session, self.source.given.problem, self.source.explained
        framework, apis = session.framework, session.apis
        for count in sorted({len(explained), 1}, reverse=True) if explained else ():
            shapes = explained[:count]
            yield (
                shapes,
                port_plans(framework, apis, given.operation, shapes, case.input.dtype, self.works, given.conventions),
            )
        # An API may share a quirk of the source that we have no name for.
        yield [case.input.shape], (plan for api in apis for plan in lowered(api, case))


def _standing_alone(session: Session, plan: Plan, dtype: str) -> str:
    """Without the worker's choice of device: the code runs wherever its input lies."""
    dialect = session.dialect
    needed = dialect.idioms.get("setup_64_bit", "") if dtype.endswith("64") or "'float64'" in str(plan.steps) else ""
    function = f"{dialect.decorator}\n{code.ported(session.framework, dialect, plan)}".lstrip()
    text = code.script(replace(dialect, setup=needed), function, "").rstrip() + "\n"
    return text if re.search(r"\bnp\.", text) else text.replace("import numpy as np\n", "", 1)


def _still_differs(candidates: _Candidates, plan: Plan, label: str) -> list[str]:
    found: dict[str, str] = {}
    label = label if candidates.source.live else "the definition"
    for name, sample in candidates.source.specials:
        if name in found or reproduces(answer := candidates.answer(plan, sample), sample):
            continue
        if answer is None or (wrong := misses(answer, sample)) is None:
            found[name] = f"With {name} in the input, the port gives no answer of the right shape."
            continue
        at = tuple(np.argwhere(wrong)[0])
        ours, theirs = (_cell(output, at) for output in (sample.actual, answer))
        found[name] = f"With {name} in the input, {label} gives {ours} where the port gives {theirs}."
        source, target = (next(fitting(replace(sample, actual=one)), None) for one in (sample.actual, answer))
        for who, cause, other in ((label, source, target), ("The port", target, source)):
            if apart := [one for one in (cause.conventions if cause else ()) if not other or one not in other.causes]:
                found[name] += f" {who} {sentence(apart)}."
    return list(found.values())


def _cell(output: Output, at: tuple[int, ...]) -> str:
    value = output.values[at]
    number = str(int(value)) if output.values.dtype.kind in "iu" else f"{float(value):.6g}"
    return number if output.indices is None else f"{number} at index {output.indices[at]}"
