"""TVM's layout strings, which Relax and TOPI share."""

from conformance.adapters import Choice
from conformance.frameworks.spellings import FIRST, LAST


def layout(rank: int) -> Choice:
    axes = "DHW"[-rank:]
    return Choice.of("layout", {f"NC{axes}": FIRST, f"N{axes}C": LAST}, default=f"NC{axes}")
