import copy

import torch
from torch import nn
from torch.nn import functional


class Standardised(nn.Conv2d):
    def _conv_forward(self, x, weight, bias):
        return functional.conv2d(x, weight - weight.mean(), bias, padding="same")  # place: own


class Net(nn.Module):
    def __init__(self, kernel=3):
        super().__init__()
        self.stem = nn.Conv2d(3, 4, kernel, 2, kernel // 2, bias=False, padding_mode="reflect")
        self.blocks = nn.Sequential(nn.AvgPool2d(kernel, 1, 1), nn.ReLU(), nn.AvgPool2d(kernel, 1, 1))
        self.own = Standardised(4, 4, kernel)
        self.down = nn.MaxPool2d(2)
        self.odd = nn.FractionalMaxPool2d(2, output_size=3)

    def forward(self, x):
        x = self.stem(x)  # place: stem
        x = self.own(self.blocks(x))  # place: blocks
        x = functional.pad(x, (0, x.shape[-1] % 4), value=0.5)  # place: pad
        x = self.down(x)  # place: down
        return self.odd(x)  # place: odd


torch.manual_seed(0)
net = copy.deepcopy(Net())
net.down.ceil_mode = True
for _ in range(3):
    y = net(torch.rand(2, 3, 17, 20))
    y.sum().backward()
print(y.tolist(), net.stem.weight.grad.tolist())
