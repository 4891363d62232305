"""What a sweep prints."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from conformance.report import routes, text
from conformance.report.document import Block, Code, Section, quoted
from conformance.report.overview import sentence
from conformance.results.records import Finding
from conformance.sweep.search import SweepCoverage


def document(coverages: Mapping[str, SweepCoverage], found: Sequence[Finding]) -> Iterator[Block]:
    for name, coverage in coverages.items():
        findings = [finding for finding in found if finding.target == name]
        findings.sort(key=lambda finding: (finding.verdict == "rejected", -finding.count))
        idle = f", of which {coverage.idle} answered none" if coverage.idle else ""
        calls = f"{coverage.calls:,} calls to {coverage.apis + coverage.idle} APIs{idle}"
        rows = Code("\n".join(map(_row, findings)), "text") if findings else ""
        title = quoted(f"{name}: {text.counted(len(findings), 'finding')} from {calls}.")
        yield Section(title, [*_extent(coverage), rows])


def _row(finding: Finding) -> str:
    more = f" and {len(finding.apis) - 1} more" if len(finding.apis) > 1 else ""
    what = ", ".join(filter(None, (sentence(finding.verdict, finding.causes), finding.condition)))
    if finding.example and (invalid := finding.example.case.invalid):
        what += f" ({invalid})"
    if finding.blame:
        what += f" [{routes.blame([finding])}]"
    return f"{finding.count:6,}  {finding.apis[0]}{more}: {what}"


def _extent(coverage: SweepCoverage) -> Iterator[str]:
    bounds = sorted(Counter(coverage.bounds.values()).items(), reverse=True)
    complete = ", ".join(f"up to {bound} on {apis} of the APIs" for bound, apis in bounds if bound)
    paired = f"complete on {coverage.paired} of the APIs" if coverage.paired else "only sampled"
    if coverage.unreached:
        yield f"The time ran out before {coverage.unreached} more of the APIs were called: raise --budget."
    if coverage.chains:
        yield f"{text.counted(coverage.chains, 'call')} were chains of two."
    if coverage.quantized:
        yield f"{text.counted(coverage.quantized, 'call')} were quantised."
    yield f"Plain options and spellings were complete on {coverage.plain} of the APIs."
    yield f"Single-axis geometries were {f'complete {complete}' if complete else 'only sampled'}."
    yield f"Pairs of options were {paired}."
    if coverage.unexamined:
        yield f"The time ran out on {coverage.unexamined} suspects."
