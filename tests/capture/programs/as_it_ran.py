"""Calls that are not what their attributes or their arguments alone say."""

import torch
from torch import nn
from torch.nn import functional as F
from torch.nn.utils._per_sample_grad import call_for_per_sample_grads


class Watching(torch.Tensor):
    @classmethod
    def __torch_function__(cls, func, types, args=(), kwargs=None):
        if func is F.conv1d:
            print("it is conv1d")
        return super().__torch_function__(func, types, args, kwargs)


class Delayed(nn.Conv1d):
    def forward(self, x):
        return super().forward(F.pad(x, (2, 0)))


def padded_to_even(x):
    height, width = x.size()[-2:]
    return F.pad(x, [0, width % 2, 0, height % 2], mode="replicate")


x = torch.ones(2, 4, 9, 9)
with torch.autocast("cpu", torch.bfloat16):
    nn.Conv2d(4, 5, 3)(x)
pruned = nn.Conv2d(4, 8, 3, bias=False)
pruned.weight = nn.Parameter(pruned.weight[:6].detach())
pruned(x)
edited = nn.Conv2d(4, 7, 3, padding=1, padding_mode="reflect")
edited.padding = (2, 2)
edited(x)
F.conv1d(x[0].as_subclass(Watching), torch.ones(3, 9, 3), torch.ones(3))
nn.FractionalMaxPool2d(2, output_size=4)(x)
x.mean((2, 3))
x.mean((0, 1))
nn.AdaptiveMaxPool2d(2)(x.to(memory_format=torch.channels_last))
nn.Sequential(Delayed(4, 4, 3))(x[..., 0])
padded_to_even(x)
F.avg_pool2d(x, x.shape[2:])
F.max_pool2d(x, 9)
nn.Sequential(nn.Conv2d(4, 3, 1), nn.ReLU(inplace=True), nn.MaxPool2d(2))(x)
print(call_for_per_sample_grads(nn.Conv2d(4, 2, 3))(x).shape)
