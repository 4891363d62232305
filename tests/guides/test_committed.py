"""The guides under `reports/`, whole. `test_pages.py` holds the part of this check that is quick."""

import re

import pytest
from fakes.harness import ROOT
from guides import page_checks

from conformance.adapters.framework import Options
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


@pytest.mark.parametrize("name", ["tensorflow", "mindspore", "torch", "paddle"])
def test_every_example_prints_what_its_page_shows(name, tmp_path):
    framework = catalog.framework(name)
    dialect = framework.dialect(Options(mode=framework.modes[0]))
    pages = (path.read_text() for guide in GUIDES for path in (ROOT / "reports" / guide).iterdir())
    every = {script for text in pages for script in re.findall(r"```python\n(.*?)\n```", text, re.S)}
    scripts = sorted(script for script in every if script.startswith(f"import numpy as np\n{dialect.imports}\n"))
    assert len(scripts) > 20
    page_checks.assert_scripts_print_what_they_show(dialect, scripts, tmp_path)
