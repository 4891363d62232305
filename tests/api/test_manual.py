"""The manual's page on Python, typed in from top to bottom."""

import doctest
import re

import pytest
from fakes.harness import ROOT

import conformance
from conformance.operators import CONVENTIONS

PAGE = (ROOT / "docs/python.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.S)


def test_the_check_of_a_kernel_prints_what_the_page_shows(capsys):
    scope = {}
    for block in blocks("python"):
        exec(block, scope)
    (shown,) = blocks("text")
    # The counts grow with the built-in cases.
    assert re.sub(r"\d{3}", "N", capsys.readouterr().out) == re.sub(r"\d{3}", "N", shown)


@pytest.fixture
def layers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "layers.yaml").write_text(blocks("yaml")[0])


@pytest.mark.parametrize("session", blocks("pycon"), ids=lambda session: session.split()[1].partition("(")[0])
def test_a_session_gives_what_the_page_shows_and_its_results_show_themselves(layers, session):
    test = doctest.DocTestParser().get_doctest(session, {"conformance": conformance}, "python.md", None, 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test, clear_globs=False).failed == 0
    for result in (test.globs[name] for name in ("models", "run", "port", "model", "page") if name in test.globs):
        assert re.fullmatch(r"<.{20,160}>", repr(result))
        assert len(str(result).splitlines()) > 3
        assert re.search("<table|<pre", result._repr_html_())


def test_each_slip_is_described_in_its_own_words():
    rows = [f"| `{name}` | {known.sentence} |" for name, known in CONVENTIONS.items() if known.is_slip]
    assert [row for row in rows if row not in PAGE] == []
