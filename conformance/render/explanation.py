"""One case for the terminal: its input, every target's calls and answers, then each fault in full."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace
from rich.console import Console
from rich.text import Text

from conformance.render import grids, overview, routes, text
from conformance.render.screen import put, styled, verbatim
from conformance.results.changes import WrongCell
from conformance.results.explanations import Explanation, Fault
from conformance.results.records import Case, Example, Result, Tensor

_STYLES = {"match": "green", "unsupported": "dim", "rejected": "yellow"}
_KEYS = {"padding": ". padding", "beyond": "~ beyond"}


def show(
    case: Case, operands: Mapping[str, Tensor], reference: Result, targets: Sequence[Explanation], console: Console
) -> None:
    def line(words: str, style: str = "", *, indent: int = 0) -> None:
        console.print(Text(" " * indent + text.line(words), style), soft_wrap=True)

    def numbers(name: str, tensor: Tensor) -> None:
        line(
            f"{name} {grids.described(tensor)}" + ("" if tensor.values is not None else ", too large to print"),
            indent=2,
        )
        for cells, title in ((tensor.values, ""), (tensor.indices, "indices")):
            planes = grids.plain_planes(case, replace(tensor, values=cells), limit=len(cells or ()))
            if planes and title:
                line(title, indent=2)
            for plane in planes:
                if plane.label:
                    line(plane.label, "dim", indent=4)
                for row in grids.drawn(plane, 10 if title or "int" in tensor.dtype else 6):
                    console.print(Text(f"    {row}"), soft_wrap=True)

    line(f"Case {case.id}", "bold")
    for remark in filter(None, (case.call, case.note, case.invalid and f"The case is invalid: {case.invalid}")):
        line(remark, indent=2)
    answer = "gradient" if case.is_gradient else "output"
    for key, operand in operands.items():
        numbers(key, operand)
    console.print()
    line("reference", "bold")
    line(reference.call, indent=2)
    if reference.output:
        numbers(answer, reference.output)
    if reference.verdict == "unsupported":
        line(f"unsupported: {reference.reason}", indent=2)
    elif reference.verdict != "match":
        line(f"The case's expectation fails: {reference.reason}", "red", indent=2)
    for explained in targets:
        console.print()
        line(f"{explained.target.name} {explained.target.version} ({text.setting(explained.target)})", "bold")
        for group in _alike(explained.results):
            first = group[0]
            for call in filter(None, (result.call or result.api for result in group)):
                line(call, indent=2)
            line(_verdict(first), _STYLES.get(first.verdict, "red"), indent=2)
            if first.quirks is not None:
                line(f"without the route, it {overview.sentence('differs', first.quirks)}", indent=2)
            if first.blame:
                line(routes.blame([first]), "red", indent=2)
            for node in routes.nodes(first.exported):
                line(f"exported: {node}", indent=2)
            if first.nature:
                line(f"nature: {first.nature}" + (first.contradicts and f"; {first.contradicts}"), indent=2)
            if first.output:
                numbers(answer, first.output)
    for explained in targets:
        for fault in explained.faults:
            console.print()
            what = ", ".join(filter(None, (fault.results[0].verdict, routes.blame(fault.results))))
            console.rule(Text(text.line(f"{explained.target.name}: {what}")), align="left")
            _print_fault(fault, console)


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


def _print_fault(fault: Fault, console: Console) -> None:
    first, example = fault.results[0], fault.example
    if not grids.wrong_cells(example) and (cell := _first_difference(first, example)):
        console.print(Text(f"First differing cell: {cell}"))
    if fault.smallest:
        console.print(Text(grids.caption(example)))
        console.print(Text("\nThe case is too large to draw. The same fault on a smaller input:", "bold"))
    show_example(fault.smallest or example, first.causes, console)


def _first_difference(result: Result, example: Example) -> str:
    """For a cell whose numbers the example lacks, or that only the framework's output has."""
    if result.evidence and result.evidence.cells:
        return _spelt(result.evidence.cells[0])
    return f"values{example.window.at}, which should not exist" if example.window else ""


def _spelt(cell: WrongCell) -> str:
    expected, actual = text.numbers_apart(cell, 6)
    return f"{cell.of}{text.shape(cell.at)}, expected {expected}, got {actual}"


def show_example(example: Example, causes: Sequence[str], console: Console) -> None:
    """One call in full: what went in, what came out, why, and a script that shows it again."""
    verbatim(console, example.call, "bold")
    for node in routes.nodes(example.exported):
        verbatim(console, f"  exported: {node}")
    if example.case.invalid:
        put(console, styled(f"The case is invalid: {example.case.invalid}"), indent=2)
    contrast = grids.contrast(example)
    if causes or contrast or example.wrong:
        names = styled(f" ({', '.join(causes)})", "cyan") if causes else Text()
        why = text.capitalised(overview.sentence("differs", list(causes)))
        put(console, Text.assemble(styled(why, "red"), " ", names), indent=2)
    if example.reason and example.declared_shape is None:
        put(console, Text(text.visible(text.clipped(example.reason, 2000))), indent=2)
    planes = grids.input_planes(example)
    _print_planes(console, f"input {grids.described(example.input)}", planes, marks="[]")
    if caption := grids.caption(example):
        boxes = [box for plane in planes for box in plane.boxes]
        keys = ["[ ] window"] if any(box.marked for box in boxes) else []
        keys += [key for place, key in _KEYS.items() if any(box.place == place for box in boxes)]
        put(console, Text.assemble(styled(caption), ("  " + "  ".join(keys), "dim")), indent=2)
    for key, operand in example.operands.items():
        _print_planes(console, f"{key} {grids.described(operand)}", grids.plain_planes(example.case, operand))
    compared = {comparison.of: comparison for comparison in grids.comparisons(example)}
    for side, tensor in (("expected", example.expected), ("actual", example.actual)):
        if tensor:
            values, indices = compared.get("values"), compared.get("indices")
            title = f"{side} {'gradient ' if example.case.is_gradient else ''}{grids.described(tensor)}"
            _print_planes(console, title, getattr(values, side, []), digits=max(6, values.digits if values else 0))
            if indices:
                _print_planes(console, f"{side} indices", getattr(indices, side))
    if example.declared_shape is not None:
        title = f"declared before it ran {text.shape(example.declared_shape)}"
        _print_planes(console, title, grids.declared_planes(example))
    for cell in grids.wrong_cells(example)[:1]:
        console.print()
        put(console, styled(f"First differing cell: {_spelt(cell)}"))
    if example.script:
        console.print()
        put(console, Text("# To reproduce it:", "dim"))
        verbatim(console, example.script.rstrip())


def _print_planes(
    console: Console, title: str, planes: list[grids.Plane], *, digits: int = 6, marks: str = "<>"
) -> None:
    console.print()
    put(console, styled(title, "bold"))
    for plane in planes:
        if plane.label:
            put(console, styled(plane.label, "dim"), indent=2)
        for row in grids.drawn(plane, digits, marks):
            drawn = Text(f"  {row}")
            drawn.highlight_regex(r"\[.*?\]", "bold cyan")
            drawn.highlight_regex(r"<.*?>", "bold red")
            console.print(drawn, soft_wrap=True)
