"""A page or a guide in each format, printed or in files."""

from pathlib import Path

import msgspec

from conformance.guides.index import families, file_stem, index_blocks
from conformance.guides.page_blocks import page_blocks
from conformance.guides.records import Guide, Page
from conformance.report import document, markdown, screen, web
from conformance.results.files import replace_atomically
from conformance.results.ownership import REPORT, require_ours

_ENDINGS = {"terminal": "txt", "markdown": "md", "html": "html", "json": "json"}


def show(found: Page | Guide, form: str) -> None:
    """Of a guide, the index."""
    if form == "terminal":
        screen.show(blocks_of(found))
    else:
        print(content(found, form), end="")


def save(found: Page | Guide, form: str, out: Path) -> None:
    """A page goes into the file `out`, and a guide into that folder."""
    if isinstance(found, Page):
        files = {out: content(found, form)}
    else:
        files = {out / name: words for name, words in guide_files(found, form).items()}
    for path in files:
        require_ours(path, REPORT)
    for path, words in files.items():
        replace_atomically(path, words)


def guide_files(guide: Guide, form: str) -> dict[str, str]:
    """By name. In JSON each API keeps a file of its own."""
    groups = [[page] for page in guide.pages] if form == "json" else families(guide)
    files = {file_stem(lead.source): content(lead, form, siblings) for lead, *siblings in groups}
    return {f"{stem}.{_ENDINGS[form]}": words for stem, words in (files | {"index": content(guide, form)}).items()}


def content(found: Page | Guide, form: str, siblings: list[Page] | None = None) -> str:
    if form == "json":
        return msgspec.json.format(msgspec.json.encode(found)).decode() + "\n"
    blocks = blocks_of(found, siblings)
    if form == "terminal":
        return screen.as_text(blocks) + "\n"
    return markdown.as_markdown(blocks) if form == "markdown" else web.as_html(blocks)


def blocks_of(found: Page | Guide, siblings: list[Page] | None = None) -> list[document.Block]:
    return page_blocks(found, siblings or ()) if isinstance(found, Page) else index_blocks(found)
