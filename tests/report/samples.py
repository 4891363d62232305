"""Small runs, written out by hand, for the reader and the renderers."""

from functools import partial

from msgspec.structs import replace

from conformance.results.changes import Change, Evidence, WrongCell
from conformance.results.records import (
    CaseRecord,
    End,
    Example,
    Finding,
    MappingRecord,
    Result,
    Row,
    RunRecord,
    TargetRecord,
    Tensor,
    Window,
)

HOSTILE = '</script><img src=x onerror="window.hit=1"> a|b `c` **d** [red]e[/red] [f](g) \x1b[31m 池化 &amp; ]]>'
SHOWN = HOSTILE.replace("\x1b", "\\x1b")
SCRIPT = 'import beta\n\nif 1 < 2 and "</pre>":\n    print(beta.avg_pool([1, 2, 3]))\n'


def target(name, version="1.0"):
    return TargetRecord(name, name, version, "cpu", "eager", "2.0", "x86-64")


def case(name, op="max_pool", *, params=None, dtype="float32", fill="random", **more):
    given = {"shape": [1, 1, 3], "dtype": dtype, "layout": "channels_first", "fill": fill}
    return CaseRecord(name, op, params or {"kernel": [2]}, given, f"digest-{name}", **more)


def result(case, target, verdict="match", causes=(), *, api="pool", via="direct", **more):
    return Result(case, target, f"{target}.{api}", f"{target}.{api}(x)", via, verdict, list(causes), **more)


def tensor(*values, shape=None):
    return Tensor(shape or [1, 1, len(values)], "float32", list(values))


def overhang():
    """[1, 2, 3] averaged in twos with ceil_mode: the last window holds only the 3."""
    return Example(
        case("edge", "avg_pool", tags=["ceil"]),
        "beta.avg_pool(x)",
        tensor(1.0, 2.0, 3.0),
        SCRIPT,
        expected=tensor(1.5, 3.0),
        actual=tensor(1.5, 1.5),
        wrong=[1],
        window=Window([0, 0, 1], [[0, 0]] * 3, [[0], [0], [2, 3]], divisor=1),
    )


def finding(example=None):
    causes = ["ceil_divides_by_kernel"]
    made = Finding("f-edge", "beta", "avg_pool", "differs", causes, ["beta.avg_pool"], 1, ["edge"], ordinary=True)
    return replace(made, example=example or overhang())


def run():
    """alpha skips NaN and refuses int8; beta divides wrongly. Listed with the least important first."""
    return [
        RunRecord(1, "0.1.0", targets=["alpha", "beta"]),
        target("alpha"),
        target("beta", "2.5"),
        case("bytes", dtype="int8", tags=["dtypes"]),
        case("nan", fill="specials"),
        case("argmax", params={"kernel": [2], "indices": "image"}),
        overhang().case,
        result("bytes", "alpha", "rejected", reason="no int8 kernel"),
        result("bytes", "beta", via="recipe", api="recipe:cast"),
        result("nan", "alpha", "differs", ["nan_ignored"]),
        result("nan", "beta", exercises=["nan_ignored", "nan_first_only"]),
        result("argmax", "alpha"),
        result("argmax", "beta", "unsupported", reason="has no indices"),
        result("edge", "alpha", exercises=["ceil_divides_by_kernel"], output=tensor(1.5, 3.0)),
        result("edge", "beta", "differs", ["ceil_divides_by_kernel"], api="avg_pool", output=tensor(1.5, 1.5)),
        finding(),
        MappingRecord(
            "alpha.pool", "beta.pool", [Row(["ksize"], ["kernel"], {}, ["renamed"], "Same function")], ["A", "B"]
        ),
        End(8),
    ]


def port():
    """From alpha to beta: beta needs an argument for `inception`, shares a departure in `norm`, and refuses `wide`."""
    padded = {"kernel": [3], "stride": [1], "padding": [[1, 1]], "count_include_pad": True}
    wrong = Evidence(1, [WrongCell([0, 0, 1], 3.0, 1.5)])
    alpha, beta = (partial(result, target=name, states=[]) for name in ("alpha", "beta"))
    needs = {"states": ["count_include_pad"], "needs": {"count_include_pad": "exclusive=False"}}
    return [
        RunRecord(1, "0.1.0", targets=["alpha", "beta"]),
        target("alpha"),
        target("beta"),
        overhang().case,
        case("inception", "avg_pool", params=padded),
        case("norm", "lp_pool"),
        case("wide"),
        alpha("edge", output=tensor(1.5, 3.0)),
        beta("edge", verdict="differs", causes=["ceil_divides_by_kernel"], output=tensor(1.5, 1.5), evidence=wrong),
        beta("edge", api="other", output=tensor(1.5, 3.0)),
        alpha("inception", output=tensor(1.0, 2.0, 1.0)),
        replace(beta("inception", output=tensor(1.0, 2.0, 1.0), **needs), call="beta.pool(x, exclusive=False)"),
        *(side("norm", verdict="differs", causes=["lp_without_abs"], output=tensor(3.0)) for side in (alpha, beta)),
        alpha("wide", output=tensor(1.0)),
        beta("wide", verdict="rejected", reason="too wide"),
        End(9),
    ]


