"""Documents as HTML: a page that stands alone, or a cell of a notebook."""

from collections.abc import Callable, Sequence

from markupsafe import Markup, escape

from conformance.report import html
from conformance.report.document import Block, Heading, Link, Prose, Strong, flattened, plain, spans_of


def as_html(blocks: Sequence[Block]) -> str:
    title = next(plain(block.words) for block in flattened(blocks) if isinstance(block, Heading))
    return html.environment().get_template("document.html").render(title=title, body=_body(blocks, has_script=True))


def for_notebook(blocks: Sequence[Block]) -> str:
    """Without styles of its own, so that it follows the notebook's theme and changes nothing around it."""
    return f'<div class="conformance">{_body(blocks, has_script=False)}</div>'


def _body(blocks: Sequence[Block], *, has_script: bool) -> Markup:
    helpers = {"kind": lambda block: type(block).__name__, "prose": _line, "plain": plain, "flattened": flattened}
    return Markup(html.environment().get_template("blocks.html").render(helpers, blocks=blocks, has_script=has_script))


def _line(prose: Prose) -> Markup:
    code = Markup("<code>{}</code>").format
    spell: dict[str, Callable[[str], Markup]] = {"text": escape, "code": code, "sentence": html.prose}
    words = Markup().join(spell[span.kind](span.words) for span in spans_of(prose))
    if isinstance(prose, Link):
        return Markup('<a href="{}.html">{}</a>').format(prose.page, words)
    return Markup("<strong>{}</strong>").format(words) if isinstance(prose, Strong) else words
