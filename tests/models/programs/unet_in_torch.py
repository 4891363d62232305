"""The U-Net, put together from the module that `conformance port` has written into the working directory."""

import runpy
from pathlib import Path

import numpy as np
import torch

PORTED = runpy.run_path(str(Path.cwd() / "ported.py"))


class UNet(torch.nn.ModuleDict):
    def __init__(self):
        super().__init__({name: build() for name, build in PORTED["LAYERS"].items()})
        weights = np.load("weights.npz")
        for name in ("down1", "bottom", "merge", "head"):
            PORTED["LOADERS"][name](self[name], weights[f"{name}0"], weights[f"{name}1"])
        PORTED["LOADERS"]["down2/depthwise"](self["down2/depthwise"], weights["down20"])
        PORTED["LOADERS"]["down2/pointwise"](self["down2/pointwise"], weights["down21"], weights["down22"])

    def forward(self, x):
        top = self["down1"](x).relu()
        middle = self["down2/pointwise"](self["down2/depthwise"](self["pool"](top)))
        x = self["merge"](torch.cat([self["up2"](self["bottom"](middle)), middle], 1))
        return self["head"](torch.cat([self["up1"](x), top], 1))


def ported():
    return UNet()


def with_pytorchs_own_bicubic():
    net = UNet()
    net["up2"] = torch.nn.Upsample(scale_factor=2, mode="bicubic")
    return net
