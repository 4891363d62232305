"""One thing that sets a target's call apart from the source's, and what becomes of someone who overlooks it."""

from dataclasses import dataclass
from typing import Literal

from conformance.core.problem import Output
from conformance.guides.comparison import ApiPair, CallComparison
from conformance.guides.runs import Failure
from conformance.programs.program import Program

Harm = Literal["silent", "error", "none"]
"""What becomes of someone who does not know: other numbers, an error, or nothing that could be missed."""

LAYOUT = "the layout"
WEIGHTS = "the order of the weights"


@dataclass(frozen=True, kw_only=True)
class Reason:
    topic: str
    """The same wherever the difference shows."""
    kind: str = ""
    """The same on every page that has the difference, where the topic names the API or the sizes."""
    title: str = ""
    """Heads its example, where the topic is too long for that."""
    sentence: str
    extends: str = ""
    """The sentence of a plainer reason, which this one's takes the place of."""
    trap: str = ""
    """What happens to someone who overlooks it, where the sentence does not say."""
    names: tuple[str, ...]
    """The neutral parameters whose row of the table it belongs in."""
    harm: Harm
    cure: str = ""
    """Such as "add `exclusive=False`". Empty where it takes more than an argument."""
    beside: str = ""
    """The argument with which the cure goes, if only with one."""
    when: str = ""
    """Reads on from "The same arguments give other numbers"."""
    mistake: Program | None = None
    """What one would write without knowing."""
    can_be_shown: bool = True
    """Whether an example can show it. The examples are kept small by having no bias."""
    is_of_a_default: bool = False
    is_lure: bool = False
    """The mistake is what people reach for after the error, and it gives other numbers."""

    @property
    def on_any_page(self) -> str:
        return self.kind or self.topic

    @property
    def is_silent(self) -> bool:
        return self.harm == "silent" or self.is_lure


def harm_in(answer: Output | Failure) -> Harm:
    return "silent" if isinstance(answer, Output) or answer.is_silent else "error"


def harm_of(pair: ApiPair, mistake: Program, comparison: CallComparison) -> Harm:
    """What running it does. Where the call of the same meaning fails too, a mistake has to do something else."""
    failing = [case for case in comparison.cases if not pair.agrees(mistake, case)]
    if (literal := comparison.literal) and mistake is not literal and comparison.failing:
        failing = [case for case in failing if not pair.gives_the_same(mistake, literal, case)]
    return harm_in(pair.target.runs.answer(mistake, failing[0])) if failing else "none"