def upgrade():
    summary = "now counts the ceil overhang in an inclusive average"
    regressed = Change("regressed", "beta", summary, True, "edge", "beta.avg_pool", ["ceil_divides_by_kernel"])
    return [
        replace(run()[0], command="check"),
        *run()[1:-1],
        Change("noted", "alpha", "gains an optional parameter", False, api="alpha.pool"),
        replace(regressed, old="[1.5, 3]", new="[1.5, 1.5]", reference="[1.5, 3.0]"),
        End(8),
    ]


LONG_ERROR = f"ValueError: {'a long way round, ' * 30}\nand at last the reason"


def large_upgrade():
    """Eleven cases raise one error and a twelfth another. A model's layer is fixed, and two shapes change."""

    def raising(name, error):
        sides = {"old": "[1]", "new": f"raises: {error.splitlines()[0]}", "error": error}
        return Change("regressed", "beta", "now raises", True, name, "beta.pool", **sides)

    def misshapen(name, count):
        words = f"now gives {count} outputs where there should be 1"
        return Change("changed", "beta", words, True, name, "beta.pool", topic="now gives a wrong shape")

    names = [f"case{number}" for number in range(11)]
    return [
        *upgrade()[:-3],
        *map(case, names),
        case("stem", origin=["net.py:3"]),
        Change("noted", "beta", "the version was 2.4, and is now 2.5", False, old="2.4", new="2.5", setting="version"),
        Change("noted", "beta", "the opset was 20, and is now 28", False, old="20", new="28", setting="opset"),
        raising("bytes", "TypeError: no int8 kernel"),
        *(raising(name, LONG_ERROR) for name in names),
        misshapen("edge", 2),
        misshapen("argmax", 3),
        Change("fixed", "beta", "no longer raises", True, "stem", "beta.pool"),
        End(8),
    ]


def hostile_port():
    """`port`, with every name, call and error of either side `HOSTILE`."""
    names = {"alpha": f"a{HOSTILE}", "beta": f"b{HOSTILE}"}

    def spoilt(record):
        if isinstance(record, Result):
            needs = dict.fromkeys(record.needs, HOSTILE)
            said = {"call": HOSTILE, "reason": HOSTILE, "contradicts": HOSTILE, "needs": needs}
            return replace(record, target=names[record.target], case=record.case + HOSTILE, **said)
        if isinstance(record, CaseRecord):
            return replace(record, id=record.id + HOSTILE)
        if isinstance(record, RunRecord):
            return replace(record, targets=list(names.values()), against=names["alpha"])
        return target(names[record.name]) if isinstance(record, TargetRecord) else record

    return list(map(spoilt, port()))


def hostile(command="run"):
    """Every piece of text that a user or a framework controls is `HOSTILE`."""
    bad = case(HOSTILE, tags=[HOSTILE], note=HOSTILE)
    example = replace(overhang(), case=bad, call=HOSTILE, reason=HOSTILE, script=f"```\n{HOSTILE}")
    return [
        RunRecord(1, HOSTILE, HOSTILE, command, [HOSTILE]),
        TargetRecord(*[HOSTILE] * 8, faults=[HOSTILE]),
        bad,
        Result(HOSTILE, HOSTILE, HOSTILE, HOSTILE, "direct", "differs", [HOSTILE], reason=HOSTILE),
        Result(HOSTILE, HOSTILE, "", HOSTILE, "direct", "match", [], exercises=["nan_ignored"]),
        Finding(
            HOSTILE, HOSTILE, bad.op, "differs", [HOSTILE], [HOSTILE], 1, [HOSTILE], "direct", HOSTILE, True, example
        ),
        MappingRecord(HOSTILE, HOSTILE, [Row([HOSTILE], [HOSTILE], {}, [], HOSTILE)], [HOSTILE, HOSTILE]),
        *[Change("changed", HOSTILE, HOSTILE, True, HOSTILE, HOSTILE, [], *[HOSTILE] * 4)] * (command == "check"),
        End(2),
    ]
