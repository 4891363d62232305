"""Recipes: several calls that together compute an operation which no single API of a framework can.

A recipe rewrites one need into smaller needs and glue, in neutral terms, so no recipe knows of any framework.
`programs.recipe_search` spells each need with the framework's APIs, and the glue with its dialect's idioms.
"""

from collections.abc import Callable
from typing import NamedTuple

from conformance.core.operation import Operation
from conformance.operators.adaptive_avg_pool import AdaptiveAvgPool
from conformance.operators.adaptive_max_pool import AdaptiveMaxPool
from conformance.operators.avg_pool import AvgPool
from conformance.operators.conv.operation import Conv
from conformance.operators.conv_transpose.operation import ConvTranspose
from conformance.operators.lp_pool import LpPool
from conformance.operators.max_pool import MaxPool
from conformance.operators.max_unpool.operation import MaxUnpool
from conformance.operators.pad.operation import Pad
from conformance.operators.recipes import arithmetic, convolutions, gathers, geometry, numbering, resizing, unpooling
from conformance.operators.recipes.pieces import Need, Recipes
from conformance.operators.resize.operation import Resize


class Recipe(NamedTuple):
    name: str
    """Empty where it only restates the need."""
    rewrite: Callable[[Need], Recipes]
    serves: tuple[type[Operation], ...]
    is_final: bool = False
    """Where it applies, the later recipes would be wrong."""


_SLIDING, _ADAPTIVE = (MaxPool, AvgPool, LpPool), (AdaptiveMaxPool, AdaptiveAvgPool)
_MAXIMA, _CONVOLUTIONS = (MaxPool, AdaptiveMaxPool), (Conv, ConvTranspose)

# A need that a recipe leaves is met by a call or by a later recipe, so every search ends. Earlier ones win ties.
RECIPES = (
    Recipe("widen", arithmetic.widened, (*_SLIDING, *_ADAPTIVE, *_CONVOLUTIONS, MaxUnpool, Pad, Resize)),
    Recipe("divisor_correction", arithmetic.rescaled_average, (AvgPool,), is_final=True),
    Recipe("", convolutions.undilated, _CONVOLUTIONS, is_final=True),
    Recipe("", convolutions.explicit_widths, _CONVOLUTIONS),
    Recipe("", geometry.restated, _SLIDING),
    Recipe("fixed_windows", geometry.fixed_windows, _ADAPTIVE),
    Recipe("renumber", numbering.from_plane, _MAXIMA),
    Recipe("crop", geometry.skip_cells, _SLIDING),
    Recipe("crop", geometry.skip_cells_by_size, (*_SLIDING, Conv)),
    Recipe("fit_kernel", geometry.fit_kernel, _SLIDING),
    Recipe("lp_through_average", arithmetic.lp_through_average, (LpPool,)),
    Recipe("lp_through_max", arithmetic.lp_through_max, (LpPool,)),
    Recipe("pad_then_pool", geometry.pad_then_average, (AvgPool,)),
    Recipe("divide_by_coverage", arithmetic.divide_by_coverage, (AvgPool,)),
    Recipe("divisor_correction", arithmetic.divisor_correction, (AvgPool,)),
    Recipe("pad_then_pool", geometry.pad_then_pool, _SLIDING),
    Recipe("crop", geometry.crop, _SLIDING),
    Recipe("renumber", numbering.other_layout, _MAXIMA),
    Recipe("renumber", numbering.to_plane, _MAXIMA),
    Recipe("gather_then_pool", gathers.gather_then_pool, (*_SLIDING, AdaptiveMaxPool)),
    Recipe("reduce_axes", gathers.reduce_axes, _ADAPTIVE),
    Recipe("reduce_windows", gathers.reduce_windows, (MaxPool, AvgPool, *_ADAPTIVE)),
    Recipe("argmax_windows", gathers.argmax_windows, _MAXIMA),
    Recipe("pad_then_convolve", convolutions.pad_then_convolve, (Conv,)),
    Recipe("transpose_then_crop", convolutions.transpose_then_crop, (ConvTranspose,)),
    Recipe("spread_kernel", convolutions.spread_kernel, _CONVOLUTIONS),
    Recipe("merge_groups", convolutions.merge_groups, (ConvTranspose,)),
    Recipe("", unpooling.channels_first, (MaxUnpool,)),
    Recipe("renumber", unpooling.renumber, (MaxUnpool,)),
    Recipe("scatter", unpooling.scatter, (MaxUnpool,)),
    Recipe("crop_and_pad", gathers.crop_and_pad, (Pad,)),
    Recipe("gather_padding", gathers.gather_padding, (Pad,)),
    Recipe("through_floats", resizing.through_floats, (Resize,)),
    Recipe("", resizing.restated, (Resize,)),
    Recipe("as_an_image", resizing.as_an_image, (Resize,)),
    Recipe("size_from_input", resizing.size_from_input, (Resize,)),
    Recipe("gather_cells", resizing.gather_cells, (Resize,)),
)
