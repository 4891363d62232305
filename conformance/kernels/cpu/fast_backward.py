"""Choosing a fast kernel for the backward pass of a pool."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from conformance.kernels.cpu import fast, gathering, one_pass
from conformance.kernels.cpu.arithmetic import LARGEST_DENOMINATOR, STORED_AS
from conformance.kernels.cpu.board import Piece
from conformance.kernels.cpu.frame import UNROLLED_TAPS
from conformance.kernels.cpu.readers import LANES, WIDE, BackwardSetup, Readers
from conformance.kernels.cpu.runtime_axes import CONSTANT_UP_TO, SHUFFLED_STRIDE, RuntimeAxis
from conformance.kernels.cpu.scratch import BUFFER_CELLS, Scratch, rounded_up, scratch_sizes
from conformance.kernels.cpu.streams import Stream
from conformance.kernels.cpu.team import VectorPlan
from conformance.kernels.cpu.vectors import F64, I32
from conformance.kernels.task import (
    ABSENT,
    BY_CELLS,
    NAN_RESTARTS_MAX,
    Axis,
    PoolTask,
    ScatterTask,
)

TILE_CELLS = 960
"""A multiple of every stride that is shuffled."""
CELLS_PER_NS = 16
WIDE_WINDOW = 32
"""Adding to one winner takes about as long as asking so many cells, in vectors, whether they have won."""
LEAST_P = 1 / 8
"""With a lower p, the norm of a large window comes near the end of float64's range."""


@dataclass(frozen=True)
class BackwardForm:
    """What is compiled into a backward kernel. Its tensors are dy, the winners, the values, x and dx: see `Readers`."""

    dtype: str
    sharing: str
    divides_by: int
    axes: tuple[RuntimeAxis, ...]
    one_channel: bool
    phase: int | None
    p: int | Literal["above 1", "below 1"] = 0
    finds_winners: bool = False
    """Whether the kernel finds a max's winners itself, or is given them."""

    @property
    def traversal(self) -> str:
        if self.finds_winners:
            return "one_pass"
        return "channels" if not self.one_channel else "runs" if self.phase is None else "phases"

    def emit(self, piece: Piece) -> None:
        numbers = map(piece.numbers.load, range(3 * len(Axis._fields) + len(BackwardSetup._fields)))
        axes, setup = [axis.completed(numbers) for axis in self.axes], BackwardSetup._make(numbers)
        scratch = Scratch(piece.scratch, setup.buffer_bytes, setup.line_bytes)
        dy, winners, values, x, dx = (tensor.after(0, STORED_AS[self.dtype]) for tensor in piece.tensors)
        readers = Readers(
            dy=dy,
            winners=winners.after(0, I32),
            values=values.after(0, F64) if self.sharing == "norm" else values,
            x=x,
            dx=Stream(dx, scratch),
            scratch=scratch,
            axes=axes,
            setup=setup._replace(channels=1) if self.one_channel else setup,
            dtype=self.dtype,
            sharing=self.sharing,
            divides_by=self.divides_by,
            p=self.p,
            phase=self.phase,
        )
        (one_pass.traversal if self.finds_winners else gathering.gather)(readers, piece.first, piece.last)


