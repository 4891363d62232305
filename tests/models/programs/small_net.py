"""One small network in every framework, all with the same weights. Each builder imports only its own."""

import zlib

import numpy as np

SHAPE = (1, 3, 16, 16)


def stored(name, *shape):
    """Convolutions' weights are [out, in, rows, columns], and the dense layer's [out, in]."""
    random = np.random.default_rng(zlib.crc32(name.encode()))
    return (
        random.uniform(0.5, 1.5, shape) if name in ("gamma", "variance") else 0.3 * random.standard_normal(shape)
    ).astype("float32")


STEM, BRANCH, DENSE = stored("stem", 8, 3, 3, 3), stored("branch", 8, 8, 3, 3), stored("dense", 5, 8)
BIAS, DENSE_BIAS = stored("bias", 8), stored("dense bias", 5)
NORM = [stored(name, 8) for name in ("gamma", "beta", "mean", "variance")]


def in_torch():
    import torch
    from torch import nn

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.stem = nn.Conv2d(3, 8, 3, 2, 1, bias=False)
            self.norm = nn.BatchNorm2d(8)
            self.branch = nn.Conv2d(8, 8, 3, padding=1)
            self.pool = nn.AvgPool2d(3, 2, 1)
            self.dense = nn.Linear(8, 5)

        def forward(self, x):
            x = torch.relu(self.norm(self.stem(x)))
            x = self.pool(x + self.branch(x))
            return self.dense(x.mean((2, 3)))

    net = Net()
    for tensor, array in zip(net.state_dict().values(), [STEM, *NORM, 0, BRANCH, BIAS, DENSE, DENSE_BIAS], strict=True):
        tensor.copy_(torch.tensor(array))
    return net


def in_keras(*, is_right=True):
    import keras
    from keras import layers

    x = image = keras.Input((None, None, 3))
    x = layers.Conv2D(8, 3, 2, use_bias=False, name="stem")(layers.ZeroPadding2D(1)(x))
    x = layers.ReLU()(layers.BatchNormalization(epsilon=1e-5, name="norm")(x))
    x = x + layers.Conv2D(8, 3, padding="same", name="branch")(x)
    x = layers.ZeroPadding2D(1)(x) if is_right else x
    x = layers.AveragePooling2D(3, 2, "valid" if is_right else "same", name="pool")(x)
    net = keras.Model(image, layers.Dense(5, name="dense")(layers.GlobalAveragePooling2D()(x)))
    net.set_weights([STEM.transpose(2, 3, 1, 0), *NORM, BRANCH.transpose(2, 3, 1, 0), BIAS, DENSE.T, DENSE_BIAS])
    return net


def in_keras_with_same_padding():
    return in_keras(is_right=False)


def in_paddle(*, is_right=True):
    import paddle
    from paddle import nn

    class Net(nn.Layer):
        def __init__(self):
            super().__init__()
            self.stem = nn.Conv2D(3, 8, 3, 2, 1, bias_attr=False)
            self.norm = nn.BatchNorm2D(8)
            self.branch = nn.Conv2D(8, 8, 3, padding=1)
            self.pool = nn.AvgPool2D(3, 2, 1, exclusive=not is_right)
            self.dense = nn.Linear(8, 5)

        def forward(self, x):
            x = nn.functional.relu(self.norm(self.stem(x)))
            x = self.pool(x + self.branch(x))
            return self.dense(paddle.mean(x, (2, 3)))

    net = Net()
    for parameter, array in zip(net.parameters(), [STEM, *NORM, BRANCH, BIAS, DENSE.T.copy(), DENSE_BIAS], strict=True):
        parameter.set_value(array)
    return net


def in_paddle_with_its_default():
    return in_paddle(is_right=False)


