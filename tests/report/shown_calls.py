"""Whether the script under a call on a page prints the answer that stands beside the call."""

import re
import signal
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from playwright.sync_api import sync_playwright
from report.browsing import offline_browser
from sweep.confirming import outcome_of

_READING = """() => [...document.querySelectorAll("[data-script]")].map((dd) => {
  const source = (one) => one?.querySelector(".long .script pre")?.textContent;
  const isAdvice = dd.matches(".below");
  const beside = dd.closest(".evidence") ? dd.nextElementSibling?.nextElementSibling : dd.querySelector(".gives");
  return [source(dd), beside?.textContent ?? "", isAdvice ? source(dd.parentElement.children[3]) ?? "" : ""];
})"""
_UNSTABLE = ("gave different answers", "but also raises", "changes with what unused memory holds")
_NUMBER = r"-?(?:[\d.]+(?:e[-+]?\d+)?|nan|inf)"
_NUMBERS = rf"{_NUMBER}(?: {_NUMBER})*"
_ANSWER = re.compile(
    rf"(?:gradient of the \w+: )?(?:(?:index )?(?P<cell>{_NUMBER}) at \[[\d, ]*\]"
    r"|(?:(?P<dtype>b?float\d+|u?int\d+)|shape)? ?(?:\[(?P<shape>[\d, ]*)\])?(?:: )?"
    rf"(?P<values>{_NUMBERS})?(?:[,;] indices (?P<indices>{_NUMBERS}))?)"
)


class ShownCall(NamedTuple):
    script: str
    words: str
    """What the page says that it gives."""
    original: str
    """For a call that the page advises: the script of the call that it stands in for."""


def shown_calls(page):
    """As a browser puts them together."""
    with sync_playwright() as playwright:
        tab = offline_browser(playwright).new_page()
        tab.goto(page.as_uri())
        tab.get_by_role("search").wait_for()
        return list(dict.fromkeys(ShownCall(*one) for one in tab.evaluate(_READING)))


def untrue(calls, scratch):
    """Each call whose script, alone in a new process, does not bear the page out, with what the script did."""

    def run(number, script):
        (scratch / str(number)).mkdir()
        return outcome_of(script, scratch / str(number))

    scripts = list(dict.fromkeys(script for call in calls for script in (call.script, call.original) if script))
    with ThreadPoolExecutor(2) as pool:
        outcomes = dict(zip(scripts, pool.map(run, range(len(scripts)), scripts), strict=True))
    return [(call, outcomes[call.script]) for call in calls if not is_true(call, outcomes)]


def is_true(call, outcomes):
    outcome = outcomes[call.script]
    if any(words in call.words for words in _UNSTABLE):
        # The page says that its numbers do not repeat. The script must make the call four times, errors or not.
        return len(outcome["printed"]) == 4
    if call.original:
        return _answers_alike(outcome, outcomes[call.original])
    if not call.words:
        return bool(outcome["printed"]) and not outcome["error"]
    if outcome["error"]:
        # The page may put its own words in place of the error's type, and leaves out TensorFlow's node.
        shown_type = re.match(r"(\w+: )?", call.words)[0]
        message = _letters(call.words.split(": ", 1)[-1])[:25]
        return outcome["error"].startswith(shown_type) and message in _letters(outcome["error"])
    if outcome["status"]:
        return f"{signal.Signals(-outcome['status']).name}" in call.words
    return _is_printed(_ANSWER.match(call.words), outcome["printed"]) and _is_declared(call.words, outcome["printed"])


def _letters(message):
    return "".join(re.findall("[a-zA-Z]", message)) or "no words"


def _answer_in(printed):
    """Its dtype, shape, values and any indices."""
    return next((parts for parts in printed if isinstance(parts[1], list) and not parts[0].endswith(":")), None)


def _is_printed(shown, printed):
    if not shown[0].strip() or not (answer := _answer_in(printed)):
        return False
    dtype, shape, values, *indices = answer
    cells = [parts[1] for parts in printed if parts[0].startswith("at [")]
    numbers = {"cell": cells, "values": values, "indices": indices}
    return (
        (shown["dtype"] is None or re.search(rf"(?<![a-z]){shown['dtype']}", dtype.lower()))
        and (shown["shape"] is None or shown["shape"] == ", ".join(map(str, shape)))
        and all(_is_rounded(shown[name].split(), got) for name, got in numbers.items() if shown[name])
    )


def _is_rounded(shown, numbers):
    """The page writes at least four digits."""
    shown, numbers = np.array(shown, "float64"), np.array(numbers, "float64").ravel()
    return shown.shape == numbers.shape and np.allclose(shown, numbers, rtol=5e-4, atol=0, equal_nan=True)


def _is_declared(words, printed):
    shown = re.search(r"it declares the shape (\[.*?\])", words)
    declared = [str(parts[1]).replace("None", "?") for parts in printed if parts[0] == "declared"]
    return not shown or declared == [shown[1]]


def _answers_alike(outcome, original):
    answers = [_answer_in(one["printed"]) for one in (outcome, original)]
    if None in answers or answers[0][1] != answers[1][1]:
        return False
    ours, theirs = (np.array(answer[2], "float64") for answer in answers)
    largest = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
    return np.allclose(ours, theirs, rtol=0, atol=1e-5 * largest, equal_nan=True) and answers[0][3:] == answers[1][3:]
