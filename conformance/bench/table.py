"""A benchmark as a document."""

import statistics

from conformance.bench.run import Benchmark, Timing
from conformance.report.document import Block, Prose, Table, quoted
from conformance.report.text import counted


def document(result: Benchmark, device: str) -> list[Block]:
    names = list(result.versions)
    head: list[Prose] = ["Workload", "Input", "Channels", "MB", "reference", *map(quoted, names), "Ratio", "Of copy"]
    rows = [
        [
            row.workload.name,
            "x".join(map(str, row.workload.shape)),
            row.workload.operation.layout.removeprefix("channels_"),
            f"{row.bytes_moved / 1e6:.0f}",
            *map(_milliseconds, [row.ours, *map(row.peers.get, names)]),
            f"{row.ratio:.2f}" if row.ratio else "-",
            f"{row.copy.seconds / row.ours.seconds:.0%}" if row.ours.agrees else "-",
        ]
        for row in result.rows
    ]
    where = counted(result.threads, "thread") if device == "cpu" else "on the GPU"
    notes = [
        f"Median milliseconds, {where}, give or take half the distance between the quartiles.",
        "MB: what the inputs and outputs hold. Ratio: the fastest peer's time over the reference's.",
    ]
    if not result.ratios:
        notes.append("No peer confirmed an answer, so there is no ratio.")
        return [Table(head, rows, label_columns=3), *map(quoted, notes)]
    notes.append("Peers: " + ", ".join(f"{name} {version}" for name, version in result.versions.items()) + ".")
    families = [
        [family, str(len(ratios)), f"{statistics.geometric_mean(ratios):.2f}", f"{min(ratios):.2f}"]
        for family, ratios in result.ratios.items()
    ]
    summary = Table(["Ratios of", "Rows", "Geometric mean", "Lowest"], families, label_columns=1)
    return [Table(head, rows, label_columns=3), *map(quoted, notes), summary]


def _milliseconds(timing: Timing | None) -> str:
    if timing is None:
        return "-"
    if not timing.agrees:
        return "differs"
    decimals = 4 if timing.seconds < 1e-5 else 3 if timing.seconds < 1e-3 else 2
    return f"{timing.seconds * 1e3:.{decimals}f} ±{timing.spread:.0%}"
