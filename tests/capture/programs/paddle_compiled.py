"""Runs a model under `to_static`, as each of its two translators does it, and saves it."""

import sys

import paddle
from paddle import nn
from paddle.nn import functional


class Net(nn.Layer):
    def __init__(self):
        super().__init__()
        self.stem = nn.Conv2D(3, 4, 3, 2)
        self.pool = nn.MaxPool2D(3, 2)

    def forward(self, x):
        x = functional.pad(self.pool(self.stem(x)), [1, 0, 0, 2])
        return functional.avg_pool2d(x, 2, 1)


paddle.seed(0)
for batch, full_graph in ((2, True), (3, False)):
    net, x = paddle.jit.to_static(Net(), full_graph=full_graph), paddle.rand([batch, 3, 12, 13])
    print(net(x).tolist(), net(x).tolist())
paddle.jit.save(Net(), f"{sys.argv[1]}/net", [paddle.static.InputSpec([4, 3, 12, 13])])
print(paddle.jit.load(f"{sys.argv[1]}/net")(paddle.rand([4, 3, 12, 13])).tolist())
