"""Named departures from the definition, and the other causes of a difference."""

from collections.abc import Iterable
from dataclasses import dataclass

from conformance.core.errors import suggestion
from conformance.core.operation import AVERAGES, MAXIMA, WINDOWED


@dataclass(frozen=True)
class Convention:
    ops: tuple[str, ...]
    sentence: str
    """What a framework that follows it does; reads on from the framework's name."""


# The order breaks ties between explanations, so new names go at the end.
CONVENTIONS = {
    "ceil_keeps_empty_window": Convention(WINDOWED, "keeps a last ceil window that starts beyond the input"),
    "ceil_divides_by_kernel": Convention(("avg_pool",), "counts the ceil overhang in an inclusive average"),
    "oversized_kernel_pools": Convention(WINDOWED, "gives an output for a window that does not fit"),
    "same_ignores_dilation": Convention(WINDOWED, "pads `same` for the undilated kernel"),
    "nan_ignored": Convention(MAXIMA, "skips NaN in a max"),
    "nan_first_only": Convention(MAXIMA, "keeps NaN in a max only from the window's first cell"),
    "nan_restarts_max": Convention(MAXIMA, "restarts the running maximum after a NaN"),
    "last_nan_index": Convention(MAXIMA, "gives the index of the last NaN, not the first"),
    "empty_average_is_nan": Convention(AVERAGES, "averages a window with no input cell to NaN"),
    "max_starts_finite": Convention(MAXIMA, "starts a max at the lowest finite number, not at -inf"),
    "max_pads_with_zero": Convention(("max_pool",), "lets padding take part in a max as 0"),
    "narrow_accumulator": Convention((*AVERAGES, "lp_pool"), "keeps sums in the input's dtype"),
    "crop_last": Convention(("pad",), "pads before it crops"),
    "lp_without_abs": Convention(("lp_pool",), "takes no absolute value in an Lp norm"),
    "lp_scales_to_kernel": Convention(("lp_pool",), "scales a clipped window's Lp sum to the full kernel"),
    "fill_through_double": Convention(("pad",), "rounds an integer fill value through float64"),
    "max_starts_at_float32_lowest": Convention(MAXIMA, "starts a float64 max at float32's lowest number"),
    "integer_max_starts_at_zero": Convention(MAXIMA, "starts an integer max at 0"),
    "padding_clears_nan": Convention(("max_pool",), "loses a NaN in a window that ends in padding"),
    "lp_nan_is_zero": Convention(("lp_pool",), "gives 0 for an Lp norm that is NaN"),
    "divisor_mirrors_begin_padding": Convention(
        ("avg_pool",), "counts the end padding of an inclusive average as if it were as wide as the begin padding"
    ),
    "divisor_rescales_average": Convention(
        ("avg_pool",), "multiplies the ordinary average by the kernel's cells over the given divisor"
    ),
    "same_pads_negatively": Convention(WINDOWED, "skips the first cells where `same` needs less than the whole input"),
    "same_rounds_up": Convention(WINDOWED, "lets `ceil_mode` add a window beyond the input to `same`"),
    "adjacent_empty_average_is_nan": Convention(
        ("avg_pool",), "averages a window with no input cell to NaN where it lies right beside the input"
    ),
}

OTHER_CAUSES = {
    "other_dtype": "returns another dtype",
    "accepts_invalid": "answers an invalid case",
    "invents_values": "returns numbers that are not in the input",
    "infers_other_shape": "declares another shape than it computes",
    "narrow_rounding": "sums in low precision: 16 bits for a 16-bit input, 32 for float64",
    "index_without_winner": "gives another index than -1 where no input cell wins a max",
    "some_maxima_start_finite": "starts a max at the lowest finite number in some windows only",
    "some_maxima_lose_nan": "loses NaN from a max in some windows only",
    "some_averages_skip_nan": "leaves NaN out of an average in some windows",
    "sum_overflows": "overflows while it sums a window",
}

MAY_BE_STRAY = frozenset({"index_without_winner", "as_if mode=constant"})
"""Causes that stray memory fits too: any index, or the zeros of a fresh page."""


def checked(names: Iterable[str]) -> frozenset[str]:
    for name in (names := frozenset([names] if isinstance(names, str) else names)):
        if name not in CONVENTIONS:
            raise ValueError(f'unknown convention "{name}".{suggestion(name, CONVENTIONS)}')
    return names


def sentence(causes: Iterable[str]) -> str:
    """The causes in plain words. A name from a later release stands for itself."""
    return "; ".join(map(_clause, causes)) or "differs in a way that no known cause explains"


def _clause(cause: str) -> str:
    if cause.startswith("as_if "):
        return f"behaves as if {cause.removeprefix('as_if ')}"
    return CONVENTIONS[cause].sentence if cause in CONVENTIONS else OTHER_CAUSES.get(cause, cause)
