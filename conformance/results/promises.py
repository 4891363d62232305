"""What frameworks' own documentation promises, where one was seen to break the promise.

Every entry is model-labelled, from the docstrings and schemas in the versions that `constraints.txt` pins. An entry
only labels a difference that a run has measured: it never decides a verdict. `cases/found` has a case for each.
"""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

from conformance.results.records import CaseRecord, Result
from conformance.results.tensors import input_of


@dataclass(frozen=True)
class Promise:
    place: str
    says: str
    """Reads on from the place."""
    _: KW_ONLY
    causes: tuple[str, ...] = ()
    """Any of these breaks it. With none, every difference that `when` allows does."""
    when: Callable[[CaseRecord, Result], bool] = lambda case, result: True

    def is_broken_by(self, case: CaseRecord, result: Result) -> bool:
        return (not self.causes or any(cause in result.causes for cause in self.causes)) and self.when(case, result)

    def __str__(self) -> str:
        return f"{self.place} {self.says} (model-labelled)"


def _holds_minus_infinity(case: CaseRecord, result: Result) -> bool:
    """Otherwise the maximum in question is that of a window of padding."""
    return case.input.get("fill") in ("-inf", "specials") or "-inf" in (input_of(case).values or ())


def _says_same(case: CaseRecord, result: Result) -> bool:
    return "'same" in result.call.lower()


def _has_other_shape(result: Result) -> bool:
    return bool(result.evidence and result.evidence.expected_shape is not None)


def _is_dilated_same(case: CaseRecord, result: Result) -> bool:
    dilation = case.params.get("dilation")
    is_dilated = isinstance(dilation, list) and any(step != 1 for step in dilation)
    # In 16 bits, the difference may be mere rounding.
    return is_dilated and _says_same(case, result) and input_of(case).dtype not in ("float16", "bfloat16")


def _misses_the_largest_number(case: CaseRecord, result: Result) -> bool:
    """For a maximum of the whole input. Merely passing over NaN is a convention."""
    numbers = [cell for cell in input_of(case).values or () if not isinstance(cell, str)]
    answer = (result.output and result.output.values) or []
    return len(answer) == 1 and not isinstance(answer[0], str) and answer[0] < max(numbers, default=-math.inf)


def _overflows_float64(case: CaseRecord, result: Result) -> bool:
    cells = result.evidence.cells if result.evidence else []
    overflows = any(cell.actual == "inf" and not isinstance(cell.expected, str) for cell in cells)
    return overflows and case.op == "lp_pool" and input_of(case).dtype == "float64"


_STARTS_FINITE = ("max_starts_finite", "some_maxima_start_finite")

