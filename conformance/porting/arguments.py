"""A port's comments: why each argument is not the source's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from conformance.adapters.call import literal
from conformance.adapters.operands import Bias
from conformance.adapters.parameters import Parameter
from conformance.casefile.case import Case
from conformance.core.param import REQUIRED
from conformance.operators.recipes.pieces import Glue
from conformance.porting.account import Argument, account
from conformance.porting.spelling import as_users_write
from conformance.programs import catalog
from conformance.programs.program import Program
from conformance.report import text

_NOT_WORTH_MENTION = {"input", "op", "layout", "weights", "numbering", "in_channels", "out_channels"}
"""What follows from the tensors, or from the choice of the API."""


def changes(case: Case, program: Program, labels: tuple[str, str]) -> list[str]:
    """Sentences for the arguments that the port adds, changes or drops. `labels` are the source's and the target's."""
    assert case.call
    source = catalog.find_api(case.call.api)[1]
    main = next((call for call in program.calls if case.op in catalog.find_api(call.api)[1].ops), None)
    if main is None:
        in_source = [replace(one, given={}) for one in account(source, case.call, source, case.call)]
        in_port = []
    else:
        target = catalog.find_api(main.api)[1]
        in_source, in_port = (
            account(source, case.call, target, main),
            account(target, as_users_write(target, main), source, case.call),
        )
    in_source, in_port = _worth_mention(in_source), _worth_mention(in_port)
    dropped, kept = [one for one in in_source if not one.given], {one.name for one in in_source if one.is_kept}
    if program.via == "direct":
        sentences = list(_added_or_changed(in_port, kept, labels))
    else:
        moved = [one for one in in_source if one.kind.means and one.value != one.kind.default and not one.is_kept]
        what = f", so the lines around it see to {_listed(moved)}" if moved and main else ""
        sentences = [f"No single {labels[1]} call gives these numbers at every size{what}."]
        dropped = [one for one in dropped if one not in moved]
    if any(isinstance(step, Glue) and step.idiom == "add_bias" for step in program.steps):
        sentences.append(f"This {labels[1]} call is given no bias, so `b` is added after it.")
        dropped = [one for one in dropped if "bias" not in one.kind.means]
    idle = [one for one in dropped if not one.kind.means]
    if mattered := [one for one in dropped if _is_restated(one.kind, case, program)]:
        sentences.append(f"Dropped {_listed(mattered)}: the arguments that are left place the same windows.")
    if same := [one for one in dropped if one not in (*idle, *mattered)]:
        sentences.append(f"Dropped {_listed(same)}: {labels[1]} gives the same numbers without that.")
    if idle := [one for one in idle if one.value != one.kind.default]:
        sentences.append(f"Dropped {_listed(idle)}: that has no bearing on what the layer computes.")
    return sentences


def _worth_mention(arguments: Sequence[Argument]) -> list[Argument]:
    return [one for one in arguments if _NOT_WORTH_MENTION.isdisjoint(one.kind.means)]


def _is_restated(kind: Parameter, case: Case, program: Program) -> bool:
    """Whether the program gives another value to what the parameter decides, and makes up for that."""
    return any(getattr(case.operation, name, None) != getattr(program.meaning, name, None) for name in kind.means)


def _added_or_changed(in_port: Sequence[Argument], kept: set[str], labels: tuple[str, str]) -> Iterator[str]:
    """`kept` names the source's arguments whose values the port has too."""
    for one in in_port:
        if not one.kind.means or one.value == one.kind.default or one.is_kept or isinstance(one.kind, Bias):
            continue
        given = text.listed(f"{name}={literal(value)}" for name, value in one.given.items())
        defaults = [_default(name, kind) for name, kind in one.counterparts.items()]
        if one.given and kept >= set(one.given):
            yield f"Added {one}: {labels[1]} needs it to give {given} its meaning."
        elif one.given:
            yield f"{given} became {one}: that is how {labels[1]} says it."
        elif defaults != [_default(one.name, one.kind)] and not _default_alike([*one.counterparts.values()], one.kind):
            usual = f"defaults to {text.listed(defaults)}" if defaults else "implies it"
            own = "has no default" if one.kind.default is REQUIRED else f"defaults to {_default(one.name, one.kind)}"
            yield f"Added {one}: {labels[0]} {usual}, and {labels[1]} {own}."


def _default_alike(counterparts: Sequence[Parameter], own: Parameter) -> bool:
    """Whether both defaults stand for the same thing, such as the kernel size."""
    meanings = [kind.default is not REQUIRED and kind.explain(kind.default) for kind in (*counterparts, own)]
    return len(counterparts) == 1 and bool(meanings[0]) and meanings[0] == meanings[1]


def _default(name: str, kind: Parameter) -> str:
    if kind.default is REQUIRED:
        return f"that of {name}"
    meaning = kind.explain(kind.default)
    return f"{name}={literal(kind.default)}" + (f" ({meaning})" if meaning else "")


def _listed(arguments: Sequence[Argument]) -> str:
    return text.listed(map(str, arguments))
