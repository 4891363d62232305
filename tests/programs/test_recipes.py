"""The recipes of a run, which are held to the same agreement rule as a single call."""

import random
from dataclasses import replace

import pytest
from porting.random_ports import OPS, draw_operation
from shorthands import define, observe, problem

from conformance.casefile.case import CaseInput
from conformance.casefile.fills import materialise
from conformance.comparing.answers import agrees
from conformance.core.errors import InvalidCase
from conformance.operators import resolve
from conformance.programs import catalog
from conformance.programs.recipe_search import recipe_programs
from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target

SHAPE = (1, 2, 8, 7)


def own_apis(framework):
    """Without those of a further package: JAX has an average only through Flax."""
    return [api for api in framework.apis if not api.imports]


def first_recipe(name, op, dtype="float32", **params):
    framework = catalog.framework(name)
    return next(recipe_programs(framework, own_apis(framework), resolve(op, params, 4), SHAPE, dtype), None)


@pytest.mark.parametrize(
    ("name", "op", "params", "recipe"),
    [
        (
            "tensorflow",
            "avg_pool",
            {"kernel": 3, "stride": 2, "padding": 1, "count_include_pad": True},
            "pad_then_pool",
        ),
        ("tensorflow", "avg_pool", {"kernel": 3, "stride": 2, "padding": 1}, "crop"),
        ("torch", "max_pool", {"kernel": 3, "padding": [[0, 2], [2, 0]]}, "pad_then_pool"),
        ("jax", "avg_pool", {"kernel": 3, "padding": 1}, "divisor_correction"),
        ("jax", "lp_pool", {"kernel": 2}, "lp_through_average"),
        ("onnxruntime", "adaptive_avg_pool", {"output_size": [4, 1]}, "fixed_windows"),
        ("onnxruntime", "adaptive_max_pool", {"output_size": 3}, "gather_then_pool"),
        ("onnxruntime", "max_pool", {"kernel": 2, "indices": "plane"}, "renumber"),
    ],
)
def test_the_first_recipe_is_the_plain_one(name, op, params, recipe):
    program = first_recipe(name, op, **params)
    assert (program.api, program.meaning) == (f"recipe:{recipe}", resolve(op, params, 4))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "int32"])
def test_an_average_of_halves_or_integers_is_never_rescaled(dtype):
    assert first_recipe("jax", "avg_pool", dtype, kernel=3) is None


def test_a_run_gets_no_recipe_that_calls_no_pooling_or_padding_api():
    assert first_recipe("torch", "pad", pads=[[0, 0], [0, 0], [1, 1], [1, 1]], mode="symmetric") is None
    assert first_recipe("jax", "max_pool", kernel=2, indices=True) is None


def test_a_dialect_without_an_idiom_gets_no_recipe_that_needs_it():
    jax = catalog.framework("jax")
    bare = replace(jax, dialect=lambda options: replace(jax.dialect(options), idioms={}))
    assert not list(recipe_programs(bare, own_apis(jax), resolve("avg_pool", {"kernel": 3}, 4), SHAPE, "float32"))


def test_every_recipe_is_exact_on_apis_that_follow_the_definition():
    """The reference is those APIs. It borrows JAX's idioms, which are NumPy's under another name."""
    reference, jax = catalog.framework("reference"), catalog.framework("jax")
    target = parse_target("reference")
    idioms = {
        name: text.replace("jax.numpy", "np")
        for name, text in jax.dialect(target.options).idioms.items()
        if "setup" not in name
    }
    framework = replace(reference, dialect=lambda options: replace(reference.dialect(options), idioms=idioms))
    rng, used = random.Random(0), set()
    with session_for(replace(target, framework=framework)) as session:
        for seed in range(250):
            (operation, shape), dtype = draw_operation(rng, rng.choice(OPS)), rng.choice(["float32", "float32", "int8"])
            try:
                operation.validate(shape, dtype)
            except InvalidCase:
                continue
            x = materialise(CaseInput(shape, dtype, fill=rng.choice(["specials", "ties", "negative"]), seed=seed))
            expected, seen = define(operation, x), set()
            for program in recipe_programs(framework, session.apis, operation, shape, dtype):
                if program.api not in seen:
                    seen.add(program.api)
                    answer = observe(session, program, x, repeats=1)
                    assert answer.output and agrees(problem(operation, x), expected, answer.output), (
                        operation,
                        program,
                        answer,
                    )
            used.update(name for api in seen for name in api.removeprefix("recipe:").split("+"))
    assert used == {
        "crop",
        "crop_and_pad",
        "divisor_correction",
        "fixed_windows",
        "gather_then_pool",
        "lp_through_average",
        "pad_then_pool",
        "renumber",
    }
