"""Reading and writing one element of a dtype that is known only at run time, as float64 or int64."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from conformance.core.dtypes import DTYPES, Array
from conformance.kernels.cpu.jit import Kernel, part

KINDS = {name: kind for kind, name in enumerate(DTYPES)}
FLOAT16, BFLOAT16, FLOAT32, FLOAT64 = (KINDS[name] for name in ("float16", "bfloat16", "float32", "float64"))
INT8, UINT8, INT32, INT64 = (KINDS[name] for name in ("int8", "uint8", "int32", "int64"))

_intrinsic: Callable[[Kernel], Kernel] = intrinsic
"""Kernels call such a function without its first argument, `typing`."""


def _element_pointer(context: Any, builder: Any, array_type: Any, array: Any, position: Any, element: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(data, element.as_pointer()), [position], inbounds=True)


@_intrinsic
def read(typing: Any, array: Any, position: Any, dtype: Any) -> Any:
    """Treats the array's bytes as elements of `dtype`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        element = context.get_value_type(dtype.instance_type)
        return builder.load(_element_pointer(context, builder, array, values[0], values[1], element), align=1)

    return dtype.instance_type(array, types.int64, dtype), emit


@_intrinsic
def write(typing: Any, array: Any, position: Any, value: Any) -> Any:
    """Treats the array's bytes as elements of the value's type."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = _element_pointer(context, builder, array, values[0], values[1], values[2].type)
        builder.store(values[2], pointer, align=1)

    return types.void(array, types.int64, value), emit


@_intrinsic
def reinterpret(typing: Any, value: Any, dtype: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(dtype.instance_type))

    return dtype.instance_type(value, dtype), emit


@_intrinsic
def copy_bytes(typing: Any, target: Any, to: Any, source: Any, start: Any, count: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        into = _element_pointer(context, builder, target, values[0], values[1], ir.IntType(8))
        out_of = _element_pointer(context, builder, source, values[2], values[3], ir.IntType(8))
        memcpy = builder.module.declare_intrinsic("llvm.memcpy", [into.type, out_of.type, values[4].type])
        builder.call(memcpy, [into, out_of, values[4], ir.IntType(1)(0)])

    return types.void(target, types.int64, source, types.int64, types.int64), emit


@part
def load_float(x: Array, position: int, kind: int) -> Any:
    if kind == FLOAT32:
        return np.float64(read(x, position, np.float32))
    if kind == FLOAT64:
        return read(x, position, np.float64)
    bits = np.int64(read(x, position, np.uint16))
    if kind == BFLOAT16:
        return np.float64(reinterpret(np.uint32(bits << 16), np.float32))
    sign, magnitude = bits >> 15 << 63, bits & 0x7FFF
    if magnitude >= 0x7C00:
        return reinterpret(sign | 0x7FF << 52 | magnitude << 42, np.float64)
    return reinterpret(sign | magnitude << 42, np.float64) * 2.0**1008


@part
def round_float(value: float, kind: int) -> Any:
    """The nearest number of the dtype, ties to even."""
    if kind == FLOAT32:
        return np.float64(np.float32(value))
    if kind == FLOAT64 or value != value:
        return value
    digits, least_normal, limit = (10, 2.0**-14, 2.0**16) if kind == FLOAT16 else (7, 2.0**-126, 2.0**128)
    magnitude = min(abs(value), limit)
    # Adding a power of two whose last place is the dtype's lets the hardware round.
    exponent = reinterpret(max(magnitude, least_normal), np.int64) >> 52
    shifter = reinterpret((exponent + 52 - digits) << 52, np.float64)
    magnitude = (magnitude + shifter) - shifter
    return math.copysign(magnitude if magnitude < limit else math.inf, value)


@part
def store_float(out: Array, position: int, kind: int, value: float) -> None:
    value = round_float(value, kind)
    if kind == FLOAT32:
        write(out, position, np.float32(value))
    elif kind == FLOAT64:
        write(out, position, value)
    elif kind == BFLOAT16:
        write(out, position, np.uint16(reinterpret(np.float32(value), np.uint32) >> 16))
    else:
        bits = reinterpret(value * 2.0**-1008, np.int64)
        write(out, position, np.uint16(bits >> 48 & 0x8000 | bits >> 42 & 0x7FFF))


@part
def load_integer(x: Array, position: int, kind: int) -> Any:
    if kind == INT8:
        return np.int64(read(x, position, np.int8))
    if kind == UINT8:
        return np.int64(read(x, position, np.uint8))
    if kind == INT32:
        return np.int64(read(x, position, np.int32))
    return read(x, position, np.int64)


@part
def wrap_integer(value: int, kind: int) -> Any:
    if kind == UINT8:
        return value & 0xFF
    unused = 56 if kind == INT8 else 32 if kind == INT32 else 0
    return value << unused >> unused


@part
def store_integer(out: Array, position: int, kind: int, value: int) -> None:
    if kind == INT64:
        write(out, position, np.int64(value))
    elif kind == INT32:
        write(out, position, np.int32(value))
    else:
        write(out, position, np.uint8(value))
