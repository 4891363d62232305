"""The ways in which frameworks crop and lengthen a transposed convolution."""

from conformance.core.convention import Convention, Witness
from conformance.operators.conv_transpose.operation import ConvTranspose


def _leaves_gaps(conv: ConvTranspose) -> bool:
    """Whether a kernel is shorter than its stride. The dilation is left out, as a convention may drop it."""
    return any(kernel < stride for kernel, stride in zip(conv.kernel, conv.stride, strict=True))


VALID_FILLS_STRIDE = Convention(
    "valid_fills_stride",
    "ends an unpadded transposed convolution with zeros where the kernel is shorter than the stride",
    applies=lambda conv, problem: conv.is_unpadded and not any(conv.output_padding) and _leaves_gaps(conv),
    geometry={"unpadded_end": lambda axis: min(axis.extent - axis.stride, 0)},
    witness=Witness(
        "conv_transpose",
        {"kernel": 1, "stride": 2},
        [1, 2],
        operands={"w": [3]},
        defined=[3, 0, 6],
        departed=[3, 0, 6, 0],
    ),
    topic=("Transposed `valid`, kernel below stride", "ends with the kernel", "fills the stride"),
)
SAME_STOPS_SHORT = Convention(
    "same_stops_short",
    "leaves out the last zeros of a transposed `same` where the kernel is shorter than the stride",
    applies=lambda conv, problem: conv.pads_same and _leaves_gaps(conv),
    geometry={"same_total": lambda cropped: max(cropped, 0)},
    witness=Witness(
        "conv_transpose",
        {"kernel": 1, "stride": 2, "padding": "same"},
        [1, 2],
        operands={"w": [3]},
        defined=[3, 0, 6, 0],
        departed=[3, 0, 6],
    ),
)
OUTPUT_PADDING_IS_ZEROS = Convention(
    "output_padding_is_zeros",
    "fills the output padding with zeros, and not with the cells that the padding cropped",
    applies=lambda conv, problem: any(conv.output_padding) and not conv.is_unpadded,
    geometry={"uncovers": False},
    witness=Witness(
        "conv_transpose",
        {"kernel": 3, "stride": 2, "padding": 1, "output_padding": 1},
        [1],
        operands={"w": [1, 2, 3]},
        defined=[2, 3],
        departed=[2, 0],
    ),
    topic=("Output padding", "cropped cells", "zeros"),
)
SAME_CROPS_AS_FORWARD = Convention(
    "same_crops_as_forward",
    "crops a transposed `same` by what a forward one would pad its input with, so the output is not input times stride",
    applies=lambda conv, problem: conv.pads_same and max(conv.stride) > 1,
    geometry={"same_crops": lambda axis: max(axis.extent - (axis.size - 1) % axis.stride - 1, 0)},
    overrides=("same_stops_short",),
    witness=Witness(
        "conv_transpose",
        {"kernel": 3, "stride": 2, "padding": "same"},
        [1],
        operands={"w": [1, 2, 3]},
        defined=[1, 2],
        departed=[2],
    ),
    topic=("Transposed `same`", "input times stride", "can be shorter"),
)
