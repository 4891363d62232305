"""Format 1 of the case file. The reader and the published JSON Schema both come from these declarations."""

import json
import sys
import unicodedata
from dataclasses import replace
from typing import Any

from conformance.adapters.call import Call
from conformance.casefile import limits
from conformance.casefile.calls import parse_call
from conformance.casefile.case import GENERATED
from conformance.casefile.document import Node, mistake
from conformance.casefile.fields import (
    FLAG,
    NULL,
    NUMBER,
    TEXT,
    WHOLE,
    Kind,
    Unfit,
    bounded,
    either,
    list_of,
    one_or_many,
    record,
    text_of,
    word,
)
from conformance.casefile.fills import FILLS
from conformance.casefile.symbols import Expression, parse_expression
from conformance.core.dtypes import DTYPES
from conformance.core.dy import DY
from conformance.core.errors import BadInput
from conformance.core.operand import Operand
from conformance.core.operation import FIRST, LAST, LAYOUTS
from conformance.core.param import Param
from conformance.core.quantization import GRID_DTYPES
from conformance.operators import OPERANDS, OPERATORS, key_of
from conformance.operators.causes import computable_conventions

FORMAT = 1


def _id(node: Node, name: str) -> str:
    # macOS and Windows save the same accent differently, and baselines are keyed by the id.
    text = unicodedata.normalize("NFC", text_of(node))
    if not 0 < len(text) <= limits.ID_LENGTH or any(unicodedata.category(c) in ("Cc", "Zl", "Zp") for c in text):
        raise Unfit
    return text


def _call(node: Node, name: str) -> Call:
    if not text_of(node):
        raise Unfit
    try:
        return parse_call(text_of(node))
    except BadInput as error:
        raise mistake(node, str(error)) from None


def _expression(node: Node, name: str) -> Expression:
    try:
        expression = parse_expression(text_of(node))
    except BadInput as error:
        raise mistake(node, str(error)) from None
    if not expression.symbols:
        raise Unfit
    return expression


_CALL = Kind("a call as text", TEXT.schema, _call)
_COUNT = bounded(WHOLE, 0, 2**64 - 1, "a whole number from 0")
_BOUND = bounded(NUMBER, 0, sys.float_info.max, "a finite number from 0")
_PAIR = list_of(WHOLE, "a [begin, end] pair", 2)
_PER_AXIS = either("a whole number or a list of them", WHOLE, list_of(WHOLE, ""))
_LENGTH = either("a whole number or null", WHOLE, NULL)
_SYMBOLIC = Kind("", {"type": "string"}, _expression)
_SHAPE = list_of(either('a size from 0, or a symbol such as "n"', _COUNT, _SYMBOLIC), "a list such as [1, 3, 8, 8]")
# Stays a node, because reading it takes the dtype.
_TENSOR = Kind("numbers in nested lists", {"$ref": "#/$defs/tensor"}, lambda node, name: node)
_DTYPE_ALIASES = {"half": "float16", "double": "float64", "bf16": "bfloat16"} | {
    f"{short}{bits}": f"float{bits}" for short in ("fp", "f") for bits in (16, 32, 64)
}


def _kind_of(param: Param) -> Kind:
    words = word(param.words)
    width = either("a whole number or a [begin, end] pair", WHOLE, _PAIR)
    first_word = Kind("", FLAG.schema, lambda node, name: FLAG.parse(node, name) and param.words[0])
    takes_null = param.default_from or param.alternative
    kind = {
        "per_axis": either(_PER_AXIS.wanted, _PER_AXIS, NULL) if takes_null else _PER_AXIS,
        "factors": either("a number or a list of them", NUMBER, list_of(NUMBER, ""), NULL),
        "lengths": either("a whole number, null or a list of them", _LENGTH, list_of(_LENGTH, "")),
        "padding": either(
            f"{', '.join(param.words)}, a whole number, or a list with an entry per axis",
            words,
            WHOLE,
            list_of(width, ""),
        ),
        "pairs": list_of(_PAIR, "a [begin, end] pair for every axis"),
        "flag": FLAG,
        "word": words,
        "word_or_flag": either(f"true, false or one of {', '.join(param.words)}", words, first_word),
        "whole": _LENGTH,
        "number": NUMBER,
    }
    return kind[param.spelling].described(param.description)


