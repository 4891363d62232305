"""Keras on TensorFlow: its pooling, zero-padding and cropping layers, and the functions of `keras.ops`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from conformance.adapters import (
    REQUIRED,
    Api,
    Choice,
    Draft,
    Flag,
    Input,
    Meaning,
    NotInvolved,
    Parameter,
    PerAxis,
    Spelling,
    Widths,
)
from conformance.frameworks.spellings import FIRST, LAST, fill_needs_constant, sizes_given
from conformance.frameworks.tensorflow.kinds import Algorithm, Fill

FORMAT = Choice.of("layout", {None: LAST, LAST: LAST, FIRST: FIRST}, default=None, any_case=True)
_OUTPUT_SIZE = PerAxis("output_size", forms=("int", "spatial"))
_ZEROS = {"mode": "constant", "value": 0}
_POOLINGS: tuple[tuple[str, str, dict[str, Any]], ...] = (
    ("Max", "max_pool", {}),
    ("Average", "avg_pool", {"count_include_pad": False}),
)


@dataclass(frozen=True)
class _ComputeDtype(Parameter):
    """A layer casts floats to float32 unless it is told their dtype."""

    @property
    def means(self) -> tuple[str, ...]:
        return ("dtype",)

    @property
    def form(self) -> str:
        return "a dtype's name"

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return draft.dtype if draft.dtype in ("float16", "bfloat16", "float64") else None

    def explain(self, value: Any) -> str:
        return "floats are cast to float32" if value is None else ""


@dataclass(frozen=True)
class _PadWidth(Widths):
    """NumPy's forms, in which one pair or one width stands for every axis."""

    def lift(self, value: Any, draft: Draft) -> None:
        if isinstance(value, list | tuple) and len(value) == 1:
            value = value[0] if type(value[0]) is int else [value[0]] * draft.rank
        super().lift(value, draft)


def _only_removes(arguments: Mapping[str, Any], meaning: Meaning) -> str | None:
    return "cropping cannot add cells" if any(max(pair) > 0 for pair in meaning.pads) else None


def _window(pool_size: Any, *, lost_default: bool = False) -> dict[str, Parameter]:
    return {
        "pool_size": PerAxis("kernel", default=pool_size, lost_default=lost_default),
        "strides": PerAxis("stride", default=None, none_means="kernel"),
        "padding": Algorithm.of("padding", {"valid": "valid", "same": "same"}, default="valid", any_case=True),
        "data_format": FORMAT,
    }


def layer(name: str, rank: int, op: str, own: Mapping[str, Parameter], **more: Any) -> Api:
    inherited = {"dtype": _ComputeDtype(default=None, keyword_only=True), "name": NotInvolved(keyword_only=True)}
    parameters = {**own, **{key: kind for key, kind in inherited.items() if key not in own}}
    more.setdefault("applied", {"inputs": Input()})
    return Api(f"tf.keras.layers.{name}", op, parameters, spatial=rank, **more)


def _pooling_layers(rank: int) -> Iterator[Api]:
    whole = {"data_format": FORMAT, "keepdims": Flag("keepdims", default=False)}
    adaptive = {"output_size": _OUTPUT_SIZE, "data_format": FORMAT}
    for word, op, fixed in _POOLINGS:
        # Keras 3 dropped the default size of the averages; it stays here, so that Keras 2 code keeps its meaning.
        window = _window(2 if rank == 1 else (2,) * rank, lost_default=op == "avg_pool")
        yield layer(f"{word}Pooling{rank}D", rank, op, {**window, "name": NotInvolved()}, fixed=fixed)
        yield layer(f"Global{word}Pooling{rank}D", rank, f"adaptive_{op}", whole, fixed={"output_size": 1})
        yield layer(f"Adaptive{word}Pooling{rank}D", rank, f"adaptive_{op}", adaptive, rules=[sizes_given])


def _padding_layers(rank: int) -> Iterator[Api]:
    spellings = [Spelling("int"), *([Spelling("flat")] if rank == 1 else [Spelling("symmetric"), Spelling("pairs")])]
    padding = Widths("pads", spellings, default={1: 1, 2: (1, 1), 3: ((1, 1),) * 3}[rank])
    cropping = Widths("pads", spellings, crops=True, default={1: (1, 1), 2: ((0, 0),) * 2, 3: ((1, 1),) * 3}[rank])
    yield layer(f"ZeroPadding{rank}D", rank, "pad", {"padding": padding, "data_format": FORMAT}, fixed=_ZEROS)
    own: dict[str, Parameter] = {"cropping": cropping} if rank == 1 else {"cropping": cropping, "data_format": FORMAT}
    yield layer(
        f"Cropping{rank}D", rank, "pad", own, fixed={"layout": LAST} if rank == 1 else {}, rules=[_only_removes]
    )


def _functions() -> Iterator[Api]:
    adaptive = {"inputs": Input(), "output_size": _OUTPUT_SIZE, "data_format": FORMAT}
    for word, op, fixed in _POOLINGS:
        yield Api(f"tf.keras.ops.{word.lower()}_pool", op, {"inputs": Input(), **_window(REQUIRED)}, fixed=fixed)
        yield Api(f"tf.keras.ops.adaptive_{word.lower()}_pool", f"adaptive_{op}", adaptive, rules=[sizes_given])
    yield Api(
        "tf.keras.ops.pad",
        "pad",
        {
            "x": Input(),
            "pad_width": _PadWidth("pads", [Spelling("pairs", "all"), Spelling("int", "all")]),
            "mode": Choice.of(
                "mode", {mode: mode for mode in ("constant", "reflect", "symmetric")}, default="constant"
            ),
            "constant_values": Fill("value", default=None, unset=(None,)),
        },
        rules=[fill_needs_constant("constant_values", None)],
    )


LAYERS = [api for family in (_pooling_layers, _padding_layers) for rank in (1, 2, 3) for api in family(rank)]
FUNCTIONS = list(_functions())
