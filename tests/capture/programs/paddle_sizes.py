"""As `torch_sizes.py`: from a length of 100 up, an argument follows it."""

import paddle
from paddle import nn


class Net(nn.Layer):
    def forward(self, x):
        return nn.functional.max_pool1d(x, x.shape[2] // 2), nn.functional.avg_pool1d(x[:, :, :11], 2)


x = paddle.ones([1, 1, 100])
nn.AvgPool1D(x.shape[2])(x)
nn.AvgPool1D(2)(x[:, :, :10])
paddle.jit.to_static(Net(), full_graph=False)(paddle.ones([1, 1, 101]))
