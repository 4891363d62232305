import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

from conformance.casefile import limits
from conformance.casefile.load import built_in_cases
from conformance.casefile.model import json_schema

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "cases.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)
VALIDATOR = jsonschema.Draft202012Validator(json_schema())


def test_the_published_schema_is_current():
    published = json.loads((DOCS / "case.schema.json").read_text())
    assert published == json_schema(), "run: python -m conformance.casefile.model > docs/case.schema.json"
    VALIDATOR.check_schema(published)


@pytest.mark.parametrize("path", sorted(built_in_cases().glob("*.yaml")), ids=lambda path: path.stem)
def test_the_schema_accepts_the_library(path):
    VALIDATOR.validate(yaml.safe_load(path.read_text(encoding="utf-8")))


@pytest.mark.parametrize(
    "change", [{"params": {"ksize": 2}}, {"params": {"mode": "edge"}}, {"op": "min_pool"}, {"x": 1}]
)
def test_the_schema_refuses_what_the_reader_refuses(refusal, change):
    case = {"id": "a", "op": "max_pool", "params": {"kernel": 2}, "input": {"shape": [1, 1, 4]}}
    assert VALIDATOR.is_valid([case])
    assert not VALIDATOR.is_valid([case | change])
    assert "c.yaml:1:" in refusal(json.dumps([case | change]))


def test_the_pages_examples_load_to_the_ids_that_it_shows(load):
    ids = {case.id for example in EXAMPLES for case in load(example)}
    shown = set(re.findall(r"`([\w-]+\[\w[\w.]*=.*?\])`", PAGE))
    assert shown
    assert shown <= ids


def test_the_page_shows_a_real_message(refusal):
    said = refusal(EXAMPLES[0].replace("kernel", "ksize", 1), "stem.yaml")
    assert f"```\n{said}\n```" in PAGE


def test_the_page_states_every_limit():
    table = PAGE.partition("## Limits")[2]
    for name, limit in vars(limits).items():
        if name.isupper():
            assert any(
                f" {form}" in table for form in (f"{limit:,}", f"{limit / 2**20:g} MiB", f"{limit / 2**30:g} GiB")
            )
