"""What ONNX's operators take, from the installed onnx package. The drivers load this file by path."""

from __future__ import annotations

from typing import Any

import onnx


def _schema(api: str, opset: int) -> Any:
    """The dialect runs Upsample at the last opset that has it."""
    return onnx.defs.get_schema(api.removeprefix("onnx."), min(opset, 9) if api == "onnx.Upsample" else opset)


def has(api: str, opset: int) -> bool:
    try:
        return not _schema(api, opset).deprecated
    except onnx.defs.SchemaError:
        return False


def _default(attribute: Any) -> str | None:
    if attribute.required:
        return None
    value = onnx.helper.get_attribute_value(attribute.default_value) if attribute.default_value.name else None
    return repr(value.decode() if isinstance(value, bytes) else value)


def signature(api: str, opset: int) -> dict[str, Any]:
    schema = _schema(api, opset)
    defaults = {one.name: "None" if one.option.name == "Optional" else None for one in schema.inputs}
    for attribute in sorted(schema.attributes.values(), key=lambda one: (not one.required, one.name)):
        defaults[attribute.name] = _default(attribute)
    if schema.name == "Pad":
        # Where the fill is still the attribute `value`, the dialect writes `constant_value` as that.
        defaults.setdefault("constant_value", "None")
    if schema.name == "Resize":
        defaults.setdefault("axes", "None")  # Where it is lacking, the dialect writes sizes for every axis.
    if len(schema.outputs) > 1:
        defaults["outputs"] = "1"
    # Calls give tensors by position, but widths, scales and sizes by name.
    tensors = 1 if schema.name in ("Pad", "Resize", "Upsample") else schema.min_input + ("B" in defaults)
    parameters = [
        {"name": name, "default": default, "keyword_only": position >= tensors}
        for position, (name, default) in enumerate(defaults.items())
    ]
    return {"origin": "schema", "open": False, "parameters": parameters}
