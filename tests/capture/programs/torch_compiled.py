"""Runs one model under each compiler that is named, at a size of its own, and prints the output."""

import io
import pickle
import sys

import torch
from torch import nn
from torch.nn import functional
from torch.nn.functional import avg_pool2d


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.up = nn.ConvTranspose2d(3, 4, 3, 2)
        self.pool = nn.MaxPool2d(3, 2)

    def forward(self, x):
        x = self.pool(self.up(x))
        x = functional.pad(x, [1, 0, 0, 2])
        x = functional.lp_pool2d(avg_pool2d(x, 2, 1), 2.0, 1)
        return functional.adaptive_max_pool2d(functional.adaptive_avg_pool2d(x, [4, 4]), [3, 3])


class Counted(torch.Tensor):
    """Looks functions up in a table, as quantised and distributed tensors do."""

    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        print({avg_pool2d: "average", functional.conv_transpose2d: "up", functional.pad: "pad"}.get(function))
        return super().__torch_function__(function, types, args, kwargs)


def with_a_break(x):
    print("between")
    return net(x) * float(x.sum())


def saved_script():
    torch.jit.save(torch.jit.script(net), file := io.BytesIO())
    return torch.jit.load(io.BytesIO(file.getvalue()))


def reloaded():
    torch.save(net, file := io.BytesIO())
    assert pickle.loads(pickle.dumps([functional.pad, avg_pool2d])) == [functional.pad, avg_pool2d]
    return torch.load(io.BytesIO(file.getvalue()), weights_only=False)


COMPILERS = {
    "trace": lambda: torch.jit.trace(net, x),
    "script": saved_script,
    "fx": lambda: torch.fx.symbolic_trace(net),
    "subclass": lambda: lambda x: net(x.as_subclass(Counted)),
    "pickle": reloaded,
    "dynamo": lambda: torch.compile(net, backend="aot_eager", fullgraph=True),
    "dynamic": lambda: torch.compile(net, backend="aot_eager", fullgraph=True, dynamic=True),
    "break": lambda: torch.compile(with_a_break, backend="eager"),
    "inductor": lambda: torch.compile(net, fullgraph=True),
    "export": lambda: torch.export.export(net, (x,)).module(),
}
torch.manual_seed(0)
for batch, name in enumerate(sys.argv[1:], 2):
    torch.compiler.reset()
    net, x = Net(), torch.rand(batch, 3, 8, 9)
    run = COMPILERS[name]()
    first = run(x)
    with torch.compiler.set_stance("fail_on_recompile"):
        print(name, first.tolist(), run(x).tolist())
