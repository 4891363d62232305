"""Real things that conformance does not cover. A user who asks for one is told so, and not offered a lookalike."""

import re

_RESIZES = r"(?i:up_?sampl|interpolate|resiz(e|ing)(?!_|d$)|resize_(area|with|images|bi|near))"
PADDED_NAME = rf"{_RESIZES}|(?i:pool|roi_?align|col2im|conv(?!ert))|Pad(?!dle)|(?<![a-z])(zero)?pad(?!dle)"
QUANTIZED_CONVOLUTION = "it is a quantised convolution, which is out of scope"
_ANY_KIND = r"[\w.]*"
_QUANTIZED = r"(quanti[sz]ed|qlinear|\.qat\.|\.quant\.)"
_OUT_OF_SCOPE = {
    rf"{_ANY_KIND}fractional_?(max|avg){_ANY_KIND}": "Fractional pooling is out of scope.",
    rf"{_ANY_KIND}roi_?(pool|align){_ANY_KIND}": "ROI pooling is out of scope.",
    rf"{_ANY_KIND}({_QUANTIZED}{_ANY_KIND}conv|conv_?integer){_ANY_KIND}": "Quantised convolutions are out of scope.",
    rf"{_ANY_KIND}{_QUANTIZED}{_ANY_KIND}": "For a quantised layer, give the call on floats and the key quantized.",
    rf"{_ANY_KIND}separable_?conv{_ANY_KIND}": (
        "A separable convolution is two calls. Give its depthwise half, and a convolution of kernel 1."
    ),
    rf"{_ANY_KIND}(crop_?and_?resize|resize_?with_?\w+|resize_?area|grid_?sampl|scale_?and_?translate){_ANY_KIND}": (
        "Resizing a region, or by other filters than nearest, linear and cubic, is out of scope."
    ),
    r"lanczos\d?|gaussian|mitchellcubic": "That filter is out of scope.",
    rf"{_ANY_KIND}deform(able)?_?conv{_ANY_KIND}": "Deformable convolution is out of scope.",
    rf"{_ANY_KIND}conv_?(lstm|gru|rnn){_ANY_KIND}": "Recurrent convolution is out of scope.",
    rf"{_ANY_KIND}(locally_?connected|conv_?local){_ANY_KIND}": "Locally connected layers are out of scope.",
    r"(\w+\.)?qu?int\d[\dx]*": "For a grid of int8 or uint8, give float32 and the key quantized.",
    r"u?int(2|4|16)|uint(32|64)|bool|string|c(float|double|omplex\d+)|float(4|6|8|128)\w*|fp[48]|tf32": (
        "That dtype is out of scope."
    ),
    r"linear_ramp|maximum|mean|median|minimum": "Padding with computed values is out of scope.",
}


def out_of_scope(name: str) -> str:
    """A sentence to append to a message about an unknown API, operator, dtype or mode. Empty for any other name."""
    folded = name[:200].casefold()
    return next((f" {sentence}" for pattern, sentence in _OUT_OF_SCOPE.items() if re.fullmatch(pattern, folded)), "")


def sounds_padded(name: str) -> bool:
    """Whether an operator's or a layer's name says that it pools, pads, convolves or resizes."""
    return re.search(PADDED_NAME, name) is not None
