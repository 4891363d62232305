"""The model in MindSpore. Its pools and convolutions come from the module that `conformance port` wrote."""

import mindspore
import numpy as np
from compare import compare
from mindspore.ops import cat, relu
from mindspore_layers import LAYERS, LOADERS

WEIGHTS = np.load("weights.npz")


def layer(name):
    built = LAYERS[name]()
    return LOADERS[name](built, WEIGHTS[f"{name}.weight"], WEIGHTS[f"{name}.bias"]) if name in LOADERS else built


class Inception(mindspore.nn.Cell):
    def __init__(self):
        super().__init__()
        self.stem, self.down = layer("stem"), layer("down")
        self.point, self.across, self.pool = layer("mixed.point"), layer("mixed.across"), layer("mixed.pool")
        self.reduce, self.head = layer("Inception/max_pool2d"), layer("head")

    def construct(self, x):
        x = self.down(relu(self.stem(x)))
        x = cat([relu(self.point(x)), relu(self.across(x)), self.pool(x)], 1)
        return self.head(self.reduce(x))


def run(x, dy):
    y, backward = mindspore.vjp(Inception(), mindspore.Tensor(x))
    (dx,) = backward(mindspore.Tensor(dy))
    return y.asnumpy(), dx.asnumpy()


compare(run)
