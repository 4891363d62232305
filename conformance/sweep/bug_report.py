"""A finding as Markdown for the framework's tracker."""

from conformance.render import grids, overview, routes, text
from conformance.render.markdown import code, escape, fenced, prose
from conformance.results.records import Example, Finding, Target


def bug_report(finding: Finding, target: Target, summary: str = "") -> str:
    """It needs nothing of this package to be understood. The `summary` is Markdown."""
    example = finding.example
    api = overview.leading_api(finding)
    blocks = [f"# {code(api or finding.op)} {prose(overview.sentence(finding.verdict, finding.causes))}"]
    blocks.append(summary)
    if finding.blame:
        blocks.append(f"It happens on the route {code(target.route)}, and the {finding.blame} is to blame.")
    if finding.condition:
        blocks.append(f"Seen {prose(finding.condition)}.")
    if others := [code(other) for other in finding.apis if other != api]:
        blocks.append(f"The same happens with {text.listed(others)}.")
    # Where a route takes ONNX's calls to another runtime, the version is that runtime's.
    versioned = target.name if target.route and not target.has_exporter else target.framework
    versions = {versioned: f"{target.version} ({text.setting(target)})", "NumPy": target.numpy}
    versions |= {"Python": target.python, "CPU": target.cpu}
    blocks += [
        "## Versions",
        "\n".join(f"- {escape(name)}: {escape(value)}" for name, value in versions.items() if value),
    ]
    if example:
        blocks += ["## To reproduce", fenced(example.script or example.call, "python")]
        blocks += ["## Exported as", fenced("\n".join(routes.nodes(example.exported)))] if example.exported else []
        blocks += ["## Expected", *_side(example, "expected"), escape(grids.caption(example))]
        blocks += ["## Actual", *_side(example, "actual")]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _side(example: Example, side: str) -> list[str]:
    tensor = getattr(example, side)
    # Where an invalid call was answered, the reason is ours, and stands under "Expected".
    is_theirs = side == "actual" and example.reason not in ("", example.case.invalid)
    error = fenced(text.clipped(example.reason, 4000), "text") if is_theirs else ""
    if tensor is None:
        if side == "expected":
            return [escape(f"An error: {example.case.invalid}" if example.case.invalid else "An answer.")]
        return [error or "No answer."]
    lines = [grids.described(tensor)]
    for comparison in grids.comparisons(example, limit=16):
        lines += ["indices:"] if comparison.of == "indices" else []
        for plane in getattr(comparison, side):
            lines += [*filter(None, [plane.label]), *grids.drawn(plane, max(6, comparison.digits), "<>")]
    marks = "Cells that differ are marked `<...>`." if side == "actual" and any("<" in row for row in lines) else ""
    return [fenced("\n".join(lines), "text"), marks, error]
