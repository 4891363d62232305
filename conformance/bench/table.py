"""A benchmark as a document."""

from conformance.bench.run import Benchmark, Timing
from conformance.report.document import Block, Prose, Table, quoted
from conformance.report.text import counted


def document(result: Benchmark, device: str) -> list[Block]:
    names = list(result.versions)
    head: list[Prose] = ["Workload", "Channels", "MB", "reference", *map(quoted, names), "Ratio", "Of copy"]
    rows = [
        [
            row.workload.name,
            row.workload.operation.layout.removeprefix("channels_"),
            f"{row.bytes_moved / 1e6:.0f}",
            *map(_milliseconds, [row.ours, *map(row.peers.get, names)]),
            f"{row.ratio:.2f}" if row.ratio else "-",
            f"{row.copy.seconds / row.ours.seconds:.0%}",
        ]
        for row in result.rows
    ]
    where = counted(result.threads, "thread") if device == "cpu" else "on the GPU"
    notes = [
        f"Median milliseconds, {where}, give or take half the distance between the quartiles.",
        "MB: what the inputs and outputs hold. Ratio: the fastest peer's time over the reference's.",
    ]
    if result.mean_ratio:
        lowest = min(row.ratio for row in result.rows if row.ratio)
        notes.append("Peers: " + ", ".join(f"{name} {version}" for name, version in result.versions.items()) + ".")
        notes.append(f"Geometric mean {result.mean_ratio:.2f}, lowest {lowest:.2f}.")
    else:
        notes.append("No peer confirmed an answer, so there is no ratio.")
    return [Table(head, rows, label_columns=2), *map(quoted, notes)]


def _milliseconds(timing: Timing | None) -> str:
    if timing is None:
        return "-"
    if not timing.agrees:
        return "differs"
    decimals = 3 if timing.seconds < 1e-3 else 2
    return f"{timing.seconds * 1e3:.{decimals}f} ±{timing.spread:.0%}"
