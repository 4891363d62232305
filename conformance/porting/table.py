"""A model's ports as a table: first the layers that need care, and folded away those that need none."""

from collections.abc import Sequence

from conformance.porting.limits import spelt_shapes
from conformance.porting.records import CasePort, gaps_of
from conformance.porting.report import NO_LAYER, differs_with
from conformance.porting.verifier import ALL
from conformance.report import text
from conformance.report.coverage import left_out_lines
from conformance.report.document import Block, Bullets, Fold, Heading, Span, Table, quoted

_LONGEST_CODE = 360
_COLUMNS = ("Layer", "Write", "The obvious translation")
_NEW_LINE = Span(" \n")
"""A space where a cell has only one line, as in Markdown."""


def document(ports: Sequence[CasePort], left_out: Sequence[str] = (), *, every_row: bool = False) -> list[Block]:
    """`every_row` is for layers that the user has asked for by name."""
    ordered = sorted(ports, key=_urgency)
    folded = [] if every_row else [port for port in ordered if _is_simply_right(port)]
    shown = ordered if every_row else [port for port in ordered if not _is_simply_right(port)]
    remarks: dict[str, list[str]] = {}
    for port in ordered:
        unchecked = port.gradient_note if port.gradient == "unchecked" else ""
        for remark in filter(None, (unchecked, *port.notes, *port.settings, differs_with(port))):
            remarks.setdefault(remark, []).append(_name(port))
    items = [quoted(f"{_whose(names, len(ports))}: {remark}") for remark, names in remarks.items()]
    items += map(quoted, left_out_lines(left_out))
    also: list[Block] = [Heading("Also"), Bullets(items)] if items else []
    return [quoted(_headline(ports, left_out)), _table(shown) if shown else "", _fold(folded) if folded else "", *also]


def _table(ports: Sequence[CasePort]) -> Table:
    return Table(_COLUMNS, [(_where(port), _what_to_write(port), quoted(_obvious(port))) for port in ports])


def _fold(ports: Sequence[CasePort]) -> Fold:
    names = text.listed((text.line(_name(port), 60) for port in ports), 6)
    title = f"The obvious translation is right for {text.counted(len(ports), 'layer')}: {names}."
    return Fold(title, [_table(ports)], on_terminal="To see a layer's code, add -k and its name.")


def _is_simply_right(port: CasePort) -> bool:
    """Whether its row would say no more than that the obvious translation works."""
    return port.obvious == "right" and all(_urgency(port)) and not port.source_erratic_at


def _is_silently_wrong(port: CasePort) -> bool:
    return any(not trap.refused for trap in port.traps)


def _urgency(port: CasePort) -> tuple[bool, ...]:
    serious = (
        not port.is_usable,
        not port.verified,
        port.lacks,
        _is_silently_wrong(port),
        port.holds_for != ALL,
        port.gradient == "differs",
    )
    return tuple(not concern for concern in (*serious, port.traps, len(port.steps) > 1))


def _headline(ports: Sequence[CasePort], left_out: Sequence[str]) -> str:
    verified = [port for port in ports if port.is_usable]
    missing = gaps_of(ports, left_out)
    words = f"Not the whole model: {', and '.join(missing)}. " if missing else ""
    words += f"{len(verified):,} of {text.counted(len(ports), 'layer')} verified on {ports[0].target}"
    if untrainable := sum(port.gradient == "differs" for port in verified):
        words += f", {untrainable:,} of them for inference only"
    if limited := sum(port.holds_for != ALL or bool(port.source_erratic_at) for port in verified):
        words += f", {limited:,} of them at some sizes only"
    elif verified:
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
    lines = [line for step in port.steps for line in step.splitlines()]
    lines = [lines[0].removeprefix("return ")] if len(lines) == 1 else lines
    spans = [Span(text.visible(line), "code") for line in lines]
    if sum(map(len, lines)) > _LONGEST_CODE:
        spans = [quoted(f"{port.api.removeprefix('recipe:')}, in {len(lines)} lines: see the module")]
    if port.lacks:
        spans.append(quoted(f"INCOMPLETE: add {port.lacks}."))
    if not port.layer:
        spans.append(quoted(f"NOT IN THE MODULE: {NO_LAYER}."))
    if port.holds_for != ALL:
        spans.append(quoted(port.holds_for))
    if port.gradient == "differs":
        spans.append(quoted(port.gradient_note))
    return tuple(span for line in spans for span in (_NEW_LINE, line))[1:]


def _obvious(port: CasePort) -> str:
    if not port.traps:
        return {"right": "right", "none": "there is none" if port.verified else "-"}[port.obvious]
    trap = min(port.traps, key=lambda trap: trap.refused)
    which = f" without {text.listed(trap.needs)}" if trap.needs else f": {trap.call.removesuffix('(x)')}"
    if trap.refused:
        return f"refused{which}"
    where = "" if trap.fails_at[0][1:] == port.shape[1:] else f"at {spelt_shapes(trap.fails_at[:1])}, "
    return f"WRONG{which}. {text.capitalised(where + trap.effect)}"
