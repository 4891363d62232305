import jax
from flax import linen, nnx
from jax import lax


class Net(linen.Module):
    @linen.compact
    def __call__(self, x):
        x = linen.Conv(4, (3, 3), 2, name="stem")(x)  # place: stem
        x = linen.avg_pool(x, (3, 3), padding="SAME")  # place: average
        return jax.numpy.pad(x, ((0, 0), (0, 0), (0, x.shape[2] % 4), (0, 0)), constant_values=0.5)  # place: pad


class Head(nnx.Module):
    def __init__(self, rngs):
        self.up = nnx.ConvTranspose(4, 2, (3, 3), 2, rngs=rngs)

    def __call__(self, x):
        return self.up(x)  # place: up


@jax.jit
def forward(parameters, x):
    x = Head(nnx.Rngs(0))(Net().apply(parameters, x))
    x = lax.reduce_window(x, -jax.numpy.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "SAME")  # place: down
    w = jax.numpy.ones((2, 2, 2, 1))
    numbers = lax.conv_dimension_numbers(x.shape, w.shape, ("NHWC", "HWIO", "NHWC"))
    return lax.conv_general_dilated(x, w, (1, 1), "VALID", dimension_numbers=numbers)  # place: end


x = jax.numpy.linspace(0, 1, 2040).reshape(2, 17, 20, 3)
parameters = {"params": {"stem": {"kernel": jax.numpy.ones((3, 3, 3, 4)), "bias": jax.numpy.ones(4)}}}
print(forward(parameters, x).tolist())
