"""One case in full: its input, every target's calls and answers, then each fault."""

import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from conformance.report import grids, overview, routes, text
from conformance.report.document import Block, Code, Heading, Section, Span, Tone, quoted, spaced, together, toned
from conformance.results.changes import WrongCell
from conformance.results.explanations import Explanation, Fault
from conformance.results.records import CaseRecord, Example, Result, Tensor

_TONES: dict[str, Tone] = {"match": "good", "unsupported": "quiet", "rejected": "warning"}
_MARK_TONES: dict[str, Tone] = {"[": "name", "<": "bad"}
_KEYS = {"padding": ". padding", "beyond": "~ beyond"}


def document(
    case: CaseRecord, operands: Mapping[str, Tensor], reference: Result, targets: Sequence[Explanation]
) -> list[Block]:
    remarks = filter(None, (case.call, *case.calls, case.note, case.invalid and f"The case is invalid: {case.invalid}"))
    given = (block for key, operand in operands.items() for block in _numbers(case, key, operand))
    blocks: list[Block] = [Section(quoted(f"Case {case.id}"), [*map(_unbroken, remarks), *given])]
    blocks.append(Section("reference", list(_of_the_reference(case, reference))))
    for explained in targets:
        title = quoted(f"{explained.target.name} {explained.target.version} ({text.setting(explained.target)})")
        blocks.append(Section(title, [one for group in _alike(explained.results) for one in _answered(case, group)]))
    for explained in targets:
        for fault in explained.faults:
            what = ", ".join(filter(None, (fault.results[0].verdict, routes.blame(fault.results))))
            blocks += [Heading(quoted(f"{explained.target.name}: {what}")), *_fault(fault)]
    return blocks


def _unbroken(words: str, tone: Tone = "plain") -> Code:
    return Code([toned(words, tone)], "text")


def _numbers(case: CaseRecord, name: str, tensor: Tensor) -> Iterator[Block]:
    yield quoted(f"{name} {grids.described(tensor)}" + ("" if tensor.values is not None else ", too large to print"))
    for cells, title in ((tensor.values, ""), (tensor.indices, "indices")):
        if planes := grids.plain_planes(case, replace(tensor, values=cells), limit=len(cells or ())):
            yield from (title, _drawn(planes, 10 if title or "int" in tensor.dtype else 6, "<>", indent="  "))


def _answer(case: CaseRecord, result: Result) -> Iterator[Block]:
    if result.output:
        yield from _numbers(case, "gradient" if case.is_gradient else "output", result.output)


def _of_the_reference(case: CaseRecord, result: Result) -> Iterator[Block]:
    yield from (_unbroken(result.call), *_answer(case, result))
    if result.verdict == "unsupported":
        yield _unbroken(f"unsupported: {result.reason}")
    elif result.verdict != "match":
        yield _unbroken(f"The case's expectation fails: {result.reason}", "bad")


def _answered(case: CaseRecord, alike: Sequence[Result]) -> Iterator[Block]:
    first = alike[0]
    yield from map(_unbroken, filter(None, (result.call or result.api for result in alike)))
    yield _unbroken(_verdict(first), _TONES.get(first.verdict, "bad"))
    if first.evidence and first.evidence.probe and first.verdict == "differs":
        yield _unbroken(f"it shows with {first.evidence.probe}, and not in the answer below")
    if first.quirks is not None:
        yield _unbroken(f"without the route, it {overview.sentence('differs', first.quirks)}")
    if first.blame:
        yield toned(routes.blame([first]), "bad")
    yield from (_unbroken(f"exported: {node}") for node in routes.nodes(first.exported))
    if first.nature:
        yield _unbroken(f"nature: {first.nature}" + (first.contradicts and f"; {first.contradicts}"))
    yield from _answer(case, first)


