"""The ways in which frameworks' gradients of a maximum leave the definition."""

from dataclasses import replace

from conformance.core.convention import Convention, Witness


def _tie_rule(rule: str, sentence: str, word: str, departed: list[float]) -> Convention:
    return Convention(
        f"ties_{rule}",
        sentence,
        of="gradient",
        applies=lambda pool, problem: True,
        kernel=lambda task: replace(task, ties=rule),
        overrides=tuple(f"ties_{other}" for other in _RULES[_RULES.index(rule) + 1 :]),
        witness=Witness(
            "max_pool", {"kernel": 3}, [5, 1, 5], operands={"dy": [2]}, defined=[2, 0, 0], departed=departed
        ),
        topic=("Gradient of tied maxima", "to the first", word),
    )


_RULES = ("split", "all", "last")
TIE_RULES = (
    _tie_rule("split", "splits the gradient evenly among tied maxima", "split evenly", [1, 0, 1]),
    _tie_rule("all", "gives the whole gradient to each of tied maxima", "whole to each", [2, 0, 2]),
    _tie_rule("last", "gives the gradient to the last of tied maxima", "to the last", [0, 0, 2]),
)
