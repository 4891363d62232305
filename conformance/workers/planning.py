"""What a target runs for a case."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from conformance.adapters.api import Api
from conformance.casefile.case import Case
from conformance.core.dtypes import Shape
from conformance.core.operation import Operation
from conformance.core.quantization import Quantization
from conformance.operators import key_of
from conformance.operators.chain import Chain
from conformance.operators.recipes.pieces import let
from conformance.programs.direct import direct_programs
from conformance.programs.program import Program
from conformance.programs.recipe_search import recipe_programs
from conformance.programs.translation import Unspellable
from conformance.results.records import Result
from conformance.workers.installation import Installation


@dataclass(frozen=True)
class Unsupported:
    api: str
    reason: str

    def result(self, case: Case, installed: Installation) -> Result:
        return Result(
            case.id,
            installed.target.name,
            self.api,
            call="",
            via="direct",
            verdict="unsupported",
            causes=[],
            reason=self.reason,
        )


def programs_for(installed: Installation, case: Case) -> list[Program | Unsupported]:
    """One entry for each result that the target will have."""
    if case.is_gradient and not case.conventions and not installed.dialect.gradient:
        return [Unsupported(_own_api(installed, case), f"{installed.target.name} computes no gradients")]
    if case.quantized and not case.conventions:
        return _quantized(installed, case, case.quantized)
    entries = (adapted(installed, case, one) if isinstance(one, Program) else one for one in _programs(installed, case))
    lack = f"{installed.target.name} computes no gradient by the {key_of(case.wrt)} of this call"
    return [
        Unsupported(one.api, lack) if isinstance(one, Program) and not can_run(installed, one) else one
        for one in entries
    ]


def _own_api(installed: Installation, case: Case) -> str:
    return case.call.api if case.call and case.call.api in installed.framework.by_name else ""


def _quantized(installed: Installation, case: Case, quantized: Quantization) -> list[Program | Unsupported]:
    """A recipe would compute in floats between its calls, which says nothing of any kernel on integers."""
    quantizing, name = installed.dialect.quantizing, installed.target.name
    if quantizing is None:
        return [Unsupported(_own_api(installed, case), f"{name} has no quantised kernels that we can run")]
    if quantized.changes_grid and not quantizing.requantize:
        return [Unsupported(_own_api(installed, case), f"{name} keeps a call's output on the grid of its input")]
    entries: list[Program | Unsupported] = []
    for one in _programs(installed, case):
        if isinstance(one, Unsupported):
            entries.append(one)
        elif any(link.via == "recipe" for link in one.links or [one]):
            entries.append(Unsupported("", "no single call computes it, and a recipe is not quantised"))
        else:
            program = adapted(installed, case, one)
            entries += filter(None, (program, _on_integers(installed, case, program)))
    return entries


def _on_integers(installed: Installation, case: Case, program: Program) -> Program | None:
    """The counterpart of its one call that takes the integers themselves."""
    quantizing = installed.dialect.quantizing
    if not (quantizing and case.quantized) or case.invalid or len(program.steps) > 1:
        return None
    found = quantizing.on_integers(program.calls[0], case.quantized)
    return found and replace(program, api=found[0], steps=(let("x", found[1]),), quantized=None)


def can_run(installed: Installation, program: Program) -> bool:
    """An exporter takes the weights for constants."""
    return program.wrt == "x" or (installed.printer.can_differentiate(program) and not installed.target.exporter)


def adapted(installed: Installation, case: Case, program: Program) -> Program:
    """For the case's gradient, if it asks for that, and at the case's opset, unless the target names one."""
    program = replace(program, gradient=True, wrt=case.wrt) if case.is_gradient else program
    quantizing = installed.dialect.quantizing if case.quantized else None
    opset = case.opset or (quantizing.opset if quantizing else None)
    if opset and installed.framework.has_opset and not installed.target.options.opset:
        program = program.at_opset(opset)
    program = program.on_grids(case.quantized) if case.quantized else program
    return replace(program, memory_format=case.memory_format) if case.memory_format else program


def _programs(installed: Installation, case: Case) -> list[Program | Unsupported]:
    framework, call = installed.framework, case.call
    if case.conventions:
        return []
    if isinstance(case.operation, Chain):
        return [_chained(installed, case, case.operation)]
    if case.unsupported:
        return [Unsupported(call.api if call and call.api in framework.by_name else "", case.unsupported)]
    apis = [api for api in framework.apis if not api.replaced_by and _offered(installed, api)]
    if call is None or call.api not in framework.by_name or not _offered(installed, framework.by_name[call.api]):
        return _neutral(installed, apis, case)
    if call.api in installed.signatures:
        return [Program.of(call, case.operation)]
    successors = [framework.by_name[name] for name in framework.by_name[call.api].replaced_by]
    beside = (
        [program for program in _neutral(installed, successors, case) if isinstance(program, Program)]
        if successors
        else []
    )
    names = " or ".join([program.api for program in beside] or [api.name for api in successors])
    return [Unsupported(call.api, _absent(installed, call.api) + (names and f"; use {names}")), *beside]


def _chained(installed: Installation, case: Case, chain: Chain) -> Program | Unsupported:
    """Each call as it is written, or else on the first API that can spell it."""
    links = []
    for link in case.links:
        entries = _programs(installed, link)
        if (program := next((entry for entry in entries if isinstance(entry, Program)), None)) is None:
            return entries[0]
        links.append(program)
    return Program.chained(links, chain)


def lowered(api: Api, case: Case, *, reshape: bool = False) -> Iterator[Program]:
    """The API's spellings of the case's neutral meaning, if it has any."""
    if case.operation:
        with contextlib.suppress(Unspellable):
            yield from direct_programs(api, case.operation, case.input.shape, case.input.dtype, reshape=reshape)


def replanned(installed: Installation, name: str, case: Case) -> Program | None:
    """The program for a case on the API or recipe of that name."""
    if case.quantized:
        return next(
            (one for one in programs_for(installed, case) if isinstance(one, Program) and one.api == name), None
        )
    program = _replanned(installed, name, case)
    return program and adapted(installed, case, program)


def _replanned(installed: Installation, name: str, case: Case) -> Program | None:
    if case.links:
        return next((entry for entry in _programs(installed, case) if isinstance(entry, Program)), None)
    if case.call and case.call.api == name:
        return Program.of(case.call, case.operation)
    if name in installed.framework.by_name:
        return next(lowered(installed.framework.by_name[name], case, reshape=True), None)
    return next((program for program in _recipes(installed, installed.apis, case) if program.api == name), None)


def other_layout(installed: Installation, case: Case, program: Program) -> Program | None:
    """The same API through transposes, for when it refuses the case's own layout. Never for a call as written."""
    if isinstance(chain := program.meaning, Chain):
        links = [other_layout(installed, *pair) or pair[1] for pair in zip(case.links, program.links, strict=True)]
        return None if links == list(program.links) else adapted(installed, case, Program.chained(links, chain))
    api = installed.framework.by_name.get(program.api)
    if api is None or program.transposed or (case.call and case.call.api == program.api):
        return None
    # A call in the API's default layout was refused for another reason, which a retry would only hide.
    if not any("layout" in api.parameters[name].means for name, _ in program.calls[0].arguments.keywords):
        return None
    others = (other for other in lowered(api, case, reshape=True) if other.transposed)
    return next((adapted(installed, case, other) for other in others), None)


