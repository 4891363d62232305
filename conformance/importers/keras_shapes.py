"""Output shapes of common Keras layers. A file records few shapes of a Sequential model, and none at a user's sizes."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from conformance.adapters.call import Call
from conformance.core.errors import InvalidCase
from conformance.importers.layer import PartialShape
from conformance.programs import catalog
from conformance.programs.translation import lift

_KEEP_SHAPE = (
    *("Activation", "ActivityRegularization", "ELU", "GaussianNoise", "Identity", "Masking", "Rescaling", "Softmax"),
    *("RandomBrightness", "RandomContrast", "RandomFlip", "RandomRotation", "RandomTranslation", "RandomZoom"),
    *("Abs", "Cast", "Clip", "Elu", "Exp", "Gelu", "HardSigmoid", "HardSilu", "LeakyRelu", "Relu", "Relu6", "Sigmoid"),
    *("Silu", "Sqrt", "Square", "Tanh"),
)
_AS_KERAS = frozenset({"valid_fills_stride"})
"""Where Keras documents another output size than the definition's."""
_BROADCAST = ("Add", "Average", "Divide", "Maximum", "Minimum", "Multiply", "Subtract", "TrueDivide")


def after_call(call: Call, shape: PartialShape) -> PartialShape | None:
    """An output size is open if it changes with the open sizes of the input."""
    api, outputs = catalog.find_api(call.api)[1], []
    for stand_in in (1 << 20, 1 << 21):
        sizes = tuple(stand_in if size is None else size for size in shape)
        try:
            outputs.append(lift(api, call, sizes, "float32").output_shape(sizes, _AS_KERAS))
        except InvalidCase:
            return None
    return tuple(one if one == other else None for one, other in zip(*outputs, strict=True))


def after_merge(kind: str, config: Mapping[str, Any], shapes: Sequence[PartialShape | None]) -> PartialShape | None:
    """None for a layer that does not merge tensors, or where too little is known of them."""
    known = [shape for shape in shapes if shape is not None]
    if kind not in (*_BROADCAST, "Concatenate") or len(known) < len(shapes) or len(set(map(len, known))) > 1:
        return None
    axes = list(zip(*known, strict=True))
    if kind in _BROADCAST:
        return tuple(max(filter(None, sizes), default=None) if set(sizes) != {None, 1} else None for sizes in axes)
    joined = config.get("axis", 0) % len(axes)
    merged = [next(filter(None, sizes), None) for sizes in axes]
    merged[joined] = None if None in axes[joined] else sum(axes[joined])
    return tuple(merged)


def after_layer(kind: str, config: Mapping[str, Any], shape: PartialShape) -> PartialShape | None:
    """None for a layer whose rule is not known."""
    if kind in _KEEP_SHAPE or kind.endswith(("Normalization", "ReLU")) or "Dropout" in kind:
        return shape
    if kind == "Dense":
        return (*shape[:-1], config["units"])
    if kind == "Embedding":
        return (*shape, config["output_dim"])
    if kind in ("LSTM", "GRU", "SimpleRNN"):
        return (*shape[: 2 if config["return_sequences"] else 1], config["units"])
    if kind == "Bidirectional":
        inner = after_layer(config["layer"]["class_name"], config["layer"]["config"], shape)
        return inner and (*inner[:-1], _times(inner[-1], 2 if config["merge_mode"] == "concat" else 1))
    if kind == "Permute":
        return (shape[0], *(shape[axis] for axis in config["dims"]))
    if kind in ("Reshape", "Flatten"):
        target = config.get("target_shape", [-1])
        rest = None if None in shape[1:] else math.prod(size or 0 for size in shape[1:]) // abs(math.prod(target))
        return (shape[0], *(rest if size == -1 else size for size in target))
    return _after_spatial(kind, config, shape)


def _after_spatial(kind: str, config: Mapping[str, Any], shape: PartialShape) -> PartialShape | None:
    """The two resizes are here for their filters that are out of scope."""
    first = config.get("data_format") == "channels_first"
    channels, lengths = (shape[1], shape[2:]) if first and len(shape) > 1 else (shape[-1], shape[1:-1])
    if kind in ("Resizing", "CenterCrop", "RandomCrop"):
        lengths = (config["height"], config["width"])
    elif kind == "UpSampling2D":
        lengths = tuple(_times(length, factor) for length, factor in zip(lengths, config["size"], strict=True))
    else:
        return None
    return (shape[0], channels, *lengths) if first else (shape[0], *lengths, channels)


def _times(size: int | None, factor: int) -> int | None:
    return None if size is None else size * int(factor)
