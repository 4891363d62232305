"""A page's first sentence: what goes wrong, and what to do."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from conformance.guides import wording
from conformance.guides.advice import Ported, refused
from conformance.guides.comparison import ApiPair
from conformance.guides.parameter_table import why_by_name
from conformance.guides.pitfalls import LAYOUT, WEIGHTS, Reason
from conformance.report import text

_MOST_CURES = 3
_LONGEST_REMEDY = 115
_HARMS = ("silent", "error", "none")


class Verdict(NamedTuple):
    summary: str
    trouble: str
    remedy: str
    remedy_is_a_port: bool = False


def cure(reason: Reason, row: Ported) -> str:
    """Empty where it takes more than an argument."""
    return reason.cure if row.is_one_call or reason.topic in (LAYOUT, WEIGHTS) else ""


def verdict(pair: ApiPair, ported: Sequence[Ported], shown_in: Mapping[object, int]) -> Verdict:
    found = [(one, row) for row in ported for one in row.news]
    found.sort(key=lambda entry: (_HARMS.index(entry[0].harm), not entry[0].is_lure, not entry[0].can_be_shown))
    cures = _merged([reason for reason, row in found if cure(reason, row)])
    if first := next(iter(why_by_name(pair.source.side, pair.target.side, refused(ported))), None):
        later = " and later arguments" if pair.source.side.signature[-1].name != first else ""
        cures.append(f"pass `{first}`{later} by name")
    remedy = text.capitalised(_first_of(cures, _MOST_CURES))
    if not found or found[0][0].harm == "none":
        if any(row.failure for row in ported):
            return Verdict(
                "Some calls could not be verified: see below the table.", "Unverified for some calls", remedy
            )
        opening = f"The two give the same numbers. {remedy}." if cures else "The same arguments give the same numbers."
        return Verdict(opening, "", remedy)
    worst, row = found[0]
    if worst.harm == "silent":
        trouble = f"other numbers {worst.when}".rstrip()
        opening = f"The same arguments give {trouble}."
    else:
        trouble = f"an error {worst.when}".rstrip()
        opening = f"The same arguments give {trouble}." if cure(worst, row) else text.capitalised(worst.sentence) + "."
    if cure(worst, row):
        lures = ((one, shown_in.get(row)) for one, row in found if one.is_lure and one.when)
        more = next((f" For a call {one.when}, see example {number}." for one, number in lures if number), "")
        return Verdict(f"{opening} {remedy}.{more}", text.capitalised(trouble), remedy)
    way_out = f"Example {shown_in[row]} shows what to write" if row in shown_in else "The table says what to write"
    rest = f". Also, {_first_of(cures, 2)}" if cures else ""
    way_out = f"{way_out if row.program else 'No port was found'}{rest}"
    return Verdict(f"{opening} {way_out}.", text.capitalised(trouble), way_out, remedy_is_a_port=bool(row.program))


def _first_of(cures: Sequence[str], most: int) -> str:
    """It says so where there are more: someone who does just these things must not think that they are done."""
    shown = list(cures[:most])
    while len(shown) > 1 and len(wording.series(shown)) > _LONGEST_REMEDY:
        shown.pop()
    return wording.series(shown if len(shown) == len(cures) else [*shown, "more"])


def _merged(reasons: Sequence[Reason]) -> list[str]:
    """Each cure once, with all the arguments that call for it."""
    besides: dict[str, list[str]] = {}
    for reason in reasons:
        besides.setdefault(reason.cure, []).append(reason.beside)
    return [
        f"{words} with {wording.either([f'`{name}`' for name in names])}" if all(names) else words
        for words, names in besides.items()
    ]
