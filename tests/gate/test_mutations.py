"""Seeded changes, planted in a framework's answers. The gate must fail on each, and pass while there is none."""

import itertools
import json
import random

import pytest
from fakes import mutantlib
from fakes.harness import conformance, records

from conformance.casefile.case import CaseInput
from conformance.casefile.fills import materialise
from conformance.core.dtypes import DTYPES
from conformance.gate.baseline_file import read_baseline

GATE = ("cases.yaml", "--baseline", "baseline.toml", "-t", "mutant")
SMALL, LARGE = (1, 2, 6, 8), (1, 16, 56, 56)
STORED_AS = {"right": "match", "crashes": "crash", "refuses": "rejected"}


def is_a_change(op, given, name):
    """A zero may be zeroed, and an option may not matter."""
    behaviour = name.split()[0]
    if behaviour not in mutantlib.ANSWERING:
        return True
    x, y = materialise(given), materialise(given)
    before, after = mutantlib.answer(op, x, name, mutated=False), mutantlib.answer(op, y, name, mutated=True)
    seen = [(a.dtype, a.shape, a.tobytes(), b.tobytes()) for a, b in ((before, x), (after, y))]
    return seen[0] != seen[1]


def planted(seed, dtypes_each):
    """A case for each behaviour and mutation, in so many dtypes. The dtypes take turns."""
    rng, dtypes, cases = random.Random(seed), itertools.cycle(DTYPES), []
    for behaviour, mutation in itertools.product(mutantlib.BEHAVIOURS, mutantlib.MUTATIONS):
        for dtype in itertools.islice(dtypes, dtypes_each):
            shape = LARGE if rng.random() < 0.1 else SMALL
            while True:
                op, number = rng.choice(["max", "average", "average"]), rng.randrange(10**6)
                name = f"{behaviour} {mutation} {number}"
                if is_a_change(op, CaseInput(shape, dtype, seed=number), name):
                    break
            api, kernel = "max_pool2d" if op == "max" else "avg_pool2d", 0 if behaviour == "answers_invalid" else 3
            cases.append(
                {
                    "id": name.replace(" ", "-"),
                    "call": f"mutantlib.{api}(x, {kernel}, 2, 1, name={name!r})",
                    "input": {"shape": shape, "dtype": dtype, "seed": number},
                    **({} if kernel else {"expect": {"error": True}}),
                }
            )
    return cases


def record(folder, cases):
    (folder / "cases.yaml").write_text(json.dumps(cases))
    done = conformance("baseline", *GATE, cwd=folder)
    assert done.returncode == 0, done.stderr
    return {case: entry for (_, case, _), entry in read_baseline(folder / "baseline.toml").entries()}


def check(folder, **env):
    done = conformance("check", *GATE, "--out", "out", cwd=folder, **env)
    return done.returncode, records(folder / "out", "change")


def assert_each_fails(folder, cases):
    stored = record(folder, cases)
    for case in cases:
        behaviour = case["id"].partition("-")[0]
        # Zeros in the padding do not change the max of unsigned numbers.
        allowed = {STORED_AS.get(behaviour, "differs"), *(["match"] if behaviour == "counts_padding" else [])}
        assert stored[case["id"]].verdict in allowed, case
    code, changes = check(folder, MUTATED="1")
    assert code == 1
    assert sorted(change["case"] for change in changes if change["fails"]) == sorted(case["id"] for case in cases)


@pytest.mark.accept
def test_each_kind_of_change_fails_on_each_kind_of_entry_and_rounding_does_not(tmp_path):
    assert_each_fails(tmp_path, planted(seed=1, dtypes_each=1))
    assert check(tmp_path, ROUNDS_OTHERWISE="1") == (0, [])


@pytest.mark.accept
def test_392_planted_changes_all_fail(tmp_path):
    cases = planted(seed=2, dtypes_each=len(DTYPES))
    assert len(cases) == 392
    assert_each_fails(tmp_path, cases)


@pytest.mark.accept
def test_twenty_unchanged_reruns_pass(tmp_path):
    record(tmp_path, planted(seed=3, dtypes_each=1))
    for rerun in range(20):
        assert check(tmp_path, **({"ROUNDS_OTHERWISE": "1"} if rerun % 2 else {})) == (0, [])
