"""Cases written out: as records of a run, and as case files."""

import hashlib
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import yaml

from conformance.adapters.call import Call, literal
from conformance.casefile.case import GENERATED, UNSAID, Case, CaseInput, Expect
from conformance.casefile.fills import SEEDED, materialise
from conformance.casefile.model import FORMAT
from conformance.core.dtypes import FLOATS, Array
from conformance.core.dy import DY
from conformance.core.errors import InvalidCase
from conformance.core.operand import moved
from conformance.operators import OPERANDS, key_of
from conformance.programs import catalog
from conformance.results import records
from conformance.results.tensors import cell, cells

_NESTED_CELLS = 256


def case_record(case: Case) -> records.CaseRecord:
    params = _params(case)
    return records.CaseRecord(
        id=case.id,
        op=case.op,
        params=params,
        input=_input(case.input),
        digest=_digest(case, params),
        call=None if case.call is None else str(case.call),
        calls=[str(link.call) for link in case.links],
        memory_format=case.memory_format,
        quantized=case.quantized.spelt() if case.quantized else None,
        invalid=case.invalid,
        conventions=sorted(case.conventions),
        expect=None if case.expect is None else _expect(case.expect),
        tolerance=None if case.tolerance is None else asdict(case.tolerance),
        tags=list(case.tags),
        note=case.note,
        unsupported=case.unsupported,
        opset=case.opset,
        origin=list(case.places),
        wrt=key_of(case.wrt),
        operands={key: _operand(given) for key, given in _others(case).items()},
    )


def dump_cases(cases: Iterable[Case]) -> str:
    """A case file that stands alone: an input from a file is written out, and an invalid case expects its error."""
    return dump_entries(map(_entry, cases))


def dump_entries(entries: Iterable[Mapping[str, Any]], left_out: Sequence[str] = ()) -> str:
    """A case file from plain data, with each key of a case on one line."""
    lines = [{key: _OneLine(part) if isinstance(part, dict) else part for key, part in e.items()} for e in entries]
    document = {"version": FORMAT, **({"left_out": list(left_out)} if left_out else {}), "cases": lines}
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1 << 30)


class _OneLine(dict[str, Any]):
    pass


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        # Unquoted, "(" would start a tuple, and Unicode's own line breaks would be lost.
        awkward = value.startswith("(") or not value.isprintable()
        return super().represent_scalar(tag, value, '"' if awkward else style)


_Dumper.add_representer(_OneLine, lambda dumper, data: dumper.represent_mapping("tag:yaml.org,2002:map", data, True))
_Dumper.add_representer(tuple, lambda dumper, data: dumper.represent_sequence("tag:yaml.org,2002:seq", data, True))


def _entry(case: Case) -> dict[str, Any]:
    input, others = _written_out(case.input), _others(case)
    expect = Expect(error=True) if case.invalid else case.expect
    if case.call is None and case.operation and case.operation.with_all_axes() is not case.operation:
        input, expect = replace(input, shape=case.operation.full_shape(input.shape)), None
        following = (operand.key for operand in case.operation.operands if operand.moves is None)
        others |= {key: replace(others[key], shape=input.shape) for key in following}
        if case.is_gradient:
            others[DY.key] = replace(others[DY.key], shape=case.operation.with_all_axes().output_shape(input.shape))
    usual = {
        "dtype": "float32",
        "layout": input.layout if case.calls else CaseInput.layout,
        "fill": "random",
        "seed": 0,
    }
    optional = [operand.key for operand in OPERANDS.values() if operand.flag or operand is DY]
    entry = {
        "id": case.id,
        **_what_it_calls(case),
        "input": {key: value for key, value in _input(input).items() if usual.get(key) != value},
        **{key: _operand(_written_out(given)) for key, given in others.items()},
        **{key: True for key in optional if key in others and others[key].is_generated},
        **dict.fromkeys(_unsaid(case)),
        "quantized": case.quantized and case.quantized.spelt(),
        "wrt": None if case.wrt == "x" else key_of(case.wrt),
        "conventions": tuple(sorted(case.conventions)),
        "expect": expect and _expect(expect),
        "tolerance": case.tolerance and asdict(case.tolerance),
        "opset": case.opset,
        "memory_format": case.memory_format,
        "follows_size": case.follows_size,
        "lacks": case.lacks,
        "origin": case.places,
        "layers": case.layers,
        "tags": case.tags,
        "note": case.note,
    }
    return {key: value for key, value in entry.items() if value}


def _what_it_calls(case: Case) -> dict[str, Any]:
    if case.links:
        return {"calls": list(map(str, case.calls))}
    return {"call": str(case.call)} if case.call else {"op": case.op, "params": _brief_params(case)}


def _brief_params(case: Case) -> dict[str, Any]:
    """The case's parameters, without those that are at their defaults."""
    if (operation := case.operation) is None:
        return _params(case)
    # By their text, so that a fill of -0.0 stays.
    usual = {
        name: repr(param.spelt(param.read(param.default, len(operation.axes))))
        for name, param in operation.parameters.items()
        if param.has_default
    }
    return {name: value for name, value in _params(case).items() if repr(value) != usual.get(name)}


def _params(case: Case) -> dict[str, Any]:
    params = case.operation.in_case_terms(case.input.shape).params() if case.operation else case.params
    return {name: _strict(value) for name, value in params.items()}


