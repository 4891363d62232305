"""What a sweep prints."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from conformance.render import routes, text
from conformance.render.overview import sentence
from conformance.results.records import Finding
from conformance.sweep.search import Coverage


def summary_lines(coverages: Mapping[str, Coverage], found: Sequence[Finding]) -> Iterator[str]:
    for name, coverage in coverages.items():
        findings = [finding for finding in found if finding.target == name]
        findings.sort(key=lambda finding: (finding.verdict == "rejected", -finding.count))
        yield f"{name}: {text.counted(len(findings), 'finding')} from {_extent(coverage)}"
        yield from map(_row, findings)


def _row(finding: Finding) -> str:
    more = f" and {len(finding.apis) - 1} more" if len(finding.apis) > 1 else ""
    what = ", ".join(filter(None, (sentence(finding.verdict, finding.causes), finding.condition)))
    if finding.example and (invalid := finding.example.case.invalid):
        what += f" ({invalid})"
    if finding.blame:
        what += f" [{routes.blame([finding])}]"
    return f"  {finding.count:6,}  {finding.apis[0]}{more}: {what}"


def _extent(coverage: Coverage) -> str:
    bounds = sorted(Counter(coverage.bounds.values()).items(), reverse=True)
    complete = ", ".join(f"up to {bound} on {apis} of the APIs" for bound, apis in bounds if bound)
    paired = f"complete on {coverage.paired} of the APIs" if coverage.paired else "only sampled"
    idle = f", of which {coverage.idle} answered none" if coverage.idle else ""
    unreached = f"\n  The time ran out before {coverage.unreached} more of the APIs were called: raise --budget."
    unexamined = f"\n  The time ran out on {coverage.unexamined} suspects." if coverage.unexamined else ""
    return (
        f"{coverage.calls:,} calls to {coverage.apis + coverage.idle} APIs{idle}."
        f"{unreached if coverage.unreached else ''}"
        f"\n  Plain options and spellings were complete on {coverage.plain} of the APIs."
        f"\n  Single-axis geometries were {f'complete {complete}' if complete else 'only sampled'}."
        f"\n  Pairs of options were {paired}.{unexamined}"
    )
