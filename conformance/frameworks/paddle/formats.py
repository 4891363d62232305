"""Paddle's names for layouts, and the padding that its pools and convolutions share."""

from conformance.adapters import Choice, Spelling, Widths
from conformance.frameworks.spellings import FORMAT_LAYOUTS

FORMATS = {1: ("NCL", "NLC"), 2: ("NCHW", "NHWC"), 3: ("NCDHW", "NDHWC")}
PADDING = Widths(
    "padding",
    [Spelling("int"), Spelling("symmetric"), Spelling("flat"), Spelling("pairs", "all")],
    words={"VALID": "valid", "SAME": "same"},
    any_case=True,
    container=list,
    default=0,
)


def data_format(rank: int, *, any_case: bool = False) -> Choice:
    options = {name: FORMAT_LAYOUTS[name] for name in FORMATS[rank]}
    return Choice.of("layout", options, default=FORMATS[rank][0], any_case=any_case)
