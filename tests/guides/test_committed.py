"""The guides under `reports/`, whole. `test_pages.py` holds the part of this check that is quick."""

import pytest
from fakes.harness import ROOT
from guides import page_checks

from conformance.guides import formats
from conformance.guides.builder import GuideBuilder
from conformance.programs import catalog

pytestmark = pytest.mark.accept
GUIDES = sorted(path.name for path in (ROOT / "reports").glob("*-to-*"))


@pytest.mark.parametrize("name", GUIDES)
def test_a_guide_is_what_the_command_writes_today_and_every_write_holds(name):
    committed = {path.name: path.read_text() for path in (ROOT / "reports" / name).iterdir()}
    with GuideBuilder([], 120) as builder:
        guide = builder.guide(*map(catalog.framework, name.split("-to-")), lambda *progress: None)
        for page in guide.pages:
            page_checks.assert_each_write_gives_what_was_written(builder, page)
    assert formats.guide_files(guide, "markdown") == committed, "run `make guides`"


def examples():
    """Each once, under the name of a page that has it."""
    pages = sorted(path for guide in GUIDES for path in (ROOT / "reports" / guide).iterdir())
    found = {
        script: f"{path.parent.name}/{path.stem}-{number}"
        for path in pages
        for number, script in enumerate(page_checks.scripts_of(path.read_text()), 1)
    }
    assert len(found) > 200
    return [pytest.param(script, id=name) for script, name in found.items()]


@pytest.mark.parametrize("script", examples())
def test_an_example_runs_alone_and_prints_what_its_page_shows(script, tmp_path):
    page_checks.assert_prints_what_it_shows(script, tmp_path)
