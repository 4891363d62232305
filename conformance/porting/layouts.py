"""Porting into another layout than the source's, so that the code needs no transposes of its own."""

from dataclasses import dataclass, replace

from conformance.adapters.api import Api
from conformance.adapters.call import Call
from conformance.adapters.framework import Framework
from conformance.adapters.parameters import Draft
from conformance.casefile.case import Case
from conformance.core.dtypes import Shape
from conformance.core.errors import BadInput, suggestion
from conformance.core.operation import FIRST, LAST, LAYOUTS, Operation
from conformance.core.param import REQUIRED
from conformance.operators.recipes.pieces import Glue
from conformance.programs.program import Program


@dataclass(frozen=True)
class Turn:
    """Between the source call's order of axes and the port's."""

    there: Shape
    back: Shape

    def native_shape(self, shape: Shape) -> Shape:
        return tuple(shape[axis] for axis in self.back)

    def operation(self, operation: Operation) -> Operation:
        lists = operation.lists() if len(operation.axes) == operation.rank else {}
        moved = {name: tuple(entries[axis] for axis in self.there) for name, entries in lists.items()}
        return operation.but(layout=operation.other_layout if operation.has_channels else FIRST, **moved)

    def case(self, case: Case) -> Case:
        """Its call stays the source's."""
        assert case.operation
        operation, shape = self.operation(case.operation), tuple(case.input.shape[axis] for axis in self.there)
        others = {
            one.name: replace(case.others[one.name], shape=one.shape(operation, shape)) for one in operation.operands
        }
        return replace(
            case, operation=operation, input=replace(case.input, shape=shape, layout=operation.layout), others=others
        )

    def program(self, program: Program) -> Program:
        """The source's program, on tensors in the port's layout."""
        assert program.meaning
        back, there = Glue("transpose", {"axes": self.back}), Glue("transpose", {"axes": self.there})
        alongside = [replace(back, into=one.name, of=one.name) for one in program.operands if one.moves is None]
        after = (*program.after, there) if program.meaning.keepdims else program.after
        return replace(program, before=(back, *program.before), after=after, arranging=(*alongside, *program.arranging))


def read_layout(word: str) -> str:
    if word not in LAYOUTS:
        raise BadInput(f'unknown layout "{word[:60]}".{suggestion(word, LAYOUTS) or f" Write {FIRST} or {LAST}."}')
    return LAYOUTS[word]


def turn_to(layout: str, framework: Framework, case: Case, usual: str | None = None) -> tuple[Turn | None, str]:
    """The turn, if the case needs one; and a sentence if that rests on an assumption, or cannot be had.

    `usual` is the layout of the model's other layers. It stands in for a call that names none, as most pads do.
    """
    operation, rank, note = case.operation, len(case.input.shape), ""
    assert operation and case.call
    own = operation.layout if operation.has_channels else layout_of(framework.by_name[case.call.api], case.call)
    if own is None:
        own = usual or next(filter(None, (layout_of(api) for api in framework.apis if api.has_channels)), FIRST)
        note = "" if usual or rank < 3 else f"The call names no layout, so its input is taken to be {own}."
    if own == layout or (rank < 3 and not operation.has_channels):
        return None, note
    if operation.missing_axes or (operation.has_channels and not operation.is_planewise):
        why = "has no batch axis" if operation.missing_axes else "has indices that count in that layout"
        return None, f"The input stays {own}, because the call {why}."
    to_last, to_first = (0, *range(2, rank), 1), (0, rank - 1, *range(1, rank - 1))
    return (Turn(to_last, to_first) if own == FIRST else Turn(to_first, to_last)), note


def layout_of(api: Api, call: Call | None = None) -> str | None:
    """The layout that a call names or defaults to. None for an API without channels that knows of none."""
    given, spatial = api.bind(call) if call else {}, api.spatial or 2
    draft = Draft((), "", spatial + 2, spatial, dict(api.fixed))
    for name, kind in api.all_parameters.items():
        if "layout" in kind.means and (value := given.get(name, kind.default)) is not REQUIRED:
            kind.lift(value, draft)
    return draft.neutral.get("layout", FIRST if api.has_channels else None)