_KINDS_OF_OP = {
    op: {name: _kind_of(param) for name, param in operator.parameters.parameters.items() if param.in_cases}
    for op, operator in OPERATORS.items()
}

_INPUT = {
    "shape": _SHAPE.described("Sizes, or symbols that are tried at a few sizes."),
    "dtype": word(DTYPES, _DTYPE_ALIASES).described("Default: float32."),
    "layout": word((FIRST, LAST), LAYOUTS).described("Default: channels_first. A call decides its own."),
    "fill": either(f"a number or one of {', '.join(FILLS)}", word(FILLS), NUMBER).described("Default: random."),
    "seed": _COUNT.described("Default: 0."),
    "values": _TENSOR.described("Nested, or flat with a shape."),
    "file": TEXT.described("A .npy file beside the case file."),
    "symbolic_axes": list_of(_COUNT, "a list of axes").described("Axes that shape inference sees as symbols."),
}

_OPERAND = {key: _INPUT[key] for key in ("shape", "dtype", "seed", "values", "file")} | {
    "fill": either(f"a number or one of {', '.join(FILLS)}", word([*FILLS, GENERATED]), NUMBER).described(
        "Default: generated."
    ),
}

_OPERAND_FORMS = "written like input, as {shape: [...]}, {values: [...]} or {file: ...}"


def _operand_kind(operand: Operand) -> Kind:
    """One that need not be there can be asked for with `true`."""
    written = replace(record(_OPERAND, owner=f"in {operand.key}"), wanted=_OPERAND_FORMS)
    if operand is DY or operand.flag:
        generated = Kind("", FLAG.schema, lambda node, name: {} if FLAG.parse(node, name) else None)
        written = either(f"true, or {_OPERAND_FORMS}", written, generated)
    return written.described(operand.description)


_DIFFERENTIABLE = list({key_of(name): None for operator in OPERATORS.values() for name in operator.gradients})

_QUANTIZED = {
    "dtype": word(GRID_DTYPES, {"qint8": "int8", "quint8": "uint8"}),
    "scale": NUMBER.described("The step between two numbers of the grid."),
    "zero_point": WHOLE.described("The integer that stands for 0. Default: 0."),
    "output_scale": NUMBER.described("Default: scale."),
    "output_zero_point": WHOLE.described("Default: zero_point."),
}

_EXPECT = {
    "shape": _SHAPE.described("May use the input's symbols, as in (h + 1) // 2."),
    "values": _TENSOR,
    "indices": _TENSOR,
    "error": FLAG.described("The case is invalid on purpose."),
}


def _case(params: Kind) -> Kind:
    matrix = {"type": "object", "additionalProperties": {"type": "array", "minItems": 1}}
    parts = {
        "id": Kind(f"one line of 1 to {limits.ID_LENGTH} characters", TEXT.schema, _id).described("Unique in a run."),
        "op": word(OPERATORS),
        "params": params,
        "call": _CALL.described("A native call on x, instead of op and params."),
        "calls": list_of(_CALL, "a list of calls").described(
            "Instead of call: several, each on the last one's output."
        ),
        "memory_format": word([LAST]).described("How the input lies in memory, for a framework that has a choice."),
        "follows_size": FLAG.described("The arguments were computed from the input's size."),
        "lacks": TEXT.described("What the model's layer does beside the call."),
        "quantized": record(_QUANTIZED, owner="in quantized").described("The grids of the input and the output."),
        "input": record(_INPUT, owner="in input"),
        **{operand.key: _operand_kind(operand) for operand in OPERANDS.values()},
        "wrt": word(_DIFFERENTIABLE).described("With dy: what the gradient is by. Default: input."),
        "matrix": Kind("a mapping", matrix, _TENSOR.parse).described("One case per combination, by dotted key."),
        "conventions": one_or_many(word(computable_conventions()), "a list").described(
            "Departures; runs on the reference only."
        ),
        "expect": record(_EXPECT, owner="in expect").described("Checked against the reference."),
        "tolerance": record({"rtol": _BOUND, "atol": _BOUND}, owner="in tolerance"),
        "opset": bounded(WHOLE, 1, 9999, "a whole number from 1 to 9999").described(
            "The ONNX opset, unless the target names one."
        ),
        "origin": one_or_many(TEXT, "a list").described("The places in a program or model that make the call."),
        "layers": one_or_many(TEXT, "a list").described("The names in the model of the layers that make the call."),
        "tags": one_or_many(TEXT, "a list"),
        "note": TEXT.described("Free text, shown in reports."),
    }
    return record(parts, owner="in a case")


