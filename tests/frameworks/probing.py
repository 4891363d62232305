"""Asks a started framework what its declaration claims."""

import numpy as np
from shorthands import compute, observe

from conformance.casefile.calls import parse_call
from conformance.core.dtypes import numpy_dtype
from conformance.core.operation import FIRST
from conformance.operators import resolve
from conformance.programs.direct import direct_programs
from conformance.programs.program import Program
from conformance.programs.translation import Unspellable, lift


def sample(shape, dtype="float32"):
    """Whole numbers of both signs, in no order."""
    cells = np.random.default_rng(0).permutation(np.prod(shape)) % 251 - 125
    return cells.reshape(shape).astype(numpy_dtype(dtype))


def meaning(framework, text, shape, dtype="float32"):
    call = parse_call(text)
    return lift(framework.by_name[call.api], call, shape, dtype)


def as_written(session, text, x, **options):
    """What the framework does with a native call."""
    program = Program.of(parse_call(text), meaning(session.framework, text, x.shape, x.dtype.name))
    return observe(session, program, x, **options)


def apis_that_match(session, op, params, x, layout=FIRST):
    """Runs every API that spells the operation without a transpose, and holds each to the reference."""
    values, indices = compute(resolve(op, params, x.ndim, layout), x)
    names = set()
    for api in session.apis:
        try:
            program = next(direct_programs(api, resolve(op, params, x.ndim, layout), x.shape, x.dtype.name))
        except Unspellable:
            continue
        if program.transposed:
            continue
        seen = observe(session, program, x)
        assert seen.output, f"{program.calls[0]}: {seen}"
        assert (seen.output.values.shape, seen.output.values.dtype) == (values.shape, values.dtype), program.calls[0]
        rtol = 1e-6 if x.dtype.kind == "f" and op not in ("max_pool", "pad") else 0
        np.testing.assert_allclose(
            seen.output.values.astype("float64"), values.astype("float64"), rtol, err_msg=str(program.calls[0])
        )
        np.testing.assert_array_equal(seen.output.indices, indices, err_msg=str(program.calls[0]))
        names.add(api.name)
    return names
