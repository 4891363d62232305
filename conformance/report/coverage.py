"""What a run does not speak for: cases that were not compared, APIs without kernels, and layers that were left out."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

from conformance.report import text
from conformance.results.records import Result
from conformance.results.store import Results

_NAMED_CASES = 5


def remarks(results: Results) -> list[str]:
    """What could not be tried, said once."""
    return [*inexpressible(results), *without_kernels(results).values(), *of_a_model(results)]


def caveat(uncompared_cases: int, left_out: Sequence[str]) -> str:
    """Such as ", but 1 case could not be compared", to follow an all-clear. Empty where that holds for everything."""
    parts = [f"{text.counted(uncompared_cases, 'case')} could not be compared"] if uncompared_cases else []
    parts += ["some of the model's layers are left out"] if left_out else []
    return f", but {text.listed(parts)}" if parts else ""


def uncompared(results: Results) -> dict[str, list[str]]:
    """By id, the valid cases that are `unsupported` on every API of a target, each with the targets where they are."""
    valid = results.comparable_cases
    called = {(result.case, result.target) for result in results.results if result.verdict != "unsupported"}
    found: dict[str, list[str]] = defaultdict(list)
    for case, target in dict.fromkeys((result.case, result.target) for result in results.results):
        if case in valid and (case, target) not in called:
            found[case].append(target)
    return dict(found)


def without_calls(results: Results) -> str:
    """Names the `uncompared` cases, apart from the `inexpressible` ones."""
    lacking = ((case, targets) for case, targets in uncompared(results).items() if not results.cases[case].unsupported)
    places = [f"{text.line(case, 60)} ({text.listed(targets, 2)})" for case, targets in lacking]
    return f"Not compared, as the target has no call for it: {text.listed(places, 3)}." if places else ""


def left_out_lines(sentences: Sequence[str]) -> list[str]:
    return [f"Left out: {sentence}" for sentence in sentences]


def of_a_model(results: Results) -> list[str]:
    """What a verdict on a model's layers does and does not speak for. Nothing for cases that come from no model."""
    cases = [case for case in results.cases.values() if case.origin and not case.is_gradient]
    if not cases:
        return left_out_lines(results.left_out)
    skipped = uncompared(results)
    covered = [case for case in cases if case.id not in skipped]
    chains = sum(bool(case.calls) for case in covered)
    what = text.counted(len(covered) - chains, "layer") + (f" and {text.counted(chains, 'chain')}" if chains else "")
    routed = [one for one in results.results if one.target in results.targets and results.targets[one.target].sizes]
    opened = sum(bool(result.other_sizes) for result in routed)
    exports = f", and {opened:,} of {text.counted(len(routed), 'export')} at other sizes too" if routed else ""
    gaps = ["what is left out"] if results.left_out else []
    gaps += [f"{len(cases) - len(covered):,} that could not be compared"] if len(covered) < len(cases) else []
    said = [
        f"Covered: {what}, on generated numbers at the recorded sizes{exports}.",
        f"Not covered: {text.listed(gaps)}." if gaps else "",
        "To test the model itself: conformance compare",
    ]
    return [*left_out_lines(results.left_out), " ".join(filter(None, said))]


def inexpressible(results: Results) -> list[str]:
    """The cases that are calls which no operator expresses."""
    cases = [case for case in results.cases.values() if case.unsupported]
    said = [f"Not compared: {case.id}: {case.unsupported}" for case in cases[:_NAMED_CASES]]
    if rest := cases[_NAMED_CASES:]:
        said.append(f"Not compared either: {text.listed((case.id for case in rest), 4)}")
    return said


def without_kernels(results: Results) -> dict[str, str]:
    """A sentence for each target that has such APIs."""
    lacking: dict[str, list[Result]] = defaultdict(list)
    for result in (result for result in results.results if result.lacks_kernel):
        lacking[result.target].append(result)
    sentences = {}
    for name, members in lacking.items():
        apis = sorted({result.api for result in members})
        parts = zip(*(api.split(".")[:-1] for api in apis), strict=False)
        family = ".".join(names[0] for names in takewhile(lambda names: len(set(names)) == 1, parts))
        which = f"{len(apis)} APIs in {family}" if len(apis) > 2 and "." in family else text.listed(apis, 3)
        device = results.targets[name].device if name in results.targets else "this device"
        calls = text.counted(len(members), "call")
        sentences[name] = (
            f"{name} has no kernel on {device} for {calls} to {which}. They count as neither passes nor refusals."
        )
    return sentences
