"""TVM's layout strings, which Relax and TOPI share."""

from conformance.adapters import Choice
from conformance.core.operation import FIRST, LAST


def layout(rank: int) -> Choice:
    axes = "DHW"[-rank:]
    return Choice.of("layout", {f"NC{axes}": FIRST, f"N{axes}C": LAST}, default=f"NC{axes}")
