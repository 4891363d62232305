"""The conventions that both convolutions can have."""

from conformance.core.convention import Convention, Witness, slip
from conformance.core.problem import Output, Problem
from conformance.operators.convolution import Convolution

SAME_DROPS_DILATION = Convention(
    "same_drops_dilation",
    "leaves out the dilation when the padding is `same`",
    applies=lambda conv, problem: conv.pads_same and max(conv.dilation) > 1,
    geometry={"same_dilation": lambda dilation: 1},
    witness=Witness(
        "conv",
        {"kernel": 2, "dilation": 2, "padding": "same"},
        [1, 2, 3],
        operands={"w": [1, 10]},
        defined=[20, 31, 2],
        departed=[21, 32, 3],
    ),
    topic=("Dilation with `same` in a convolution", "kept", "dropped"),
)
SAME_IGNORES_STRIDE = Convention(
    "same_ignores_stride",
    "pads `same` as for a stride of 1, with the odd cell at the start",
    applies=lambda conv, problem: conv.pads_same,
    geometry={"same_widths": lambda axis: (axis.extent // 2, (axis.extent - 1) // 2)},
    overrides=("same_pads_negatively", "same_stops_short", "same_crops_as_forward"),
    witness=Witness(
        "conv",
        {"kernel": 3, "stride": 2, "padding": "same"},
        [1, 2],
        operands={"w": [100, 10, 1]},
        defined=[120],
        departed=[12],
    ),
)


def _mirrored(conv: Convolution, problem: Problem, output: Output) -> Output:
    return problem.under(problem.conventions - {"kernel_mirrored"}, mirrored=not conv.mirrored).answer()


KERNEL_MIRRORED = slip(
    "kernel_mirrored",
    "mirrors the kernel, as the convolution of signal processing does",
    applies=lambda conv, problem: max(conv.kernel) > 1,
    amend=_mirrored,
    witness=Witness("conv", {"kernel": 2}, [1, 2], operands={"w": [1, 10]}, defined=[21], departed=[12]),
)
