"""A mapping page as a document: the verdict, what to write, the guides' table, examples, and what rarely matters."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from conformance.guides import wording
from conformance.guides.records import Advice, Described, GradientDifference, Page, PageExample, PageRow
from conformance.porting.verifier import ALL
from conformance.report import text
from conformance.report.document import Block, Bullets, Code, Fold, Heading, Prose, Strong, Table

_CONFIRMED = {True: "confirmed", False: "contradicted", None: "not run"}
_ORIGINS = {"signature": "the signature", "schema": "the schema", "documented": "the documentation"}
_FEW_IDLE_ROWS = 2


def page_blocks(page: Page, siblings: Sequence[Page] = ()) -> list[Block]:
    """`siblings` are the pages for the same APIs over other numbers of axes. They show only what is new."""
    blocks: list[Block] = [Heading(f"`{page.source}` to `{page.target}`", 1), Strong(page.summary)]
    worse = with_traps_of_their_own([page, *siblings])
    further = f"Other traps change the numbers of {text.listed(worse)}: see below." if worse else ""
    blocks.append(" ".join(filter(None, (further, gradient_warning([page, *siblings]), _basis(page)))))
    if page.advice:
        blocks += [*_around(page), *_advice_table(page.advice)]
    blocks += [Heading("Signatures"), Code("\n\n".join(side.signature for side in page.sides), "text")]
    blocks += [Heading("Differences"), *_differences(page), *_notes([page, *siblings])]
    for number, example in enumerate(page.differences, 1):
        blocks += _example(page, f"Example {number}", example, 2)
    blocks += _gradients([page, *siblings])
    told, examples = [page], len(page.differences)
    for sibling in siblings:
        section, more = _sibling(sibling, told, examples)
        blocks, told, examples = blocks + section, [*told, sibling], examples + more
    if page.others:
        blocks += [
            Heading(f"Also in {page.sides[1].framework}"),
            text.listed((f"`{api}`" for api in page.others), limit=len(page.others)) + ".",
        ]
    return [*blocks, *_rarely(told)]


def with_traps_of_their_own(pages: Sequence[Page]) -> list[str]:
    """The names of the later forms that have a silent difference which the first has not."""
    known = {pitfall.kind for pitfall in pages[0].pitfalls}
    worse = (page for page in pages[1:] if any(pitfall.kind not in known for pitfall in page.pitfalls))
    return [f"`{wording.short_name(page.source)}`" for page in worse]


def measured_on(sides: Sequence[Described]) -> str:
    running = [side for side in sides if side.version]
    versions = text.listed(dict.fromkeys(f"{side.framework} {_release(side)}" for side in running))
    devices = text.listed(dict.fromkeys(wording.device(side.device) for side in running))
    return f"Measured on {versions}, on the {devices}." if running else ""


def _release(side: Described) -> str:
    """Without the build's label, as in 2.13.0+cpu."""
    return (side.version or "").partition("+")[0]


def _differences(page: Page) -> Iterator[Block]:
    """Many arguments that are not involved share a sentence, so that the others stand out."""
    idle = [row for row in page.rows if "not_involved" in row.differences]
    if len(idle) <= _FEW_IDLE_ROWS:
        idle = []
    yield parameter_table(page, [row for row in page.rows if row not in idle])
    columns = [name for row in idle for name in row.source], [name for row in idle for name in row.target]
    lists = [
        f"{text.listed((f'`{name}`' for name in names), len(names))} in {side.framework}"
        for side, names in zip(page.sides, columns, strict=True)
        if names
    ]
    yield f"Left at their defaults, and not compared: {'; '.join(lists)}." if lists else ""


def parameter_table(page: Page, rows: Sequence[PageRow]) -> Table:
    source, target = page.sides
    silent = {name for pitfall in page.pitfalls for name in pitfall.parameters}
    inputs = [
        row for row in rows if row.source and set(row.source) <= set(source.inputs) and not row.defaults["source"]
    ]

    def cells(row: PageRow) -> list[Prose]:
        with_defaults = "default_differs" in row.differences or row.differences in (["source_only"], ["target_only"])
        sides = ((row.source, row.defaults["source"]), (row.target, row.defaults["target"]))
        names = [
            ", ".join(f"`{n}={defaults[n]}`" if with_defaults and n in defaults else f"`{n}`" for n in listed) or "-"
            for listed, defaults in sides
        ]
        cited = f". See example{'s' if row.examples[1:] else ''} {text.listed(map(str, row.examples))}"
        has_room = len(row.text + cited) <= wording.LONGEST_CELL
        words = row.text + (cited if row.examples and has_room else "")
        return [*names, Strong(words) if silent & {*row.source, *row.target} else words]

    parameters = (row for row in rows if row not in inputs)
    body = [["Parameters" if n == 1 else "", f"Parameter {n}", *cells(row)] for n, row in enumerate(parameters, 1)]
    for number, row in enumerate(inputs, 1):
        body.append(["Input" if number == 1 else "", f"Input {number}" if inputs[1:] else "Single input", *cells(row)])
    head = ["Categories", "Subcategories", source.framework, target.framework, "Differences"]
    return Table(head, body, minor_columns=2)


