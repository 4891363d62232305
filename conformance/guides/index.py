"""A guide's index: the traps that change numbers silently, then a line for each page."""

import re
from collections.abc import Sequence

from conformance.guides import wording
from conformance.guides.counterparts import family
from conformance.guides.page_blocks import gradient_differences, measured_on, with_traps_of_their_own
from conformance.guides.records import Guide, Page, Pitfall
from conformance.programs import catalog
from conformance.report import text
from conformance.report.document import Block, Fold, Heading, Link, Prose, Strong, Table

_FEW_TRAPS = 6
_SEE_THE_PAGE = "Use the page's port"


def file_stem(api: str) -> str:
    """Distinct on file systems that ignore case too: functions and layers often differ by little else."""
    return re.sub(r"[^\w.]+", ".", api, flags=re.ASCII) + ("-class" if api.rpartition(".")[2][:1].isupper() else "")


def families(guide: Guide) -> list[list[Page]]:
    """The pages that share a file, with the 2-D form first."""
    found: dict[str, list[Page]] = {}
    for page in guide.pages:
        found.setdefault(family(page.source), []).append(page)
    return [sorted(pages, key=lambda page: "2d" not in page.source.lower()) for pages in found.values()]


def index_blocks(guide: Guide) -> list[Block]:
    source, target = (catalog.framework(name).label for name in (guide.source, guide.target))
    groups = families(guide)
    sides = [side for page in guide.pages for side in page.sides]
    blocks: list[Block] = [
        Heading(f"{source} to {target}", 1),
        measured_on(sides) or "Unverified: neither framework is installed.",
    ]
    if traps := _traps(groups):
        head = ["Trap", "What to do", "Where"]
        blocks += [Heading("What changes the numbers without an error"), Table(head, traps[:_FEW_TRAPS])]
        if rest := traps[_FEW_TRAPS:]:
            blocks.append(Fold(f"{len(rest)} more", [Table(head, rest)]))
    if gradients := _gradient_traps(groups):
        blocks += [Heading("What changes the gradients"), Table(["Trap", "Where"], gradients)]
    head = [source, target, "With the same arguments", "What to do"]
    blocks += [Heading("Every API"), "A page for a 2-D form covers the 1-D and 3-D forms too."]
    blocks.append(Table(head, [_line(pages) for pages in groups]))
    if guide.unmatched:
        names = wording.either([f"`{name}`" for name in guide.unmatched])
        blocks.append(f"{target} has nothing like {names}. `conformance port` looks for several calls that do it.")
    return blocks


def _link(pages: Sequence[Page], name: str) -> Link:
    return Link(f"`{name}`", file_stem(pages[0].source))


def _traps(groups: Sequence[Sequence[Page]]) -> list[list[Prose]]:
    """Those that an argument cures come first, as they are met on the commonest calls; then the most widespread."""
    found: dict[tuple[str, str], list[tuple[Pitfall, Page, Sequence[Page]]]] = {}
    for pages in groups:
        for page in pages:
            for pitfall in page.pitfalls:
                found.setdefault(_kind(pitfall), []).append((pitfall, page, pages))
    rows: list[list[Prose]] = []
    for places in sorted(found.values(), key=lambda places: (not places[0][0].cure, -len(places))):
        pitfall, page, pages = places[0]
        rows.append([pitfall.sentence, pitfall.cure or _SEE_THE_PAGE, _where(page, pages, len(places))])
    return rows


def _kind(pitfall: Pitfall) -> tuple[str, str]:
    """Equal for one trap on several APIs. A default may be wrong either way, so the cure counts too."""
    return pitfall.kind, pitfall.cure if pitfall.is_of_a_default else ""


def _gradient_traps(groups: Sequence[Sequence[Page]]) -> list[list[Prose]]:
    """The silent ones first."""
    found: dict[tuple[bool, str], list[tuple[Page, Sequence[Page]]]] = {}
    for pages in groups:
        for page, one in gradient_differences(pages):
            words = one.sentence if one.is_silent else f"{one.sentence} for some ports"
            found.setdefault((not one.is_silent, words), []).append((page, pages))
    return [[key[1], _where(*found[key][0], len(found[key]))] for key in sorted(found, key=lambda key: key[0])]


def _where(page: Page, pages: Sequence[Page], count: int) -> Link:
    more = f" and {count - 1} more" if count > 1 else ""
    return Link(f"`{page.source}`{more}", file_stem(pages[0].source))


def _line(pages: Sequence[Page]) -> list[Prose]:
    lead = pages[0]
    label = _label(lead)
    worse = [] if lead.pitfalls else with_traps_of_their_own(pages)
    if worse:
        label += f"{'; other numbers' if lead.trouble else ', but not'} in {text.listed(worse)}"
    if silent := [(page, one) for page, one in gradient_differences(pages) if one.is_silent]:
        page, _ = silent[0]
        affected = sum(len(one.wrote) for other, one in silent if other is page)
        where = "" if affected == len(page.advice) else " in some ports"
        label += f"; other gradients{where if page is lead else f' in `{wording.short_name(page.source)}`'}"
    shown: Prose = Strong(label) if lead.pitfalls or worse else label
    return [
        _link(pages, lead.source),
        f"`{lead.target}`",
        shown,
        _SEE_THE_PAGE if lead.remedy_is_a_port else lead.remedy or "-",
    ]


def _label(page: Page) -> str:
    if not page.advice:
        return "Unverified"
    return page.trouble or ("Same numbers once rewritten" if page.remedy else "Same numbers")
