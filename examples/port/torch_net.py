"""MobileNetV2, ported to PyTorch by hand. From this folder:

conformance compare keras_net.py:build torch_net.py:build
conformance compare keras_net.py:build torch_net.py:first_attempt --out report
"""

import torch
from checkpoint import stored
from torch import nn

# The expansion, the channels, the number of blocks and the first one's stride.
STAGES = [(1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1)]


class Unit(nn.Module):
    """A convolution, its normalisation and its activation, with the weights of Keras's layers of these names."""

    def __init__(self, name, norm_name, inputs, outputs, kernel=1, stride=1, groups=1, is_linear=False):
        super().__init__()
        self.pad = nn.ZeroPad2d((0, 1, 0, 1)) if stride == 2 else nn.Identity()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2 * (stride == 1), groups=groups, bias=False)
        self.norm = nn.BatchNorm2d(outputs, eps=1e-3)
        self.activation = nn.Identity() if is_linear else nn.ReLU6(inplace=True)
        kernel = stored(f"{name}/kernel", (kernel, kernel, inputs, outputs // groups))
        self.conv.weight.data = torch.tensor(kernel.transpose((2, 3, 0, 1) if groups > 1 else (3, 2, 0, 1)).copy())
        names = {"weight": "gamma", "bias": "beta", "running_mean": "moving_mean", "running_var": "moving_variance"}
        for own, in_keras in names.items():
            getattr(self.norm, own).data = torch.tensor(stored(f"{norm_name}/{in_keras}", (outputs,)))

    def forward(self, x):
        return self.activation(self.norm(self.conv(self.pad(x))))


class Block(nn.Module):
    def __init__(self, name, inputs, outputs, expansion, stride):
        super().__init__()
        wide = inputs * expansion
        self.expand = Unit(f"{name}_expand", f"{name}_expand_BN", inputs, wide) if expansion > 1 else nn.Identity()
        self.depthwise = Unit(f"{name}_depthwise", f"{name}_depthwise_BN", wide, wide, 3, stride, groups=wide)
        self.project = Unit(f"{name}_project", f"{name}_project_BN", wide, outputs, is_linear=True)
        self.has_shortcut = stride == 1 and inputs == outputs

    def forward(self, x):
        y = self.project(self.depthwise(self.expand(x)))
        return x + y if self.has_shortcut else y


class MobileNetV2(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = Unit("Conv1", "bn_Conv1", 3, 32, 3, 2)
        self.blocks, inputs = nn.Sequential(), 32
        for expansion, outputs, count, stride in STAGES:
            for place in range(count):
                name = f"block_{len(self.blocks)}" if self.blocks else "expanded_conv"
                self.blocks.append(Block(name, inputs, outputs, expansion, 1 if place else stride))
                inputs = outputs
        self.head = Unit("Conv_1", "Conv_1_bn", inputs, 1280)
        self.pool = nn.AdaptiveAvgPool2d(1)
        self.classifier = nn.Linear(1280, 1000)
        self.classifier.weight.data = torch.tensor(stored("predictions/kernel", (1280, 1000)).T.copy())
        self.classifier.bias.data = torch.tensor(stored("predictions/bias", (1000,)))

    def forward(self, x):
        return self.classifier(self.pool(self.head(self.blocks(self.stem(x)))).flatten(1))


def build():
    return MobileNetV2()


def first_attempt():
    """With two usual slips: padding on both sides, and PyTorch's own epsilon."""
    model = MobileNetV2()
    model.stem.pad, model.stem.conv.padding = nn.Identity(), (1, 1)
    model.head.norm.eps = 1e-5
    return model
