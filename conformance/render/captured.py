"""Output for a caller in Python: what a terminal would show as a string, and Markdown as a notebook's HTML."""

import io
from collections.abc import Callable

from markdown_it import MarkdownIt
from rich.console import Console


def printed(show: Callable[[Console], None]) -> str:
    file = io.StringIO()
    show(
        Console(
            file=file, width=120, color_system=None, markup=False, emoji=False, highlight=False, force_jupyter=False
        )
    )
    return file.getvalue().strip("\n")


def for_notebook(markdown: str) -> str:
    """Without styles of its own, so that it follows the notebook's theme and changes nothing around it."""
    return f'<div class="conformance">{MarkdownIt("commonmark").enable("table").render(markdown)}</div>'
