"""The glue of recipes, on PyTorch's tensors."""

from conformance.frameworks.spellings import OPERATOR_IDIOMS

IDIOMS = OPERATOR_IDIOMS | {
    "transpose": "{x}.permute({axes})",
    "reshape": "{x}.reshape({shape})",
    "flip": "{x}.flip({axes})",
    "cast": "{x}.to(torch.{dtype})",
    "constant": "torch.tensor({values}, dtype=torch.{dtype}, device=x.device)",
    "ones_like": "torch.ones_like({x})",
    "scatter": "x.new_zeros({size}).scatter(0, {indices}, {x})",
    "take": "{x}[{colons}{indices}]",
    "max": "{x}.amax({axis})",
    "sum": "{x}.sum({axis})",
    "argmax": "{x}.argmax({axis})",
    "nan_to_zero": "torch.where({x}.isnan(), 0.0, {x})",
    "abs": "{x}.abs()",
}
