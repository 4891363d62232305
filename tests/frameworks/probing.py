"""Asks a started framework what its declaration claims."""

import numpy as np
from shorthands import compute, observe

from conformance.casefile.calls import parse_call
from conformance.core.dtypes import numpy_dtype
from conformance.core.operation import FIRST
from conformance.lowering.direct import direct_plans
from conformance.lowering.plan import Plan
from conformance.lowering.translation import Unspellable, lift
from conformance.operators import resolve


def sample(shape, dtype="float32"):
    """Whole numbers of both signs, in no order."""
    cells = np.random.default_rng(0).permutation(np.prod(shape)) % 251 - 125
    return cells.reshape(shape).astype(numpy_dtype(dtype))


def meaning(framework, text, shape, dtype="float32"):
    call = parse_call(text)
    return lift(framework.by_name[call.api], call, shape, dtype)


def as_written(session, text, x, **options):
    """What the framework does with a native call."""
    plan = Plan.of(parse_call(text), meaning(session.framework, text, x.shape, x.dtype.name))
    return observe(session, plan, x, **options)


def apis_that_match(session, op, params, x, layout=FIRST):
    """Runs every API that spells the operation without a transpose, and holds each to the reference."""
    values, indices = compute(resolve(op, params, x.ndim, layout), x)
    names = set()
    for api in session.apis:
        try:
            plan = next(direct_plans(api, resolve(op, params, x.ndim, layout), x.shape, x.dtype.name))
        except Unspellable:
            continue
        if plan.transposed:
            continue
        seen = observe(session, plan, x)
        assert seen.output, f"{plan.calls[0]}: {seen}"
        assert (seen.output.values.shape, seen.output.values.dtype) == (values.shape, values.dtype), plan.calls[0]
        rtol = 1e-6 if x.dtype.kind == "f" and op not in ("max_pool", "pad") else 0
        np.testing.assert_allclose(
            seen.output.values.astype("float64"), values.astype("float64"), rtol, err_msg=str(plan.calls[0])
        )
        np.testing.assert_array_equal(seen.output.indices, indices, err_msg=str(plan.calls[0]))
        names.add(api.name)
    return names
