"""What to write for a fault in our operators, its small case, and a script. `port` and the judge do the work."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace

from conformance.casefile.build import native_case
from conformance.casefile.case import Case, CaseInput
from conformance.casefile.chains import chain_case
from conformance.casefile.fills import problem_of
from conformance.casefile.spelling import dump_cases
from conformance.core.errors import BadInput, InvalidCase, RunError
from conformance.importers.geometry import global_pool
from conformance.judge.examples import example
from conformance.judge.hypotheses import Hypothesis, Trial
from conformance.judge.routed import judge_for
from conformance.judge.shrink import shrink
from conformance.models.diagnosis import Fault
from conformance.models.named import ONNX
from conformance.models.operations import main_case
from conformance.models.pair import Pair
from conformance.porting.model import Wishes, port_case
from conformance.porting.open_sizes import FIXED_ONLY
from conformance.porting.records import PortRecord
from conformance.porting.sessions import PortSessions, started, without_route
from conformance.porting.verifier import ALL
from conformance.programs import catalog
from conformance.programs.program import Program
from conformance.programs.routes import routes_of
from conformance.results.records import PASSING
from conformance.workers import planning
from conformance.workers.session import Session
from conformance.workers.targets import Target, parse_target

_MOST_PORTS = 4
_SHRINKING_CALLS = 12


def mend(pair: Pair, faults: Sequence[Fault], timeout: float) -> None:
    """Fills in their records. Faults of the same calls share the work."""
    alike: dict[object, list[Fault]] = {}
    for fault in (fault for fault in faults if fault.source_cases):
        alike.setdefault(tuple(str(case.call) for case in (*fault.source_cases, *fault.target_cases)), []).append(fault)
    with ExitStack() as stack:
        mender = _Mender(pair, stack, timeout)
        for first, *others in list(alike.values())[:_MOST_PORTS]:
            try:
                mender.mend(first)
            except (BadInput, InvalidCase, RunError) as error:
                pair.note(f"No code was written for {first.record.source_layers[-1]}: {error}")
            for fault in others:
                for name in ("write", "verified", "code", "case", "script"):
                    setattr(fault.record, name, getattr(first.record, name))


class _Mender:
    def __init__(self, pair: Pair, stack: ExitStack, timeout: float) -> None:
        self._pair, self._stack, self._timeout = pair, stack, timeout
        self._sessions: dict[Target, PortSessions] = {}

    def _started(self, target: Target) -> PortSessions:
        source = self._pair.source.plan.target
        origin = without_route(source) if source.exporter or not source.route else source
        if target not in self._sessions:
            origins = (
                [origin] if catalog.is_installed(origin.framework) or origin.python != parse_target(ONNX).python else []
            )
            self._sessions[target] = self._stack.enter_context(
                started(origins, target, self._timeout, plain_origins=False)
            )
        return self._sessions[target]

    def mend(self, fault: Fault) -> None:
        pair, record = self._pair, fault.record
        own, others = _small(fault.source_cases), _small(fault.target_cases)
        wholes = [whole for name, cases in (("source", own), ("target", others)) if (whole := _whole(name, cases))]
        record.case = dump_cases(wholes if pair.is_other_model and pair.target.is_code else wholes[:1])
        destination = self._destination(fault)
        if destination and (fault.departing is not pair.source or pair.target.is_code):
            self._write(fault, self._started(destination))
        if fault.departing:
            is_its_own = fault.departing.plan.kind in ("code", "onnx") and record.blame != "export"
            cases = others if is_its_own and fault.departing is pair.target else own
            target = fault.departing.plan.target if is_its_own else destination
            if target and (case := _whole("layers", cases)):
                self._report(fault, case, self._started(target).target)

    def _destination(self, fault: Fault) -> Target | None:
        """Where the source's calls must give the source's numbers. For a file, the route that it may have come by."""
        source, target = self._pair.source.plan, self._pair.target.plan
        if target.kind in ("code", "converted", "exported"):
            return target.target
        if source.kind == "code" and (fault.departing or target.kind != "onnx"):
            runtime = target.target.route.steps[-1].name if target.target.route else ONNX
            route = f"onnx+{runtime}" if target.kind == "onnx" else runtime
            if route not in routes_of(source.target.framework.name):
                return None
            routed = parse_target(f"{source.target.framework.name}:route={route}")
            runtime_python = target.target.python if target.kind == "onnx" else None
            return replace(routed, python=source.target.python, runtime_python=runtime_python)
        return target.target if target.kind == "onnx" else None

    def _write(self, fault: Fault, sessions: PortSessions) -> None:
        record, ports = fault.record, list(self._ports(fault, sessions))
        limits = [port.holds_for for port in ports if port.holds_for != ALL]
        is_frozen = any(limit.startswith(FIXED_ONLY) for limit in limits) or any(
            case.follows_size for case in map(_at_any_size, fault.source_cases)
        )
        if failed := next((port for port in ports if not port.verified), None):
            record.verified = f"No code was found that mends it: {failed.reason}"
        elif is_frozen and fault.departing and not self._pair.has_one_size:
            record.verified = "No code was found that survives an export with open sizes. Export once for each size."
        elif ports:
            record.write = "\n".join(step for port in ports for step in port.steps)
            record.code = "\n\n".join(port.code for port in ports)
            record.verified = f"Verified on {ports[0].target}" + (f". {limits[0]}" if limits else ", at all sizes.")

    def _ports(self, fault: Fault, sessions: PortSessions) -> Iterator[PortRecord]:
        """An exporter sees the calls together. In a port each is a layer of its own, in the target's layout."""
        pair, own = self._pair, list(map(_at_any_size, fault.source_cases))
        if fault.departing and not (pair.is_other_model and pair.target.plan.kind == "code"):
            whole = _whole("layers", _small(own))
            yield from [port_case(whole, sessions, Wishes()).port] if whole else []
            return
        main = main_case(fault.target_cases) if fault.target_cases else None
        usual, layout = _layout(main_case(own)), _layout(main) if main else None
        if layout is None and any(pair.moves):
            usual, layout = _layouts(pair)
        api = catalog.find_api(main.call.api)[1] if main and main.call else None
        wishes = Wishes(
            layout=layout,
            within="tf.keras" if api and api.name.startswith("tf.keras.") else "",
            layer=bool(api and api.applied is not None),
            gradients=fault.record.in_gradient,
        )
        for case in own if pair.has_one_size else _small(own):
            sizes = _only_size(case) if pair.has_one_size else None
            yield port_case(case, sessions, replace(wishes, sizes=sizes), usual).port

    def _report(self, fault: Fault, case: Case, session: Session) -> None:
        """If the calls alone go wrong too, on generated numbers."""
        judge = judge_for(session)
        for program in planning.programs_for(session, case)[:1]:
            if isinstance(program, Program) and (found := judge.judge_fully(case, program)).verdict not in PASSING:
                small, found = shrink(judge, case, found, _SHRINKING_CALLS)
                fault.record.script = example(judge, small, found).script
                with suppress(BadInput):
                    fault.record.case = dump_cases([case if found.exported_at else small])
                if not fault.record.causes:
                    fault.record.causes = [cause.name for cause in found.causes]


