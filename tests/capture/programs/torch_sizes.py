"""Each call has an input of its own length: from 100 up if an argument follows that, and below 100 if none does."""

import copy
import dataclasses
import functools
import math
import types

import measuring
import numpy as np
import torch
from measuring import to_even
from torch import nn
from torch.nn import functional as F
from torch.nn.functional import avg_pool1d as average

x = {length: torch.ones(1, 1, length) for length in (*range(10, 50), *range(100, 150))}
WIDTHS = {}


@dataclasses.dataclass
class Settings:
    channels: int
    kernel: int
    width: int = 1


class Net(nn.Module):
    def __init__(self, channels, kernel_size=3):
        super().__init__()
        self.kernel_size, self.channels = kernel_size, channels
        self.stem = nn.Sequential(nn.Conv1d(channels, channels, kernel_size, groups=channels), nn.ReLU())
        self.pool, self.edited, self.same = nn.AvgPool1d(2), nn.AvgPool1d(3), nn.AvgPool1d(2)
        self.up, self.lazy = nn.ConvTranspose1d(1, 1, 3, 2), None

    def _pads(self, one):
        return 0, one.shape[-1] % 2

    def _fixed_pads(self):
        return measuring.half(self.kernel_size)

    def _measure(self, length):
        self.k = length // 2

    @property
    def twice(self):
        return 2 * self.k

    def forward(self, one):
        F.pad(one, self._pads(one))
        self._measure(x[101].shape[-1])
        F.max_pool1d(x[101], self.k)
        F.max_pool1d(x[102], self.twice)
        nn.AvgPool1d(x[103].shape[2:])(x[103])
        if self.lazy is None:
            self.lazy = nn.MaxPool1d(x[104].size(2) // 2)
        self.lazy(x[104])
        self.edited.kernel_size = (x[105].shape[2],)
        self.edited(x[105])
        self.same.kernel_size = (x[106].shape[2] // 53,)  # As it was built.
        self.same(x[106])
        self.up(x[107], output_size=[2 * x[107].shape[2] + 1])
        measuring.remember(self, x[108])
        F.max_pool1d(x[108], self.remembered)

        self.stem(x[10])
        self.pool(x[11])
        F.max_pool1d(x[12], self.kernel_size)
        F.pad(x[13], self._fixed_pads(), value=torch.finfo(one.dtype).min)
        nn.MaxPool1d(self.kernel_size)(x[14])
        self.up(x[15])


class Other(nn.Module):
    """Its `k` is not `Net`'s, and its window only happens to span its input."""

    def __init__(self):
        super().__init__()
        self.k = 16

    def forward(self, one):
        return F.avg_pool1d(one, self.k)


class Stored(nn.Module):
    def __init__(self, window):
        super().__init__()
        self.window = window

    def forward(self, one):
        return F.avg_pool1d(one, self.window)


class Pool(nn.AvgPool1d):
    def __init__(self, window):
        super().__init__(window)


class OwnForward(nn.MaxPool1d):
    def forward(self, one):
        return F.max_pool1d(one, self.kernel_size)


def by_branch(one):
    width = 0
    if one.shape[2] % 2:
        width = 1
    return F.pad(one, (0, width))


def by_rank(one):
    pads = (1, 1)
    if len(one.shape) == 4 or one.dim() == 5:
        pads = (1, 1, 1, 1)
    return F.pad(one, pads)


def by_list(one):
    pads = []
    for length in one.shape[2:]:
        pads.extend([0, length % 2])
    return F.pad(one, pads)


def by_library(one):
    width = np.mod(one.shape[2], 2)
    return F.pad(one, (0, width))


def by_len(one):
    return F.pad(one, (0, len(one[0, 0]) % 2))


def note(one):
    WIDTHS["last"] = one.shape[2] % 2


def padded(one, width=0):
    return F.pad(one, (0, width))


def with_settings(one, other, settings):
    F.max_pool1d(one, settings.kernel)
    F.pad(other, (0, settings.width))


net = Net(x[100].shape[1])
net(x[100])
Other()(x[16])
F.pad(x[109], to_even(x[109]))
Stored(x[110].shape[2])(x[110])
Pool(x[111].shape[2])(x[111])
Pool(2)(x[17])
OwnForward(x[112].shape[2])(x[112])
by_branch(x[113])
by_rank(x[18])
by_list(x[114])
by_library(x[115])
by_len(x[116])
note(x[117])
F.pad(x[117], (0, WIDTHS["last"]))
with_settings(x[118], x[19], Settings(x[118].shape[1], x[118].shape[2]))
average(x[119], x[119].shape[2] // 2)
average(x[20], 2)
sized = functools.partial(F.max_pool1d, kernel_size=x[120].shape[2] // 2)
sized(x[120])
functools.partial(padded, width=x[121].shape[2] % 2)(x[121])
padded(x[21], math.ceil(3 / 2))
copy.deepcopy(nn.MaxPool1d(x[122].shape[2] // 2))(x[122])
copy.deepcopy(net).pool(x[22])
first, second = nn.Sequential(nn.ReLU(), nn.AvgPool1d(x[123].shape[2] // 41)), nn.Sequential(nn.AvgPool1d(3))
first(x[123])
second(x[23])
spaced = types.SimpleNamespace(reach=x[124].shape[2])
(lambda given: F.max_pool1d(x[124], given.reach))(spaced)
nn.LazyConv1d(2, x[125].shape[2])(x[125])
F.conv1d(x[126], torch.ones(1, 1, x[126].shape[2]))
exec("F.max_pool1d(x[127], x[127].shape[2] // 2)")
exec("F.max_pool1d(x[24], 2)")


def fill(pads, one):
    pads.extend([0, one.shape[2] % 2])


def by_filling(one, other):
    pads, fixed = [], [0, 1]
    fill(pads, one)
    print(fixed, other.shape)
    return F.pad(one, pads), F.pad(other, fixed)


class Chosen(nn.Module):
    def __init__(self, extent, step):
        super().__init__()
        self.extent, self.step = extent, step

    def forward(self, one, other):
        return F.max_pool1d(one, self.extent), F.max_pool1d(other, self.step)


BLOCKS = {"chosen": Chosen}


def stage(block, length):
    return block(length // 2, 3)


by_filling(x[128], x[25])
stage(BLOCKS["chosen"], x[129].shape[2])(x[129], x[26])
