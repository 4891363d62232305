"""Forcing small tensors through the vector kernels: between fences, in pieces that run from last to first."""

import contextlib
import math
from unittest import mock

import numpy as np
from kernels.drawing import fenced
from shorthands import compute

from conformance.kernels import compute as compute_module
from conformance.kernels import products
from conformance.kernels.cpu import board, dispatch, scattering, team
from conformance.kernels.cpu.processor import CACHE_LINE
from conformance.operators.max_unpool import indices


@contextlib.contextmanager
def forced(rng, traversals):
    """Adds the name of each traversal that runs to `traversals`."""

    def allocate(shape, dtype):
        block = fenced(math.prod(shape) * dtype.itemsize, rng.random() < 0.7)
        block[:] = 0xA5
        return block.view(dtype).reshape(shape)

    def run(plan, *tensors):
        traversals.add(plan.form.traversal)
        tensors = (*tensors, *[team.NO_TENSOR] * (team.TENSORS - len(tensors)))
        cuts = sorted({0, plan.items, *(rng.randint(0, plan.items) for _ in range(3))})
        for first, last in zip(cuts[-2::-1], cuts[:0:-1], strict=True):
            scratch = fenced(plan.scratch_bytes + CACHE_LINE - 1, True)
            scratch[:] = 0x7F
            plan.kernel(np.zeros(board.WORDS, np.int64), *tensors, plan.numbers, scratch, 0, first, last, 1)

    with (
        mock.patch.multiple(dispatch, FAST_WORK=0, allocate=allocate),
        mock.patch.object(products, "_VECTOR_WORK", 1),
        mock.patch.object(indices, "_KERNEL_CELLS", 1),
        mock.patch.object(compute_module, "allocate", allocate),
        mock.patch.object(scattering, "allocate", allocate),
        mock.patch.object(team.VectorPlan, "run", run),
    ):
        yield


def behind_a_fence(rng, tensor):
    copy = fenced(tensor.nbytes, rng.random() < 0.7).view(tensor.dtype).reshape(tensor.shape)
    copy[...] = tensor
    return copy


def vectorised(rng, traversals):
    """A `compute`."""

    def run(operation, x, conventions=frozenset()):
        with forced(rng, traversals):
            return compute(operation, behind_a_fence(rng, x), conventions)

    return run
