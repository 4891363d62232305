"""Calls under each of JAX's transformations."""

import functools

import jax
from flax import linen
from jax import numpy as jnp


def pooled(x):
    return linen.max_pool(jnp.pad(x, 1), (2, 2), (2, 2))


print(jax.jit(jax.grad(lambda x: pooled(x).sum()))(jnp.arange(24.0).reshape(1, 4, 6, 1)).tolist())
print(jax.vmap(pooled)(jnp.ones((7, 2, 4, 6, 1))).tolist())
print(jax.lax.scan(lambda total, x: (total + pooled(x).sum(), None), 0.0, jnp.ones((7, 3, 4, 6, 1)))[0])
print(jax.jit(functools.partial(jnp.pad, pad_width=2))(jnp.ones(4)).tolist())
print(jax.jit(jnp.pad, static_argnames="pad_width")(jnp.ones(5), pad_width=3).tolist())
print(jax.jit(lambda x, fill: jnp.pad(x, 1, constant_values=fill))(jnp.ones(6), 2.0).tolist())
layer = linen.remat(linen.Conv)(2, (3, 3))
print(layer.init_with_output(jax.random.key(0), jnp.ones((7, 4, 4, 1)))[0].tolist())
