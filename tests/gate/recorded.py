"""Runs written out by hand, for the gate's tests."""

from conformance.gate.baseline import baseline_of
from conformance.results import records
from conformance.results.changes import REVISION, Evidence, WrongCell
from conformance.results.store import Results

API = "fw.pool"


def result(verdict="match", *, case="a", api=API, causes=(), values=None, shape=None, dtype="float32", **more):
    output = None if values is None and shape is None else records.Tensor(shape or [len(values)], dtype, values)
    return records.Result(case, more.pop("target", "fw"), api, "", "direct", verdict, list(causes), output, **more)


def wrong_max(last=9.0, digest="d1", **more):
    """Where the reference gives [1, 3]."""
    evidence = Evidence(1, [WrongCell([1], 3.0, last)], digest)
    return result("differs", values=[1.0, last], evidence=evidence, **more)


def wrong_average(first=2.0, total=100.0, count=5, **more):
    """A large answer, whose cells may be off by 1e-6 and whose sum by 0.01."""
    evidence = Evidence(count, [WrongCell([0, 0], 3.0, first, 1e-6)], sums=[total, 0.01])
    return result("differs", shape=[100, 100], evidence=evidence, **more)


def wrong_declaration(inferred=(3,)):
    evidence = Evidence(0, inferred_shape=list(inferred))
    return result("differs", values=[1.0, 3.0], causes=["infers_other_shape"], evidence=evidence)


def wrong_shape(values):
    return result("differs", values=values, evidence=Evidence(0, digest=str(values), expected_shape=[2]))


def overwrites():
    return result("differs", values=[1.0, 3.0], causes=["modifies_input"], evidence=Evidence(0))


def run(*results, apis=(API,), parameters=(), digest="0", revision=REVISION, **target):
    facts = {"version": "1.0", "device": "cpu", "mode": "eager", "numpy": "2", "cpu": "A"} | target
    return Results(
        [
            records.RunRecord(1, "0", revision=revision),
            records.TargetRecord("fw", "fw", **facts),
            *(records.Signature("fw", api, list(parameters)) for api in apis),
            *(records.CaseRecord(one.case, "max_pool", {}, {}, digest) for one in results),
            *results,
            records.End(),
        ]
    )


def baseline(*results, **settings):
    return baseline_of(run(*results, **settings))
