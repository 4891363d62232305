"""The report as one self-contained page."""

from html import escape

from conformance.render import markdown
from conformance.results.store import Results


def page(results: Results) -> str:
    return (
        f'<!doctype html><meta charset="utf-8"><title>Conformance</title><pre>{escape(markdown.summary(results))}</pre>'
    )
