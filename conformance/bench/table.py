"""A benchmark as a Markdown table, which reads as well in a terminal."""

from conformance.bench.run import Benchmark, Timing
from conformance.render.text import counted, line


def table(result: Benchmark, device: str) -> str:
    names = list(result.versions)
    peers = [line(name).replace("|", "\\|") for name in names]
    cells = [["Workload", "Channels", "MB", "reference", *peers, "Ratio", "Of copy"]]
    for row in result.rows:
        cells.append(
            [
                row.workload.name,
                row.workload.operation.layout.removeprefix("channels_"),
                f"{row.bytes_moved / 1e6:.0f}",
                *map(_milliseconds, [row.ours, *map(row.peers.get, names)]),
                f"{row.ratio:.2f}" if row.ratio else "-",
                f"{row.copy.seconds / row.ours.seconds:.0%}",
            ]
        )
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width if i < 2 else "-" * (width - 1) + ":" for i, width in enumerate(widths)])
    padded = ([c.ljust(widths[i]) if i < 2 else c.rjust(widths[i]) for i, c in enumerate(row)] for row in cells)
    where = counted(result.threads, "thread") if device == "cpu" else "on the GPU"
    notes = [
        f"Median milliseconds, {where}, give or take half the distance between the quartiles.",
        "MB: what the inputs and outputs hold. Ratio: the fastest peer's time over the reference's.",
    ]
    if result.mean_ratio:
        lowest = min(row.ratio for row in result.rows if row.ratio)
        notes.append(
            "Peers: " + line(", ".join(f"{name} {version}" for name, version in result.versions.items())) + "."
        )
        notes.append(f"Geometric mean {result.mean_ratio:.2f}, lowest {lowest:.2f}.")
    else:
        notes.append("No peer confirmed an answer, so there is no ratio.")
    return "\n".join([*(f"| {' | '.join(row)} |" for row in padded), "", *notes])


def _milliseconds(timing: Timing | None) -> str:
    if timing is None:
        return "-"
    if not timing.agrees:
        return "differs"
    decimals = 3 if timing.seconds < 1e-3 else 2
    return f"{timing.seconds * 1e3:.{decimals}f} ±{timing.spread:.0%}"
