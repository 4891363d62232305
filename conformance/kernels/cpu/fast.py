"""Choosing a forward vector kernel. It is specialised by kind of window, never by the input's size."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from conformance.kernels.cpu import departures, reductions, traversals
from conformance.kernels.cpu.arithmetic import LARGEST_DENOMINATOR, STORED_AS
from conformance.kernels.cpu.board import Piece
from conformance.kernels.cpu.frame import Frame, PoolSetup
from conformance.kernels.cpu.reductions import NO_CELL, Rule
from conformance.kernels.cpu.runtime_axes import CONSTANT_UP_TO, SHUFFLED_STRIDE, RuntimeAxis
from conformance.kernels.cpu.scratch import BUFFER_CELLS, Scratch, rounded_up, scratch_sizes
from conformance.kernels.cpu.statements import Memory
from conformance.kernels.cpu.streams import Stream
from conformance.kernels.cpu.team import VectorPlan
from conformance.kernels.cpu.vectors import F64, I32, I64
from conformance.kernels.task import ABSENT, LP_WITHOUT_ABS, Axis, Planes, PoolTask

SPAN_CELLS = 32
SHORT_PLANE_CELLS = 512
FEW_CHANNELS = 7
SLAB_CHANNELS = 128
TILE_CELLS = 1024
BAND_VECTORS = 128
EXACT_INTEGER_CELLS = 1 << 21
"""So many int32 cells still add up exactly in float64."""
NARROW_POSITIONS = 1 << 29
"""Below this, a few positions in a row add up within 32 bits."""
LARGEST_P = 1024
CELLS_PER_NS = 32


@dataclass(frozen=True)
class PoolForm:
    """What is compiled into a forward kernel, whose tensors are x, the values and the indices.

    None, in an axis or as the channels, stands for a number that arrives at run time.
    """

    traversal: str
    rule: Rule
    divides_by: int
    axes: tuple[RuntimeAxis, ...]
    channels: int | None
    for_backward: bool

    def emit(self, piece: Piece) -> None:
        numbers = map(piece.numbers.load, range(3 * len(Axis._fields) + len(PoolSetup._fields)))
        axes, setup, rule = [axis.completed(numbers) for axis in self.axes], PoolSetup._make(numbers), self.rule
        setup = setup._replace(channels=self.channels or setup.channels)
        scratch, p = Scratch(piece.scratch, setup.buffer_bytes, setup.line_bytes), setup.p_bits.bits_as(F64)
        x, values = map(Memory.after, piece.tensors, (0, 0), (STORED_AS[rule.dtype], STORED_AS[rule.gives]))
        indices = piece.tensors[2].after(0, I32 if self.for_backward else I64)
        gives_values = not self.for_backward or rule.name == "norm" or rule.ties in ("split", "all")
        frame = Frame(
            x=x,
            values=Stream(values, scratch) if gives_values else None,
            indices=Stream(indices, scratch) if rule.name == "argmax" else None,
            scratch=scratch,
            first=piece.first,
            last=piece.last,
            axes=axes,
            setup=setup,
            rule=rule,
            reduction=departures.reduction(rule, p, setup.divisor) if rule.in_order else reductions.reduction(rule, p),
            divides_by=self.divides_by,
        )
        getattr(traversals, self.traversal)(frame)


@dataclass(frozen=True)
class _Traversal:
    name: str
    items: int
    line_cells: int
    """The most outputs that it stages at once."""
    tile: int = 1
    pitch: int = 0
    slots: int = 0


@lru_cache(maxsize=64)
def plan(task: PoolTask, for_backward: bool = False) -> VectorPlan | None:
    """None where only the general kernel will do.

    `for_backward` asks a max for its winners' 32-bit positions in the plane, in place of its indices. It asks
    a norm for float64.
    """
    planes, rule = task.planes, _rule(task, for_backward)
    if planes is None or 0 in task.shape or (task.numbering == "tensor_transposed" and not for_backward):
        return None
    if rule.in_order and rule.name != "argmax":
        planes = _side_by_side(planes)
    traversal = _traversal(planes, rule)
    if not _suits(task, planes, rule) or max(traversal.pitch * traversal.slots, traversal.line_cells) > BUFFER_CELLS:
        return None
    outer, axes, channels, numbers_channels, period = planes
    buffer_bytes, line_bytes, scratch_bytes = scratch_sizes(traversal.pitch * traversal.slots, traversal.line_cells)
    setup = PoolSetup(
        outer=outer,
        channels=channels,
        divisor=task.divisor,
        p_bits=np.float64(task.p).view(np.int64),
        tile=traversal.tile,
        pitch=traversal.pitch,
        slots=traversal.slots,
        index_scale=channels * numbers_channels,
        index_period=period,
        buffer_bytes=buffer_bytes,
        line_bytes=line_bytes,
    )
    form = PoolForm(
        traversal=traversal.name,
        rule=rule,
        divides_by=task.divides_by,
        axes=tuple(
            RuntimeAxis(*[None] * len(Axis._fields)) if traversal.name == "planes" else RuntimeAxis.constants(a)
            for a in axes
        ),
        channels=None if traversal.name in ("pixels", "columns", "slabs") else channels,
        for_backward=for_backward,
    )
    numbers = np.concatenate([*axes, setup])
    nanoseconds = (task.work + task.cells) * (16 if rule.in_order or rule.name == "norm" else 1) // CELLS_PER_NS
    return VectorPlan(form, numbers, traversal.items, scratch_bytes, nanoseconds)


def _rule(task: PoolTask, for_backward: bool) -> Rule:
    ties = task.ties if for_backward else "first"
    name = "argmax" if task.numbering or (for_backward and task.reduction == "max") else task.reduction
    has_own_code = task.p in (*range(1, CONSTANT_UP_TO + 1), math.inf) or (task.p == 0.5 and not task.flags)
    return Rule(
        name=name,
        dtype=task.dtype_name,
        p=task.p if has_own_code else None,
        in_order=task.in_order or ties != "first",
        flags=task.flags,
        ties=ties,
        is_unrounded=for_backward and task.reduction == "norm",
    )


def _suits(task: PoolTask, planes: Planes, rule: Rule) -> bool:
    """Whether the vector kernels' narrower numbers give the general kernel's answer."""
    width = planes.axes[2]
    if rule.name == "argmax" and math.prod(axis.size for axis in planes.axes) >= NO_CELL:
        return False
    if rule.in_order and planes.channels == 1:
        # A lane steps through the padding too.
        if width.size + abs(width.begin) + width.length * width.stride + width.extent >= NARROW_POSITIONS:
            return False
        if width.kernel > 2 * width.size + CONSTANT_UP_TO:
            return False
    if rule.is_long:
        signed_power = rule.flags & LP_WITHOUT_ABS and task.p.is_integer()
        return 1 / LARGEST_P <= task.p <= LARGEST_P and not signed_power
    if rule.name == "average":
        cells = math.prod(axis.extent for axis in planes.axes)
        exact = task.floating or (task.dtype_name != "int64" and cells <= EXACT_INTEGER_CELLS)
        return exact and max(cells, abs(task.divisor)) < LARGEST_DENOMINATOR
    return True


def _is_global(planes: Planes) -> bool:
    size = planes.axes[2].size
    return planes.channels == 1 and planes.axes == (ABSENT, ABSENT, Axis(size, 1, size, size))


def _side_by_side(planes: Planes) -> Planes:
    """Planes that are one window each become the windows of one row, so that they can fill a vector's lanes."""
    size = planes.axes[2].size
    if not _is_global(planes) or planes.outer * size * 4 >= NARROW_POSITIONS:
        return planes
    return planes._replace(outer=1, axes=(ABSENT, ABSENT, Axis(planes.outer * size, planes.outer, size, size)))


