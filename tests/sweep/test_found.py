"""The committed findings, held against the real frameworks and routes."""

import re
import runpy

import msgspec
import pytest
from fakes.harness import ROOT
from sweep.confirming import unconfirmed

from conformance.casefile.load import load_cases

pytestmark = pytest.mark.accept


def varies(case):
    """Such a fault may, by chance, give one wrong answer several times running."""
    return case.id.endswith("-varies")


def as_committed(entry):
    """Today's finding, with the script of its page. A convention has no page."""
    finding = msgspec.to_builtins(entry.finding) | {"id": entry.case.id}
    if entry.kind != "convention":
        page = (ROOT / f"reports/findings/{entry.case.id}.md").read_text()
        finding["example"]["script"] = re.search(r"```python\n(.*?)\n```", page, re.DOTALL)[1]
    return finding | {"verdict": "unstable"} if varies(entry.case) else finding


@pytest.mark.parametrize("path", sorted((ROOT / "cases/found").glob("*.yaml")), ids=lambda path: path.stem)
def test_the_script_in_each_bug_report_shows_its_fault(path, tmp_path):
    entries = list(runpy.run_path(str(ROOT / "tools/findings_page.py"))["measured"](path))
    steady = {case.id for case in load_cases([path]) if "repeat" not in case.tags and not varies(case)}
    assert steady <= {entry.case.id for entry in entries}
    assert unconfirmed(list(map(as_committed, entries)), tmp_path) == {}
