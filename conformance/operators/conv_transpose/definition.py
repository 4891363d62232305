"""`y[i * stride + k * dilation - begin] += x[i] * w[k]`, in plain loops."""

import math
from fractions import Fraction

from conformance.core.errors import InvalidCase
from conformance.core.problem import Output, Problem
from conformance.operators.conv_transpose.operation import ConvTranspose
from conformance.operators.convolution.definition import Meeting, each_product


def define_conv_transpose(conv: ConvTranspose, problem: Problem) -> Output:
    conventions = problem.conventions

    def meetings(entry: int, size: int) -> tuple[int, list[Meeting]]:
        kernel, stride, dilation = conv.kernel[entry], conv.stride[entry], conv.dilation[entry]
        same, extra = conv.padding in ("same", "same_lower"), conv.output_padding[entry]
        if same and "same_drops_dilation" in conventions:
            dilation = 1
        extent = (kernel - 1) * dilation + 1
        begin, end = (0, 0) if isinstance(conv.padding, str) else conv.padding[entry]
        if same and "same_ignores_stride" in conventions:
            begin = math.ceil(Fraction(extent - 1, 2))
            end = extent - 1 - begin
        elif same:
            cropped = extent - stride
            if "same_crops_as_forward" in conventions:
                cropped = max((math.ceil(Fraction(size, stride)) - 1) * stride + extent - size, 0)
            if cropped >= 0:
                begin = cropped // 2 + (cropped % 2 if conv.padding == "same_lower" else 0)
                end = cropped - begin
            elif "same_stops_short" not in conventions:
                end = cropped
        elif "valid_fills_stride" in conventions and conv.is_unpadded and not any(conv.output_padding):
            end = min(extent - stride, 0)
        length = (size - 1) * stride + extent - begin - end + extra
        if length < 0 or extra < 0:
            raise InvalidCase("the length or the output padding is negative")
        written = length - extra if "output_padding_is_zeros" in conventions else length
        every = ((i * stride + k * dilation - begin, k, i) for i in range(size) for k in range(kernel))
        return length, [(o, k, i) for o, k, i in every if 0 <= o < written]

    return each_product(conv, problem, meetings)
