"""Real architectures. Those in PyTorch have trained weights, which are downloaded once."""

import urllib.request
from pathlib import Path

CACHE = Path.home() / ".cache" / "conformance-tests"


def downloaded(repository, file):
    path = CACHE / repository / file
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial, _ = urllib.request.urlretrieve(
            f"https://huggingface.co/{repository}/resolve/main/{file}", path.with_suffix(".partial")
        )
        Path(partial).rename(path)
    return path


def _trained(repository):
    from safetensors.torch import load_file

    return load_file(downloaded(repository, "model.safetensors"))


def _resnet(depths, is_bottleneck, repository):
    import torch
    from torch import nn

    class Block(nn.Module):
        def __init__(self, inputs, width, stride):
            super().__init__()
            shapes = [(width, 1, 1), (width, 3, stride), (4 * width, 1, 1)]
            self.count, channels = 3 if is_bottleneck else 2, inputs
            for place, (outputs, kernel, step) in enumerate(shapes if is_bottleneck else [shapes[1], (width, 3, 1)], 1):
                self.add_module(f"conv{place}", nn.Conv2d(channels, outputs, kernel, step, kernel // 2, bias=False))
                self.add_module(f"bn{place}", nn.BatchNorm2d(channels := outputs))
            shortcut = [nn.Conv2d(inputs, channels, 1, stride, bias=False), nn.BatchNorm2d(channels)]
            self.downsample, self.outputs = nn.Sequential(*shortcut * (stride > 1 or inputs != channels)), channels

        def forward(self, x):
            y = x
            for place in range(1, self.count + 1):
                y = getattr(self, f"bn{place}")(getattr(self, f"conv{place}")(y))
                y = y.relu_() if place < self.count else y
            return torch.relu(y + self.downsample(x))

    net, inputs = nn.Sequential(), 64
    net.conv1, net.bn1, net.act1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64), nn.ReLU(inplace=True)
    net.maxpool = nn.MaxPool2d(3, 2, 1)
    for stage, depth in enumerate(depths):
        net.add_module(f"layer{stage + 1}", blocks := nn.Sequential())
        for place in range(depth):
            blocks.append(Block(inputs, 64 << stage, 2 if stage and not place else 1))
            inputs = blocks[-1].outputs
    net.pool, net.flatten, net.fc = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(inputs, 1000)
    net.load_state_dict(_trained(repository))
    return net.eval()


def resnet18():
    return _resnet([2, 2, 2, 2], False, "timm/resnet18.a1_in1k")


def resnet50():
    return _resnet([3, 4, 6, 3], True, "timm/resnet50.a1_in1k")


def pspnet():
    import runpy

    head = runpy.run_path(str(Path(__file__).parents[3] / "examples/export/pspnet.py"))["PyramidHead"]
    net = resnet18()[:-3]
    net.head = head(512, classes=21, bins=(1, 2, 3, 6))
    return net


def whisper_encoder():
    """Of whisper-tiny, on [batch, 80, frames]."""
    from torch import nn
    from torch.nn import functional as F

    class Layer(nn.Module):
        def __init__(self):
            super().__init__()
            self.self_attn = nn.ModuleDict(
                {f"{one}_proj": nn.Linear(384, 384, one != "k") for one in ("q", "k", "v", "out")}
            )
            self.self_attn_layer_norm, self.final_layer_norm = nn.LayerNorm(384), nn.LayerNorm(384)
            self.fc1, self.fc2 = nn.Linear(384, 1536), nn.Linear(1536, 384)

        def forward(self, x):
            y = self.self_attn_layer_norm(x)
            heads = (self.self_attn[f"{one}_proj"](y).unflatten(-1, (6, 64)).transpose(1, 2) for one in "qkv")
            x = x + self.self_attn.out_proj(F.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2))
            return x + self.fc2(F.gelu(self.fc1(self.final_layer_norm(x))))

    class Encoder(nn.Module):
        def __init__(self):
            super().__init__()
            self.conv1, self.conv2 = nn.Conv1d(80, 384, 3, padding=1), nn.Conv1d(384, 384, 3, 2, 1)
            self.embed_positions = nn.Embedding(1500, 384)
            self.layers, self.layer_norm = nn.Sequential(*(Layer() for _ in range(4))), nn.LayerNorm(384)

        def forward(self, x):
            x = F.gelu(self.conv2(F.gelu(self.conv1(x)))).transpose(1, 2)
            return self.layer_norm(self.layers(x + self.embed_positions.weight[: x.shape[1]]))

    net, stored = Encoder(), _trained("openai/whisper-tiny")
    net.load_state_dict({name: stored[f"model.encoder.{name}"] for name in net.state_dict()})
    return net


def _of_keras(name):
    import keras

    return getattr(keras.applications, name)(weights=None, input_shape=(96, 96, 3))


def mobilenet_v3():
    return _of_keras("MobileNetV3Small")


def efficientnet():
    return _of_keras("EfficientNetB0")


def inception():
    return _of_keras("InceptionV3")


def _of_paddle(name):
    import paddle.vision

    return getattr(paddle.vision.models, name)()


def squeezenet():
    return _of_paddle("squeezenet1_1")


def shufflenet():
    return _of_paddle("shufflenet_v2_x0_5")


def densenet():
    return _of_paddle("densenet121")
