"""A model of which one layer does not survive `torch.onnx.export`."""

import torch
from torch import nn

model = nn.Sequential(nn.MaxPool2d(2, ceil_mode=True), nn.AvgPool2d(2, divisor_override=2))
model(torch.rand(1, 3, 15, 15))
