"""What is said of a route: the step that is to blame, and the nodes that a call became."""

from collections.abc import Iterable, Sequence

from conformance.report import text
from conformance.results.records import Finding, Result, TargetRecord

THE_REFERENCE = "the reference"
_SHOWN_NODES = 12


def blame(records: Iterable[Result | Finding]) -> str:
    """Such as "blame: export". Empty where no route is at fault."""
    steps = sorted({record.blame for record in records if record.blame})
    return f"blame: {' and '.join(steps)}" if steps else ""


def nodes(exported: Sequence[str], limit: int = _SHOWN_NODES) -> list[str]:
    """A line for each of the first nodes."""
    rest = len(exported) - limit
    shown = [text.line(node, 400) for node in exported[:limit]]
    return [*shown, f"# and {text.counted(rest, 'more node')}"] if rest > 0 else shown


def compared_with(targets: Iterable[TargetRecord]) -> str:
    """What these targets are held to."""
    kinds = {target.has_exporter for target in targets}
    if True not in kinds:
        return THE_REFERENCE
    return "the framework without the route" if len(kinds) == 1 else "the reference or, on a route, its framework"
