"""The glue of recipes and of layers, on PyTorch's tensors."""

from conformance.frameworks.spellings import OPERATOR_IDIOMS

IDIOMS = OPERATOR_IDIOMS | {
    "transpose": "{x}.permute({axes})",
    "reshape": "{x}.reshape({shape})",
    "flip": "{x}.flip({axes})",
    "cast": "{x}.to(torch.{dtype})",
    "constant": "torch.tensor({values}, dtype=torch.{dtype}, device=x.device)",
    "ones_like": "torch.ones_like({x})",
    "zeros": "{like}.new_zeros({size})",
    "scatter": "x.new_zeros({size}).scatter(0, {indices}, {x})",
    "take": "{x}[{colons}{indices}]",
    "max": "{x}.amax({axis})",
    "sum": "{x}.sum({axis})",
    "max_over": "{x}.amax({axes})",
    "sum_over": "{x}.sum({axes})",
    "argmax": "{x}.argmax({axis})",
    "nan_to_zero": "torch.where({x}.isnan(), 0.0, {x})",
    "size": "{x}.shape[{axis}]",
    "arange": "torch.arange({size}, device=x.device)",
    "where": "torch.where({condition}, {x}, {fill})",
    "concatenate": "torch.cat([{parts}], {axis})",
    "abs": "{x}.abs()",
    "layer_package": "torch.nn",
    "layer_base": "torch.nn.Module",
    "layer_method": "forward",
    "as_tensor": "torch.as_tensor({x})",
    "set_weights": "{layer}.to(w.dtype).weight.data.copy_(w)",
    "set_bias": "{layer}.bias.data.copy_(bias)",
}
