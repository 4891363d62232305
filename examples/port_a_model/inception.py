"""The model to port: a small Inception-like network in PyTorch, whose layers' arguments are computed."""

import torch
from torch import nn
from torch.nn import functional as F


def conv(inputs, outputs, kernel, stride=1):
    return nn.Conv2d(inputs, outputs, kernel, stride, padding=tuple(length // 2 for length in kernel))


class Mixed(nn.Module):
    def __init__(self, inputs, width, reach):
        super().__init__()
        self.point = conv(inputs, width, (1, 1))
        self.across = conv(inputs, width, (1, reach))
        self.pool = nn.AvgPool2d(reach - 2, stride=1, padding=(reach - 2) // 2)

    def forward(self, x):
        return torch.cat([F.relu(self.point(x)), F.relu(self.across(x)), self.pool(x)], 1)


class Inception(nn.Module):
    def __init__(self, width=4, reach=5, step=2):
        super().__init__()
        self.step = step
        self.stem = conv(3, width, (reach - 2, reach - 2), step)
        self.down = nn.MaxPool2d(step + 1, step, ceil_mode=True)
        self.mixed = Mixed(width, width, reach)
        self.head = nn.AdaptiveAvgPool2d(step)

    def forward(self, x):
        x = self.mixed(self.down(F.relu(self.stem(x))))
        x = F.max_pool2d(x, self.step, padding=self.step // 2, ceil_mode=True)
        return self.head(x)


if __name__ == "__main__":
    Inception()(torch.rand(2, 3, 32, 32))