def _alike(results: Sequence[Result]) -> list[list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        said = (result.verdict, result.causes, result.output, result.reason, result.contradicts, result.exported)
        groups.setdefault(repr(said), []).append(result)
    return list(groups.values())


def _verdict(result: Result) -> str:
    why = overview.sentence("differs", result.causes) if result.verdict == "differs" else result.reason
    via = f" through {result.api}" if result.via == "recipe" else " through transposes" if result.transposed else ""
    return f"{result.verdict}{via}" + (f": {text.line(why, 300)}" if why else "")


def _fault(fault: Fault) -> Iterator[Block]:
    first, example = fault.results[0], fault.example
    if not grids.wrong_cells(example) and (cell := _first_difference(first, example)):
        yield quoted(f"First differing cell: {cell}")
    if fault.smallest:
        yield grids.caption(example) and quoted(grids.caption(example))
        yield toned("The case is too large to draw. The same fault on a smaller input:", "strong")
    yield from example_blocks(fault.smallest or example, first.causes)


def _first_difference(result: Result, example: Example) -> str:
    """For a cell whose numbers the example lacks, or that only the framework's output has."""
    if result.evidence and result.evidence.cells:
        return _spelt(result.evidence.cells[0])
    return f"values{example.window.at}, which should not exist" if example.window else ""


def _spelt(cell: WrongCell) -> str:
    expected, actual = text.numbers_apart(cell, 6)
    return f"{cell.of}{text.shape(cell.at)}, expected {expected}, got {actual}"


def example_blocks(example: Example, causes: Sequence[str]) -> Iterator[Block]:
    """One call in full: what went in, what came out, why, and a script that shows it again."""
    yield together(Code([Span(example.call, tone="strong")]), Section("", list(_what_happened(example, causes))))
    planes = grids.input_planes(example)
    yield _planes(f"input {grids.described(example.input)}", planes, marks="[]", caption=_caption(example, planes))
    for key, operand in example.operands.items():
        yield _planes(f"{key} {grids.described(operand)}", grids.plain_planes(example.case, operand))
    compared = {comparison.of: comparison for comparison in grids.comparisons(example)}
    for side, tensor in (("expected", example.expected), ("actual", example.actual)):
        if tensor:
            values, indices = compared.get("values"), compared.get("indices")
            title = f"{side} {'gradient ' if example.case.is_gradient else ''}{grids.described(tensor)}"
            yield _planes(title, getattr(values, side, []), digits=max(6, values.digits if values else 0))
            if indices:
                yield _planes(f"{side} indices", getattr(indices, side))
    if example.declared_shape is not None:
        yield _planes(f"declared before it ran {text.shape(example.declared_shape)}", grids.declared_planes(example))
    for cell in grids.wrong_cells(example)[:1]:
        yield quoted(f"First differing cell: {_spelt(cell)}")
    if example.script:
        yield Code([Span("# To reproduce it:\n", tone="quiet"), Span(example.script.rstrip())])


def _what_happened(example: Example, causes: Sequence[str]) -> Iterator[Block]:
    yield from (_unbroken(f"exported: {node}") for node in routes.nodes(example.exported))
    if example.case.invalid:
        yield quoted(f"The case is invalid: {example.case.invalid}")
    if causes or grids.contrast(example) or example.wrong:
        why = text.capitalised(overview.sentence("differs", list(causes)))
        yield spaced(toned(why, "bad"), toned(f"({', '.join(causes)})" if causes else "", "name"))
    if example.reason and example.declared_shape is None:
        yield Code(example.reason, "text")


def _caption(example: Example, planes: Sequence[grids.Plane]) -> Block:
    boxes = [box for plane in planes for box in plane.boxes]
    keys = ["[ ] window"] if any(box.marked for box in boxes) else []
    keys += [key for place, key in _KEYS.items() if any(box.place == place for box in boxes)]
    caption = grids.caption(example)
    return caption and (quoted(caption), Span("  " + "  ".join(keys), tone="quiet"))


def _planes(
    title: str, planes: Sequence[grids.Plane], *, digits: int = 6, marks: str = "<>", caption: Block = ""
) -> Block:
    return Section(quoted(title), [_drawn(planes, digits, marks) if planes else "", caption], level=5)


def _drawn(planes: Sequence[grids.Plane], digits: int, marks: str, indent: str = "") -> Code:
    spans = []
    for plane in planes:
        spans += [Span(f"{indent}{plane.label}\n", tone="quiet")] if plane.label else []
        for row in grids.drawn(plane, digits, marks):
            parts = re.split(r"(\[.*?\]|<.*?>)", f"{indent}{row}\n")
            spans += [Span(part, tone=_MARK_TONES.get(part[:1], "plain")) for part in parts]
    return Code(spans, "text")
