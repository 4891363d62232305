"""The public functions: one for each operator, with the keywords of a case file, and `vjp` for their gradients."""

import pickle
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from conformance.core.dtypes import Array, Shape
from conformance.core.dy import DY
from conformance.core.errors import InvalidCase, suggestion
from conformance.core.operand import Operand
from conformance.core.operation import FIRST, Operation
from conformance.core.problem import Problem
from conformance.core.quantization import Quantization
from conformance.kernels.compute import OnKernels, array_module, converted, on_gpu
from conformance.operators import INPUT, OPERATORS, differentiated, resolve
from conformance.operators.causes import computable_conventions

PerAxis: TypeAlias = int | Sequence[int]
Padding: TypeAlias = str | int | Sequence[int | Sequence[int]]
OutputSize: TypeAlias = int | Sequence[int | None] | None


def max_pool(
    x: ArrayLike,
    kernel: PerAxis,
    *,
    stride: PerAxis | None = None,
    dilation: PerAxis = 1,
    padding: Padding = "valid",
    ceil_mode: bool = False,
    indices: bool | str = False,
    layout: str = FIRST,
    conventions: Iterable[str] = (),
) -> Any:
    """The maximum of each window, or `(values, indices)`. Padding is ignored and NaN propagates."""
    window = {"kernel": kernel, "stride": stride, "dilation": dilation, "padding": padding, "ceil_mode": ceil_mode}
    return _run("max_pool", x, layout, conventions, **window, indices=indices)


def avg_pool(
    x: ArrayLike,
    kernel: PerAxis,
    *,
    stride: PerAxis | None = None,
    dilation: PerAxis = 1,
    padding: Padding = "valid",
    ceil_mode: bool = False,
    count_include_pad: bool = False,
    divisor: int | None = None,
    layout: str = FIRST,
    conventions: Iterable[str] = (),
) -> Any:
    """The average of each window, summed in float64 (integers exactly) and rounded once."""
    window = {"kernel": kernel, "stride": stride, "dilation": dilation, "padding": padding, "ceil_mode": ceil_mode}
    return _run("avg_pool", x, layout, conventions, **window, count_include_pad=count_include_pad, divisor=divisor)


def lp_pool(
    x: ArrayLike,
    kernel: PerAxis,
    *,
    stride: PerAxis | None = None,
    dilation: PerAxis = 1,
    padding: Padding = "valid",
    ceil_mode: bool = False,
    p: float = 2,
    layout: str = FIRST,
    conventions: Iterable[str] = (),
) -> Any:
    """The Lp norm of each window."""
    window = {"kernel": kernel, "stride": stride, "dilation": dilation, "padding": padding, "ceil_mode": ceil_mode}
    return _run("lp_pool", x, layout, conventions, **window, p=p)


def adaptive_max_pool(
    x: ArrayLike,
    output_size: OutputSize,
    *,
    indices: bool | str = False,
    layout: str = FIRST,
    conventions: Iterable[str] = (),
) -> Any:
    """The maxima of `output_size` windows that cover each axis, or `(values, indices)`. None keeps an axis."""
    return _run("adaptive_max_pool", x, layout, conventions, output_size=output_size, indices=indices)


def adaptive_avg_pool(
    x: ArrayLike, output_size: OutputSize, *, layout: str = FIRST, conventions: Iterable[str] = ()
) -> Any:
    """The averages of `output_size` windows that cover each axis. None keeps an axis."""
    return _run("adaptive_avg_pool", x, layout, conventions, output_size=output_size)


def pad(
    x: ArrayLike,
    pads: Sequence[Sequence[int]],
    *,
    mode: str = "constant",
    value: float = 0,
    layout: str = FIRST,
    conventions: Iterable[str] = (),
) -> Any:
    """Pad each axis by its `[begin, end]` pair. A negative width crops first. `layout` has no effect."""
    return _run("pad", x, layout, conventions, pads=pads, mode=mode, value=value)


