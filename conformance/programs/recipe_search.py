"""Finds the shortest ways to meet a need, by trying direct calls and recipes best first."""

import heapq
import itertools
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from conformance.adapters.api import Api
from conformance.adapters.framework import Framework, Options
from conformance.core.dtypes import Shape
from conformance.core.errors import InvalidCase
from conformance.core.operation import NONE, Operation
from conformance.operators.recipes import RECIPES
from conformance.operators.recipes.pieces import END, Definition, Glue, Need
from conformance.programs.direct import restoring
from conformance.programs.printer import idioms_of
from conformance.programs.program import RECIPE, Program, Routine, Step, undone
from conformance.programs.single_calls import single_calls, uses_default_layout

Works: TypeAlias = Callable[[Program, Need], bool]
"""Whether a single call, when it is run, meets a need."""


@dataclass(frozen=True)
class _Open:
    """A part of a program that is still to be found."""

    needs: tuple[Need, ...]
    """One need, at each of the shapes that the code must serve."""
    first_recipe: int
    """Only recipes from this place in `RECIPES` on may rewrite it, so the search ends."""


_Part: TypeAlias = _Open | Program | Glue | Definition


def recipe_programs(
    framework: Framework, apis: Sequence[Api], operation: Operation, shape: Shape, dtype: str
) -> Iterator[Program]:
    """Recipes for a run, shortest first. Each calls one of `apis`, and is exact if that API follows the definition."""
    # A run tries one recipe only, so it keeps to the layout that a framework cannot refuse.
    programs = _search(
        framework, apis, Need(operation, shape, dtype), (), lambda program, _: uses_default_layout(program, apis)
    )
    return (program for program in programs if program.via == "recipe" and program.calls)


def port_programs(
    framework: Framework,
    apis: Sequence[Api],
    operation: Operation,
    shapes: Sequence[Shape],
    dtype: str,
    works: Works,
    conventions: Set[str] = NONE,
) -> Iterator[Program]:
    """Calls and recipes that should give the operation, under the conventions, at all the shapes.

    Single calls come first, then the shortest recipes. These may round differently from the definition, treat NaN and
    -inf differently, and call no pooling API at all.
    """
    need = Need(operation, shapes[0], dtype, frozenset(conventions), exact=False)
    return _search(framework, apis, need, shapes[1:], works)


def _search(
    framework: Framework, apis: Sequence[Api], need: Need, also: Sequence[Shape], works: Works
) -> Iterator[Program]:
    """Best first. A candidate is its parts, with the numbers of the recipes `used` to reach them.

    Its last open part gives way to a single call, or to a recipe's parts, until none is open.
    """
    operation = need.operation
    try:
        results = [operation.validate(shape, need.dtype, need.conventions) for shape in (need.shape, *also)]
    except InvalidCase:
        return
    idioms = idioms_of(framework.dialect(Options(mode=framework.modes[0]))).keys()
    needs = tuple(replace(need, shape=shape) for shape in (need.shape, *also))
    order = itertools.count()
    queue: list[tuple[tuple[bool, int, int], tuple[int, ...], int, tuple[_Part, ...]]] = []
    met: dict[tuple[Need, tuple[Shape, ...]], list[Program]] = {}

    def push(used: tuple[int, ...], parts: tuple[_Part, ...]) -> None:
        is_recipe = any(RECIPES[number].name for number in used)
        cost = (is_recipe, sum(map(_length, parts)), len(used))
        heapq.heappush(queue, (cost, used, next(order), parts))

    def meet(needs: tuple[Need, ...]) -> list[Program]:
        key = needs[0], tuple(need.shape for need in needs)
        if key not in met:
            calls = single_calls(apis, needs)
            if needs[0].expressions:
                # A call that holds expressions cannot be tried alone.
                met[key] = list(itertools.islice(calls, 6))
            else:
                met[key] = list(itertools.islice((c for c in calls if all(works(c, one) for one in needs)), 1))
        return met[key]

    if not need.exact:
        push((), (_Open(needs, len(RECIPES)),))
    if all(0 not in shape for shape in (need.shape, *also, *results)):
        plain = tuple(one.but(operation.full_shape(one.shape), missing_axes=0, keepdims=True) for one in needs)
        for number, parts in _rewritten(_Open(plain, 0), idioms):
            push((number,), parts)
    while queue:
        _, used, _, parts = heapq.heappop(queue)
        # The last need is most often the one that cannot be met, and then the others need not be tried.
        unmet = [(i, part) for i, part in enumerate(parts) if isinstance(part, _Open)]
        if not unmet:
            yield parts[0] if not used and isinstance(parts[0], Program) else _assembled(used, parts, operation)
            continue
        at, last = unmet[-1]
        for program in meet(last.needs):
            push(used, (*parts[:at], program, *parts[at + 1 :]))
        for number, inner in _rewritten(last, idioms):
            push((*used, number), (*parts[:at], *inner, *parts[at + 1 :]))


