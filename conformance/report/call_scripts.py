"""The scripts behind the calls that a page shows. The page holds each once, and a call refers to its own by number."""

from typing import TYPE_CHECKING

from markupsafe import Markup

from conformance.report.outcomes import Discrepancy
from conformance.results.records import Result
from conformance.results.store import Results

if TYPE_CHECKING:
    from conformance.adapters.call import Call
    from conformance.workers.installation import Installation

_MOST_BYTES = 1_500_000
"""Of all distinct paragraphs, before they are compressed."""


class CallScripts:
    def __init__(self, results: Results) -> None:
        self._results, self._used = results, 0
        self._installations: dict[str, Installation | None] = {}
        self._paragraphs: dict[str, int] = {}
        self._scripts: dict[tuple[int, ...], int] = {}

    def attribute(
        self, result: Result, discrepancy: Discrepancy | None = None, instead: "Call | None" = None
    ) -> Markup:
        """The `data-script` attribute for the element that shows the result's call. Empty if that has no script.

        The script uses the `discrepancy`'s probe and prints its cell. It makes the call `instead`, if there is one.
        """
        if self._used > _MOST_BYTES or not (source := self._source(result, discrepancy, instead)):
            return Markup()
        script = tuple(map(self._number_of, source.split("\n\n\n")))
        return Markup(' data-script="{}"').format(self._scripts.setdefault(script, len(self._scripts)))

    def tables(self) -> dict[str, object]:
        """What `report.js` unpacks. Scripts share most of their paragraphs, so each is a list of their numbers."""
        return {"paragraphs": list(self._paragraphs), "scripts": list(self._scripts)}

    def _number_of(self, paragraph: str) -> int:
        self._used += 0 if paragraph in self._paragraphs else len(paragraph)
        return self._paragraphs.setdefault(paragraph, len(self._paragraphs))

    def _source(self, result: Result, discrepancy: Discrepancy | None, instead: "Call | None") -> str:
        target = self._results.targets.get(result.target)
        if not (result.call and target and target.spelling):
            return ""
        # A page that shows no call should not wait for the frameworks' declarations to load.
        from conformance.workers.recorded import installation_of, script_of

        if target.name not in self._installations:
            self._installations[target.name] = installation_of(target)
        if (installed := self._installations[target.name]) is None:
            return ""
        probe, cell = (discrepancy.probe, discrepancy.cell) if discrepancy else ("", None)
        return script_of(installed, self._results.cases[result.case], result, probe=probe, cell=cell, instead=instead)
