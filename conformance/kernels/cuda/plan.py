"""Which CUDA kernel runs a task, with what constants and how many threads. Needs neither CuPy nor a GPU."""

import math
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from conformance.kernels import task as task_module
from conformance.kernels.task import (
    ABSENT,
    HALVES_UP,
    INTEGER_GRID,
    LP_WITHOUT_ABS,
    PAD_MODES,
    TIES,
    TRUNCATED,
    Axis,
    BlendTask,
    PadAxis,
    PadTask,
    Planes,
    PoolTask,
)

BLOCK = 256
VECTOR_BYTES = 16
OPTIONS = ("--std=c++17", "--fmad=false", "--device-int128")
CONSTANT_WORK = 1 << 20
"""Smaller tasks share kernels that read the geometry at run time, so that they seldom wait for a compile."""
NARROW_INDEX = 1 << 29
"""Below this, positions and the sums of a few of them fit 32 bits."""
TEAM_CELLS = 32
"""From this width on, a window may get a whole warp."""
TILE_ROWS = 8
"""The most rows of outputs that one thread makes."""
TILE_STATES = 32
"""The most outputs that one thread should keep in registers."""
TILE_LOADS = 384
"""The most loads that a tile may unroll."""

_ELEMENTS = {
    "float16": ("short", 10, "double"),
    "bfloat16": ("short", 7, "double"),
    "float32": ("int", 23, "double"),
    "float64": ("long long", 52, "double"),
    "int8": ("signed char", 0, "long long"),
    "uint8": ("unsigned char", 0, "long long"),
    "int32": ("int", 0, "__int128"),
    "int64": ("long long", 0, "__int128"),
}
"""For each dtype: the integer that holds it, the stored digits of a float, and the type of a sum."""


@dataclass(frozen=True)
class Launch:
    kernel: str
    source: str
    blocks: int
    numbers: tuple[int, ...]
    """The kernel's last argument. Empty where the source holds them as constants."""


@dataclass(frozen=True)
class BackwardPlan:
    launches: tuple[Launch, ...]
    """In order. Each takes x, dy, the notes, dx and its numbers."""
    note_bytes: int


@dataclass(frozen=True)
class _KernelChoice:
    kernel: str
    threads: int
    numbers: list[int]
    constants: dict[str, int]
    reach: int
    """A bound on the positions that the kernel works out."""


