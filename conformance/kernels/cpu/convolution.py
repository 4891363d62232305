"""The vector kernels of all convolutions: sums of products for the outputs, and for the weights' gradient.

They work on staged `bands`. A *term* is one input channel's tap, and a *block* is what one item makes: a few whole
groups, or some output channels of one group. Vectors lie along the positions, and in a depthwise convolution, where no
cell serves a second channel, along the groups.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, TypeVar

from conformance.kernels.cpu.arithmetic import STORED_AS
from conformance.kernels.cpu.bands import OVERRUN
from conformance.kernels.cpu.board import Piece
from conformance.kernels.cpu.processor import VECTOR_BYTES
from conformance.kernels.cpu.staging import RUN_LANES, SQUARE, Interleaved, Planar, Staged, TensorForm, TensorSetup
from conformance.kernels.cpu.statements import Memory, Variable, loop, when
from conformance.kernels.cpu.vectors import F64, Number, Value, concatenate, lane_sums, smaller, splat

LANES = VECTOR_BYTES // 8
REGISTERS = 3 * LANES
"""Those that hold sums: three quarters of the processor's."""
_SPARE = 32
SPARE_CELLS = 3 * _SPARE
S = TypeVar("S", bound=Staged)


class ConvolutionSetup(NamedTuple):
    """The numbers that arrive at run time, before those of the input and of the output."""

    batches: Number
    bands: Number
    groups: Number
    ins: Number
    outs: Number
    """These two count the channels of one group."""
    block_groups: Number
    block_outs: Number
    terms: Number
    terms_table: Number
    """Where the numbers hold each term's offset in the staged input, and after those its place among the weights."""
    weights_group_stride: Number
    weights_out_stride: Number
    outputs_at: Number
    packed_at: Number
    """These two are places in scratch memory, which begins with spare cells and the staged input."""


@dataclass(frozen=True)
class ConvolutionForm:
    """What is compiled in. The tensors are x, the weights, the output and the bias; or x, dw and dy."""

    x: TensorForm
    y: TensorForm
    rows: int
    """The output channels of a group that are made together."""
    is_depthwise: bool
    by_weights: bool
    adjacent: range
    """The offsets of a row of taps from its first, if those are adjacent in a depthwise kernel. Otherwise just 0."""

    @property
    def traversal(self) -> str:
        return ("depthwise" if self.is_depthwise else "dense") + " by weights" * self.by_weights

    def emit(self, piece: Piece) -> None:
        frame = _Frame(self, piece)
        if self.by_weights:
            (_depthwise_weights_gradient if self.is_depthwise else _weights_gradient)(frame)
        else:
            (_depthwise if self.is_depthwise else _dense)(frame)


class _Block(NamedTuple):
    batch: Value
    band: Value
    group: Value
    groups: Value
    out: Value
    outs: Value


class _Tile(NamedTuple):
    """Up to `rows` output channels of one group."""

    channel: Value
    rows: Value
    inputs: Memory
    outputs: Memory
    weights: Memory


