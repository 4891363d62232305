"""Saves the PyTorch model's weights, and its outputs and input gradients at sizes that were not captured."""

import numpy as np
import torch
from inception import Inception

SHAPES = [(1, 3, 29, 43), (3, 3, 38, 21), (2, 3, 75, 64)]

torch.manual_seed(0)
model = Inception()
np.savez("weights.npz", **model.state_dict())
for number, shape in enumerate(SHAPES):
    x = torch.randn(shape, requires_grad=True)
    y = model(x)
    dy = torch.randn_like(y)
    y.backward(dy)
    np.savez(f"trial{number}.npz", x=x.detach(), y=y.detach(), dy=dy, dx=x.grad)
