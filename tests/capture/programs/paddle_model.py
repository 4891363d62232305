import copy

import paddle
from paddle import nn
from paddle.nn import functional


class Net(nn.Layer):
    def __init__(self, kernel=3):
        super().__init__()
        self.stem = nn.Conv2D(3, 4, kernel, 2, kernel // 2, bias_attr=False)
        self.blocks = nn.Sequential(nn.AvgPool2D(kernel, 1, 1), nn.ReLU(), nn.AvgPool2D(kernel, 1, 1))
        self.down = nn.MaxPool2D(2)

    def forward(self, x):
        x = self.stem(x)  # place: stem
        x = self.blocks(x)  # place: blocks
        x = functional.pad(x, [0, x.shape[-1] % 4, 0, 0], value=0.5)  # place: pad
        return self.down(x)  # place: down


paddle.seed(0)
net = copy.deepcopy(Net())
net.down.ceil_mode = True
for _ in range(3):
    y = net(paddle.rand([2, 3, 17, 20]))
    y.sum().backward()
print(y.tolist(), net.stem.weight.grad.tolist())
