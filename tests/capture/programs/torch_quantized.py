import warnings

import torch
from torch import nn
from torch.ao import quantization

warnings.simplefilter("ignore")


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.onto, self.off = quantization.QuantStub(), quantization.DeQuantStub()
        self.conv, self.relu, self.last = nn.Conv2d(3, 4, 3), nn.ReLU(), nn.Conv2d(4, 4, 1)
        self.pad, self.pool = nn.ZeroPad2d(1), nn.AvgPool2d(3, 2, 1, count_include_pad=False)

    def forward(self, x):
        x = self.pool(self.pad(self.relu(self.conv(self.onto(x)))))
        return self.off(
            torch.ao.nn.quantized.functional.max_pool2d(self.last(x), 2) if x.is_quantized else self.last(x)
        )


torch.manual_seed(0)
x, net = torch.rand(1, 3, 9, 9), Net().eval()
net.qconfig = quantization.get_default_qconfig("x86")
net = quantization.prepare(quantization.fuse_modules(net, ["conv", "relu"]))
for observer in (net.onto, net.conv, net.last):
    observer.activation_post_process(torch.tensor([0.0, 12.7]))
net = quantization.convert(net)
with torch.inference_mode():
    print(net(x).sum().item())
    print(torch.quantize_per_tensor(x, 0.5, -3, torch.qint8).mean([2, 3], keepdim=True).int_repr())
