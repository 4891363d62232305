"""Mistakes that people make in a port, each planted in the example's MobileNetV2.

`SLIPS` has, for each: the Keras layer that must be named, and a cause that must be among those given.
"""

import sys
from pathlib import Path

import torch
from torch import nn

sys.path.insert(0, str(Path(__file__).parents[3] / "examples" / "port"))
import torch_net

SLIPS = {}


def slip(layer, cause):
    def register(plant):
        def build():
            net = torch_net.build()
            with torch.no_grad():
                plant(net)
            return net

        SLIPS[plant.__name__] = layer, cause
        return build

    return register


@slip("Conv1", "as_if padding")
def symmetric_stem(net):
    net.stem.pad, net.stem.conv.padding = nn.Identity(), (1, 1)


@slip("block_3_pad", "as_if pads")
def pad_at_the_start(net):
    net.blocks[3].depthwise.pad = nn.ZeroPad2d((1, 0, 1, 0))


@slip("block_6_depthwise", "as_if padding")
def symmetric_downsampling(net):
    net.blocks[6].depthwise.pad, net.blocks[6].depthwise.conv.padding = nn.Identity(), (1, 1)


@slip("block_13_pad", "as_if mode")
def reflecting_pad(net):
    net.blocks[13].depthwise.pad = nn.ReflectionPad2d((0, 1, 0, 1))


@slip("block_2_depthwise", "as_if padding_mode")
def replicating_convolution(net):
    net.blocks[2].depthwise.conv.padding_mode = "replicate"


@slip("block_4_depthwise", "as_if padding")
def no_padding(net):
    net.blocks[4].depthwise.conv.padding = (0, 0)


@slip("block_8_depthwise", "as_if dilation")
def dilated(net):
    net.blocks[8].depthwise.conv.padding = net.blocks[8].depthwise.conv.dilation = (2, 2)


@slip("block_10_depthwise", "as_if stride")
def strided(net):
    net.blocks[10].depthwise.conv.stride = (2, 2)


@slip("global_average_pooling2d", "as_if op")
def max_for_mean(net):
    net.pool = nn.AdaptiveMaxPool2d(1)


@slip("block_5_depthwise", "other_weights")
def mirrored(net):
    net.blocks[5].depthwise.conv.weight.copy_(net.blocks[5].depthwise.conv.weight.flip(2, 3))


@slip("Conv1", "other_weights")
def rows_for_columns(net):
    net.stem.conv.weight.copy_(net.stem.conv.weight.transpose(2, 3).clone())


@slip("block_7_expand", "other_weights")
def reshaped(net):
    weight = net.blocks[7].expand.conv.weight
    weight.copy_(weight.transpose(0, 1).reshape(weight.shape))


@slip("block_14_project", "other_weights")
def not_loaded(net):
    net.blocks[14].project.conv.reset_parameters()


@slip("block_9_expand_BN", "other_weights")
def statistics_not_loaded(net):
    net.blocks[9].expand.norm.reset_running_stats()


@slip("block_1_project_BN", "other_weights")
def gamma_for_beta(net):
    norm = net.blocks[1].project.norm
    norm.weight, norm.bias = norm.bias, norm.weight


@slip("predictions", "other_weights")
def no_bias(net):
    net.classifier.bias = None


@slip("block_11_depthwise_BN", "other_layer")
def own_epsilon(net):
    net.blocks[11].depthwise.norm.eps = 1e-5


@slip("expanded_conv_depthwise_relu", "other_layer")
def unclipped(net):
    net.blocks[0].depthwise.activation = nn.ReLU()


@slip("block_12_expand_relu", "other_layer")
def no_activation(net):
    net.blocks[12].expand.activation = nn.Identity()


@slip("block_15_add", "other_layer")
def no_shortcut(net):
    net.blocks[15].has_shortcut = False


@slip("out_relu", "other_layer")
def hard_swish(net):
    net.head.activation = nn.Hardswish()