def conv(
    x: ArrayLike,
    w: ArrayLike,
    *,
    bias: ArrayLike | None = None,
    stride: PerAxis = 1,
    dilation: PerAxis = 1,
    padding: Padding = "valid",
    padding_mode: str = "constant",
    groups: int = 1,
    layout: str = FIRST,
    conventions: Iterable[str] = (),
) -> Any:
    """The convolution with `w`, which is `[out, in / groups, *kernel]` in either layout, plus any `bias`."""
    window = {"stride": stride, "dilation": dilation, "padding": padding, "padding_mode": padding_mode}
    return _run("conv", x, layout, conventions, w, bias, **window, groups=groups)


def conv_transpose(
    x: ArrayLike,
    w: ArrayLike,
    *,
    bias: ArrayLike | None = None,
    stride: PerAxis = 1,
    dilation: PerAxis = 1,
    padding: Padding = "valid",
    output_padding: PerAxis = 0,
    groups: int = 1,
    layout: str = FIRST,
    conventions: Iterable[str] = (),
) -> Any:
    """The transposed convolution with `w`, which is `[in, out / groups, *kernel]`. `padding` crops the output."""
    window = {"stride": stride, "dilation": dilation, "padding": padding, "output_padding": output_padding}
    return _run("conv_transpose", x, layout, conventions, w, bias, **window, groups=groups)


def max_unpool(
    x: ArrayLike,
    indices: ArrayLike,
    output_size: PerAxis,
    *,
    numbering: str = "plane",
    layout: str = FIRST,
    conventions: Iterable[str] = (),
) -> Any:
    """Zeros of `output_size`, with each cell of `x` written at its index. The last write wins."""
    return _run("max_unpool", x, layout, conventions, indices, output_size=output_size, numbering=numbering)


def resize(
    x: ArrayLike,
    size: PerAxis | None = None,
    *,
    scale: float | Sequence[float] | None = None,
    mode: str = "nearest",
    coordinates: str = "half_pixel",
    rounding: str = "round_prefer_floor",
    cubic_a: float = -0.75,
    exclude_outside: bool = False,
    antialias: bool = False,
    aspect: str = "stretch",
    layout: str = FIRST,
    conventions: Iterable[str] = (),
) -> Any:
    """ONNX's `Resize` of the spatial axes, to a `size` or by a `scale`. Integers round to even, and saturate."""
    method = {"mode": mode, "coordinates": coordinates, "rounding": rounding, "cubic_a": cubic_a}
    method |= {"exclude_outside": exclude_outside, "antialias": antialias}
    return _run("resize", x, layout, conventions, size=size, scale=scale, **method, aspect=aspect)


@dataclass(frozen=True)
class _Differentiated:
    """Stands for a tensor in the call that `vjp` makes."""

    tensor: ArrayLike
    dy: ArrayLike
    wrt: str


@dataclass(frozen=True)
class _GradientResult:
    """Stands for that call's output, on which nothing more can be done."""

    dx: Array


def vjp(
    function: Callable[..., Any], x: ArrayLike, *operands: ArrayLike, dy: ArrayLike, wrt: str = INPUT, **params: Any
) -> Any:
    """The gradient of `function(x, *operands, **params)`, which is one of this module's.

    `dy` has the shape of the function's output. `wrt` is `"input"`, or for a convolution `"weights"` or `"bias"`.
    """
    result = function(_Differentiated(x, dy, wrt), *operands, **params)
    gradient = result[0] if isinstance(result, tuple) else result
    if not isinstance(gradient, _GradientResult):
        raise TypeError(f"vjp takes a function of conformance.reference, not {function!r}")
    return gradient.dx


@dataclass(frozen=True)
class _OnGrids:
    """Stands for the input in the call that `quantized` makes."""

    tensor: ArrayLike
    grids: Quantization


def quantized(function: Callable[..., Any], x: ArrayLike, grids: Mapping[str, Any], /, **params: Any) -> Any:
    """`function(x, **params)` between two grids, for a pool, `pad` or `resize`. `x` and the answer are real numbers.

    `grids` has the keys of a case's `quantized`, as in `{"dtype": "uint8", "scale": 0.5, "zero_point": 128}`.
    """
    return function(_OnGrids(x, Quantization.of(**grids)), **params)


