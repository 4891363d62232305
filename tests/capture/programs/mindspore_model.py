import contextlib

import mindspore
import numpy as np
from mindspore import nn, ops

# Under NumPy 2, MindSpore's first call that is given an integer fails.
with contextlib.suppress(TypeError), contextlib.redirect_stderr(None):
    ops.transpose(mindspore.Tensor(0), (0, None))


class Net(nn.Cell):
    def __init__(self, kernel=3):
        super().__init__()
        self.stem = nn.Conv2d(3, 4, kernel, 2)
        self.blocks = nn.SequentialCell(nn.AvgPool2d(kernel, 1, "same"), nn.ReLU(), nn.AvgPool2d(kernel, 1, "same"))
        self.down = ops.MaxPool(2, 2, "same")
        self.odd = ops.Conv2D(1, 1)

    def construct(self, x):
        x = self.stem(x)  # place: stem
        x = self.blocks(x)  # place: blocks
        x = ops.pad(x, (0, x.shape[-1] % 4), value=0.5)  # place: pad
        x = self.down(x)  # place: down
        return self.odd(x, ops.ones((1, 4, 1, 1), x.dtype))  # place: odd


mindspore.set_seed(0)
net = Net()
x = mindspore.Tensor(np.random.default_rng(0).random((2, 3, 17, 20), "float32"))
for _ in range(3):
    y = net(x)
print(y.tolist())
