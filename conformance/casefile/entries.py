"""From the settings of one case to the case itself, or to a few where its shape is symbolic."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from conformance.casefile import arrays, symbols
from conformance.casefile.build import implying_shapes, native_case, on_grids, why_not_writable, written_case
from conformance.casefile.calls import plain_calls
from conformance.casefile.case import Case, CaseInput, Expect
from conformance.casefile.chains import chain_case
from conformance.casefile.document import Mistakes, Node, blaming, child, mistake
from conformance.casefile.model import CASE, CASE_OF_OP
from conformance.casefile.operands import FileContext, read_input, read_others
from conformance.core.dtypes import Array, Shape
from conformance.core.dy import DY
from conformance.core.errors import BadInput, InvalidCase
from conformance.core.operation import FIRST
from conformance.core.param import REQUIRED
from conformance.core.quantization import Quantization
from conformance.core.tolerance import Tolerance
from conformance.operators import INPUT, OPERANDS, OPERATORS, key_of, resolve
from conformance.programs import catalog
from conformance.programs.translation import lift


class UnexpectedlyInvalid(Mistakes):
    """A case has no answer, and does not say that it expects an error."""

    def __init__(self, node: Node, reason: str) -> None:
        self.reason = reason if reason.endswith((".", "?")) else f"{reason}."
        hint = "" if reason.endswith("?") else " If it is invalid on purpose, add expect: {error: true}"
        super().__init__((node.at, self.reason + hint))


def read_cases(node: Node, source: FileContext, suffix: str = "", origin: str = "") -> list[Case]:
    """Raises `Mistakes`. A `suffix` marks a case from a matrix, which may be invalid without saying so."""
    op = child(node, "op").value
    settings = CASE_OF_OP.get(op.strip().lower() if isinstance(op, str) else "", CASE).read(node, "a case")
    settings = {key: value for key, value in settings.items() if value is not None}
    _expand_composites(node, settings)
    _check_keys(node, settings)
    dimensions = settings["input"].get("shape", ())
    names = symbols.symbols_of(dimensions)
    cases = []
    for sizes in symbols.trials(names, partial(_output_at, node, settings, source)) if names else [{}]:
        case_id = settings["id"] + suffix + (f"[{symbols.spelt(sizes)}]" if sizes else "")
        input = read_input(node, settings["input"], sizes, source)
        case = _case(node, settings, case_id, input, read_others(node, settings, input, sizes, source), origin)
        if "expect" in settings:
            case = replace(case, expect=_expect(node, settings["expect"], case, sizes, source))
        if case.invalid and not suffix and not (case.expect and case.expect.error):
            raise UnexpectedlyInvalid(_culprit(node, case.invalid), case.invalid)
        cases.append(case)
    return cases


def _expand_composites(node: Node, settings: dict[str, Any]) -> None:
    """A layer that makes several calls is a chain."""
    if "calls" in settings:
        with blaming(node, "calls"):
            settings["calls"] = [part for call in settings["calls"] for part in plain_calls(call)]
    elif "call" in settings and catalog.find_composite(settings["call"].api):
        with blaming(node, "call"):
            settings["calls"] = plain_calls(settings.pop("call"))


def _culprit(node: Node, message: str) -> Node:
    """The operand that a message starts with, or else the parameter that it names first."""
    for key in (operand.key for operand in OPERANDS.values() if operand.key in node.value):
        if message.startswith((key, f"the tensor of {key}")):
            return child(node, key)
    if message.startswith("wrt") and "wrt" in node.value:
        return child(node, "wrt")
    for key in ("call", "calls"):
        if key in node.value:
            return child(node, key)
    params = child(node, "params")
    given = params.value if isinstance(params.value, dict) and params is not node else {}
    return next((given[word] for word in message.split() if word in given), params)


def _check_keys(node: Node, settings: Mapping[str, Any]) -> None:
    found = []

    def refuse(message: str, *keys: str) -> None:
        found.append((child(node, *keys).at, message))

    if "id" not in settings:
        refuse("a case needs an id")
    if "calls" in settings:
        for key in sorted({"call", "op", "params", "conventions", DY.key}.intersection(settings)):
            refuse(f"a case with calls cannot have {key} too", key)
    elif "call" in settings:
        if "op" in settings or "params" in settings:
            refuse("a case has either a call, or op and params, but not both", "call")
    elif "op" not in settings:
        refuse(f"a case needs a call, or an op: one of {', '.join(OPERATORS)}")
    else:
        for name, param in OPERATORS[settings["op"]].parameters.parameters.items():
            if param.default is REQUIRED and param.in_cases and name not in settings.get("params", {}):
                refuse(f"{settings['op']} needs params.{name}", "params")
    given = settings.get("input", {})
    if not {"shape", "values", "file"} & set(given):
        refuse("a case needs an input with a shape, values or a file", "input")
    for key in ("input", *(operand.key for operand in OPERANDS.values())):
        tensor, name = settings.get(key, {}), "an input" if key == "input" else key
        if len(sources := [source for source in ("values", "file", "fill") if source in tensor]) > 1:
            refuse(f"{name} has either {sources[0]} or {sources[1]}, but not both", key, sources[1])
        if {"values", "file"} & set(tensor) and symbols.symbols_of(tensor.get("shape", ())):
            refuse("a symbolic shape needs a fill, since values and files have one size", key, "shape")
    for message, key in _operand_mistakes(settings):
        refuse(message, key)
    if "quantized" in settings and not {"dtype", "scale"} <= set(settings["quantized"]):
        refuse("quantized needs a dtype and a scale, as in {dtype: uint8, scale: 0.5, zero_point: 128}", "quantized")
    if "wrt" in settings and DY.key not in settings:
        refuse("wrt asks for a gradient, which needs dy. Add dy: true", "wrt")
    expect = settings.get("expect", {})
    if expect.get("error") and len(expect) > 1:
        refuse("a case that expects an error cannot also expect an output", "expect", "error")
    if found:
        raise Mistakes(*found)


def _operand_mistakes(settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """A message for each operand that is missing or not taken, with the key to report it at."""
    call = settings.get("call")
    if (call is None and "op" not in settings) or "calls" in settings:
        return
    subject, op = (call.api, catalog.find_api(call.api)[1].ops[0]) if call else (settings["op"],) * 2
    taken = [operand.name for operand in (*OPERATORS[op].operands, DY)]
    for name, operand in OPERANDS.items():
        is_named = name in call.symbols if call else name in taken
        if name not in taken and (operand.key in settings or is_named):
            yield f"{subject} takes no {operand.key}", operand.key if operand.key in settings else "call"
        elif is_named and operand.implies and not {"shape", "values", "file"} & set(settings.get(operand.key, {})):
            yield f"{subject} needs {operand.key} with a shape, values or a file", operand.key


def _output_at(node: Node, settings: Mapping[str, Any], source: FileContext, sizes: symbols.Sizes) -> Shape | None:
    given, call = settings["input"], settings.get("call")
    if settings.get("expect", {}).get("error"):
        return None
    try:
        shape, dtype = symbols.concrete(given["shape"], sizes), given.get("dtype", "float32")
        others = read_others(node, settings, CaseInput(shape, dtype), sizes, source)
        shapes = implying_shapes({name: other.shape for name, other in others.items()})
        if "calls" in settings:
            operation = chain_case("", settings["calls"], CaseInput(shape, dtype), others).operation
            assert operation
        elif call:
            operation = lift(catalog.find_api(call.api)[1], call.with_shapes(shapes), shape, dtype)
        else:
            layout = given.get("layout", FIRST)
            operation = resolve(settings["op"], settings.get("params", {}), len(shape), layout, shapes)
        return operation.output_shape(shape, frozenset(settings.get("conventions", ()))) if min(shape) >= 0 else None
    except (BadInput, InvalidCase):
        return None


def _case(
    node: Node,
    settings: Mapping[str, Any],
    case_id: str,
    input: CaseInput,
    others: Mapping[str, CaseInput],
    origin: str,
) -> Case:
    fields = {
        "conventions": frozenset(settings.get("conventions", ())),
        "tolerance": Tolerance(**{key: float(bound) for key, bound in settings["tolerance"].items()})
        if settings.get("tolerance")
        else None,
        "tags": tuple(settings.get("tags", ())),
        "note": settings.get("note", ""),
        "origin": origin,
        "opset": settings.get("opset"),
        "places": tuple(settings.get("origin", ())),
        "layers": tuple(settings.get("layers", ())),
        **{key: settings[key] for key in ("memory_format", "follows_size", "lacks") if key in settings},
        "wrt": next(name for name in ("x", *OPERANDS) if key_of(name) == settings.get("wrt", INPUT)),
    }
    try:
        if "calls" in settings:
            case = chain_case(case_id, settings["calls"], input, others, **fields)
        elif "call" in settings:
            case = native_case(case_id, settings["call"], input, others, **fields)
        else:
            case = written_case(case_id, settings["op"], settings.get("params", {}), input, others, **fields)
    except BadInput as error:
        raise mistake(_culprit(node, str(error)), str(error)) from None
    if reason := why_not_writable(case):
        raise mistake(_culprit(node, reason), reason)
    if "quantized" in settings:
        with blaming(node, "quantized"):
            case = on_grids(case, Quantization.of(**settings["quantized"]))
    has_channels = OPERATORS[(case.links or [case])[0].op].parameters.has_channels
    if has_channels and settings["input"].get("layout", case.input.layout) != case.input.layout:
        message = f"the layout is {input.layout}, but the call reads its input as {case.input.layout}"
        raise mistake(child(node, "input", "layout"), message)
    return case


def _expect(node: Node, given: Mapping[str, Any], case: Case, sizes: symbols.Sizes, source: FileContext) -> Expect:
    with blaming(node, "expect", "shape"):
        shape = symbols.concrete(given["shape"], sizes) if "shape" in given else None
    tensors = {}
    for name, dtype in (("values", case.input.dtype), ("indices", "int64")):
        if name in given:
            tensors[name] = array = source.tensor(given[name], dtype, f"expect.{name}")
            with blaming(node, "expect", name):
                tensors[name] = _unflattened(array, case) if shape is None else arrays.shaped(array, shape, name)
    if "indices" in given and case.operation and (case.is_gradient or "indices" not in case.operation.outputs):
        raise mistake(given["indices"], "expect has indices, but the case does not ask for them")
    return Expect(shape, tensors.get("values"), tensors.get("indices"), given.get("error", False))


def _unflattened(array: Array, case: Case) -> Array:
    """A flat list says nothing about the shape, so it takes the output's. Nor can nested lists spell `[0, 3]`."""
    if case.operation is None or case.invalid:
        return array
    shape = (
        case.operands[case.wrt].shape
        if case.is_gradient
        else case.operation.output_shape(case.input.shape, case.conventions)
    )
    try:
        fits = array.ndim == 1 or (not array.size and shape[: array.ndim] == array.shape)
        return arrays.shaped(array, shape, "") if fits else array
    except BadInput:
        return array