def _rewritten(part: _Open, idioms: Set[str]) -> Iterator[tuple[int, tuple[_Part, ...]]]:
    """Each way in which a recipe rewrites the need, if it is the same way at every shape."""
    if part.needs[0].expressions:
        return
    for number, recipe in enumerate(RECIPES[part.first_recipe :], part.first_recipe):
        if type(part.needs[0].operation) not in recipe.serves:
            continue
        by_shape = [list(recipe.rewrite(need)) for need in part.needs]
        for pieces in by_shape[0]:
            if all(pieces in found for found in by_shape) and all(_spelt(piece, idioms) for piece in pieces):
                columns = zip(*(found[found.index(pieces)] for found in by_shape), strict=True)
                yield number, tuple(_Open(one, number + 1) if isinstance(one[0], Need) else one[0] for one in columns)
        if recipe.is_final and any(by_shape):
            return


def _spelt(piece: Any, idioms: Set[str]) -> bool:
    if not isinstance(piece, Glue):
        return True
    return piece.idiom in idioms and all(_spelt(inner, idioms) for inner in (piece.of, *piece.fields.values()))


def _length(part: _Part) -> int:
    if isinstance(part, Program):
        return len(part.inlined().steps)
    if isinstance(part, Glue):
        return 1 + sum(
            isinstance(inner, Glue) and inner.idiom != "scalar" for inner in (part.of, *part.fields.values())
        )
    return int(part != END)


def _assembled(used: Sequence[int], parts: Sequence[_Part], operation: Operation) -> Program:
    scopes: list[list[Step]] = [[]]
    opened, indexed = list[str](), None
    for part in parts:
        if part == END:
            body = scopes.pop()
            scopes[-1].append(Routine(opened.pop(), tuple(body)))
        elif isinstance(part, Definition):
            opened.append(part.name)
            scopes.append([])
        elif isinstance(part, Glue):
            _append(scopes[-1], part)
        elif isinstance(part, Program):
            for number, step in enumerate((whole := part.inlined()).steps):
                indexed = len(scopes[-1]) if number == whole.indexed_step else indexed
                _append(scopes[-1], step)
    name = "+".join(dict.fromkeys(filter(None, (RECIPES[number].name for number in used))))
    before, after = restoring(operation)
    if after and scopes[0][-1:] == [undone(after[0])]:
        scopes[0], after = scopes[0][:-1], ()
    alongside = (operand.name for operand in operation.operands if operand.moves is None)
    arranging = tuple(replace(glue, into=name, of=name) for name in alongside for glue in before)
    program = Program(
        f"{RECIPE}{name}",
        tuple(scopes[0]),
        operation,
        before=before,
        after=after,
        indexed_step=indexed,
        arranging=arranging,
    )
    return program if name else replace(program, api=program.calls[0].api)


def _append(steps: list[Step], step: Step) -> None:
    """Adds a step, unless it undoes a transpose of the same tensor among those right before it."""
    if isinstance(step, Glue) and step.idiom == "transpose":
        for at in reversed(range(len(steps))):
            if not isinstance(last := steps[at], Glue) or last.idiom != "transpose":
                break
            if last.into == step.into:
                first, second = last.fields["axes"], step.fields["axes"]
                if [first[axis] for axis in second] != sorted(first):
                    break
                del steps[at]
                return
    steps.append(step)
