"""Comparisons as a document, in brief or in full, and as the files that `--out` writes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from conformance.models.records import ComparisonRecord, LayerShown, Parting
from conformance.report import charts, junit, screen, text, web
from conformance.report.ci_files import failure_reported, write_for_ci
from conformance.report.document import (
    Block,
    Bullets,
    Code,
    Figure,
    Fold,
    Heading,
    Pairs,
    Prose,
    Section,
    Span,
    Table,
    Tone,
    in_brackets,
    quoted,
    spaced,
    together,
    toned,
)
from conformance.report.junit import JunitTest
from conformance.results.files import forget_withdrawn, replace_atomically, withdraw_reports
from conformance.results.store import Results

_BRIEF_FAULTS, _BRIEF_LAYERS, _LABELS = 3, 4, 7
_VERDICTS: dict[bool | None, tuple[str, Tone]] = {
    True: ("Agrees", "good"),
    False: ("Differs", "bad"),
    None: ("Not compared", "warning"),
}
_BLAMES = {"export": "the export", "runtime": "the runtime", "port": "the port"}


def brief(comparisons: Sequence[ComparisonRecord]) -> list[Block]:
    """For a terminal."""
    blocks: list[Block] = []
    for one in comparisons:
        groups = _grouped(one.faults)
        blocks.append(together(_headline(one), *_extent(one)))
        blocks += [_in_brief(number, group) for number, group in enumerate(groups[:_BRIEF_FAULTS], 1)]
        if rest := [name for group in groups[_BRIEF_FAULTS:] for fault in group for name in fault.source_layers[-1:]]:
            blocks.append(quoted(f"They also part at {text.listed(rest, 6)}."))
        blocks.append(together(*map(_note, one.notes)))
    return blocks


def document(comparisons: Sequence[ComparisonRecord]) -> list[Block]:
    blocks: list[Block] = [Heading(quoted(f"{comparisons[0].source_model}: {_overall(comparisons)}"), 1)]
    for one in comparisons:
        blocks += [Heading(_headline(one)), *_extent(one), _versions(one)]
        if len(one.profile) > 1:
            caption = (
                "The largest difference at each layer, as a share of that layer's largest number. "
                "The grey band is what rounding could do, as measured on the source."
            )
            blocks.append(
                Figure(charts.against_limits([(p.layer, p.difference, p.limit) for p in one.profile]), caption)
            )
        for number, group in enumerate(_grouped(one.faults), 1):
            blocks += _in_full(number, group)
        plain = [quoted(note) for note in one.notes if "\n" not in note]
        blocks += [Bullets(plain) if plain else "", *(_note(note) for note in one.notes if "\n" in note)]
    return blocks


def _overall(comparisons: Sequence[ComparisonRecord]) -> str:
    if len(comparisons) == 1:
        return {True: "the same numbers", False: "other numbers", None: "not compared"}[comparisons[0].agrees]
    return f"{sum(bool(one.agrees) for one in comparisons)} of {text.counted(len(comparisons), 'target')} agree"


def _headline(one: ComparisonRecord) -> Prose:
    word, tone = _VERDICTS[one.agrees]
    source, target = (
        f"{name} with {settings}" if settings else name
        for name, settings in ((one.source, one.source_settings), (one.target, one.target_settings))
    )
    if one.source_model == one.target_model:
        what = f"{one.source_model} on {target}, against {source}"
    else:
        what = f"{one.target_model} ({target}) against {one.source_model} ({source})"
    return spaced(toned(f"{word}:", tone), quoted(what))


def _extent(one: ComparisonRecord) -> Iterator[Block]:
    if one.agrees is None:
        yield _note(one.reason, "plain")
        return
    shapes = [_spelt(shape) for shape in one.shapes]
    if one.first is None:
        inner = f" and {text.counted(one.tensors, 'inner tensor')}" if one.tensors else ""
        gradients = " So do the gradients by the inputs and the weights." if one.gradients == "agree" else ""
        yield quoted(f"The outputs{inner} agree at {text.listed(shapes, 12)}.{gradients}")
        yield quoted(_apart(one.difference, one.limit, "The outputs are"))
        return
    agreed = [shape for shape in shapes if shape != _spelt(one.first.shape)]
    also = f" They agree at {text.listed(agreed, 6)}." if agreed and not one.first.in_gradient else ""
    is_shown = not one.first.in_gradient and not all(fault.is_hidden for fault in one.faults)
    outputs = _apart(one.difference, one.limit, " The outputs are") if is_shown else ""
    yield quoted(f"They part at {_spelt(one.first.shape)}.{also}{outputs}")


def _apart(difference: float | None, limit: float | None, subject: str) -> str:
    if difference is None:
        return ""
    rounding = f", where rounding could do {text.number(limit, 2)}" if limit and 1e-30 < limit < float("inf") else ""
    return f"{subject} up to {text.number(difference, 2)} apart{rounding}."


def _spelt(shape: Sequence[int]) -> str:
    return "x".join(map(str, shape)) or "a scalar"


def _versions(one: ComparisonRecord) -> Block:
    sides = (("Source", one.source_versions), ("Target", one.target_versions))
    return quoted(
        " ".join(f"{side}: {', '.join(map(' '.join, versions.items()))}." for side, versions in sides if versions)
    )


def _note(words: str, tone: Tone = "quiet") -> Block:
    first, _, rest = words.partition("\n")
    return together(toned(first, tone), Code(rest, "text") if rest else "")


def _grouped(faults: Sequence[Parting]) -> list[list[Parting]]:
    """One mistake that is made in several layers is told once."""
    groups: dict[object, list[Parting]] = {}
    for fault in faults:
        groups.setdefault((fault.summary, fault.write, *(layer.origin for layer in fault.target)), []).append(fault)
    return list(groups.values())


def _title(number: int, fault: Parting) -> Prose:
    names = fault.source_layers or fault.target_layers
    return (Span(f"{number}. "), quoted(text.listed(names, 3) or "The outputs"), *in_brackets(fault.causes))


def _why(group: Sequence[Parting]) -> list[tuple[str, str]]:
    fault = group[0]
    hidden = " These weights keep it from the outputs; others need not." if fault.is_hidden else ""
    rows = {
        "why": f"{fault.summary}{hidden}",
        "size": _apart(fault.difference, fault.limit, "The gradients are" if fault.in_gradient else "The results are"),
        "blame": _BLAMES.get(fault.blame, ""),
        "also in": text.listed((name for one in group[1:] for name in one.source_layers[-1:]), 6),
    }
    return [(label, words) for label, words in rows.items() if words]


def _layer(layer: LayerShown) -> Prose:
    return spaced(
        toned(layer.name, "name", 120), quoted(layer.what, 400), toned(layer.origin and f"at {layer.origin}", "quiet")
    )


def _in_brief(number: int, group: Sequence[Parting]) -> Block:
    fault, rows = group[0], list[tuple[Prose, Prose]]()
    for side, layers in (("source", fault.source), ("target", fault.target)):
        rows += [
            (toned("" if place else side, "quiet"), _layer(one)) for place, one in enumerate(layers[:_BRIEF_LAYERS])
        ]
        rows += [("", quoted(f"and {len(layers) - _BRIEF_LAYERS} more"))] if layers[_BRIEF_LAYERS:] else []
    rows += [(toned(label, "quiet"), quoted(words)) for label, words in _why(group)]
    lines = [
        Span(f"{'' if place else 'write':{_LABELS + 2}}{line}", tone="good")
        for place, line in enumerate(fault.write.splitlines())
    ]
    write = Code([span for line in lines for span in (Span("\n"), line)][1:]) if lines else ""
    return Section(
        _title(number, fault),
        [Pairs(rows, _LABELS), write, Pairs([("", toned(fault.verified, "quiet"))], _LABELS) if fault.verified else ""],
    )


def _in_full(number: int, group: Sequence[Parting]) -> Iterator[Block]:
    fault = group[0]
    yield Heading(_title(number, fault), 3)
    yield Pairs([(text.capitalised(label), quoted(words)) for label, words in _why(group)])
    rows: list[list[Prose]] = [
        [side, quoted(one.name, 120, "code"), quoted(one.what, 400, "code"), quoted(one.origin)]
        for side, layers in (("Source", fault.source), ("Target", fault.target))
        for one in layers
    ]
    yield Table(["Side", "Layer", "What it is", "Where"], rows) if rows else ""
    if fault.heat:
        caption = "Where the difference lies in this layer's output. Darker is larger, over all the channels."
        yield Figure(charts.heat_map(fault.heat), caption)
    yield Code(fault.write, title="Write") if fault.write else ""
    yield quoted(fault.verified) if fault.verified else ""
    whole = (
        ("The whole code", fault.code, "python"),
        ("The small case", fault.case, "yaml"),
        ("A script for a bug report", fault.script, "python"),
    )
    yield from (Fold(title, [Code(source, language, title)]) for title, source, language in whole if source)


def junit_xml(comparisons: Sequence[ComparisonRecord]) -> str:
    return junit.document(Results(), map(_test, comparisons))


def _test(one: ComparisonRecord) -> JunitTest:
    name, body = f"{one.target_model} against {one.source_model}", screen.as_text(brief([one]))
    if one.agrees is None:
        return JunitTest(one.target, name, "error", kind="not compared", message=one.reason, body=body)
    if one.first is None:
        return JunitTest(one.target, name, body=body)
    message = f"{text.listed(one.first.source_layers) or 'the outputs'}: {one.first.summary}"
    return JunitTest(one.target, name, "failure", kind="differs", message=message, body=body)


def as_data(comparisons: Sequence[ComparisonRecord]) -> dict[str, Any]:
    """The JSON form, without the numbers behind the figures."""
    data = msgspec.to_builtins(list(comparisons))
    for one in data:
        del one["profile"]
        for fault in (*one["faults"], one["first"] or {}):
            fault.pop("heat", None)
    return {"comparisons": data}


@contextmanager
def replacing(out: Path) -> Iterator[None]:
    """An earlier report is set aside while the block runs, so that CI cannot take it for this one's."""
    with failure_reported(out, "comparison"):
        withdraw_reports(out)
        yield
    forget_withdrawn(out)


def write(comparisons: Sequence[ComparisonRecord], out: Path) -> None:
    replace_atomically(out / "index.html", web.as_html(document(comparisons)))
    write_for_ci(out, junit_xml(comparisons), document(comparisons))
