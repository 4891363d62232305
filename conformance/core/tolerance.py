"""A tolerance that a case sets for itself."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tolerance:
    rtol: float = 0.0
    atol: float = 0.0
