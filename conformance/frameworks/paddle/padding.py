"""Paddle's padding, where the length of the list decides in which order it is read."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from conformance.adapters import (
    Api,
    Choice,
    Draft,
    Flag,
    Input,
    Meaning,
    NotInvolved,
    Number,
    Parameter,
    Spelling,
    Widths,
)
from conformance.frameworks.paddle.formats import FORMATS, data_format
from conformance.frameworks.spellings import FIRST, FORMAT_LAYOUTS, LAST, TORCH_MODES, DataFormat

_SPATIAL, _FULL, _TRAILING = Spelling("flat_reversed"), Spelling("flat", "all"), Spelling("flat_reversed", "trailing")
_X = Input(aliases=("input",))
_VALUE = Number("value", default=0.0)
_MODE = Choice.of("mode", TORCH_MODES, default="constant")


@dataclass(frozen=True)
class _ListOrder(Flag):
    """Changes only how a full-length list is read. Never written, as Paddle 2 lacks it."""

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return self.default


@dataclass(frozen=True)
class _PadFormat(DataFormat):
    """Names the layout in which only spatial axes are padded, as only that list may crop or repeat cells.

    It is written even where it is the default, because Paddle 2 assumes NCHW at every rank.
    """

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        unpadded = [pair == (0, 0) for pair in meaning.pads]
        if len(unpadded) < 3 or not unpadded[0] or not (unpadded[1] or unpadded[-1]):
            return None
        return super().lower(meaning.but(layout=FIRST if unpadded[1] else LAST), draft)


def _reads_as(spelling: Spelling, draft: Draft) -> bool:
    if spelling == _SPATIAL:
        return 3 <= draft.rank <= 5
    return draft.neutral["mode"] == "constant" and (spelling == _TRAILING or draft.neutral["pad_order"])


def _format_fits(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
    given, rank = arguments["data_format"], meaning.rank
    misfit = given and len(arguments["pad"]) == 2 * (rank - 2) and len(given) != rank
    return f"data_format {given!r} does not describe {rank} axes" if misfit else None


def _last_three_axes(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
    fits = 2 <= meaning.rank <= 5 and len(arguments["pad"]) <= min(2 * meaning.rank - 2, 6)
    return None if fits or meaning.mode == "constant" else "this mode pads up to 3 trailing axes, never the first"


def _layers(rank: int) -> Iterator[Api]:
    padding = Widths("pads", [Spelling("int"), _SPATIAL], container=list)
    kinds: list[tuple[str, dict[str, Parameter], dict[str, Any]]] = [
        ("Pad", {"mode": _MODE, "value": _VALUE}, {}),
        ("ZeroPad", {}, {"mode": "constant", "value": 0}),
        ("ConstantPad", {"value": Number("value")}, {"mode": "constant"}),
        ("ReflectionPad", {}, {"mode": "reflect"}),
        ("ReplicationPad", {}, {"mode": "edge"}),
        ("CircularPad", {}, {"mode": "wrap"}),
    ]
    for name, own, fixed in kinds:
        parameters = {"padding": padding, **own, "data_format": data_format(rank, any_case=True), "name": NotInvolved()}
        yield Api(f"paddle.nn.{name}{rank}D", "pad", parameters, applied={"x": _X}, spatial=rank, fixed=fixed)


PAD = Api(
    "paddle.nn.functional.pad",
    "pad",
    {
        "x": _X,
        "pad": Widths("pads", [_SPATIAL, _FULL, _TRAILING], applies=_reads_as, container=list),
        "mode": _MODE,
        "value": _VALUE,
        "data_format": _PadFormat.of(
            "layout",
            {**{name: FORMAT_LAYOUTS[name] for names in FORMATS.values() for name in names}, None: FIRST},
            default=None,
            any_case=True,
        ),
        "pad_from_left_axis": _ListOrder("pad_order", default=True),
        "name": NotInvolved(),
    },
    rules=[_format_fits],
)
OTHERS = [
    *(api for rank in (1, 2, 3) for api in _layers(rank)),
    Api(
        "paddle.nn.functional.zeropad2d",
        "pad",
        {
            "x": Input(),
            "padding": Widths("pads", [_SPATIAL, Spelling("int")], container=list),
            "data_format": data_format(2, any_case=True),
            "name": NotInvolved(),
        },
        spatial=2,
        fixed={"mode": "constant", "value": 0},
    ),
    Api(
        "paddle.compat.nn.functional.pad",
        "pad",
        {"input": Input(), "pad": Widths("pads", [_TRAILING], container=list), "mode": _MODE, "value": _VALUE},
        rules=[_last_three_axes],
    ),
]
