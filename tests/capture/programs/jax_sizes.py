"""As `torch_sizes.py`: from a length of 100 up, an argument follows it."""

import jax
from flax import linen, nnx
from jax import numpy as jnp


class Pool(linen.Module):
    features: int
    window: int
    stride: int = 1

    @linen.compact
    def __call__(self, x):
        linen.avg_pool(x[:, :10], (2,), (self.stride,))
        linen.Conv(x.shape[-1], (3,), feature_group_count=x.shape[-1])(x[:, :11])
        linen.Conv(self.features, (3,), strides=x.shape[1] // 2)(x[:, :100])
        return linen.max_pool(x, (self.window,))


x = jnp.ones((1, 101, 2))
jax.eval_shape(Pool(x.shape[-1], x.shape[1]).init, jax.random.key(0), x)
nnx.Conv(2, 2, x.shape[1], rngs=nnx.Rngs(0))(jnp.ones((1, 102, 2)))
nnx.Conv(x.shape[-1], 2, 3, rngs=nnx.Rngs(0))(x[:, :12])
