"""Padding in PyTorch. Widths are a flat list that starts at the last axis."""

from collections.abc import Iterator

from conformance.adapters import Api, Choice, Input, Number, Parameter, Spelling, Widths
from conformance.frameworks.spellings import TORCH_MODES, LastAxisFirst, fill_needs_constant, spatial_axes_only


def _layers(n: int) -> Iterator[Api]:
    padding: dict[str, Parameter] = {"padding": Widths("pads", [Spelling("int"), Spelling("flat_reversed")])}
    for name, mode, parameters in (
        ("Zero", "constant", padding),
        ("Constant", "constant", padding | {"value": Number("value")}),
        ("Reflection", "reflect", padding),
        ("Replication", "edge", padding),
        ("Circular", "wrap", padding),
    ):
        yield Api(
            f"torch.nn.{name}Pad{n}d",
            "pad",
            parameters,
            applied={"input": Input()},
            spatial=n,
            ranks=range(n, 9) if mode == "constant" else range(n + 1, n + 3),
            fixed={"mode": mode},
        )


APIS = [
    Api(
        "torch.nn.functional.pad",
        "pad",
        {
            "input": Input(),
            "pad": LastAxisFirst("pads", [Spelling("flat_reversed", "trailing")]),
            "mode": Choice.of("mode", TORCH_MODES, default="constant"),
            "value": Number("value", default=None, unset=(None,)),
        },
        rules=[spatial_axes_only("pad"), fill_needs_constant("value", None, 0)],
    ),
    *(api for n in (1, 2, 3) for api in _layers(n)),
    Api(
        "torch.constant_pad_nd",
        "pad",
        {
            "input": Input(),
            "pad": Widths("pads", [Spelling("flat_reversed", "trailing")]),
            "value": Number("value", default=0),
        },
        fixed={"mode": "constant"},
    ),
]
