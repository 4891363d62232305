"""An error as the user would have seen it, without our frames or a framework's."""

from __future__ import annotations

import traceback

from conformance.capture.inside.places import Places

_LONGEST = 1500


class Refused(Exception):
    """Our own words on what is wrong with a model or its input. They need no traceback."""


def told(error: BaseException, places: Places) -> str:
    if isinstance(error, Refused):
        return str(error)
    # Exporters wrap the error that matters in pages of advice.
    chain = [error]
    while chain[-1].__cause__ and chain[-1].__cause__ not in chain:
        chain.append(chain[-1].__cause__)
    frames = [
        (frame, line)
        for one in chain
        for frame, line in traceback.walk_tb(one.__traceback__)
        if places.innermost(frame) is frame and not frame.f_code.co_filename.startswith("<")
    ]
    lines = traceback.StackSummary.extract(iter(dict.fromkeys(frames))).format()
    words = "".join(traceback.format_exception_only(type(chain[-1]), chain[-1])).strip()[:_LONGEST]
    return "".join(["Traceback (most recent call last):\n", *lines, words]) if lines else words
