"""Layers whose settings differ from one call to the next, at one line and on one input, and are no plain values."""

import numpy as np
import torch

x = torch.ones(1, 1, 12, 12)
for kernel in np.arange(2, 6):
    torch.nn.MaxPool2d(kernel)(x)

adaptive = torch.nn.AdaptiveAvgPool2d(1)
for size in (3, 4):
    adaptive.output_size = torch.Size([size, size])
    adaptive(x)

average = torch.nn.AvgPool2d(2, stride=[1, 1])
for stride in (1, 3):
    average.stride[0] = stride
    average(x)
