"""Declares `fakelib`. With this folder on PYTHONPATH it is the framework `fake`, and a mode names a fault."""

from conformance.adapters import Api, Dialect, Flag, Framework, Input, PerAxis, Spelling, Widths

FAULTS = (
    *("none", "no_start", "dies_at_start", "refuses_all", "crash", "killed", "exit", "hang", "flood", "litter"),
    *("error", "broken", "doomed", "lenient", "keeps_window", "ignores_ceil", "garbage", "varies"),
    *("varies_by_process", "zero_first", "widens", "divides_first", "divisor_off_by_one"),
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
