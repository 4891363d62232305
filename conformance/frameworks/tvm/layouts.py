"""TVM's layout strings, which Relax and TOPI share."""

import re
from collections.abc import Mapping
from typing import Any

from conformance.adapters import Choice
from conformance.frameworks.beyond import Beyond
from conformance.frameworks.spellings import FIRST, LAST


def layout(rank: int) -> Choice:
    axes = "DHW"[-rank:]
    return Choice.of("layout", {f"NC{axes}": FIRST, f"N{axes}C": LAST}, default=f"NC{axes}")


def other_layout(rank: int) -> Beyond:
    """The rule for layouts beyond our two: TVM takes the axes in any order, and split ones as in NCHW16c."""
    usual = list(layout(rank).options)

    def rule(arguments: Mapping[str, Any], shape: tuple[int, ...], dtype: str) -> str | None:
        given = arguments["layout"]
        if not isinstance(given, str) or given in usual:
            return None
        whole_axes, splits = re.subn(r"[1-9][0-9]*[nc]", "", given)
        is_valid = sorted(whole_axes) == sorted(usual[0]) and len(whole_axes) + splits == len(shape)
        return f"layout={given!r}" if is_valid else None

    return rule
