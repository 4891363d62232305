"""Models that an exporter or a runtime really breaks."""

from torch import nn
from torch.nn import functional as F


def pad_then_max():
    """ONNX Runtime 1.17 folds the pad into the pool, so that its zeros no longer win."""
    return nn.Sequential(nn.ZeroPad2d(1), nn.MaxPool2d(3, 2))


def pad_then_same_convolution():
    """OpenVINO loses the pad."""
    return nn.Sequential(nn.ZeroPad2d((1, 1, 0, 0)), nn.Conv2d(1, 1, (1, 3), padding="same", bias=False))


def adaptive_head():
    return nn.Sequential(nn.AdaptiveAvgPool2d(2))


class GlobalAverage(nn.Module):
    def forward(self, x):
        return F.avg_pool2d(x, (int(x.shape[2]), int(x.shape[3])))


def kernel_from_the_size():
    return nn.Sequential(nn.Conv2d(1, 2, 1), GlobalAverage())
