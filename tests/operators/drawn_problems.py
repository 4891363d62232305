"""Seeded random convolutions and unpoolings, with their operands."""

import numpy as np

from conformance.core.dtypes import DTYPES, FLOATS, numpy_dtype
from conformance.core.operation import FIRST, LAST
from conformance.core.problem import Problem
from conformance.kernels.task import PAD_MODES
from conformance.operators import resolve
from conformance.operators.convolution.params import WEIGHT_ORDERS
from conformance.operators.pooling import NUMBERINGS


def whole(rng, shape, dtype, specials=False):
    """Sums of these are exact in float64, so every order of summing gives the same bits."""
    choices = [*range(0 if dtype == "uint8" else -100, 100), *([np.nan, np.inf, -np.inf] * 4 if specials else [])]
    return np.array(rng.choices(choices, k=int(np.prod(shape)))).astype(numpy_dtype(dtype)).reshape(shape)


def draw_convolution(rng, op):
    spatial, groups, layout = rng.choice((1, 1, 2, 2, 3)), rng.choice((1, 1, 2, 3)), rng.choice((FIRST, LAST))

    def each(*options):
        return [rng.choice(options[: 4 if spatial == 3 else None]) for _ in range(spatial)]

    widths = [[rng.randint(-1, 3), rng.randint(-1, 3)] for _ in range(spatial)]
    params = {
        "kernel": each(1, 2, 2, 1, 3, 4),
        "stride": each(1, 1, 2, 3, 4, 2, 1, 6),
        "dilation": each(1, 1, 1, 2, 3, 4),
        "padding": rng.choice(["valid", "same", "same_lower", widths, widths, *(["causal"] if op == "conv" else [])]),
        "groups": groups if rng.random() < 0.97 else 4,
        "out_channels": groups * rng.choice((1, 2)),
        "mirrored": rng.random() < 0.3,
        "weight_order": rng.choice(WEIGHT_ORDERS if op == "conv" else WEIGHT_ORDERS[:-1]),
    }
    params |= {"padding_mode": rng.choice(PAD_MODES)} if op == "conv" else {"output_padding": each(0, 0, 1, 0, 2, 5)}
    channels = groups * (1 if params["weight_order"] == "KIM" else rng.choice((1, 2)))
    sizes, batch = each(1, 2, 3, 4, 5, 5, 6, 7, 7, 0), rng.choice((1, 1, 1, 1, 2, 2, 0))
    shape = (batch, channels, *sizes) if layout == FIRST else (batch, *sizes, channels)
    operation, dtype = resolve(op, params, spatial + 2, layout), rng.choice(DTYPES)
    if batch == 1 and rng.random() < 0.2:
        operation, shape = operation.but(missing_axes=1), shape[1:]
    specials = dtype in FLOATS and rng.random() < 0.3
    weights = whole(rng, operation.operands[0].shape(operation, shape), dtype, specials)
    conventions = frozenset(
        known.name for known in operation.operator.conventions if not known.is_slip and rng.random() < 0.25
    )
    return Problem(operation, {"x": whole(rng, shape, dtype, specials), "w": weights}, conventions)


def draw_unpooling(rng, op):
    spatial, layout = rng.randint(1, 3), rng.choice((FIRST, LAST))
    shape = tuple(rng.choice((1, 2, 2, 3, 3, 3, 3, 3, 3, 3, 3, 0)) for _ in range(spatial + 2))
    params = {"output_size": [rng.choice((None, 1, 2, 4, 5)) for _ in range(spatial)], "kernel": rng.randint(1, 2)}
    operation = resolve(op, params | {"numbering": rng.choice(NUMBERINGS)}, spatial + 2, layout)
    problem = Problem.generated(operation, whole(rng, shape, rng.choice(DTYPES)))
    indices = problem.operands["indices"].reshape(-1)
    # Some are written twice, and now and then one lies outside.
    indices[: indices.size // 2] = rng.choices(indices, k=indices.size // 2) if indices.size else []
    indices[:1] += rng.choice((0, 0, 0, 0, 0, 10_000, -10_000))
    return problem


def draw_problem(rng, op):
    return (draw_unpooling if op == "max_unpool" else draw_convolution)(rng, op)