def _basis(page: Page) -> str:
    source = page.sides[0]
    if page.advice and not page.verified:
        return (
            f"{measured_on(page.sides)} No installed version has `{source.api}`, so its documented meaning stands in."
        )
    return measured_on(page.sides) if page.verified else ""


def _advice_table(advice: Sequence[Advice]) -> Iterator[Block]:
    yield Table(["You wrote", "Write", "Why"], [[row.wrote, row.write, row.why] for row in advice])
    if limited := [row for row in advice if row.code and row.holds_for != ALL]:
        yield Bullets([f"The port of {row.wrote} is limited. {row.holds_for}" for row in limited])
    if unverified := [row for row in advice if row.reason]:
        yield Bullets([f"No port of {row.wrote} is verified: {row.reason}" for row in unverified])


def _around(page: Page) -> Iterator[Block]:
    if page.around:
        before, after = page.around
        yield (
            f"Each call to write goes between `{before}` and `{after}`. "
            "A model that is kept in that layout throughout needs neither."
        )
    yield _weights(page)


def _weights(page: Page) -> str:
    if not (weights := page.weights):
        return ""
    ours, theirs = (side.framework for side in page.sides)
    before, after = map(wording.sizes, weights.shapes)
    words = f"The weights `{weights.name}` need no rearranging."
    if weights.arranging:
        change = f"Weights of {before} in {ours} are {after} in {theirs}. " if before != after else ""
        words = f"{change}Rearrange the weights once, with `{'; '.join(weights.arranging)}`."
    return words + (f" A layer takes them with `{'; '.join(weights.loading)}`." if weights.loading else "")


def _example(page: Page, name: str, example: PageExample, level: int) -> Iterator[Block]:
    yield Heading(f"{name}: {example.title}", level)
    if example.sentence.lower() != example.title.lower() + ".":
        yield example.sentence
    for side, snippet in zip(page.sides, (example.source, example.target), strict=True):
        if snippet.script:
            yield Code(snippet.script, title=side.framework)


def gradient_differences(pages: Sequence[Page]) -> list[tuple[Page, GradientDifference]]:
    return [(page, one) for page in pages if page.gradients for one in page.gradients.differences]


def gradient_warning(pages: Sequence[Page]) -> str:
    found = gradient_differences(pages)
    if not found:
        return ""
    page, first = min(found, key=lambda entry: not entry[1].is_silent)
    has = "another gradient" if first.is_silent else "no gradient"
    return f"For training: the port of {_calls(page, first)} has {has}."


def _gradients(pages: Sequence[Page]) -> Iterator[Block]:
    """For all the forms that share a page."""
    if not (lead := pages[0].gradients):
        return
    yield Heading("Gradients")
    by_sentence: dict[str, list[tuple[Page, GradientDifference]]] = {}
    for page, one in gradient_differences(pages):
        by_sentence.setdefault(one.sentence, []).append((page, one))
    ported = (row.wrote for row in pages[0].advice if row.code)
    unseen = _unseen(pages[0].sides[0].framework, [wrote for wrote in ported if wrote not in lead.compared])
    if lead.not_compared:
        yield f"Not compared: {lead.not_compared}."
    elif not by_sentence:
        yield f"Each port gives the input the same gradient as the call that you wrote.{unseen}"
    if by_sentence:
        rows = [
            [wording.cell(_calls(*place) for place in places), words, _for_training(places[0][1])]
            for words, places in by_sentence.items()
        ]
        yield Table(["You wrote", "In the port's backward pass", "For the same gradient"], rows)
        if sum(len(one.wrote) for one in lead.differences) < len(lead.compared):
            yield f"The other ports give the same gradients.{unseen}"
    shown = (next(((page, one) for page, one in places if one.example), None) for places in by_sentence.values())
    for number, (page, one) in enumerate(filter(None, shown)):
        assert one.example
        _, sentence, *scripts = _example(page, "", one.example, 3)
        intro = sentence if len(by_sentence) > 1 else ""
        yield from [Fold(one.sentence.replace("`", ""), scripts)] if number else [intro, *scripts]


def _for_training(difference: GradientDifference) -> str:
    if not difference.code:
        return "No code was found"
    if not difference.write:
        return "Several calls: ask `conformance port --gradients`"
    named = f"For {difference.wrote[0]}: {difference.write}"
    return named if len(difference.wrote) > 1 and len(named) <= wording.LONGEST_CELL else difference.write


def _unseen(label: str, calls: Sequence[str]) -> str:
    return f" {label} has none here for {'; nor for '.join(calls)}." if calls else ""


def _calls(page: Page, difference: GradientDifference) -> str:
    if len(difference.wrote) == len(page.advice):
        return f"any call to `{wording.short_name(page.source)}`"
    more = len(difference.wrote) - 1
    return difference.wrote[0] + (f" (and {more} more)" if more else "")


