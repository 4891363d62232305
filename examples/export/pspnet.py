"""A small segmentation network with PSPNet's head, whose export is right at one size only. From this folder:

conformance compare pspnet.py:build --shape 1,3,96,96 -t torch:route=onnx+onnxruntime
"""

import torch
from torch import nn
from torch.nn import functional as F


class PyramidHead(nn.Module):
    def __init__(self, channels, classes, bins=(1, 2, 3)):
        super().__init__()
        self.pools = nn.ModuleList(nn.AdaptiveAvgPool2d(size) for size in bins)
        self.reductions = nn.ModuleList(nn.Conv2d(channels, channels // 4, 1) for _ in bins)
        self.classifier = nn.Conv2d(channels + channels // 4 * len(bins), classes, 3, padding=1)

    def forward(self, x):
        levels = [reduction(pool(x)) for pool, reduction in zip(self.pools, self.reductions, strict=True)]
        resized = [F.interpolate(level, x.shape[2:], mode="bilinear") for level in levels]
        return self.classifier(torch.cat([x, *resized], 1))


def build():
    model = nn.Sequential()
    model.stem = nn.Sequential(nn.Conv2d(3, 16, 3, 2, 1), nn.BatchNorm2d(16), nn.ReLU(), nn.MaxPool2d(3, 2, 1))
    model.body = nn.Sequential(nn.Conv2d(16, 32, 3, 2, 1), nn.BatchNorm2d(32), nn.ReLU())
    model.head = PyramidHead(32, classes=5)
    return model
