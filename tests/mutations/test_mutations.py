"""Every registered operator with each mutation in each place must be caught, and no right kernel may raise an alarm."""

import inspect
import itertools
import json
import random
from pathlib import Path
from typing import NamedTuple

import pytest
from fakes.harness import conformance, installed, records

import conformance as package
from conformance.casefile.load import load_cases
from conformance.core.operation import FIRST
from conformance.judge.judge import Judge
from conformance.judge.prepared import PreparedCase
from conformance.operators import CONVENTIONS, OPERATORS, key_of, resolve
from conformance.operators.causes import DEPENDS_ON_EARLIER_CALL
from conformance.programs import catalog
from conformance.programs.direct import direct_programs
from conformance.workers.planning import programs_for
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target

HERE = Path(__file__).parent

with installed(HERE):
    import mutatedlib
    import summing

SMALL, MODEL_SIZED = (2, 3, 6, 7), (1, 24, 28, 28)
GATE = ("cases.yaml", "--baseline", "baseline.toml", "-t", "mutated")
SEEDED_PART = 16


class Mutant(NamedTuple):
    op: str
    place: str
    kind: str

    @property
    def id(self):
        return "-".join(self)

    @property
    def wrt(self):
        """None for a mutation of the forward pass."""
        return "x" if self.place == "dy" else self.place[1:] or None


def mutants():
    for op, operator in OPERATORS.items():
        places = [*operator.gradients, "y", "dy", *(f"d{name}" for name in operator.gradients)]
        for place, kind in itertools.product(places, mutatedlib.MUTATIONS):
            # No bias is that long, and a norm drops the signs anyway.
            if (kind != "size" or place not in ("b", "db")) and (op, place, kind) != ("lp_pool", "x", "sign"):
                yield Mutant(op, place, kind)
        if CONVENTIONS["ties_last"] in operator.conventions:
            yield Mutant(op, "dx", "ties")


EVERY = list(mutants())
SOME = random.Random(0).sample(EVERY, SEEDED_PART)


def entry_of(mutant, number):
    """A usual call. Every fourth is of a model's size."""
    shape = MODEL_SIZED if mutant.kind == "size" or number % 4 == 0 else SMALL
    operator, api = OPERATORS[mutant.op], catalog.find_api(f"conformance.reference.{mutant.op}")[1]
    flags = {operand.flag: True for operand in operator.operands if operand.flag}
    operations = [resolve(mutant.op, {**params, **flags}, 4) for params in operator.usual(shape, FIRST)]
    # The one with the most cells, as a small output leaves nothing past the threshold.
    operation = max(operations, key=lambda one: one.output_shape(shape)[-1]) if mutant.kind == "size" else operations[0]
    call = str(next(direct_programs(api, operation, shape, "float32")).calls[0])
    entry = {
        "id": mutant.id,
        "call": f"{call.replace('conformance.reference', 'mutatedlib')[:-1]}, name='{mutant.place} {mutant.kind}')",
        "input": {"shape": shape},
    }
    entry |= {one.key: {"shape": one.shape(operation, shape)} for one in operation.operands if one.implies}
    return entry | ({"dy": True, "wrt": key_of(mutant.wrt)} if mutant.wrt else {})


def command(folder, *arguments, **env):
    return conformance(*arguments, cwd=folder, PYTHONPATH=str(HERE), **env)


def failing(folder, entries):
    """The ids that fail the gate once the library has changed, and those that fail a strict run."""
    (folder / "cases.yaml").write_text(json.dumps(entries))
    recorded = command(folder, "baseline", *GATE)
    assert f"mutated unknown: {len(entries)} match\n" in recorded.stdout, recorded.stdout + recorded.stderr
    checked = command(folder, "check", *GATE, "--jobs", "2", "--out", "check", MUTATED="1")
    by_gate = {change["case"] for change in records(folder / "check", "change") if change["fails"]}
    ran = command(folder, "run", "cases.yaml", "-t", "mutated", "--strict", "--jobs", "2", "--out", "run", MUTATED="1")
    by_run = {result["case"] for result in records(folder / "run", "result") if result["verdict"] != "match"}
    assert (checked.returncode, ran.returncode) == (int(bool(by_gate)), int(bool(by_run))), checked.stderr + ran.stderr
    return by_gate, by_run


@pytest.mark.parametrize("chosen", [SOME, pytest.param(EVERY, marks=pytest.mark.accept)], ids=["some", "every"])
def test_the_gate_catches_each_mutation_and_a_strict_run_each_that_shows_on_finite_numbers(chosen, tmp_path):
    assert len(EVERY) >= 300
    by_gate, by_run = failing(tmp_path, [entry_of(mutant, EVERY.index(mutant)) for mutant in chosen])
    assert by_gate == {mutant.id for mutant in chosen}
    assert by_run == {mutant.id for mutant in chosen if mutant.kind != "nan"}


@pytest.fixture
def stale(monkeypatch, tmp_path):
    """A judge, and a call that keeps the first `dy` of each process. It has been right on the case's own numbers."""
    monkeypatch.setenv("MUTATED", "1")
    (tmp_path / "case.yaml").write_text(json.dumps(entry_of(Mutant("pad", "dy", "stale"), 1)))
    with installed(HERE), session_for(parse_target("mutated")) as session:
        (case,) = load_cases([tmp_path / "case.yaml"])
        judge = Judge(session)
        judgement = judge.judge(case, *programs_for(session, case))
        assert judgement.verdict == "match"
        yield judge, PreparedCase(case), judgement


