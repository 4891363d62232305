"""Keeping a target at its baseline's opset.

Left alone, ONNX Runtime runs at the newest opset that it has. An upgrade would then change the opset too, which the
user's models do not, and the gate would report what follows from our choice.
"""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from conformance.gate.baseline import Baseline
from conformance.results.changes import KeptOpset
from conformance.workers.targets import Target, parse_target


def at_baseline_opsets(targets: Sequence[Target], baseline: Baseline | None) -> list[Target]:
    """Each target that names no opset gets the baseline's, in the way that it had it then."""
    return [_at_baseline_opset(target, baseline) for target in targets] if baseline else list(targets)


def _at_baseline_opset(target: Target, baseline: Baseline) -> Target:
    recorded = baseline.targets.get(target.name)
    if recorded is None or recorded.opset is None or target.options.opset:
        return target
    if recorded.opset_was_named and (target.framework.has_opset or (target.route and target.route.runtime)):
        return replace(target, options=replace(target.options, opset=recorded.opset))
    # An exporter's choice is none of ours: the user's own exports follow it.
    if target.framework.has_opset and not target.exporter:
        return replace(target, options=replace(target.options, default_opset=recorded.opset))
    return target


def with_named_opsets(baseline: Baseline, targets: Sequence[Target]) -> Baseline:
    """Marks the targets that name their opset."""
    named = {target.name for target in targets if target.options.opset}
    marked = {
        name: msgspec.structs.replace(recorded, opset_was_named=name in named)
        for name, recorded in baseline.targets.items()
    }
    return msgspec.structs.replace(baseline, targets=marked)


def kept_opsets(chosen: Sequence[Target], baseline: Baseline, spellings: Sequence[str]) -> dict[str, KeptOpset]:
    """By name, the targets that take their opset from the baseline. `spellings` are the user's own for them."""
    own = {parse_target(spelling).name: spelling for spelling in spellings}
    return {
        target.name: KeptOpset(
            own.get(target.name) or (target.spelling if target.named else target.name), bool(kept.options.opset)
        )
        for target, kept in zip(chosen, at_baseline_opsets(chosen, baseline), strict=True)
        if kept != target
    }
