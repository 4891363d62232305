"""Pads whose widths come from callers. Each has an input of its own length: from 100 up if its width follows that."""

import operator

import torch
from torch import nn
from torch.nn import functional as F


def padded(x, width=1, value=0.0):
    return F.pad(x, (0, width), value=value)


def relayed(x, *, length):
    widths = [length % 2]
    return [padded(x, width) for width in widths]


def enclosing(x, width):
    return (lambda one: F.pad(one, (0, width)))(x)


def forwarded(*args, **kwargs):
    return padded(*args, **kwargs)


def with_an_unused(x, length, width):
    return padded(x, width)


class Pad(nn.Module):
    def forward(self, x, width):
        return F.pad(x, (0, width), value=0.0)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.pad, self.size, self.weight = Pad(), 1, torch.ones(1)

    def forward(self, follows, constant):
        self.length = follows.size(-1)
        self.pad(follows, self.length % 2)
        self.pad(constant.view(1, constant.shape[1], -1), self.size)
        padded(constant, self.weight.shape[0])


x = {length: torch.ones(1, 1, length) for length in (*range(10, 20), *range(100, 110))}
padded(x[100], x[100].shape[2] % 3)
padded(x[101], width=x[101].size(2) % 2)
relayed(x[102], length=x[102].shape[2] + 1)
enclosing(x[103], x[103].shape[2] % 2)
forwarded(x[104], x[104].shape[2] % 3)
operator.call(padded, x[105], x[105].shape[2] % 2)
Net()(x[106], x[10])

length = 1
padded(x[11], length)
padded(x[12][..., : x[12].shape[2]])
relayed(x[13], length=3)
enclosing(x[14], 1)
forwarded(x[15], width=1)
with_an_unused(x[16], x[16].shape[2], 1)

# One call, first with a constant and then with a size.
both = torch.ones(1, 1, 51)
for _ in range(2):
    relayed(both, length=1)
    relayed(both, length=both.shape[2])