def _sibling(page: Page, told: Sequence[Page], examples_above: int) -> tuple[list[Block], int]:
    """What sets it apart from the pages above it, and how many examples that takes."""
    kinds = {kind for other in told for row in other.advice for kind in row.kinds}
    ports = [row.outline for other in told for row in other.advice]
    # A port that is too long for its cell is always new.
    advice = [row for row in page.advice if set(row.kinds) - kinds or row.is_in_example or row.outline not in ports]
    needed = sorted({number for row in advice for number in _examples_for(page, row, set(row.kinds) - kinds)})
    numbers = {old: examples_above + new for new, old in enumerate(needed, 1)}

    def renumbered(row: Advice) -> Advice:
        if not (row.is_in_example and row.example):
            return row
        return replace(row, write=wording.to_write("", numbers[row.example], is_limited=row.holds_for != ALL))

    opening = page.summary
    if page.advice:
        opening = "As above, but for these calls:" if advice else f"As above: {_plainest(page)}."
    blocks: list[Block] = [Heading(f"`{page.source}` to `{page.target}`"), opening]
    if advice:
        blocks += _advice_table(list(map(renumbered, advice)))
    if page.around:
        blocks.append("The transposes are `{}` and `{}`.".format(*page.around))
    if page.weights and told[0].weights and (page.weights.arranging or page.weights.loading != told[0].weights.loading):
        blocks.append(_weights(page))
    blocks.append(" ".join(_lacking(page, told[0])))
    known = {_gist(row) for other in told for row in other.rows}
    news = (row for row in page.rows if _is_news(row, known))
    if rows := [replace(row, examples=[numbers[old] for old in row.examples if old in numbers]) for row in news]:
        whole = parameter_table(page, rows)
        blocks.append(Table(whole.head[2:], [cells[2:] for cells in whole.rows]))
    for old, new in numbers.items():
        example = page.differences[old - 1]
        heading, *rest = _example(page, f"Example {new}", example, 3)
        is_new = all(example.title != known.title for other in told for known in other.differences)
        blocks += [heading, *rest] if is_new else [Fold(f"Example {new}: {example.title}".replace("`", ""), rest)]
    return blocks, len(numbers)


def _examples_for(page: Page, row: Advice, new_kinds: set[str]) -> list[int]:
    """Those that show what is new about the row, and the one that holds its port."""
    about = [number for number, one in enumerate(page.differences, 1) if one.kind in new_kinds]
    return [*about, row.example] if row.example and (row.is_in_example or (new_kinds and not about)) else about


def _plainest(page: Page) -> str:
    return f"for {page.advice[0].wrote}, write {page.advice[0].write}"


def _is_news(row: PageRow, known: set[object]) -> bool:
    return _gist(row) not in known and row.text != wording.NO_DIFFERENCE and "not_involved" not in row.differences


def _gist(row: PageRow) -> object:
    """Equal for the forms of an API."""
    return *row.source, *row.target, *row.differences, *row.kinds, row.displaced_by


def _lacking(page: Page, lead: Page) -> Iterator[str]:
    for side, above, column in zip(page.sides, lead.sides, ("source", "target"), strict=True):
        own = {*above.inputs[:1], *(name for row in page.rows for name in getattr(row, column))}
        if names := [f"`{name}`" for row in lead.rows for name in getattr(row, column) if name not in own]:
            yield f"`{side.api}` has no {wording.either(names)}."


def _notes(pages: Sequence[Page]) -> Iterator[Block]:
    """What a reader who runs the code has to know."""
    has_examples = any(page.differences for page in pages) or any(one.example for _, one in gradient_differences(pages))
    for side in pages[0].sides if has_examples else ():
        cure = "The lines after its import get each example past that."
        yield from (f"This {side.framework} is {fault}. {cure}" for fault in side.faults)


def _rarely(pages: Sequence[Page]) -> Iterator[Block]:
    lead = pages[0]
    items = [*lead.rarities, *lead.settings]
    items += [
        f"The installed `{side.api}` is not as we declare it: {one}." for side in lead.sides for one in side.drift
    ]
    for page in pages[1:]:
        known = {kind for other in pages[: pages.index(page)] for kind in (*other.rarity_kinds, *other.settings)}
        told = zip((*page.rarities, *page.settings), (*page.rarity_kinds, *page.settings), strict=True)
        new = [item for item, kind in told if kind not in known]
        items += [f"`{wording.short_name(page.source)}` alone. {item}" for item in new]
    blocks: list[Block] = [Bullets(items)] if items else []
    if defaults := [row for side in lead.sides for row in _defaults(side)]:
        blocks.append(Table(["Framework", "Default", "Read from", "Run with and without it"], defaults))
    if blocks:
        yield Fold("Rarely matters", blocks)


def _defaults(side: Described) -> Iterator[list[str]]:
    for default in side.defaults:
        value = f"`{default.name}={default.value}`" + (default.meaning and f" ({default.meaning})")
        yield [side.framework, value, _ORIGINS[default.origin], _CONFIRMED[default.confirmed]]