def in_mindspore(*, is_right=True):
    import mindspore
    from mindspore import nn

    class Net(nn.Cell):
        def __init__(self):
            super().__init__()
            self.stem = nn.Conv2d(3, 8, 3, 2, "pad", 1) if is_right else nn.Conv2d(3, 8, 3, 2)
            self.norm = nn.BatchNorm2d(8)
            self.branch = nn.Conv2d(8, 8, 3, has_bias=True)
            self.pad, self.pool = nn.ZeroPad2d(1), nn.AvgPool2d(3, 2)
            self.dense = nn.Dense(8, 5)

        def construct(self, x):
            x = mindspore.ops.relu(self.norm(self.stem(x)))
            x = self.pool(self.pad(x + self.branch(x)))
            return self.dense(x.mean((2, 3)))

    net = Net()
    norm = [net.norm.gamma, net.norm.beta, net.norm.moving_mean, net.norm.moving_variance]
    parameters = [net.stem.weight, *norm, net.branch.weight, net.branch.bias, net.dense.weight, net.dense.bias]
    for parameter, array in zip(parameters, [STEM, *NORM, BRANCH, BIAS, DENSE, DENSE_BIAS], strict=True):
        parameter.set_data(mindspore.Tensor(array))
    return net


def in_mindspore_with_its_default():
    return in_mindspore(is_right=False)


def in_linen(*, is_right=True):
    from flax import linen

    class Net(linen.Module):
        @linen.compact
        def __call__(self, x, train):
            x = linen.Conv(8, (3, 3), 2, 1, use_bias=False, name="stem")(x)
            x = linen.relu(linen.BatchNorm(use_running_average=not train, name="norm")(x))
            x = x + linen.Conv(8, (3, 3), name="branch")(x)
            x = linen.avg_pool(x, (3, 3), (2, 2), ((1, 1), (1, 1)))
            return linen.Dense(5, name="dense")(x.mean((1, 2)))

    parameters = {
        "stem": {"kernel": STEM.transpose(2, 3, 1, 0)},
        "norm": {"scale": NORM[0], "bias": NORM[1]},
        "branch": {"kernel": BRANCH.transpose((2, 3, 1, 0) if is_right else (3, 2, 1, 0)), "bias": BIAS},
        "dense": {"kernel": DENSE.T, "bias": DENSE_BIAS},
    }
    return Net(), {"params": parameters, "batch_stats": {"norm": {"mean": NORM[2], "var": NORM[3]}}}


def in_linen_transposed():
    return in_linen(is_right=False)


def in_nnx():
    from flax import nnx
    from jax import numpy as jnp

    class Net(nnx.Module):
        def __init__(self, rngs):
            self.stem = nnx.Conv(3, 8, (3, 3), 2, padding=1, use_bias=False, rngs=rngs)
            self.norm = nnx.BatchNorm(8, rngs=rngs)
            self.branch = nnx.Conv(8, 8, (3, 3), rngs=rngs)
            self.dense = nnx.Linear(8, 5, rngs=rngs)

        def __call__(self, x):
            x = nnx.relu(self.norm(self.stem(x)))
            x = nnx.avg_pool(x + self.branch(x), (3, 3), (2, 2), ((1, 1), (1, 1)))
            return self.dense(x.mean((1, 2)))

    net = Net(nnx.Rngs(0))
    variables = [net.stem.kernel, net.norm.scale, net.norm.bias, net.norm.mean, net.norm.var]
    variables += [net.branch.kernel, net.branch.bias, net.dense.kernel, net.dense.bias]
    arrays = [STEM.transpose(2, 3, 1, 0), *NORM, BRANCH.transpose(2, 3, 1, 0), BIAS, DENSE.T, DENSE_BIAS]
    for variable, array in zip(variables, arrays, strict=True):
        variable[...] = jnp.asarray(array)
    return net


def in_jax():
    import jax

    def net(x):
        x = jax.lax.conv(x, STEM, (2, 2), ((1, 1), (1, 1)))
        gamma, beta, mean, variance = (one[:, None, None] for one in NORM)
        x = jax.nn.relu((x - mean) / np.sqrt(variance + 1e-5) * gamma + beta)
        x = x + jax.lax.conv(x, BRANCH, (1, 1), "SAME") + BIAS[:, None, None]
        x = jax.lax.reduce_window(x, 0.0, jax.lax.add, (1, 1, 3, 3), (1, 1, 2, 2), ((0, 0), (0, 0), (1, 1), (1, 1))) / 9
        return x.mean((2, 3)) @ DENSE.T + DENSE_BIAS

    return jax.jit(net)
