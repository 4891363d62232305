"""`jax.numpy.pad` and `jax.lax.pad`."""

from dataclasses import dataclass
from typing import Any

from conformance.adapters import Api, Choice, Draft, Input, Meaning, Number, Spelling, Widths, require
from conformance.frameworks import beyond
from conformance.frameworks.spellings import NUMPY_MODES, NUMPY_WIDTHS, TypedFill, fill_needs_constant

_PAIRS = Spelling("pairs", "all")


@dataclass(frozen=True)
class _Triples(Widths):
    """XLA's widths, whose third entry puts cells between the input's own."""

    form = "a (begin, end, 0) triple per axis"

    def lift(self, value: Any, draft: Draft) -> None:
        require(isinstance(value, list | tuple), self.form)
        require(all(isinstance(axis, list | tuple) and list(axis[2:]) == [0] for axis in value), self.form)
        super().lift([axis[:2] for axis in value], draft)

    def lower(self, meaning: Meaning, draft: Draft) -> Any:
        return tuple((begin, end, 0) for begin, end in meaning.pads)


def _has_interior(config: Any) -> bool:
    if not isinstance(config, list | tuple) or not all(
        beyond.whole_numbers(axis) and len(axis) == 3 for axis in config
    ):
        return False
    interior = [axis[2] for axis in config]
    return any(interior) and min(interior) >= 0


APIS = [
    Api(
        "jax.numpy.pad",
        "pad",
        {
            "array": Input(),
            "pad_width": NUMPY_WIDTHS,
            "mode": Choice.of("mode", NUMPY_MODES | {"empty": "constant"}, default="constant"),
            "constant_values": Number("value", default=0, keyword_only=True),
            "reflect_type": Choice({"even": {}}, default="even", keyword_only=True),
        },
        rules=[fill_needs_constant("constant_values", 0)],
        beyond=beyond.NUMPY_PAD,
    ),
    Api(
        "jax.lax.pad",
        "pad",
        {"operand": Input(), "padding_value": TypedFill(), "padding_config": _Triples("pads", [_PAIRS])},
        beyond=[beyond.when("padding_config", _has_interior)],
    ),
]