@lru_cache(maxsize=256)
def plan(task: PoolTask | PadTask, aligned: bool) -> Launch:
    """The forward launch, for outputs that are not empty and start at a multiple of `VECTOR_BYTES`.

    `aligned` says whether the input starts at one too.
    """
    constant, vector = _specialisation(task, aligned)
    choice = _pool(task, constant, vector) if isinstance(task, PoolTask) else _pad(task, constant, vector)
    source = _source(task, choice, constant, f"#define {choice.kernel}_chosen")
    return Launch(choice.kernel, source, -(-choice.threads // BLOCK), () if constant else tuple(choice.numbers))


@lru_cache(maxsize=256)
def backward_plan(task: PoolTask | PadTask, aligned: bool) -> BackwardPlan:
    """The backward launches, where neither x nor dy is empty. `aligned` is as for `plan`, but of dy."""
    constant, vector = _specialisation(task, aligned)
    cells, outputs = math.prod(task.shape), math.prod(task.output_shape)
    if isinstance(task, PadTask):
        choice, note_bytes = _pad(task, constant, vector), 0
        threads, backward = {"collect": cells // choice.constants["CHANNELS"]}, _text("padding_backward.cuh")
    else:
        choice, threads = _general_pool(task), {"note": outputs, "collect": cells}
        note, note_bytes = _note(task, 4 if _is_narrow(choice, constant) else 8)
        ties = {f"TIES_{rule.upper()}": number for number, rule in enumerate(TIES)} | {"TIES": TIES.index(task.ties)}
        choice = replace(choice, constants=choice.constants | ties | {"NOTE_BYTES": note_bytes})
        backward = f"#define NOTE {note}\n{_text('pooling_backward.cuh')}"
    source, numbers = f"{_source(task, choice, constant)}\n{backward}", () if constant else tuple(choice.numbers)
    launches = (Launch(kernel, source, -(-count // BLOCK), numbers) for kernel, count in threads.items())
    return BackwardPlan(tuple(launches), note_bytes * outputs)


def conversion_plan(kernel: str, dtype: str, cells: int) -> Launch:
    """`widen` goes from this float dtype to float64, and `narrow` back."""
    return Launch(kernel, _of_any_geometry(dtype, "conversion.cuh"), -(-cells // BLOCK), (cells,))


@lru_cache(maxsize=256)
def blend_plan(task: BlendTask) -> Launch:
    """For an output that is not empty. A gradient is the blend of the transposed task."""
    cells, limits = math.prod(task.output_shape), np.array([*task.integer_range, INTEGER_GRID]).view(np.int64).tolist()
    numbers = (cells, task.channels, int(task.copies), task.integers, *limits, *task.table.tolist())
    source = _of_any_geometry(task.dtype_name, "blending.cuh", HALVES_UP=HALVES_UP, TRUNCATED=TRUNCATED)
    return Launch("blend", source, -(-cells // BLOCK), numbers)


def _of_any_geometry(dtype: str, file: str, **constants: int) -> str:
    """The source of kernels that read all their numbers at run time."""
    element, digits, total = _ELEMENTS[dtype]
    lines = [
        f"using Element = {element}; using Total = {total}; using Index = long long;",
        f"using Unsigned = unsigned long long; constexpr int DIGITS = {digits}, BLOCK = {BLOCK};",
        *(f"constexpr int {name} = {value};" for name, value in constants.items()),
        _text("elements.cuh"),
        _text(file),
    ]
    return "\n".join(lines)


def _note(task: PoolTask, index_bytes: int) -> tuple[str, int]:
    """The type in which an output notes its contribution, and its size."""
    if task.reduction == "average":
        return "Share", 8
    if task.reduction == "norm" and task.p < math.inf:
        return "Slope", 24
    magnitudes = task.reduction == "norm" and not task.flags & LP_WITHOUT_ABS
    return f"Winner<{int(magnitudes)}>", index_bytes * (2 if task.ties_share else 1)


def _specialisation(task: PoolTask | PadTask, aligned: bool) -> tuple[bool, int]:
    """Whether the geometry is compiled in, and the most elements in one load."""
    constant = task.work >= CONSTANT_WORK and 0 not in task.shape
    return constant, VECTOR_BYTES // task.dtype.itemsize if aligned and constant else 1


def _is_narrow(choice: _KernelChoice, constant: bool) -> bool:
    return constant and choice.reach < NARROW_INDEX


def _source(task: PoolTask | PadTask, choice: _KernelChoice, constant: bool, *definitions: str) -> str:
    index = "int" if _is_narrow(choice, constant) else "long long"
    element, digits, total = _ELEMENTS[task.dtype_name]
    if task.dtype_name == "int32" and index == "int":
        total = "long long"
    state = "Sum"
    if isinstance(task, PoolTask) and task.reduction == "max":
        state = "FirstMaximum" if task.numbering else "Maximum"
    numbers = ", ".join(f"(long long){number % 2**64}ull" for number in choice.numbers)
    lines = [
        f"using Element = {element}; using Total = {total}; using Index = {index}; using Unsigned = unsigned {index};",
        *(f"constexpr int {name} = {value};" for name, value in {"DIGITS": digits, **choice.constants}.items()),
        f"constexpr int BLOCK = {BLOCK};",
        *definitions,
        f"#define NUMBERS {numbers}" if constant else "",
        _text("elements.cuh"),
        f"using State = {state};",
        _text("padding.cuh" if isinstance(task, PadTask) else "pooling.cuh"),
    ]
    return "\n".join(lines)


@cache
def _text(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def _pad(task: PadTask, constant: bool, vector: int) -> _KernelChoice:
    axes, width = task.padded_axes
    channels = math.gcd(width, vector)
    if width > channels:
        axes = (*axes, PadAxis.kept_whole(width // channels))
    axes = (PadAxis.kept_whole(1),) * (1 if constant else 6 - len(axes)) + axes
    count = math.prod(task.output_shape) // channels
    pixels = VECTOR_BYTES // task.dtype.itemsize // channels if constant else 1
    fill = task.fill.view(f"i{task.dtype.itemsize}").item()
    numbers = [*(number for axis in axes for number in axis), PAD_MODES.index(task.mode), fill, count]
    constants = {mode.upper(): number for number, mode in enumerate(PAD_MODES)}
    constants |= {"RANK": len(axes), "PIXELS": pixels, "CHANNELS": channels}
    reach = max(count, math.prod(task.shape), *(abs(number) for axis in axes for number in axis))
    return _KernelChoice("gather", -(-count // pixels), numbers, constants, reach)


def _general_pool(task: PoolTask) -> _KernelChoice:
    absent = 5 - len(task.shape)
    return _pool_over(task, [*[ABSENT] * absent, *task.axes], [*[0] * absent, *task.index_weights, 0])


def _pool(task: PoolTask, constant: bool, vector: int) -> _KernelChoice:
    if not constant or task.in_order or task.numbering == "tensor_transposed" or not (planes := task.planes):
        return _general_pool(task)
    axes = [Axis(planes.outer, planes.outer, 1, 1), *planes.axes, Axis(planes.channels, planes.channels, 1, 1)]
    sizes = [axis.size for axis in axes[:4]] + [planes.channels if planes.numbers_channels else 1]
    numbering = [math.prod(sizes[after:]) for after in range(1, 5)]
    numbering += [int(planes.numbers_channels), planes.index_period * numbering[0]]
    general, (depth, height, width) = _pool_over(task, axes, numbering), planes.axes
    if task.unscaled_limit < math.inf:  # Only the general kernel scales.
        return general
    if planes.channels == 1 and TEAM_CELLS <= width.extent <= 2 * width.pace:
        return replace(general, kernel="teams", threads=32 * general.threads)
    if tile := _tile(planes, vector):
        across, down = -(-width.length // tile["COLUMNS"]), -(-height.length // tile["ROWS"])
        threads = planes.outer * depth.length * down * across * planes.channels // tile["CHANNELS"]
        return replace(general, kernel="tiles", threads=threads, constants=general.constants | tile)
    return general


def _pool_over(task: PoolTask, axes: list[Axis], numbering: list[int]) -> _KernelChoice:
    """The general kernel, on this view of the input."""
    outputs = math.prod(task.output_shape)
    # The CUDA source knows the flags and the ways to divide by the names that they have in `task`.
    constants = {name: value for name, value in vars(task_module).items() if name.isupper() and isinstance(value, int)}
    constants["INDEXED"] = int(bool(task.numbering))
    float_bits = np.array([task.p, task.unscaled_limit]).view(np.int64).tolist()
    rules = [task.flags, task.divides_by, task.divisor, *float_bits]
    numbers = [*(number for axis in axes for number in axis), *numbering, *rules]
    kernel = "general_maximum" if task.reduction == "max" else "general_sum"
    return _KernelChoice(kernel, outputs, numbers, constants, max(outputs, _reach(axes)))


def _reach(axes: list[Axis]) -> int:
    """Tiles work out positions in the padding, and up to a vector of windows beyond the last."""
    cells, beyond = 1, 0
    for axis in reversed(axes):
        if axis != Axis(axis.size, axis.size, 1, 1):
            beyond += (axis.begin + axis.end + axis.extent + VECTOR_BYTES * axis.stride) * cells
        cells *= axis.size
    return cells + beyond


def _tile(planes: Planes, vector: int) -> dict[str, int] | None:
    """The largest tile that fits the registers, if the windows are even and small enough to unroll."""
    _, height, width = planes.axes
    if not height.kernel or not width.kernel:
        return None
    overlapping = width.kernel > 2 * width.stride
    if planes.channels > 1:
        channels, pixels, columns = math.gcd(planes.channels, vector), 1, 1 + overlapping
    else:
        channels, pixels = 1, math.gcd(width.size, vector)
        columns = max(pixels // math.gcd(pixels, width.stride), 1 + overlapping)
    loads = ((columns - 1) * width.stride + width.extent + 2 * pixels - 2) // pixels
    most = min(TILE_ROWS // min(height.stride, 2), max(TILE_STATES // (columns * channels), 1))
    while most and ((most - 1) * height.stride + height.extent) * loads > TILE_LOADS:
        most //= 2
    if not most or loads * pixels * channels > 2 * TILE_STATES:
        return None
    rows = -(-height.length // -(-height.length // most))
    return {"ROWS": rows, "COLUMNS": columns, "CHANNELS": channels, "PIXELS": pixels}
