"""PyTorch models that are hard to compare, or that must not pass."""

import ctypes
import time
from types import SimpleNamespace

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F


class Residual(nn.Module):
    """Its branch ends in a weight of 0, as timm initialises a ResNet."""

    def __init__(self, mode="zeros"):
        super().__init__()
        self.inner = nn.Conv2d(4, 4, 3, padding=1, padding_mode=mode)
        self.norm = nn.BatchNorm2d(4)
        nn.init.zeros_(self.norm.weight)

    def forward(self, x):
        return x + self.norm(self.inner(x))


def residual_with_reflection():
    return Residual("reflect")


def _blind(pool):
    """Its output is all but its last bias."""
    later = [layer for _ in range(24) for layer in (nn.Conv2d(4, 4, 1), nn.ReLU())]
    return nn.Sequential(nn.Conv2d(4, 4, 3), pool, *later, nn.AdaptiveAvgPool2d(1))


def blind():
    return _blind(nn.AvgPool2d(3, 2, 1))


def blind_with_another_divisor():
    return _blind(nn.AvgPool2d(3, 2, 1, count_include_pad=False))


class Respelt(Residual):
    """The same numbers as `Plain`, by way of other tensors."""

    def __init__(self):
        super().__init__()
        nn.init.ones_(self.norm.weight)
        self.inner.bias.data += 1
        self.norm.running_mean += 1


class Plain(Residual):
    def __init__(self):
        super().__init__()
        nn.init.ones_(self.norm.weight)


def noisy():
    return lambda x: F.dropout(x, 0.5, training=True)


def not_a_number():
    return lambda x: torch.log(x)


def unseeded():
    model = nn.Conv2d(4, 4, 3)
    model.weight.data = torch.tensor(np.random.default_rng().standard_normal((4, 4, 3, 3), "float32"))
    return model


class Tagger(nn.Module):
    def __init__(self, activation=F.gelu):
        super().__init__()
        self.embedding, self.activation = nn.Embedding(50, 16), activation
        self.attention = nn.MultiheadAttention(16, 2, batch_first=True)
        self.mix = nn.Conv1d(16, 6, 3, padding=1)

    def forward(self, tokens, mask):
        x = self.embedding(tokens)
        x = self.activation(x + self.attention(x, x, x, key_padding_mask=mask == 0, need_weights=False)[0])
        scores = self.mix(x.transpose(1, 2))
        return {"scores": scores, "tags": scores.argmax(1)}


def tagger_with_tanh():
    return Tagger(lambda x: F.gelu(x, approximate="tanh"))


class Halved(nn.Module):
    def __init__(self, is_halved=True):
        super().__init__()
        self.layers, self.is_halved = nn.Sequential(nn.Conv2d(4, 8, 3), nn.ReLU(), nn.Conv2d(8, 4, 3)), is_halved

    def forward(self, x):
        with torch.autocast("cpu", torch.bfloat16, enabled=self.is_halved):
            return self.layers(x).float()


def whole():
    return Halved(is_halved=False)


def first_of_ties():
    return lambda x: F.adaptive_max_pool2d(x.clamp(max=0.5) + 0 * x + (x - x.detach()), 1)


def all_of_ties():
    return lambda x: (x.clamp(max=0.5) + 0 * x + (x - x.detach())).amax((2, 3), keepdim=True)


def pair():
    return lambda x: (x.relu(), x.tanh())


def swapped_pair():
    return lambda x: (x.tanh(), x.relu())


def with_spectrum(sign=1):
    return lambda x: (x.relu(), SimpleNamespace(spectrum=torch.fft.fft(sign * x), sign=sign))


def with_other_spectrum():
    return with_spectrum(-1)


class Added(nn.Module):
    def __init__(self, padding=1):
        super().__init__()
        self.conv = nn.Conv2d(4, 4, 3, padding=padding)

    def forward(self, x):
        return x + self.conv(x)


class Detached(Added):
    def forward(self, x):
        return x + F.conv2d(x, self.conv.weight.detach(), self.conv.bias, padding=1)


def added_without_padding():
    return Added(padding=0)


def broken():
    raise ValueError("the checkpoint is missing")


def crashing():
    return lambda x: torch.tensor(ctypes.string_at(0))


def hanging():
    return lambda x: time.sleep(600) or torch.relu(x)
