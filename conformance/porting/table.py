"""A model's ports as a table: a row for each layer, and first those that need care."""

from collections.abc import Sequence

from conformance.porting.records import CasePort
from conformance.porting.report import differs_with, holding, trap_effect
from conformance.porting.verifier import ALL
from conformance.render import text
from conformance.render.document import Block, Bullets, Heading, Span, Table, quoted

_LONGEST_CODE = 360


def document(ports: Sequence[CasePort]) -> list[Block]:
    ordered = sorted(ports, key=_urgency)
    rows = [(_where(port), _what_to_write(port), quoted(_obvious(port))) for port in ordered]
    remarks: dict[str, list[str]] = {}
    for port in ordered:
        unchecked = port.gradient_note if port.gradient == "unchecked" else ""
        for remark in filter(None, (unchecked, *port.notes, *port.settings, differs_with(port))):
            remarks.setdefault(remark, []).append(_name(port))
    items = [quoted(f"{_whose(names, len(ports))}: {remark}") for remark, names in remarks.items()]
    return [
        quoted(_headline(ports)),
        Table(("Layer", "Write", "The obvious translation"), rows),
        *([Heading("Also"), Bullets(items)] if items else []),
    ]


def _is_silently_wrong(port: CasePort) -> bool:
    return any(not trap.refused for trap in port.traps)


def _urgency(port: CasePort) -> tuple[bool, ...]:
    serious = (not port.is_usable, _is_silently_wrong(port), port.holds_for != ALL, port.gradient == "differs")
    return tuple(not concern for concern in (*serious, port.traps, len(port.steps) > 1))


def _headline(ports: Sequence[CasePort]) -> str:
    verified = [port for port in ports if port.verified]
    words = f"{len(verified):,} of {text.counted(len(ports), 'layer')} verified on {ports[0].target}"
    if verified and all(port.holds_for == ALL for port in verified):
        words += ", at all sizes"
    if agreeing := sum(port.gradient == "agrees" for port in verified):
        words += f". The gradient agrees for {'all' if agreeing == len(ports) else f'{agreeing:,}'}"
    if wrong := sum(map(_is_silently_wrong, ports)):
        words += f". For {wrong:,}, the obvious translation runs and gives other numbers"
    return f"{words}."


def _name(port: CasePort) -> str:
    return (", ".join(port.layers[:2]) + (f" +{len(port.layers) - 2}" if port.layers[2:] else "")) or port.case


def _whose(names: Sequence[str], count: int) -> str:
    return "Every layer" if len(names) == count > 1 else text.listed(names, 3)


def _where(port: CasePort) -> Span:
    return quoted(f"{_name(port)} ({text.listed(port.origin, 1)})" if port.origin else _name(port), 300)


def _what_to_write(port: CasePort) -> tuple[Span, ...]:
    if not port.verified:
        return (quoted(f"NOT VERIFIED: {port.reason}", _LONGEST_CODE),)
    steps = "; ".join(line.strip() for step in port.steps for line in step.splitlines())
    if len(steps) > _LONGEST_CODE:
        steps = f"{port.api.removeprefix('recipe:')}, in {len(port.steps)} lines: see the module"
    limits = [holding(port.holds_for)] if port.holds_for != ALL else []
    limits += [port.gradient_note] if port.gradient == "differs" else []
    code = quoted(steps.removeprefix("return "), _LONGEST_CODE, "code")
    return (code, *(span for limit in limits for span in (Span(" - "), quoted(limit))))


def _obvious(port: CasePort) -> str:
    if not port.traps:
        return {"right": "right", "none": "there is none" if port.verified else "-"}[port.obvious]
    trap = min(port.traps, key=lambda trap: trap.refused)
    verdict = "refused" if trap.refused else f"WRONG {trap_effect(trap)}"
    if trap.needs:
        return f"{verdict}: it needs {text.listed(trap.needs)}"
    return f"{verdict}: {trap.call.removesuffix('(x)')}"
