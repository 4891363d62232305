"""Whatever is in a file or a call, the readers give cases or `BadInput`, and never a traceback."""

import random
import re
from contextlib import suppress
from pathlib import Path

import pytest

from conformance.casefile.build import native_case
from conformance.casefile.calls import parse_call
from conformance.casefile.case import CaseInput
from conformance.casefile.spelling import case_record, dump_cases
from conformance.core.dtypes import DTYPES
from conformance.core.errors import BadInput
from conformance.programs import catalog

SAMPLE = (Path(__file__).parents[1] / "fixtures" / "format1" / "cases.yaml").read_text()
TOKENS = [
    *"[]{}(),:-?#&*!|>'\"%@\t\n\0\x85\u2028é",
    *(
        "[]",
        "{}",
        "[[]]",
        "null",
        "~",
        "true",
        "0",
        "-1",
        "1.5",
        "1e400",
        "nan",
        "-inf",
        "9" * 30,
        "9" * 19,
        "n",
        "n/0",
    ),
    *("&a ", "*a", "<<", "---\n", "!!set ", '"\\ud800"', '"\\0"', "[n, n, n]", "{a: b}", "[1, 2]", "(1, 2)", "uint8"),
    *("values", "file", "matrix", "shape", "input", "params", "call", "op", "fill", "expect", "error", "defaults"),
]
LITERALS = [
    *("x", "None", "True", "0", "1", "2", "-1", "2.5", "float('nan')", "-np.inf", "18446744073709551615", "''", "[]"),
    *(
        "'SAME'",
        "'valid'",
        "'reflect'",
        "'NHWC'",
        "'avg'",
        "(2,)",
        "(2, 2)",
        "[1, 2, 2, 1]",
        "[None, 2]",
        "[[]]",
        "[x]",
    ),
    *("[[1, 1], [0, 2]]", "[(0, 0, 0)]", "['a', 'b']", "[1.5, 2]", "[[1], 2]", "[0, 0, 0, 0, 0, 0]", "[[0, 0]] "),
]
ROUNDS = [pytest.param(500, id="brief"), pytest.param(20_000, id="long", marks=pytest.mark.accept)]


@pytest.mark.parametrize("rounds", ROUNDS)
def test_a_mutated_case_file_loads_or_is_refused(load, rounds):
    draw, loaded = random.Random(rounds), 0
    for _ in range(rounds):
        pieces = re.findall(r"\[[^\[\]]*\]|\{[^{}]*\}|[\w.]+|.|\n" if draw.random() < 0.3 else r"[\w.]+|.|\n", SAMPLE)
        places = [i for i, piece in enumerate(pieces) if len(piece) > 1 or piece.isalnum() or draw.random() < 0.1]
        for place in draw.sample(places, draw.choice((1, 1, 2, 4))):
            pieces[place] = draw.choice(TOKENS if draw.random() < 0.7 else pieces)
        try:
            cases = load("".join(pieces))
        except BadInput as error:
            assert "c.yaml" in str(error)
            continue
        loaded += 1
        digests = [case_record(case).digest for case in cases]
        if loaded % 10 == 0:
            assert [case_record(case).digest for case in load(dump_cases(cases))] == digests
    assert 0 < loaded < rounds, "some mutations must load, and some be refused"


def test_random_bytes_are_refused(refusal):
    draw = random.Random(0)
    for _ in range(300):
        assert "c.yaml" in refusal(draw.choice((b"", b"\xff\xfe", b"a: ")) + draw.randbytes(draw.randrange(12)))


@pytest.mark.parametrize("rounds", ROUNDS)
def test_any_literal_given_to_any_api_makes_a_case_or_is_refused(rounds):
    draw, valid = random.Random(rounds), []
    apis = [(known, api) for known in catalog.frameworks().values() for api in known.apis]
    for _ in range(10 * rounds):
        known, api = draw.choice(apis)
        given = [
            f"{name}={'x' if kind.means == ('input',) else draw.choice([*LITERALS, *known.constants])}"
            for name, kind in api.parameters.items()
            if repr(kind.default) == "REQUIRED" or draw.random() < 0.2
        ]
        text = f"{api.name}({', '.join(given)}){'(x)' * (api.applied is not None)}"
        rank = api.spatial + 2 if api.spatial and draw.random() < 0.7 else draw.randrange(7)
        with suppress(BadInput):
            case = native_case("a", parse_call(text), CaseInput((4,) * rank, draw.choice(DTYPES)))
            assert str(parse_call(case_record(case).call)) == str(case.call)
            if case.invalid is None:
                valid.append(known.name)
    assert set(valid) == set(catalog.frameworks())
    assert len(valid) > rounds / 2, "too few of the drawn calls get past the checks for this test to mean much"
