"""Running the cases on a function, and making findings of what goes wrong."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from conformance.adapters.api import Api
from conformance.adapters.framework import Framework
from conformance.casefile.case import Case
from conformance.casefile.fills import operands_of
from conformance.casefile.spelling import case_record
from conformance.core.problem import Output
from conformance.judge.judge import Judge
from conformance.judge.judgement import Judgement
from conformance.judge.prepared import PreparedCase
from conformance.judge.run import smallest_example
from conformance.operators import OPERANDS
from conformance.operators.causes import ASSUMES_CONTIGUOUS, kind_of, predicts, read_causes
from conformance.programs import catalog
from conformance.programs.program import Program
from conformance.programs.scripts import assigned
from conformance.results.findings import build_finding, by_fault, plainest, unshrunk_example
from conformance.results.recorder import ResultsRecorder
from conformance.results.records import PASSING, Example, Finding, Result
from conformance.results.store import Results
from conformance.results.tensors import tensor
from conformance.verifying.accounts import InformedJudge
from conformance.verifying.cases import Planned, is_of_a_view
from conformance.workers.session import Session
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target

_COSTLY_FAILURES = 12
"""A failure that no framework's convention explains is confirmed in fresh processes. More would tell little."""

_Judged = tuple[Case, Judgement]


def check(session: Session, cases: Sequence[Planned], like: tuple[Framework, Api] | None) -> Results:
    """Judges the function on the cases. It stops early once the function has hung, or failed often."""
    judge, recorder = InformedJudge(session), ResultsRecorder(Results())
    judged = _judged(judge, cases)
    judged = _with_shared_refusals(judged, *like) if like else judged
    judge.study(judged)
    for case, judgement in judged:
        recorder.add(case_record(case), _result(judge, case, judge.informed(judgement)))
    recorder.add(*_findings(judge, {case.id: case for case, _ in judged}, recorder.results))
    return recorder.results


def _judged(judge: Judge, cases: Sequence[Planned]) -> list[_Judged]:
    judged, costly = list[_Judged](), 0
    for case, program in cases:
        judgement = _on_a_view(judge, case, program) if is_of_a_view(program) else _on_probes_too(judge, case, program)
        judged.append((case, judgement))
        is_plain = judgement.accounted_for and predicts(judgement.causes) and not _is_as_if(judgement)
        costly += judgement.verdict not in (*PASSING, "rejected") and not is_plain
        if judgement.verdict == "timeout" or costly >= _COSTLY_FAILURES:
            break
    return judged


def _on_probes_too(judge: Judge, case: Case, program: Program) -> Judgement:
    judgement = judge.judge(case, program)
    return judge.probed(PreparedCase(case), judgement) if judgement.verdict == "match" else judgement


def _on_a_view(judge: Judge, case: Case, program: Program) -> Judgement:
    """Only what the view itself brings about counts. A kernel may refuse such input, as long as it says so."""
    judgement = judge.judge(case, program)
    if judgement.verdict in PASSING:
        return judgement
    plain = replace(program, steps=program.steps[1:], indexed_step=program.indexed_step and 0)
    if (contiguous := judge.judge(case, plain)).verdict != "match":
        return contiguous
    if judgement.verdict == "rejected":
        return Judgement(program=program, verdict="unsupported", reason=f"on a view, {judgement.reason}")
    return replace(judgement, causes=(ASSUMES_CONTIGUOUS,), hypothesis=None, trial=None)


def _is_as_if(judgement: Judgement) -> bool:
    return judgement.hypothesis is not None and judgement.hypothesis.as_if is not None


def _with_shared_refusals(judged: list[_Judged], framework: Framework, model: Api) -> list[_Judged]:
    """A function may refuse what the API that it stands for refuses. That is measured, where it is installed."""
    if not catalog.is_installed(framework) or all(judgement.verdict != "rejected" for _, judgement in judged):
        return judged

    def excused(session: Session, case: Case, judgement: Judgement) -> Judgement:
        program = judgement.program
        if judgement.verdict != "rejected" or model.name not in session.signatures:
            return judgement
        theirs = replace(program, api=model.name, steps=(replace(program.calls[0], api=model.name),))
        if session.output(theirs, operands_of(case)):
            return judgement
        return Judgement(program=program, verdict="unsupported", reason=f"{model.name} gives no answer either")

    with session_for(parse_target(framework.name)) as session:
        return [(case, excused(session, case, judgement)) for case, judgement in judged]


def _result(judge: Judge, case: Case, judgement: Judgement) -> Result:
    # `NotImplementedError` is declared as the framework's word for a missing kernel, but says nothing of a device.
    if judgement.lacks_kernel:
        judgement = replace(judgement, reason=str(judgement.refusal), lacks_kernel=False)
    return judge.record(case, judgement)


def _findings(judge: Judge, cases: Mapping[str, Case], records: Results) -> list[Finding]:
    """A finding for each fault, unless each of its causes already shows in a simpler fault."""
    faults = list(by_fault(records.results, records.cases).values())
    causes = [set(kind_of(read_causes(members[0].causes))) for members in faults]
    findings = []
    for members, own in zip(faults, causes, strict=True):
        if own and own == set().union(*(other for other in causes if other < own)):
            continue
        shown = plainest(members, records.cases)
        example = None if ASSUMES_CONTIGUOUS.name in own else smallest_example(judge, cases[shown.case], shown)
        finding = build_finding(members, records.cases, example)
        # Where it did not fail again, it is shown as it was first seen.
        example = finding.example or _as_first_seen(shown, cases[shown.case])
        if finding.verdict != "unstable" and not any(cause.is_fact for cause in read_causes(finding.causes)):
            example = _with_bare_call(example)
        findings.append(msgspec.structs.replace(finding, example=example))
    return sorted(findings, key=lambda finding: (finding.verdict == "rejected", -finding.count))


def _as_first_seen(result: Result, case: Case) -> Example:
    prepared = PreparedCase(case)
    example = unshrunk_example(result, case_record(case), None if case.invalid else prepared.tensor(prepared.expected))
    operands = {OPERANDS[name].key: tensor(Output(array)) for name, array in prepared.operands.items() if name != "x"}
    return msgspec.structs.replace(example, input=tensor(Output(prepared.operands["x"])), operands=operands)


def _with_bare_call(example: Example) -> Example:
    """Where no probe is needed to see a fault, the script is the operands and the call, to paste into a test."""
    tensors = {"x": example.input}
    tensors |= {name: example.operands[one.key] for name, one in OPERANDS.items() if one.key in example.operands}
    lines = []
    for name, given in tensors.items():
        if not given.values or given.dtype == "bfloat16":
            return example
        lines += assigned(name, np.array(given.values, object).astype(given.dtype).reshape(given.shape))
    return msgspec.structs.replace(
        example,
        script="\n".join([*lines, _of_the_backward_pass(example) if example.case.is_gradient else example.call]),
    )


def _of_the_backward_pass(example: Example) -> str:
    return f"# Your backward function, given dy and the arguments of:\n{example.call}"