def test_a_wrong_answer_to_a_probe_counts_although_the_worker_is_replaced_before_it_is_read(stale, monkeypatch):
    judge, prepared, judgement = stale
    observe = judge.observer.observe
    monkeypatch.setattr(judge.observer, "observe", lambda *given: judge.session.refresh() or observe(*given))
    judge.session.refresh()
    assert judge.probed(prepared, judgement).causes == (DEPENDS_ON_EARLIER_CALL,)


def test_the_earlier_call_is_found_although_a_damaging_one_came_between(stale):
    judge, prepared, judgement = stale
    between = judge.session.run(prepared.request(judgement.program))
    between.history.damaging.add(between.place)
    assert judge.probed(prepared, judgement).causes == (DEPENDS_ON_EARLIER_CALL,)


@pytest.mark.parametrize("stride", [11, pytest.param(1, marks=pytest.mark.accept)], ids=["some", "every"])
def test_each_mutation_of_a_quantised_call_is_caught_and_only_halves_are_taken_for_rounding(stride, tmp_path):
    grids = {"dtype": "uint8", "scale": 0.04, "zero_point": 101, "output_scale": 0.03, "output_zero_point": 120}
    ops = [op for op, operator in OPERATORS.items() if not operator.operands]
    chosen = [Mutant(op, "grid", kind) for op in ops for kind in mutatedlib.REQUANTIZING if kind != "halves"]
    chosen += [Mutant(op, place, kind) for op in ops for place, kind in (("y", "sign"), ("y", "cell"))]
    chosen = chosen[::stride]
    entries = [entry_of(mutant._replace(place="y"), 1) | {"id": mutant.id, "quantized": grids} for mutant in chosen]
    for entry, mutant in zip(entries, chosen, strict=True):
        entry["call"] = entry["call"].replace("name='y ", f"name='{mutant.place} ")
    halves = {"id": "halves", "call": "mutatedlib.avg_pool(x, kernel=2, name='grid halves')", "input": {"shape": SMALL}}
    by_gate, by_run = failing(tmp_path, [*entries, halves | {"quantized": {"dtype": "int8", "scale": 0.04}}])
    assert by_gate == by_run == {"halves", *(mutant.id for mutant in chosen)}
    results = records(tmp_path / "run", "result")
    assert [one["case"] for one in results if one["causes"] == ["rounds_halves_otherwise"]] == ["halves"]


def with_signature(function, op, *leading):
    """`verify` passes only the parameters that a function names."""
    own = inspect.signature(getattr(package.reference, op)).parameters.values()
    kept = [
        one
        for one in own
        if one.name not in ("layout", "conventions") and (one.name, one.default) != ("indices", False)
    ]
    function.__signature__ = inspect.Signature([*(kept[0].replace(name=name) for name in leading), *kept])
    return function


def verifiable(some):
    """`verify` takes no gradient but the input's, and puts NaN only in the input."""
    return [one for one in some if one.wrt in (None, "x") and (one.kind != "nan" or one.place in ("x", "y"))]


@pytest.mark.parametrize(
    "mutant",
    [
        pytest.param(one, id=one.id, marks=() if one in verifiable(SOME)[:4] else pytest.mark.accept)
        for one in verifiable(EVERY)
    ],
)
def test_verify_catches_each_mutation(mutant, monkeypatch):
    # The first failure settles it. Looking for more, and shrinking them, would take ten times as long.
    monkeypatch.setattr("conformance.verifying.checking._COSTLY_FAILURES", 1)
    monkeypatch.setattr("conformance.verifying.checking.smallest_example", lambda *arguments: None)

    def function(*operands, **params):
        return mutatedlib.forward(mutant.op, f"{mutant.place} {mutant.kind}", *operands, **params)

    backward = (lambda dy, *operands, **params: mutatedlib.backward(dy)) if mutant.wrt else None
    include = ["non_finite"] if mutant.kind == "nan" else []
    found = package.verify(with_signature(function, mutant.op), op=mutant.op, backward=backward, include=include)
    assert "rejected" not in found.causes, found
    assert not found.ok


RIGHT_CALLS = {
    "avg_pool": {
        "mutatedlib.avg_pool(x, kernel=3, stride=2": (2, 4, 9, 9),
        "mutatedlib.avg_pool(x, kernel=224": (1, 3, 224, 224),
    },
    "lp_pool": {
        "mutatedlib.lp_pool(x, kernel=3, stride=2": (2, 4, 9, 9),
        "mutatedlib.lp_pool(x, kernel=224": (1, 3, 224, 224),
    },
    "conv": {"mutatedlib.conv(x, w": (2, 3, 14, 14), "mutatedlib.conv(x, w, bias=b": (1, 1024, 8, 8)},
}


def test_right_kernels_that_round_otherwise_pass_the_gate_and_a_strict_run(tmp_path):
    assert len(summing.RIGHT) >= 40
    entries = [
        {"id": f"{name}-{number}", "call": f"{call}, name='right {name}')", "input": {"shape": shape}}
        | ({"weights": {"shape": [4, shape[1], 3, 3]}} if op == "conv" else {})
        for name, (op, _) in summing.RIGHT.items()
        for number, (call, shape) in enumerate(RIGHT_CALLS[op].items())
    ]
    assert failing(tmp_path, entries) == (set(), set())


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=() if name in ("fft", "winograd_6", "divide_then_sum_sorted") else pytest.mark.accept)
        for name in summing.RIGHT
    ],
)
def test_right_kernels_that_round_otherwise_pass_verify(name):
    op, kernel = summing.RIGHT[name]
    pool, conv = (
        (lambda x, kernel, stride: summing.RIGHT[name][1](x, kernel, stride)),
        (lambda x, w, bias: kernel(x, w, bias)),
    )
    package.verify(conv if op == "conv" else pool, op=op).assert_ok()
