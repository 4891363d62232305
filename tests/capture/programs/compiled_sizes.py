"""As `torch_sizes.py`: from a length of 100 up, an argument follows it."""

import torch
from torch import nn
from torch.nn import functional as F


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.pool = nn.MaxPool1d(2)

    def _pads(self, x):
        return 0, x.shape[2] % 2

    def forward(self, constant, padded, pooled):
        constant = self.pool(constant)
        padded = F.pad(padded, self._pads(padded))
        return constant, padded, nn.AvgPool1d(pooled.shape[2:])(pooled)


for more, backend in enumerate(["eager", "aot_eager"]):
    torch.compiler.reset()
    torch.compile(Net(), backend=backend, fullgraph=True)(*(torch.ones(1, 1, n + more) for n in (10, 100, 102)))