class _Frame:
    """The arguments of one call of a kernel."""

    def __init__(self, form: ConvolutionForm, piece: Piece) -> None:
        numbers = map(piece.numbers.load, range(len(ConvolutionSetup._fields) + 2 * len(TensorSetup._fields)))
        self.form, self.piece = form, piece
        self.setup = setup = ConvolutionSetup._make(islice(numbers, len(ConvolutionSetup._fields)))
        self.x, self.y = (TensorSetup._make(islice(numbers, len(TensorSetup._fields))) for _ in range(2))
        scratch = piece.scratch.after(0, F64)
        self.zeros, self.dump, self.sums, self.inputs = map(scratch.after, range(0, SPARE_CELLS + 1, _SPARE))
        self.outputs, self.packed = scratch.after(setup.outputs_at), scratch.after(setup.packed_at)
        self.zeros.store(0, splat(0.0, F64, _SPARE))
        self.weights = piece.tensors[1].after(0, F64 if form.by_weights else STORED_AS[form.x.dtype])
        self.biases = piece.tensors[3].after(0, F64)
        self.offsets = piece.numbers.after(setup.terms_table)
        self.weight_places = self.offsets.after(setup.terms)

    def blocks(self) -> Iterator[tuple[_Block, Value]]:
        """Loops over this piece's. With each comes whether it has another input than the one before."""
        setup, piece = self.setup, self.piece
        group_blocks = (setup.groups + setup.block_groups - 1) // setup.block_groups
        out_blocks = (setup.outs + setup.block_outs - 1) // setup.block_outs

        def block(batch: Value, band: Value, of_groups: Value, of_outs: Value) -> _Block:
            group, out = of_groups * setup.block_groups, of_outs * setup.block_outs
            groups, outs = (
                smaller(setup.groups - group, setup.block_groups),
                smaller(setup.outs - out, setup.block_outs),
            )
            return _Block(batch, band, group, groups, out, outs)

        for item in loop(piece.first, piece.last):
            rest, of_outs = item // out_blocks, item % out_blocks
            is_new = of_outs.equals(0) | item.equals(piece.first)
            if self.form.by_weights:
                # One thread makes all of a weight's sum, so its bits do not depend on the threads.
                for batch in loop(0, setup.batches):
                    for band in loop(0, setup.bands):
                        yield block(batch, band, rest, of_outs), is_new
                continue
            batch, rest = rest // (setup.bands * group_blocks), rest % (setup.bands * group_blocks)
            if self.form.x.step:  # The order in which the input lies in memory.
                yield block(batch, rest % setup.bands, rest // setup.bands, of_outs), is_new
            else:
                yield block(batch, rest // group_blocks, rest % group_blocks, of_outs), is_new

    def input(self, kind: type[S], block: _Block) -> S:
        memory, ins = (self.piece.tensors[0], self.piece.numbers, self.inputs, self.zeros), self.setup.ins
        return kind(self.form.x, self.x, *memory, block.batch, block.band, block.group * ins, block.groups * ins)

    def output(self, kind: type[S], block: _Block) -> S:
        memory = (
            self.piece.tensors[2],
            self.piece.numbers,
            self.outputs,
            self.zeros if self.form.by_weights else self.dump,
        )
        channel = block.group * self.setup.outs + block.out
        return kind(self.form.y, self.y, *memory, block.batch, block.band, channel, block.groups * block.outs)

    def tiles(self, block: _Block) -> Iterator[_Tile]:
        setup = self.setup
        for group in loop(0, block.groups):
            for out in loop(0, block.outs, self.form.rows):
                own_group, own_out = block.group + group, block.out + out
                yield _Tile(
                    channel=own_group * setup.outs + own_out,
                    rows=smaller(block.outs - out, self.form.rows),
                    inputs=self.inputs.after(group * setup.ins * self.x.pitch),
                    outputs=self.outputs.after((group * block.outs + out) * self.y.pitch),
                    weights=self.weights.after(
                        own_group * setup.weights_group_stride + own_out * setup.weights_out_stride
                    ),
                )

    def pack(self, weights: Memory, stride: Value, count: Value, lanes: int) -> None:
        """Widens the weights of `count` channels into a vector for each term. Further lanes repeat the last channel."""
        channels = [weights.after(smaller(count - 1, lane) * stride) for lane in range(lanes)]
        for term in loop(0, self.setup.terms):
            place = self.weight_places.load(term)
            for lane, channel in enumerate(channels):
                self.packed.store(term * lanes + lane, self.form.x.widened(channel.load(place)))

    def add_to_weight(self, weights: Memory, term: Value, amount: Value) -> None:
        place = self.weight_places.load(term)
        weights.store(place, weights.load(place) + amount)


def _add_products(sums: Sequence[Variable], cells: Sequence[Value], factor: Value) -> None:
    for total, own in zip(sums, cells, strict=True):
        total.set(own.apply("fma", factor, total.get()[0]))


def _dense(frame: _Frame) -> None:
    for block, is_new in frame.blocks():
        for _ in when(is_new):
            frame.input(Planar, block).load()
        for tile in frame.tiles(block):
            _multiply(frame, tile)
        frame.output(Planar, block).store()


def _multiply(frame: _Frame, tile: _Tile) -> None:
    """Rows that the tile lacks go into lines that are written again, or never read."""
    rows, positions, done = frame.form.rows, frame.y.entries, splat(0)
    frame.pack(tile.weights, frame.setup.weights_out_stride, tile.rows, rows)
    most = min(REGISTERS // rows, 8)
    # What the widest steps leave is a multiple of the second width, as the positions are one of `OVERRUN`.
    for vectors in (most, math.gcd(most, OVERRUN // LANES)):
        start, done = done, positions - (positions - done) % (vectors * LANES)
        for position in loop(start, done, vectors * LANES):
            biases = [frame.biases.load(tile.channel + row) for row in range(rows)]
            sums = [[Variable(splat(bias, F64, LANES)) for _ in range(vectors)] for bias in biases]
            for term in loop(0, frame.setup.terms):
                line = tile.inputs.after(position + frame.offsets.load(term))
                cells = [line.load(vector * LANES, LANES) for vector in range(vectors)]
                for row, own in enumerate(sums):
                    _add_products(own, cells, frame.packed.load(term * rows + row))
            for row, own in enumerate(sums):
                for vector, total in enumerate(own):
                    tile.outputs.store(row * frame.y.pitch + position + vector * LANES, total.get()[0])


def _weights_gradient(frame: _Frame) -> None:
    for block, _ in frame.blocks():
        frame.input(Planar, block).load()
        frame.output(Planar, block).load()
        for tile in frame.tiles(block):
            _correlate(frame, tile)


def _correlate(frame: _Frame, tile: _Tile) -> None:
    setup, rows = frame.setup, frame.form.rows
    together = min(REGISTERS // rows, 9)
    for term in loop(0, setup.terms, together):
        lines = [tile.inputs.after(frame.offsets.load(smaller(term + n, setup.terms - 1))) for n in range(together)]
        sums = [[Variable(splat(0.0, F64, LANES)) for _ in range(rows)] for _ in lines]
        for position in loop(0, frame.y.entries, LANES):
            factors = [tile.outputs.load(row * frame.y.pitch + position, LANES) for row in range(rows)]
            for own, line in zip(sums, lines, strict=True):
                _add_products(own, factors, line.load(position, LANES))
        frame.sums.store(0, lane_sums([total.get()[0] for own in sums for total in own]))
        for row in loop(0, tile.rows):
            weights = tile.weights.after(row * setup.weights_out_stride)
            for later in loop(0, smaller(setup.terms - term, together)):
                frame.add_to_weight(weights, term + later, frame.sums.load(later * rows + row))


def _depthwise(frame: _Frame) -> None:
    stride = frame.setup.weights_group_stride
    for block, _ in frame.blocks():
        frame.input(Interleaved, block).load()
        frame.pack(frame.weights.after(block.group * stride), stride, block.groups, RUN_LANES)
        output = frame.output(Interleaved, block)
        for run in output.runs():
            halves = [_depthwise_sums(frame, run.entry, block.group, lane) for lane in range(0, RUN_LANES, LANES)]
            output.store_run(run, list(map(concatenate, zip(*halves, strict=True))))


def _depthwise_sums(frame: _Frame, position: Value, group: Value, lane: int) -> list[Value]:
    """Of `SQUARE` positions, for a register of the groups. A cell is loaded once for all the adjacent taps."""
    sums, shifts = [Variable(frame.biases.load(group + lane, LANES)) for _ in range(SQUARE)], frame.form.adjacent
    for term in loop(0, frame.setup.terms, len(shifts)):
        line = frame.inputs.after((position + frame.offsets.load(term)) * RUN_LANES + lane)
        cells = {entry: line.load(entry * RUN_LANES, LANES) for entry in range(min(shifts), max(shifts) + SQUARE)}
        for tap, shift in enumerate(shifts):
            weights = frame.packed.load((term + tap) * RUN_LANES + lane, LANES)
            _add_products(sums, [cells[pixel + shift] for pixel in range(SQUARE)], weights)
    return [total.get()[0] for total in sums]


def _depthwise_weights_gradient(frame: _Frame) -> None:
    setup, together = frame.setup, LANES + 1
    for block, _ in frame.blocks():
        frame.input(Interleaved, block).load()
        (output := frame.output(Interleaved, block)).load()
        for term in loop(0, setup.terms, together):
            offsets = [frame.offsets.load(smaller(term + later, setup.terms - 1)) for later in range(together)]
            sums = [Variable(splat(0.0, F64, RUN_LANES)) for _ in offsets]
            for run in output.runs():
                for entry in loop(run.entry, run.entry + run.cells):
                    cells = [frame.inputs.load((entry + offset) * RUN_LANES, RUN_LANES) for offset in offsets]
                    _add_products(sums, cells, frame.outputs.load(entry * RUN_LANES, RUN_LANES))
            for later, total in enumerate(sums):
                frame.packed.store((term + later) * RUN_LANES, total.get()[0])
        for lane in loop(0, block.groups):
            weights = frame.weights.after((block.group + lane) * setup.weights_group_stride)
            for term in loop(0, setup.terms):
                frame.add_to_weight(weights, term, frame.packed.load(term * RUN_LANES + lane))
