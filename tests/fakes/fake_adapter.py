"""Declares `fakelib`. With this folder on PYTHONPATH it is the framework `fake`, and a mode names a fault."""

from conformance.adapters import (
    Api,
    Choice,
    Dialect,
    Flag,
    Framework,
    Input,
    NotInvolved,
    Number,
    PerAxis,
    Spelling,
    Widths,
)

FAULTS = (
    *("none", "no_start", "dies_at_start", "refuses_all", "crash", "killed", "exit", "hang", "flood", "litter"),
    *("error", "broken", "doomed", "lenient", "keeps_window", "ignores_ceil", "garbage", "varies"),
    *("varies_by_process", "zero_first", "widens", "divides_first", "divisor_off_by_one"),
    *("overwrites", "reads_beside", "uninitialised", "stale_cache", "through_float16", "negated_float16"),
    "uninitialised_and_beside",
)
PARAMETERS = {
    "x": Input(),
    "kernel": PerAxis("kernel", forms=("int",)),
    "stride": PerAxis("stride", forms=("int",)),
    "padding": Widths("padding", [Spelling("int")], default=0),
    "ceil_mode": Flag("ceil_mode", default=False),
}


def dialect(options):
    return Dialect("import fakelib", environment={} if options.mode == "none" else {"FAKE_FAULT": options.mode})


FRAMEWORK = Framework(
    "fake",
    [Api(f"fakelib.{op}1d", op, PARAMETERS, spatial=1) for op in ("max_pool", "avg_pool")],
    dialect,
    module="fakelib",
    modes=FAULTS,
)

WINDOW = {
    "x": Input(),
    "kernel": PerAxis("kernel", forms=("spatial",)),
    "stride": PerAxis("stride", forms=("spatial",)),
    "dilation": PerAxis("dilation", default=1),
    "padding": Widths("padding", [Spelling("int"), Spelling("pairs")], default=0),
    "ceil_mode": Flag("ceil_mode", default=False),
}
PAD = {
    "x": Input(),
    "pads": Widths("pads", [Spelling("pairs", "all")]),
    "mode": Choice.of(
        "mode", {mode: mode for mode in ("constant", "reflect", "symmetric", "edge", "wrap")}, default="constant"
    ),
    "value": Number("value", default=0),
}
SUBTLE = Framework(
    "subtle",
    [
        Api("subtlelib.max_pool", "max_pool", WINDOW, spatial=1),
        Api(
            "subtlelib.avg_pool",
            "avg_pool",
            WINDOW | {"divisor": Number("divisor", default=None, unset=(None,))},
            spatial=1,
        ),
        Api("subtlelib.pad", "pad", PAD, ranks=(1, 3)),
    ],
    lambda options: Dialect(
        "import ml_dtypes\nimport subtlelib",
        environment={"SUBTLE": "1"} if options.mode == "planted" else {},
        to_bfloat16="{x}.astype(ml_dtypes.bfloat16)",
    ),
    module="subtlelib",
    modes=("correct", "planted"),
)

MUTANT = Framework(
    "mutant",
    [Api(f"mutantlib.{op}2d", op, PARAMETERS | {"name": NotInvolved()}, spatial=2) for op in ("max_pool", "avg_pool")],
    lambda options: Dialect("import ml_dtypes\nimport mutantlib", to_bfloat16="{x}.astype(ml_dtypes.bfloat16)"),
    module="mutantlib",
)

BY_KEYWORD = {
    "x": Input(),
    "kernel": PerAxis("kernel", forms=("spatial",), keyword_only=True),
    "stride": PerAxis("stride", keyword_only=True),
    "ceil_mode": Flag("ceil_mode", default=False, keyword_only=True),
}
SIBLING = Framework(
    "sibling",
    [
        *(
            Api(f"siblinglib.{name}", "max_pool", BY_KEYWORD, spatial=1)
            for name in ("doubles", "doubles_too", "triples", "misreads_a_number")
        ),
        Api("siblinglib.pad", "pad", PAD, ranks=(1,)),
    ],
    lambda options: Dialect("import siblinglib"),
    module="siblinglib",
)
