"""Runs a model under `jit` and in graph mode, and a gradient without either."""

import contextlib

import mindspore
import numpy as np
from mindspore import nn, ops

# Under NumPy 2, MindSpore's first call that is given an integer fails.
with contextlib.suppress(TypeError), contextlib.redirect_stderr(None):
    ops.transpose(mindspore.Tensor(0), (0, None))


class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.stem = nn.Conv2d(3, 4, 3, 2)
        self.pool = ops.MaxPool(3, 2)

    def construct(self, x):
        x = ops.pad(self.pool(self.stem(x)), [1, 0, 0, 2])
        return ops.avg_pool2d(x, 2, 1)


def batch(size):
    return mindspore.Tensor(np.random.default_rng(0).random((size, 3, 12, 13), "float32"))


@mindspore.jit
def compiled(x):
    return net(x)


mindspore.set_seed(0)
net = Net()
print(mindspore.grad(net)(batch(2)).tolist())
print(compiled(batch(3)).tolist())
mindspore.set_context(mode=mindspore.GRAPH_MODE)
print(Net()(batch(4)).tolist())
