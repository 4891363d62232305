"""The model in Paddle. Its pools and convolutions come from the module that `conformance port` wrote."""

import numpy as np
import paddle
from compare import compare
from paddle.nn.functional import relu
from paddle_layers import LAYERS, LOADERS

WEIGHTS = np.load("weights.npz")


def layer(name):
    built = LAYERS[name]()
    return LOADERS[name](built, WEIGHTS[f"{name}.weight"], WEIGHTS[f"{name}.bias"]) if name in LOADERS else built


class Inception(paddle.nn.Layer):
    def __init__(self):
        super().__init__()
        self.stem, self.down = layer("stem"), layer("down")
        self.point, self.across, self.pool = layer("mixed.point"), layer("mixed.across"), layer("mixed.pool")
        self.reduce, self.head = layer("Inception/max_pool2d"), layer("head")

    def forward(self, x):
        x = self.down(relu(self.stem(x)))
        x = paddle.concat([relu(self.point(x)), relu(self.across(x)), self.pool(x)], 1)
        return self.head(self.reduce(x))


def run(x, dy):
    x = paddle.to_tensor(x, stop_gradient=False)
    y = Inception()(x)
    y.backward(paddle.to_tensor(dy))
    return y.numpy(), x.grad.numpy()


compare(run)