def _strict(value: Any) -> Any:
    return list(map(_strict, value)) if isinstance(value, (list, tuple)) else cell(value)


def _input(input: CaseInput) -> dict[str, Any]:
    spelt: dict[str, Any] = {"shape": list(input.shape), "dtype": input.dtype, "layout": input.layout}
    if input.values is not None:
        spelt["values"] = _values(materialise(input))
    elif input.file is not None:
        spelt["file"] = str(input.file)
    else:
        spelt["fill"] = cell(input.fill)
        if input.fill in SEEDED or input.seed:
            spelt["seed"] = input.seed
    return spelt | {"symbolic_axes": list(input.symbolic_axes)} if input.symbolic_axes else spelt


def _others(case: Case) -> dict[str, CaseInput]:
    """The further operands by key. For a case that is written with `op`, they are arranged as in case files."""
    operation, shape, found = case.operation, case.input.shape, {}
    for name, given in case.others.items():
        if (operand := OPERANDS.get(name)) is None:
            continue  # A later convolution's in a chain, which a case cannot give.
        if operation and operand.moves and not case.calls:
            plain = operation.in_case_terms(shape)
            if moves := operand.moves(operation, plain, shape):
                values = None if given.is_generated else moved(materialise(given), moves)
                given = replace(given, shape=operand.shape(plain, shape), values=values, file=None)
        found[operand.key] = given
    return found


def _unsaid(case: Case) -> list[str]:
    """The keys of the operands that only the call's constructor brings."""
    if case.links:
        first = next((link for link in case.links if link.others), None)
        return _unsaid(replace(first, others={name: case.others[name] for name in first.others})) if first else []
    if case.call is None:
        return []
    unnamed = {
        name: given for name, given in case.others.items() if OPERANDS[name].flag and name not in case.call.symbols
    }
    return [
        key_of(name) for name, one in unnamed.items() if (one.fill, one.file) == (UNSAID, None) and one.values is None
    ]


def _operand(given: CaseInput) -> dict[str, Any]:
    return {key: value for key, value in _input(given).items() if key not in ("dtype", "layout") and value != GENERATED}


def _written_out(given: CaseInput) -> CaseInput:
    return replace(given, values=materialise(given), file=None) if given.file else given


def _expect(expect: Expect) -> dict[str, Any]:
    spelt = {
        "shape": None if expect.shape is None else list(expect.shape),
        "values": None if expect.values is None else _values(expect.values, nested=True),
        "indices": None if expect.indices is None else _values(expect.indices, nested=True),
        "error": expect.error or None,
    }
    return {key: value for key, value in spelt.items() if value is not None}


def _values(array: Array, *, nested: bool = False) -> Any:
    flat = [_plainest(number) for number in cells(array)]
    return np.array(flat, object).reshape(array.shape).tolist() if nested or 0 < array.size <= _NESTED_CELLS else flat


def _plainest(value: Any) -> Any:
    """2.0 as 2. -0.0 keeps its sign."""
    whole = isinstance(value, float) and value.is_integer() and abs(value) <= 2**53
    return int(value) if whole and (value or math.copysign(1, value) > 0) else value


def _digest(case: Case, params: Mapping[str, Any]) -> str:
    """A hash of all that can change a verdict. Baselines hold it, so it can never change."""
    input = case.input
    # An unsupported call has parameters if its declaration could read them, and then a layout too.
    layout = case.operation.layout if case.operation else input.layout if case.unsupported and params else None
    essence = {
        "op": case.op,
        "params": {key: _plainest(value) for key, value in params.items()},
        "call": case.call and _call_essence(case.call),
        "shape": input.shape,
        "dtype": input.dtype,
        "layout": layout,
        "numbers": _numbers(input),
        "symbolic_axes": input.symbolic_axes,
        "conventions": sorted(case.conventions),
        "tolerance": case.tolerance and [float(case.tolerance.rtol), float(case.tolerance.atol)],
    }
    if case.links:
        essence["calls"] = list(map(_call_essence, case.calls))
    if case.memory_format:
        essence["memory_format"] = case.memory_format
    if case.quantized:
        essence["quantized"] = case.quantized.spelt()
    if case.opset:
        essence["opset"] = case.opset
    if case.wrt != "x":
        essence["wrt"] = key_of(case.wrt)
    essence |= {key: [one.shape, _numbers(one)] for key, one in _others(case).items() if key not in _unsaid(case)}
    return hashlib.sha256(json.dumps(essence, sort_keys=True).encode()).hexdigest()[:16]


def _call_essence(call: Call) -> Any:
    """Arguments by name, however they were passed. An omitted one stays omitted: a framework may lose a default."""
    try:
        bound = catalog.find_api(call.api)[1].bind(call)
    except InvalidCase:
        return str(call)
    return [call.api, {name: literal(_as_lists(value)) for name, value in bound.items()}]


def _as_lists(value: Any) -> Any:
    return [_as_lists(item) for item in value] if isinstance(value, list | tuple) else value


def _numbers(input: CaseInput) -> Any:
    if input.values is None and input.file is None:
        return [cell(_plainest(input.fill)), input.seed if input.fill in SEEDED else 0]
    array = materialise(input).reshape(-1)
    if input.dtype in FLOATS:
        array[np.isnan(array)] = math.nan
    bits = array.view(f"u{array.itemsize}").astype(f"<u{array.itemsize}", copy=False)
    return hashlib.sha256(bits.data).hexdigest()
