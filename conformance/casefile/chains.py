"""A case of several calls, each on the output of the last."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from conformance.adapters.call import Call
from conformance.casefile.build import native_case
from conformance.casefile.case import Case, CaseInput
from conformance.core.errors import BadInput
from conformance.operators import OPERANDS, OPERATORS, key_of
from conformance.operators.chain import CHAIN, MOST_LINKS, Chain
from conformance.programs import catalog


def chain_case(
    id: str, calls: Sequence[Call], input: CaseInput, others: Mapping[str, CaseInput] | None = None, **fields: Any
) -> Case:
    """Like `native_case`. `others` are the first convolution's. Raises `BadInput` unless every call is valid."""
    if not 2 <= len(calls) <= MOST_LINKS:
        raise BadInput(f"calls takes 2 to {MOST_LINKS} calls, not {len(calls)}")
    if len(owners := dict.fromkeys(catalog.find_api(call.api)[0].label for call in calls)) > 1:
        raise BadInput(f"calls must all be one framework's, not those of {' and '.join(owners)}")
    links: list[Case] = []
    given, unused = input, dict(others or {})
    for number, call in enumerate(calls, 1):
        takes = [operand.name for operand in OPERATORS[catalog.find_api(call.api)[1].ops[0]].operands]
        if any(not OPERANDS[name].is_learned for name in takes):
            raise BadInput(f"call {number} takes indices, which a chain does not pass on")
        if "w" in call.symbols and any(link.others for link in links):
            raise BadInput(f"call {number} needs to be a layer, as weights are the first convolution's")
        if "w" in call.symbols and "w" not in unused:
            raise BadInput(f"call {number} needs weights with a shape, values or a file")
        own = {name: unused.pop(name) for name in takes if name in unused}
        link = native_case(
            id, call, given, own, opset=fields.get("opset"), memory_format=fields.get("memory_format", "")
        )
        if link.operation is None or link.invalid:
            raise BadInput(f"call {number}, on shape {list(given.shape)}: {link.invalid or link.unsupported}")
        if "indices" in link.operation.outputs:
            raise BadInput(f"call {number} gives indices, which a chain does not pass on")
        links.append(link)
        given = CaseInput(link.operation.output_shape(given.shape), input.dtype)
    for name in unused:
        raise BadInput(f"{key_of(name)} is given, but these calls take none")
    chain = Chain(rank=len(input.shape), links=tuple(link.operation for link in links if link.operation))
    first = next((link.others for link in links if link.others), {})
    return Case(
        id, CHAIN, replace(input, layout=links[0].input.layout), chain, others=first, links=tuple(links), **fields
    )
