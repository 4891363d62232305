"""Mapping pages and their index, laid out as migration guides lay them out."""

import re
from collections.abc import Iterator, Sequence

from conformance.guides.records import Comparison, Described, Page, Snippet
from conformance.render import text
from conformance.render.document import Block, Code, Heading, Link, Table
from conformance.results.records import Row

_HEADLINES = {
    "drop_in": "Drop-in",
    "needs_renaming": "Needs renaming",
    "needs_other_arguments": "Needs other arguments",
    "needs_recipe": "Needs a recipe",
    "no_equivalent": "No equivalent",
}
_CONFIRMED = {True: "confirmed", False: "contradicted", None: "not run"}


def file_stem(api: str) -> str:
    """Distinct on file systems that ignore case too: functions and layers often differ by little else."""
    return re.sub(r"[^\w.]+", ".", api, flags=re.ASCII) + ("-class" if api.rpartition(".")[2][:1].isupper() else "")


def parameter_table(rows: Sequence[Row], source: str, target: str) -> Table:
    def names(side: list[str]) -> str:
        return ", ".join(f"`{name}`" for name in side) or "-"

    return Table(
        ["Categories", "Subcategories", source, target, "Differences"],
        [
            ["Parameters" if number == 1 else "", f"Parameter {number}", names(row.source), names(row.target), row.text]
            for number, row in enumerate(rows, 1)
        ],
    )


def page_blocks(page: Page) -> list[Block]:
    source, target = page.sides
    blocks: list[Block] = [
        Heading(f"`{page.source}` to `{page.target}`", 1),
        f"{_HEADLINES[page.headline]}. {_basis(page)}",
    ]
    for side in page.sides:
        blocks += [Heading(f"`{side.api}`"), Code(side.signature, "text")]
        blocks += [f"The installed version departs from our declaration: it {drift}." for drift in side.drift]
    blocks += [Heading("Differences"), *(f"{side.framework}: {side.sentence}" for side in page.sides)]
    blocks.append(parameter_table(page.rows, source.framework, target.framework))
    if page.unspellable:
        settings = "; ".join(f"`{setting}`" for setting in page.unspellable)
        blocks.append(f"No single call to `{page.target}` gives {settings}. `conformance port` looks for a recipe.")
    if rows := [row for side in page.sides for row in _defaults(side)]:
        head = ["Framework", "Parameter", "Default", "Origin", "Run with and without it"]
        blocks += [Heading("Defaults"), Table(head, rows)]
    if page.example:
        blocks += [Heading("Code Example"), page.example.sentence]
        blocks += [Code(_listing(side, snippet)) for side, snippet in _sides(page, page.example) if snippet.printed]
    if page.differences:
        blocks.append(Heading("Measured differences"))
    for number, difference in enumerate(page.differences, 1):
        blocks += _difference(page, number, difference)
    return blocks


def index_blocks(source: str, target: str, entries: Sequence[tuple[str, Page | None]]) -> list[Block]:
    versions = {
        f"{side.framework} {side.version}": None for _, page in entries if page for side in page.sides if side.version
    }
    rows: list[list[str | Link]] = [
        [Link(f"`{api}`", file_stem(api)), f"`{page.target}`", _HEADLINES[page.headline], _tally(page)]
        if page
        else [f"`{api}`", "-", _HEADLINES["no_equivalent"], "-"]
        for api, page in entries
    ]
    return [
        Heading(f"Pooling and padding: {source} to {target}", 1),
        (f"Measured on {text.listed(versions)}. " if versions else "Unverified: neither framework is installed. ")
        + "Where no API is equivalent, `conformance port` looks for a recipe of several calls.",
        Table([source, target, "Port", "Calls that agree"], rows),
    ]


def _tally(page: Page) -> str:
    return f"{page.agreed} of {page.compared}" if page.verified else "unverified"


def _basis(page: Page) -> str:
    versions = text.listed(dict.fromkeys(f"{side.framework} {side.version}" for side in page.sides))
    if page.verified:
        return f"Measured on {versions}: {page.agreed} of {text.counted(page.compared, 'call')} gave the same answer."
    if absent := [f"`{side.api}`" for side in page.sides if side.version is None]:
        return f"Unverified, and taken from the declarations: no installed framework has {' or '.join(absent)}."
    return f"Unverified: no call ran on both sides with {versions}."


def _defaults(side: Described) -> Iterator[list[str]]:
    for default in side.defaults:
        value = f"`{default.value}`" + (default.meaning and f" ({default.meaning})")
        yield [side.framework, f"`{default.name}`", value, default.origin, _CONFIRMED[default.confirmed]]


def _sides(page: Page, comparison: Comparison) -> Iterator[tuple[Described, Snippet]]:
    return zip(page.sides, (comparison.source, comparison.target), strict=True)


def _listing(side: Described, snippet: Snippet) -> str:
    printed = "".join(f"\n# {line}" for line in (snippet.printed or "").splitlines())
    return f"# {side.framework}\n{snippet.script}{printed}"


def _difference(page: Page, number: int, difference: Comparison) -> Iterator[Block]:
    yield Heading(f"Difference {number}: {difference.sentence}", 3)
    yield f"Seen on {text.counted(difference.calls, 'call')}. The smallest has `x = {difference.input}`."
    both_ran = all(snippet.printed for _, snippet in _sides(page, difference))
    for side, snippet in _sides(page, difference):
        if both_ran:
            yield Code(_listing(side, snippet))
        else:
            outcome = text.line(snippet.printed or snippet.outcome, 200).replace("`", "'")
            yield f"{side.framework}: `{snippet.call}` gives `{outcome}`"
