"""One case for the terminal: its input, every target's calls and answers, then each fault in full."""

from collections.abc import Sequence

from msgspec.structs import replace
from rich.console import Console
from rich.text import Text

from conformance.render import grids, overview, terminal, text
from conformance.results.explanations import Explanation, Fault
from conformance.results.records import Case, Example, Result, Tensor

_STYLES = {"match": "green", "unsupported": "dim", "rejected": "yellow"}


def show(case: Case, x: Tensor, reference: Result, targets: Sequence[Explanation], console: Console) -> None:
    def line(words: str, style: str = "", indent: int = 0) -> None:
        console.print(Text(" " * indent + text.line(words), style), soft_wrap=True)

    def numbers(name: str, tensor: Tensor) -> None:
        line(f"{name} {grids.described(tensor)}" + ("" if tensor.values is not None else ", too large to print"), "", 2)
        for cells, title in ((tensor.values, ""), (tensor.indices, "indices")):
            planes = grids.input_planes(Example(case, "", replace(tensor, values=cells), ""), len(cells or ()))
            if planes and title:
                line(title, "", 2)
            for plane in planes:
                if plane.label:
                    line(plane.label, "dim", 4)
                for row in grids.drawn(plane, 10 if title or "int" in tensor.dtype else 6):
                    console.print(Text(f"    {row}"), soft_wrap=True)

    line(f"Case {case.id}", "bold")
    for remark in filter(None, (case.call, case.note, case.invalid and f"The case is invalid: {case.invalid}")):
        line(remark, "", 2)
    numbers("input", x)
    console.print()
    line("reference", "bold")
    line(reference.call, "", 2)
    if reference.output:
        numbers("output", reference.output)
    if reference.verdict != "match":
        line(f"The case's expectation fails: {reference.reason}", "red", 2)
    for explained in targets:
        console.print()
        line(f"{explained.target.name} {explained.target.version} ({text.setting(explained.target)})", "bold")
        for group in _alike(explained.results):
            first = group[0]
            for call in filter(None, (result.call or result.api for result in group)):
                line(call, "", 2)
            line(_verdict(first), _STYLES.get(first.verdict, "red"), 2)
            if first.output:
                numbers("output", first.output)
    for explained in targets:
        for fault in explained.faults:
            console.print()
            console.rule(Text(text.line(f"{explained.target.name}: {fault.results[0].verdict}")), align="left")
            _fault(fault, console)


def _alike(results: Sequence[Result]) -> list[list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(repr((result.verdict, result.causes, result.output, result.reason)), []).append(result)
    return list(groups.values())


def _verdict(result: Result) -> str:
    why = overview.sentence("differs", result.causes) if result.verdict == "differs" else result.reason
    via = f" through {result.api}" if result.via == "recipe" else " through transposes" if result.transposed else ""
    return f"{result.verdict}{via}" + (f": {text.line(why, 300)}" if why else "")


def _fault(fault: Fault, console: Console) -> None:
    first, example = fault.results[0], fault.example
    if not grids.wrong_cells(example) and (cell := _first_difference(first, example)):
        console.print(Text(f"First differing cell: {cell}"))
    if fault.smallest:
        console.print(Text(grids.caption(example)))
        console.print(Text("\nThe case is too large to draw. The same fault on a smaller input:", "bold"))
    terminal.example(fault.smallest or example, first.causes, console)


def _first_difference(result: Result, example: Example) -> str:
    """For a cell whose numbers the example lacks, or that only the framework's output has."""
    if result.evidence and result.evidence.cells:
        cell = result.evidence.cells[0]
        digits = text.digits_apart([(cell.expected, cell.actual)], 6)
        expected, actual = (text.number(number, digits) for number in (cell.expected, cell.actual))
        return f"{cell.of}{cell.at}, expected {expected}, got {actual}"
    return f"values{example.window.at}, which should not exist" if example.window else ""