def _offered(installed: Installation, api: Api) -> bool:
    return api.modes is None or installed.options.mode in api.modes


def _absent(installed: Installation, name: str) -> str:
    return f"this version of {installed.framework.label} has no {name}"


def _recipes(installed: Installation, apis: Sequence[Api], case: Case) -> Iterator[Program]:
    if case.operation and not case.invalid:
        present = [api for api in apis if api.name in installed.signatures]
        yield from recipe_programs(installed.framework, present, case.operation, case.input.shape, case.input.dtype)


def _neutral(installed: Installation, apis: Sequence[Api], case: Case) -> list[Program | Unsupported]:
    if case.operation is None:
        return [Unsupported("", f"the case has no neutral meaning: {case.invalid}")]
    operation, entries, reasons = case.operation, list[Program | Unsupported](), []
    text, rank, computing = repr(operation), operation.rank, [api for api in apis if case.op in api.ops]
    for reshape in (False, True):
        for api in computing:
            if reshape == api.serves_rank(rank):
                continue
            program = _first_program(api, operation, text, case.input.shape, case.input.dtype)
            if isinstance(program, str):
                reasons += [] if reshape else [f"{api.name} {program.removeprefix(api.name).lstrip(': ')}"]
            else:
                present = api.name in installed.signatures
                entries.append(program if present else Unsupported(api.name, _absent(installed, api.name)))
        if any(isinstance(entry, Program) for entry in entries):
            return entries
    if recipe := next(_recipes(installed, apis, case), None):
        return [*entries, recipe]
    return entries or [Unsupported("", reasons[0] if reasons else f"no API computes {case.op} on {rank} axes")]


@lru_cache(maxsize=4096)
def _first_program(api: Api, operation: Operation, text: str, shape: Shape, dtype: str) -> Program | str:
    """Or why there is none. The operation's `text` keeps 1 and 1.0 apart in the cache: they are not spelt alike."""
    try:
        return next(direct_programs(api, operation, shape, dtype, reshape=True))
    except Unspellable as reason:
        return str(reason)
