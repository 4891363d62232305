"""A finding as Markdown for the framework's tracker."""

from conformance.report import grids, overview, routes, text
from conformance.report.document import Block, Code, Heading, Pairs, Span, quoted
from conformance.report.markdown import as_markdown
from conformance.results.records import Example, Finding, TargetRecord


def bug_report(finding: Finding, target: TargetRecord, summary: str = "") -> str:
    """It needs nothing of this package to be understood. In the `summary`, backticks mark code."""
    example = finding.example
    api = overview.leading_api(finding)
    fault = quoted(overview.sentence(finding.verdict, finding.causes), kind="sentence")
    blocks: list[Block] = [Heading((quoted(api or finding.op, kind="code"), Span(" "), fault), 1), summary]
    if finding.blame:
        blocks.append(f"It happens on the route `{target.route}`, and the {finding.blame} is to blame.")
    if finding.condition:
        blocks.append(quoted(f"Seen {finding.condition}.", kind="sentence"))
    if others := [f"`{other}`" for other in finding.apis if other != api]:
        blocks.append(f"The same happens with {text.listed(others)}.")
    # Where a route takes ONNX's calls to another runtime, the version is that runtime's.
    versioned = target.name if target.route and not target.has_exporter else target.framework
    versions = {versioned: f"{target.version} ({text.setting(target)})", "NumPy": target.numpy}
    settings = ", ".join(f"{name}={value}" for name, value in target.settings.items())
    versions |= {"Python": target.python, "CPU": target.cpu, "Settings": settings}
    blocks += [Heading("Versions"), Pairs([(quoted(name), quoted(value)) for name, value in versions.items() if value])]
    if example:
        blocks += [Heading("To reproduce"), Code(example.script or example.call)]
        if example.exported:
            blocks += [Heading("Exported as"), Code("\n".join(routes.nodes(example.exported)), "")]
        blocks += [Heading("Expected"), *_expected(example), Heading("Actual"), *_actual(finding, example)]
    return as_markdown(blocks)


def _is_right(example: Example) -> bool:
    """Whether the fault lies beside the answer that the example holds."""
    expected, actual = example.expected, example.actual
    if expected is None or actual is None or example.wrong:
        return False
    return (expected.shape, expected.dtype) == (actual.shape, actual.dtype)


def _expected(example: Example) -> list[Block]:
    if example.expected and example.declared_shape is not None and _is_right(example):
        return [quoted(f"The shape {text.shape(example.expected.shape)}, both declared and computed.")]
    return [*_side(example, "expected"), quoted(grids.caption(example))]


def _actual(finding: Finding, example: Example) -> list[Block]:
    if example.actual and example.declared_shape is not None:
        declared, computed = text.shape(example.declared_shape), text.shape(example.actual.shape)
        shapes = quoted(f"The shape {declared} is declared before it runs, and {computed} is computed.")
        return [shapes] if _is_right(example) else [shapes, *_side(example, "actual")]
    if finding.verdict == "unstable" and _is_right(example):
        return ["The right answer in some calls only, as the script shows.", Code(example.reason, "text")]
    return _side(example, "actual")


def _side(example: Example, side: str) -> list[Block]:
    tensor = getattr(example, side)
    # Where an invalid call was answered, the reason is ours, and stands under "Expected".
    is_theirs = side == "actual" and example.reason not in ("", example.case.invalid)
    error: Block = Code(example.reason, "text") if is_theirs else ""
    if tensor is None:
        if side == "expected":
            return [quoted(f"An error: {example.case.invalid}" if example.case.invalid else "An answer.")]
        return [error or "No answer."]
    lines = [grids.described(tensor)]
    for comparison in grids.comparisons(example, limit=16):
        lines += ["indices:"] if comparison.of == "indices" else []
        for plane in getattr(comparison, side):
            lines += [*filter(None, [plane.label]), *grids.drawn(plane, max(6, comparison.digits), "<>")]
    marks = "Cells that differ are marked `<...>`." if side == "actual" and any("<" in row for row in lines) else ""
    return [Code("\n".join(lines), "text"), marks, error]