@lru_cache(maxsize=64)
def plan(task: PoolTask) -> VectorPlan | None:
    """None where only the general kernel will do. A max needs its winners from `fast.plan`, and a norm its values."""
    planes = task.planes
    if planes is None or not _suits(task):
        return None
    (depth, height, width), channels = planes.axes, planes.channels
    ring = 1 << (_most_readers(height, 2) - 1).bit_length()
    slots, runtime_axis = ring * _most_readers(depth, 1), RuntimeAxis.constants(width)
    by_phase = (
        channels == 1
        and runtime_axis.is_shuffled
        and (width.stride == 1 or None not in (runtime_axis.kernel, runtime_axis.dilation))
    )
    # By phase, a vector reads the slots of windows that do not exist, on both sides.
    margin = rounded_up(width.extent + abs(width.begin) + width.stride, LANES) if by_phase else 0
    tile = min(width.size, TILE_CELLS)
    while True:
        readers = _most_readers(width, tile)
        reach = tile // width.stride + 2 * margin if by_phase else readers * channels
        pitch = rounded_up(margin + reach + WIDE, 2 * LANES)
        if pitch * slots <= BUFFER_CELLS:
            break
        if by_phase or tile == 1:
            return None
        tile //= 2
    buffer_bytes, line_bytes, scratch_bytes = scratch_sizes(pitch * slots, max(3 * tile, readers, channels))
    setup = BackwardSetup(
        outer=planes.outer,
        channels=channels,
        divisor=task.divisor,
        exponent_bits=np.float64(abs(task.p - 1)).view(np.int64),
        tile=tile,
        pitch=pitch,
        ring=ring,
        slots=slots,
        margin=margin,
        buffer_bytes=buffer_bytes,
        line_bytes=line_bytes,
    )
    sharing = task.reduction if task.reduction != "max" else task.ties if task.ties_share else "winner"
    runtime_axes = tuple(map(RuntimeAxis.constants, planes.axes))
    form = BackwardForm(
        dtype=task.dtype_name,
        sharing=sharing,
        divides_by=task.divides_by,
        axes=runtime_axes,
        one_channel=channels == 1,
        phase=width.begin % width.stride if by_phase else None,
        p=int(task.p) if task.p in range(CONSTANT_UP_TO + 1) else "above 1" if task.p > 1 else "below 1",
    )
    numbers = np.concatenate([*planes.axes, setup])
    items = planes.outer * depth.size * height.size * -(-width.size // tile)
    return VectorPlan(form, numbers, items, scratch_bytes, (task.work + task.cells) // CELLS_PER_NS)


@lru_cache(maxsize=64)
def one_pass_plan(task: PoolTask) -> VectorPlan | None:
    """For a max that needs no winners from `fast.plan`. None where it does."""
    planes = task.planes
    if task.reduction != "max" or task.in_order or task.ties != "first" or planes is None:
        return None
    (depth, height, width), channels = planes.axes, planes.channels
    if depth != ABSENT or height.kernel * width.kernel > UNROLLED_TAPS or not all(map(_is_plain, (height, width))):
        return None
    slots = 1 << (-(-height.kernel // height.stride)).bit_length()
    margin = rounded_up(width.kernel * channels, WIDE)
    pitch = rounded_up(2 * margin + max(one_pass.groups(width), width.length) * channels + WIDE, WIDE)
    line_cells = max(height.kernel * width.size, width.length) * channels
    if max(pitch * slots, line_cells) > BUFFER_CELLS:
        return None
    buffer_bytes, line_bytes, scratch_bytes = scratch_sizes(pitch * slots, line_cells)
    setup = BackwardSetup(
        outer=planes.outer,
        channels=channels,
        divisor=1,
        exponent_bits=0,
        tile=width.size,
        pitch=pitch,
        ring=slots,
        slots=slots,
        margin=margin,
        buffer_bytes=buffer_bytes,
        line_bytes=line_bytes,
    )
    runtime_axes, phase = tuple(map(RuntimeAxis.constants, planes.axes)), width.begin % width.stride
    form = BackwardForm(
        dtype=task.dtype_name,
        sharing="winner",
        divides_by=BY_CELLS,
        axes=runtime_axes,
        one_channel=channels == 1,
        phase=phase,
        finds_winners=True,
    )
    numbers = np.concatenate([*planes.axes, setup])
    items = planes.outer * one_pass.groups(height)
    return VectorPlan(form, numbers, items, scratch_bytes, (task.work + task.cells) // CELLS_PER_NS)


def as_unpooling(task: PoolTask) -> ScatterTask | None:
    """For a max of wide windows: what adds dy to its winners from `fast.plan`. None where `plan` is better."""
    planes, outputs = task.planes, math.prod(task.output_shape)
    if task.reduction != "max" or task.ties_share or planes is None or planes.channels > 1:
        return None
    if task.work <= WIDE_WINDOW * outputs or not _suits(task):
        return None
    in_a_plane = outputs // planes.outer
    return ScatterTask(task.output_shape, task.shape, planes.outer, (1, 1, in_a_plane), (in_a_plane, 0, 1), lanes=1)


def _is_plain(axis: Axis) -> bool:
    """Whether the windows are small and dense, and none is empty."""
    is_small = 0 < axis.kernel <= CONSTANT_UP_TO and axis.stride <= SHUFFLED_STRIDE and axis.dilation == 1
    return is_small and 0 <= axis.begin < axis.kernel and (axis.length - 1) * axis.stride - axis.begin < axis.size


def _suits(task: PoolTask) -> bool:
    if task.reduction == "average":
        return max(math.prod(axis.extent for axis in task.axes), abs(task.divisor)) < LARGEST_DENOMINATOR
    if task.reduction == "norm":
        is_plain = not task.in_order and task.ties == "first" and LEAST_P <= task.p < math.inf
        return is_plain and fast.plan(task, for_backward=True) is not None
    # The vector kernels would not count the tied cells that came before a restart.
    miscounts = task.ties_share and task.flags & NAN_RESTARTS_MAX
    return not miscounts and fast.plan(task, for_backward=True) is not None


def _most_readers(axis: Axis, cells: int) -> int:
    """The most windows that can reach over a run of `cells` neighbouring cells."""
    if axis.kernel:
        return min((cells + axis.extent - 2) // axis.stride + 1, axis.length)
    return min(cells * axis.length // axis.size + 2, axis.length)