def _traversal(planes: Planes, rule: Rule) -> _Traversal:
    (depth, height, width), channels, lanes = planes.axes, planes.channels, rule.lanes
    extent, stride = width.extent, width.pace
    outputs = planes.outer * depth.length * height.length * width.length
    if rule.in_order:
        return _Traversal("rows_in_order" if channels == 1 else "pixels", outputs, channels)
    if channels > (FEW_CHANNELS if 0 < width.stride <= SHUFFLED_STRIDE and rule.name != "argmax" else 1):
        slots, pitch = 1 << (extent - 1).bit_length(), rounded_up(channels, lanes)
        shares = width.dilation == 1 and width.kernel > 2 * stride and depth.extent * height.extent > 1
        if shares and pitch * slots <= BUFFER_CELLS:
            return _Traversal("columns", outputs, channels, pitch=pitch, slots=slots)
        if channels >= SLAB_CHANNELS and (width.kernel or extent) > 2 * traversals.SLAB and pitch <= BUFFER_CELLS:
            return _Traversal("slabs", outputs, channels, pitch=pitch, slots=1)
        return _Traversal("pixels", outputs, channels)
    if _is_global(planes) and max(SHUFFLED_STRIDE + 1, traversals.plane_lanes(rule)) <= width.size <= SHORT_PLANE_CELLS:
        return _Traversal("planes", -(-planes.outer // traversals.GROUP), traversals.GROUP)
    if width.dilation == 1 and SPAN_CELLS <= extent <= 2 * stride:
        return _Traversal("spans", outputs, 1)
    tile = min(width.length, rounded_up(max(TILE_CELLS, extent) // stride + 1, lanes))
    # The last vector of outputs may start at the last window.
    beyond = max(lanes, 2 * traversals.GROUP) * stride if stride <= SHUFFLED_STRIDE else traversals.GROUP * (stride + 1)
    pitch = rounded_up((tile * stride + extent) * channels + beyond + lanes, lanes)
    slots = min(height.length, max(BAND_VECTORS * lanes // pitch, 1))
    items = planes.outer * depth.length * -(-height.length // slots) * -(-width.length // tile)
    return _Traversal("rows", items, tile * channels, tile=tile, pitch=pitch, slots=slots)
