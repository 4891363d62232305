"""Calls to `torch.ops`. A line that must be listed ends with the operator's name."""

import sys

import torch
from torch.nn import functional as F
from torch.utils._python_dispatch import TorchDispatchMode

aten = torch.ops.aten


class Watching(torch.Tensor):
    @classmethod
    def __torch_function__(cls, func, types, args=(), kwargs=None):
        if func is aten.max_pool2d.default:
            print("it is max_pool2d")
        return super().__torch_function__(func, types, args, kwargs)


class Relaying(TorchDispatchMode):
    @classmethod
    def _should_skip_dynamo(cls):
        return False  # Saves importing it.

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        return func(*args, **(kwargs or {}))


class Net(torch.nn.Module):
    def forward(self, x):
        return F.interpolate(F.max_pool2d(F.pad(x, (1, 1, 1, 1)), 2), scale_factor=2.0)


class Direct(torch.nn.Module):
    def forward(self, x):
        return torch.ops.aten.avg_pool2d(x, [2, 2])  # compiled: avg_pool2d


def eager():
    y = aten.avg_pool2d(x, [2, 2], [2, 2], [0, 0], False, True, 2)  # eager: avg_pool2d
    y = aten.constant_pad_nd.default(y, [1, 1])  # eager: constant_pad_nd
    y = aten.convolution(y, torch.ones(1, 1, 1, 1), None, [1], [0], [1], False, [0], 1)  # eager: convolution
    y = aten.upsample_nearest2d.vec(y, None, [2.0, 2.0])  # eager: upsample_nearest2d
    print(aten.relu(y).mean(3).mean(2))
    aten.max_pool2d.default(x.as_subclass(Watching), [2, 2])  # eager: max_pool2d
    with Relaying():
        Net()(x.clone().requires_grad_()).sum().backward()


def compiled():
    exported = torch.export.export(Net(), (x,)).run_decompositions().module()
    for model in (Net(), exported, Direct()):
        print(model is exported and model(x), torch.compile(model, backend="aot_eager", fullgraph=True)(x))
    print(torch.jit.script(Direct())(x))


x = torch.arange(16.0).reshape(1, 1, 4, 4)
globals()[sys.argv[1]]()