def _of_any_operator(name: str) -> Kind:
    """Operators may differ in what they take under one name."""
    by_form: dict[str, Kind] = {}
    for kind in (kinds[name] for kinds in _KINDS_OF_OP.values() if name in kinds):
        by_form.setdefault(str({**kind.schema, "description": ""}), kind)
    first, *others = by_form.values()
    return either(first.wanted, first, *others) if others else first


def _hints_for_implied(op: str) -> dict[str, str]:
    """Advice for each parameter that an operand's shape decides, as the weights' shape decides `kernel`."""
    any_shape = (1, 1, 1)
    return {
        name: f"It follows from the shape of the {operand.key}. Leave it out, and give {operand.key}: {{shape: [...]}}"
        for operand in OPERATORS[op].operands
        if operand.implies
        for name in operand.implies(any_shape, len(any_shape), {})
    }


_PARAMETERS = {name: _of_any_operator(name) for kinds in _KINDS_OF_OP.values() for name in kinds}
CASE = _case(record(_PARAMETERS, noun="parameter", keeps_null=True))
CASE_OF_OP = {
    op: _case(record(kinds, noun="parameter", owner=f"for {op}", keeps_null=True, hints=_hints_for_implied(op)))
    for op, kinds in _KINDS_OF_OP.items()
}
LEFT_OUT = one_or_many(TEXT, "a list of sentences").described("Layers of the model that are not among the cases.")
FILE_KEYS = ("version", "defaults", "cases", "left_out", "$schema")
PRIVATE_PREFIXES = ("x-", ".", "_")
"""Top-level keys that start like this are the user's own: a place to keep anchors."""


def json_schema() -> dict[str, Any]:
    """Describes the canonical spelling. The reader takes more, such as `SAME` or a quoted number."""
    by_op = [
        {
            "if": {"properties": {"op": {"const": op}}, "required": ["op"]},
            "then": {"properties": {"params": {"propertyNames": {"enum": list(kinds)}}}},
        }
        for op, kinds in _KINDS_OF_OP.items()
    ]
    cases = {"type": "array", "items": {"$ref": "#/$defs/case"}}
    parts = ({"const": FORMAT}, {"$ref": "#/$defs/settings"}, cases, LEFT_OUT.schema, TEXT.schema)
    file = {
        "type": "object",
        "properties": dict(zip(FILE_KEYS, parts, strict=True)),
        "patternProperties": {f"^{prefix.replace('.', '[.]')}": {} for prefix in PRIVATE_PREFIXES},
        "additionalProperties": False,
        "required": ["cases"],
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "conformance case file",
        "anyOf": [file, cases, {"$ref": "#/$defs/case"}],
        "$defs": {
            "case": {"$ref": "#/$defs/settings", "required": ["id"], "allOf": by_op},
            "settings": CASE.schema,
            "tensor": {"anyOf": [NUMBER.schema, {"type": "array", "items": _TENSOR.schema}]},
        },
    }


if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=2))