def _layout(case: Case) -> str | None:
    return case.operation.layout if case.operation and case.operation.has_channels else None


def _only_size(case: Case) -> range | None:
    """Code for just this size is often much plainer."""
    operation = case.operation
    sizes = {case.input.shape[axis] for axis in operation.open_axes if axis} if operation else ()
    return range(min(sizes), max(sizes) + 1) if len(sizes) == 1 else None


def _at_any_size(case: Case) -> Case:
    """A window that the model makes as large as its input is a global pool."""
    operation = case.operation
    if not (case.follows_size and case.call and operation and operation.has_channels):
        return case
    framework, problem = catalog.find_api(case.call.api)[0], problem_of(case)
    for op in dict.fromkeys(framework.capturing.reductions.values() if framework.capturing else ()):
        with suppress(InvalidCase):
            if found := global_pool(framework, op, case.input.shape, operation.spatial_axes, keeps_axes=True):
                pool = native_case(case.id, found[0], case.input)
                if not found[1] and Trial(problem_of(pool), problem.answer()).fits(Hypothesis()):
                    return pool
    return case


def _layouts(pair: Pair) -> tuple[str, str]:
    """The source's and the target's, by how the input is handed over."""
    order = next(filter(None, pair.moves))
    return ("channels_first", "channels_last") if order[-1] == 1 else ("channels_last", "channels_first")


def _whole(name: str, cases: Sequence[Case]) -> Case | None:
    """One case for them all. None if they make no chain."""
    if len(cases) < 2:
        return replace(cases[0], id=name) if cases else None
    weights = {key: one for case in cases for key, one in _weights(case).items()}
    with suppress(BadInput):
        return chain_case(
            name, [case.call for case in cases if case.call], cases[0].input, weights, opset=cases[0].opset
        )
    return None


def _small(cases: Sequence[Case]) -> list[Case]:
    """On one image, which is as small as shows both borders and ends as the model's own does."""
    if not cases or any(case.follows_size for case in cases):
        return list(cases)
    main = main_case(cases)
    operation, shape = main.operation, main.input.shape
    if operation is None or operation.missing_axes or len({len(case.input.shape) for case in cases}) > 1:
        return list(cases)
    less = {0: shape[0] - 1} if 0 not in operation.moving_axes and len(shape) > 2 else {}
    for axis, reach in zip(operation.axes, operation.reach, strict=True):
        if axis in operation.open_axes and axis and shape[axis] > 2 * reach.ample:
            less[axis] = (shape[axis] - 2 * reach.ample) // reach.period * reach.period
    smaller = [
        _on(case, tuple(size - less.get(axis, 0) for axis, size in enumerate(case.input.shape))) for case in cases
    ]
    is_alike = all(
        one and one.operation == case.operation and not one.invalid for one, case in zip(smaller, cases, strict=True)
    )
    return [one for one in smaller if one] if is_alike else list(cases)


def _on(case: Case, shape: tuple[int, ...]) -> Case | None:
    assert case.call
    with suppress(BadInput, InvalidCase):
        if min(shape) > 0:
            return native_case(case.id, case.call, CaseInput(shape, case.input.dtype), _weights(case), opset=case.opset)
    return None


def _weights(case: Case) -> dict[str, CaseInput]:
    """Generated ones, in the shapes that its call takes."""
    named = case.call.symbols if case.call else ()
    return {key: CaseInput(one.shape, one.dtype) for key, one in case.others.items() if key in named}