def _operand(operand: Operand, given: Any, x: Array) -> Array:
    """On the input's device, and in the dtype that it must have. Floats are rounded to it; integers must fit."""
    array, dtype = array_module(x).asarray(given), x.dtype if operand.dtype is None else np.dtype(operand.dtype)
    if array.dtype == dtype:
        return cast(Array, array)
    with np.errstate(all="ignore"):
        held = converted(array, dtype)
    if dtype.kind in "iu" and not (held == array).all():
        raise InvalidCase(f"{operand.key} must be whole numbers that {dtype} can hold")
    return held


def _run(op: str, x: Any, layout: str, conventions: Iterable[str], *others: Any, **params: Any) -> Any:
    is_plain = type(x) is np.ndarray and not others and type(conventions) is tuple and not conventions
    if is_plain and (spelt := _pickled(op, params, layout)) and (call := _small_call(spelt, x.shape, x.dtype)):
        return call(x)
    grids = None
    if isinstance(x, _OnGrids):
        x, grids = np.asarray(x.tensor, "float32"), x.grids
        if OPERATORS[op].operands or np.isnan(x).any():
            raise InvalidCase(f"{op if OPERATORS[op].operands else 'NaN'} cannot be quantised")
    given = {"x": x} | {operand.name: one for operand, one in zip(OPERATORS[op].operands, others, strict=True)}
    marked = next((name for name, one in given.items() if isinstance(one, _Differentiated)), None)
    if marked is None:
        problem = _problem(op, given, layout, conventions, params)
        values, indices = (replace(problem, quantized=grids) if grids else problem).answer()
        return values if indices is None else (values, indices)
    asked = given[marked]
    problem = _problem(op, given | {marked: asked.tensor}, layout, conventions, params)
    dy, shape = _operand(DY, asked.dy, problem.x), problem.forward_shape()
    if dy.shape != shape:
        raise InvalidCase(f"dy must have the output's shape {list(shape)}, not {list(dy.shape)}")
    wrt = marked if asked.wrt == INPUT else differentiated(problem.operation, asked.wrt)
    gradient = _GradientResult(problem.backward(dy, wrt).answer().values)
    return (gradient, None) if "indices" in problem.operation.outputs else gradient


def _problem(
    op: str, given: Mapping[str, Any], layout: str, conventions: Iterable[str], params: Mapping[str, Any]
) -> Problem:
    x = given["x"] if on_gpu(given["x"]) else np.asarray(given["x"])
    taken = (operand for operand in OPERATORS[op].operands if not (operand.flag and given[operand.name] is None))
    operands = {operand.name: _operand(operand, given[operand.name], x) for operand in taken}
    shapes = {name: array.shape for name, array in operands.items()}
    names = frozenset([conventions] if isinstance(conventions, str) else conventions)
    for name in names:
        if name not in (known := computable_conventions()):
            raise ValueError(f'unknown convention "{name}".{suggestion(name, known)}')
    return Problem(_resolved(op, params, x.ndim, layout, shapes), {"x": x, **operands}, names)


def _pickled(*arguments: Any) -> bytes | None:
    """A key for a cache. Lists cannot be hashed, and 1 and True must not share an entry."""
    try:
        return pickle.dumps(arguments)
    except (pickle.PicklingError, TypeError, AttributeError):  # `resolve` says what is wrong with such a parameter.
        return None


def _resolved(*arguments: Any) -> Operation:
    """`resolve`, cached, as reading parameters takes longer than a small pool."""
    pickled = _pickled(*arguments)
    return _resolve_pickled(pickled) if pickled else resolve(*arguments)


@lru_cache(maxsize=256)
def _resolve_pickled(pickled: bytes) -> Operation:
    return resolve(*pickle.loads(pickled))


@lru_cache(maxsize=256)
def _small_call(pickled: bytes, shape: Shape, dtype: np.dtype[Any]) -> Callable[[Array], Array] | None:
    """Checking a call and choosing its kernel take longer than a small input does, so both are done once."""
    op, params, layout = pickle.loads(pickled)
    forward = OPERATORS[op].forward
    if not isinstance(forward, OnKernels) or not dtype.isnative:
        return None
    problem = _problem(op, {"x": np.broadcast_to(np.zeros((), dtype), shape)}, layout, (), params)
    problem.output_shape()
    return forward.small_call(problem.operation, shape, problem.dtype)
