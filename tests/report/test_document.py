"""One document, in each of its forms."""

import io

from markupsafe import escape
from report.samples import HOSTILE, SHOWN
from rich.console import Console

from conformance.report.document import Heading, Notice, Table, in_brackets, quoted
from conformance.report.markdown import as_markdown
from conformance.report.screen import print_to
from conformance.report.web import as_html

BLOCKS = [
    Heading((quoted("edge"), *in_brackets(["a", "b"])), 1),
    "",
    Notice("Unfinished", "shard 2 is missing."),
    Table(["Call"], [["use `ceil_mode`"], ["-"]]),
]


def printed(blocks):
    console = Console(file=io.StringIO(), width=400)
    print_to(console, blocks)
    return console.file.getvalue()


def test_every_form_has_the_same_words_and_leaves_out_an_empty_block():
    assert as_markdown(BLOCKS).split("\n\n") == [
        "# edge (`a`, `b`)",
        "> **Unfinished:** shard 2 is missing.",
        "| Call |\n| --- |\n| use `ceil_mode` |\n| - |\n",
    ]
    assert printed(BLOCKS).startswith("edge (a, b)\n\nUnfinished: shard 2 is missing.\n\nCall")
    page = as_html(BLOCKS)
    assert "edge (<code>a</code>, <code>b</code>)</h1>" in page
    assert "<b>Unfinished:</b> shard 2 is missing." in page
    assert "<p></p>" not in page


def test_quoted_words_are_never_markup():
    blocks = [Heading("Title"), quoted(HOSTILE)]
    assert f"<p>{escape(SHOWN)}</p>" in as_html(blocks)
    assert SHOWN in printed(blocks)
