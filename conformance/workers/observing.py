"""What a target does with a program. Every feature gets its answers here, under one policy.

1. A call runs twice, the second time among guard values and on littered memory. If the answers part, experiments
   look for the reason.
2. Whatever is surprising is asked again in a fresh child, which decides: a crash, a hang, a refusal in new words, or
   an answer that the caller cannot account for.
3. If the fresh child answers otherwise, unused memory and the earlier calls are tried as the reason.
4. A child that may have been damaged is replaced, and nothing that it answered later is held against the framework.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Literal

from conformance.core.dtypes import Array
from conformance.core.errors import error_kind
from conformance.core.problem import Output
from conformance.operators.causes import DEPENDS_ON_EARLIER_CALL, MODIFIES_INPUT, READS_OUTSIDE_INPUT, Cause
from conformance.programs.program import Program
from conformance.workers import replay, stray
from conformance.workers.replies import Refusal, Reply, Request
from conformance.workers.session import Session

_FRESH_REPEATS = 4
"""How often to repeat a call in a new process. Unused memory starts as zeros, so it shows only once some was used."""
_VARIES = "the same call gave different answers"


class Care(Enum):
    """How much an observation has to be trusted."""

    GLANCE = auto()
    """Nothing is confirmed: for searches that confirm what they end on."""
    CONFIRMED = auto()
    AFRESH = auto()
    """Confirmed, and even the first call is made in a fresh child."""


class Standing(Enum):
    """What the caller makes of an answer or a refusal."""

    EXPECTED = auto()
    EXPLAINED = auto()
    """Wrong, for a reason that no other call can have brought about."""
    SUSPECT = auto()
    """A child that another call has damaged could give it."""
    UNEXPLAINED = auto()
    """So could stray memory."""
    GARBAGE = auto()
    """Unexplained, and of a kind that may itself damage the child."""


@dataclass(frozen=True, eq=False)
class Observation:
    outcome: Literal["answered", "refused", "crash", "timeout", "unstable"]
    reply: Reply
    """The one that decided."""
    reason: str = ""
    facts: tuple[Cause, ...] = ()
    """Faults that were seen beside the answer."""
    disturbed: Output | None = None
    """The answer among guard values or after the earlier calls, where one of the facts makes that another."""
    after: tuple[Request, ...] = ()
    """The earlier calls that a fault needs."""
    repeats_exactly: bool = True
    is_of_exporter: bool = False
    """The exporter, and not what runs its models, fails to repeat itself."""

    @property
    def output(self) -> Output | None:
        """The first that came, whether it can be trusted or not."""
        return next(iter(self.reply.outputs), None)

    @property
    def answer(self) -> Output | None:
        """The output, if it is steady and owes nothing to stray memory."""
        return self.output if self.outcome == "answered" and READS_OUTSIDE_INPUT not in self.facts else None

    @property
    def refusal(self) -> Refusal | None:
        return self.reply.refusal if self.outcome == "refused" else None


@dataclass(frozen=True)
class Expectation:
    """What the caller knows of the answer."""

    alike: stray.Alike
    """Whether two answers are the same up to rounding."""
    standing: Callable[[Observation], Standing]


def watched(program: Program, operands: Mapping[str, Array]) -> Request:
    """The request that an observation starts from."""
    # A kernel that never zeroes its buffer is right as long as unused memory happens to hold zeros.
    return Request(program, operands, watch_input=True, guard=stray.GUARD, litter=stray.LITTER)


class Observer:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._known_refusals: set[str] = set()
        self._preceding: dict[tuple[str, str], tuple[Request, ...]] = {}

    def precede(self, request: Request, earlier: Sequence[Request]) -> None:
        """Whenever this case is observed on this API, these calls come first."""
        if request.case:
            self._preceding[request.case, request.program.api] = tuple(earlier)

    def observe(
        self, request: Request, expectation: Expectation, care: Care = Care.CONFIRMED, reply: Reply | None = None
    ) -> Observation:
        """`reply` is the first, where the request has gone out in a batch already."""
        session = self.session
        if earlier := self._preceding.get((request.case, request.program.api)):
            reply = replay.after(session, earlier, request)
        elif reply is None or (reply.refusal and reply.follows_damage):
            reply = session.run(request._replace(afresh=care is Care.AFRESH))
        first = self._read(request, expectation, reply)
        if care is Care.GLANCE or not self._is_surprising(first, expectation):
            if first.output and (first.answer is None or expectation.standing(first) is Standing.GARBAGE):
                self._replace_child(reply)
            return first
        fresh = self._read(request, expectation, session.run(request._replace(repeats=_FRESH_REPEATS, afresh=True)))
        if fresh.refusal:
            self._known_refusals.add(error_kind(fresh.reason))
            return fresh
        decided = self._reconciled(request, expectation, first, fresh)
        if first.output or decided.answer is None or expectation.standing(decided) is not Standing.EXPECTED:
            self._replace_child(reply)
        return decided

    def _replace_child(self, reply: Reply) -> None:
        reply.history.damaging.add(reply.place)
        self.session.refresh()

    def _is_surprising(self, seen: Observation, expectation: Expectation) -> bool:
        if seen.refusal:
            # A child that an earlier call has broken refuses in words of its own, so known words need no fresh child.
            is_known = error_kind(seen.reason) in self._known_refusals
            return not is_known and expectation.standing(seen) is not Standing.EXPECTED
        if seen.reply.death:
            return not seen.reply.death.is_confirmed
        if seen.answer is None or seen.facts:
            return True
        standing = expectation.standing(seen)
        return seen.reply.is_shared if standing is Standing.EXPLAINED else standing is not Standing.EXPECTED

    def _read(self, request: Request, expectation: Expectation, reply: Reply) -> Observation:
        outputs = reply.outputs
        if reply.death:
            return Observation(reply.death.verdict, reply, reply.death.reason)
        if not outputs:
            return Observation("refused", reply, reply.failure)
        if reply.refusal:
            return Observation("unstable", reply, f"answers, but also raises {reply.refusal}")
        facts = (MODIFIES_INPUT,) if reply.modified_input else ()
        if request.is_invalid or all(expectation.alike(outputs[0], other) for other in outputs[1:]):
            return Observation("answered", reply, facts=facts, repeats_exactly=len(outputs) == 1)
        # The last repeat had guards around its input, which may be the reason.
        if (guarded := stray.answer_among_guards(self.session, request, expectation.alike)) is None:
            return Observation("unstable", reply, _VARIES)
        reason = f"the input lay in a buffer full of {stray.GUARD}, and another number there gives another answer"
        return Observation("answered", reply, reason, (READS_OUTSIDE_INPUT, *facts), disturbed=guarded)

    def _reconciled(
        self, request: Request, expectation: Expectation, first: Observation, fresh: Observation
    ) -> Observation:
        """The fresh child decides, unless its answer is stray memory or the first one has a reason to be another."""
        answer, earlier = fresh.answer, first.disturbed or first.output
        if answer is None:
            return fresh
        varies = earlier is not None and (first.outcome == "unstable" or not expectation.alike(earlier, answer))
        is_unexplained = expectation.standing(fresh) in (Standing.UNEXPLAINED, Standing.GARBAGE)
        in_doubt = (varies or is_unexplained) and self.session.controls_memory
        is_stray = in_doubt and stray.follows_unused_memory(self.session, request, answer, expectation.alike)
        if request.is_invalid:
            return replace(fresh, repeats_exactly=False) if varies or is_stray else fresh
        if is_stray:
            return Observation("unstable", fresh.reply, "the answer changes with what unused memory holds")
        if not varies:
            return fresh
        if first.reply.is_shared:
            return replace(fresh, reason="differed in a model of many calls, but not in one of its own")
        if first.reply.model and fresh.reply.model and first.reply.model.nodes != fresh.reply.model.nodes:
            reason = "the exporter wrote two models of the same call, with different answers"
            return Observation("unstable", fresh.reply, reason, is_of_exporter=True)
        if found := self._after_other_calls(request, expectation, first, fresh):
            return found
        if is_unexplained and not first.reply.follows_damage:
            return Observation("unstable", fresh.reply, _VARIES)
        return replace(fresh, reason="gave another answer once, but not in a fresh process")

    def _after_other_calls(
        self, request: Request, expectation: Expectation, first: Observation, fresh: Observation
    ) -> Observation | None:
        """If the first answer comes again whenever certain calls precede it."""
        wrong, right = first.disturbed or first.output, fresh.output
        assert wrong and right
        if expectation.alike(wrong, right):
            return None

        def goes_wrong(reply: Reply) -> bool:
            return reply.output is not None and expectation.alike(wrong, reply.output)

        earlier = [call._replace(afresh=False) for call in first.reply.history.before(first.reply.place)]
        # A baseline can name a case's own call, and so replay it.
        suspects = [call for call in earlier if call.case], earlier
        found = (replay.culprits(self.session, calls, request, goes_wrong) for calls in suspects)
        if not (needs := next(filter(None, found), None)):
            return None
        self.precede(request, needs)
        culprit, call = (self._shown(one) for one in (needs[-1], request))
        others = f" and {len(needs) - 1:,} calls before it" if len(needs) > 1 else ""
        reason = f"after {culprit}{others}, {call} gives another answer than in a fresh process"
        facts = (*fresh.facts, DEPENDS_ON_EARLIER_CALL)
        return replace(fresh, reason=reason, facts=facts, disturbed=wrong, after=needs)

    def _shown(self, request: Request) -> str:
        return f"{self.session.printer.one_line(request.program)} on shape {list(request.operands['x'].shape)}"
