"""Paddle's names for layouts."""

from conformance.adapters import Choice
from conformance.frameworks.spellings import FORMAT_LAYOUTS

FORMATS = {1: ("NCL", "NLC"), 2: ("NCHW", "NHWC"), 3: ("NCDHW", "NDHWC")}


def data_format(rank: int, *, any_case: bool = False) -> Choice:
    options = {name: FORMAT_LAYOUTS[name] for name in FORMATS[rank]}
    return Choice.of("layout", options, default=FORMATS[rank][0], any_case=any_case)