PROMISES: dict[str, list[Promise]] = {
    "mindspore": [
        Promise(
            "the docstring of mindspore.nn.MaxPool1d",
            "defines each output as the largest input of its window",
            causes=("integer_max_starts_at_zero",),
        ),
        Promise(
            "the docstring of mindspore.ops.adaptive_max_pool1d",
            "promises the maximum of the region",
            causes=_STARTS_FINITE,
            when=_holds_minus_infinity,
        ),
        Promise(
            "the docstring of mindspore.nn.AvgPool2d",
            "says that count_include_pad counts the padding, with no exception for 'same'",
            causes=("as_if count_include_pad=false",),
            when=_says_same,
        ),
        Promise(
            "the docstring of mindspore.nn.AvgPool1d",
            "says that 'same' pads the input, and keeps its length at a stride of 1",
            when=lambda case, result: (
                result.api == "mindspore.nn.AvgPool1d" and _says_same(case, result) and _has_other_shape(result)
            ),
        ),
        Promise(
            "the docstring of mindspore.ops.lp_pool2d",
            "defines the result as the root of the plain sum of powers",
            causes=("lp_scales_to_kernel", "lp_nan_is_zero"),
        ),
        Promise(
            "the docstring of mindspore.nn.LPPool1d",
            "says that an infinite p gives the maximum",
            when=lambda case, result: case.op == "lp_pool" and case.params.get("p") in ("inf", math.inf),
        ),
        Promise(
            "the docstring of mindspore.nn.Conv1dTranspose",
            "gives the length for 'valid' as (length - 1) * stride plus the kernel's extent",
            causes=("valid_fills_stride",),
        ),
    ],
    "onnxruntime": [
        Promise(
            "the ONNX schema of ConvTranspose",
            "says that SAME gives an output of input times stride",
            causes=("same_stops_short",),
        ),
        Promise(
            "the ONNX schema of MaxPool and AveragePool",
            "gives VALID the same length with ceil_mode as without",
            causes=("as_if ceil_mode=true",),
            when=lambda case, result: "auto_pad='VALID'" in result.call,
        ),
        Promise(
            "the ONNX schema of MaxPool and AveragePool",
            "pads SAME for the dilated kernel",
            causes=("same_ignores_dilation",),
        ),
        Promise(
            "the ONNX schema of AveragePool",
            "pads SAME for the dilated kernel, and averages all that the window holds",
            when=lambda case, result: result.api == "onnx.AveragePool" and _is_dilated_same(case, result),
        ),
        Promise(
            "the ONNX schema of MaxPool and AveragePool",
            "rounds the output's length down, to no output where the window does not fit",
            causes=("oversized_kernel_pools",),
        ),
        Promise(
            "the ONNX schema of GlobalMaxPool",
            "promises the maximum of all the values",
            causes=("some_maxima_lose_nan",),
            when=lambda case, result: result.api == "onnx.GlobalMaxPool" and _misses_the_largest_number(case, result),
        ),
        Promise(
            "the ONNX schema of MaxPool",
            "promises the maximum of the window's values",
            causes=_STARTS_FINITE,
            when=_holds_minus_infinity,
        ),
    ],
    "paddle": [
        Promise(
            "the docstring of paddle.nn.functional.conv1d",
            "offers a dilation, with no exception for 'same' padding",
            causes=("same_drops_dilation",),
        ),
        Promise(
            "the docstring of paddle.nn.functional.avg_pool2d",
            "allows a width of padding for each side, and excludes padding only with exclusive=True",
            causes=("divisor_mirrors_begin_padding",),
            when=lambda case, result: not case.params.get("ceil_mode"),
        ),
        Promise(
            "the docstring of paddle.nn.functional.avg_pool2d",
            "says that divisor_override is the divisor",
            causes=("divisor_rescales_average",),
        ),
        Promise(
            "the docstring of paddle.nn.functional.max_pool1d",
            "offers 'same' padding, with no exception for return_mask",
            when=lambda case, result: (
                "return_mask=True" in result.call and _says_same(case, result) and _has_other_shape(result)
            ),
        ),
        Promise(
            "the docstring of paddle.nn.functional.max_pool1d",
            "rounds the output's length down unless ceil_mode is set",
            causes=("oversized_kernel_pools",),
            when=lambda case, result: not case.params.get("ceil_mode"),
        ),
        Promise(
            "the docstring of paddle.nn.AdaptiveMaxPool1D",
            "offers the maximum of float64",
            causes=("max_starts_at_float32_lowest",),
        ),
        Promise("the docstring of paddle.nn.functional.lp_pool2d", "offers float64", when=_overflows_float64),
    ],
    "tensorflow": [
        Promise(
            "the notes on padding in the docstring of tf.nn",
            "never let SAME pad by less than 0",
            causes=("same_pads_negatively",),
        ),
        Promise(
            "the docstring of tf.keras.layers.AveragePooling3D",
            "promises the average of the window",
            causes=("some_averages_skip_nan",),
        ),
        Promise(
            "the docstring of tf.nn.max_pool",
            "promises the largest value in the window",
            causes=_STARTS_FINITE,
            when=_holds_minus_infinity,
        ),
    ],
    "torch": [
        Promise(
            "the docstring of torch.nn.LPPool2d",
            "defines the result as the root of the plain sum of powers",
            causes=("lp_scales_to_kernel",),
        ),
    ],
    "tvm": [
        Promise(
            "the docstring of tvm.relax.op.nn.pad",
            "allows four values of pad_mode",
            causes=("accepts_invalid",),
            when=lambda case, result: "pad_mode must be" in (case.invalid or ""),
        ),
    ],
}
"""By framework."""
