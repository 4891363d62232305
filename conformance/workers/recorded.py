"""From a stored result back to its program, as a script that runs alone. It takes declarations, and no framework."""

import math
from dataclasses import replace

from conformance.adapters.call import Call
from conformance.casefile.case import Case
from conformance.casefile.fills import operands_of, problem_of
from conformance.casefile.recorded import recorded_case
from conformance.core.errors import BadInput
from conformance.core.probe import PROBES
from conformance.operators.causes import read_causes
from conformance.operators.probing import probed
from conformance.programs import exported
from conformance.programs.program import Program
from conformance.programs.scripts import SPELT_CELLS
from conformance.results.changes import AFTER_ANOTHER_CALL, AMONG_GUARDS, AT_OPEN_SIZES, WrongCell
from conformance.results.records import CaseRecord, Result, TargetRecord
from conformance.workers import planning, scripts
from conformance.workers.installation import Installation
from conformance.workers.replies import Request
from conformance.workers.targets import parse_target


def installation_of(record: TargetRecord) -> Installation | None:
    """None if the record does not spell its target, or if that needs an adapter which is not installed here."""
    try:
        installed = Installation(target := parse_target(record.spelling))
    except BadInput:
        return None
    installed.options = replace(target.options, opset=record.opset)
    dialect = target.framework.dialect(installed.options)
    installed.dialect = exported.dialect_with(target.exporter, dialect) if target.exporter else dialect
    installed.signatures = {api.name: None for api in target.framework.apis if api.name not in record.lacks}
    return installed


def script_of(
    installed: Installation,
    record: CaseRecord,
    result: Result,
    *,
    probe: str = "",
    cell: WrongCell | None = None,
    instead: Call | None = None,
) -> str:
    """Makes the result's call on the case's numbers or on a probe's, and prints the answer and its `cell`.

    `instead` is another call of the same API. The script is empty unless it can hold just this call and these numbers.
    """
    shapes = (tensor["shape"] for tensor in (record.input, *record.operands.values()))
    exposed_by = result.evidence and result.evidence.probe
    if max(map(math.prod, shapes)) > SPELT_CELLS or exposed_by in (AFTER_ANOTHER_CALL, AT_OPEN_SIZES):
        return ""
    case = recorded_case(record)
    if case is None or (program := _program(installed, case, result)) is None:
        return ""
    is_exported = bool(installed.target.exporter) and not result.fails_without_route
    if probe in ("", AMONG_GUARDS):
        operands = operands_of(case)
    elif probe in PROBES and not (is_exported and exported.constant_names(program)):  # A model keeps its first weights.
        operands = dict(probed(problem_of(case), PROBES[probe]).operands)
    else:
        return ""
    if instead:
        program = planning.adapted(installed, case, program.calling(instead))
    ending = [f'print("at {cell.at}:", {cell.of}{cell.at})'] if cell else []
    if is_exported:
        return scripts.routed_call_script(installed, Request(program, operands), ending)
    return scripts.call_script(
        installed,
        program,
        operands,
        ending,
        repeat=result.verdict == "unstable",
        verdict=result.verdict,
        declared=bool(result.evidence and result.evidence.inferred_shape),
        causes=read_causes(result.causes),
    )


def _program(installed: Installation, case: Case, result: Result) -> Program | None:
    """None where today's declarations spell the case in another way than the run did."""
    program = planning.replanned(installed, result.api, case)
    if program and program.transposed != result.transposed:
        program = planning.other_layout(installed, case, program)
    return program if program and installed.printer.one_line(program) == result.call else None
