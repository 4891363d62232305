"""`y[o] = sum of w[k] * padded(x)[o * stride + k * dilation]`, in plain loops."""

import math
from fractions import Fraction

from conformance.core.errors import InvalidCase
from conformance.core.problem import Output, Problem
from conformance.operators.conv.operation import Conv
from conformance.operators.convolution.definition import Meeting, each_product
from conformance.operators.pad.definition import walked_back


def define_conv(conv: Conv, problem: Problem) -> Output:
    conventions = problem.conventions

    def meetings(entry: int, size: int) -> tuple[int, list[Meeting]]:
        kernel, stride, dilation = conv.kernel[entry], conv.stride[entry], conv.dilation[entry]
        same = conv.padding in ("same", "same_lower")
        if same and "same_drops_dilation" in conventions:
            dilation = 1
        extent = (kernel - 1) * dilation + 1
        if same and "same_ignores_stride" in conventions:
            begin = math.ceil(Fraction(extent - 1, 2))
            end, length = extent - 1 - begin, math.ceil(Fraction(size, stride))
            if size == 0 and stride > 1 and "oversized_kernel_pools" in conventions:
                length += 1
        elif same:
            length = math.ceil(Fraction(size, stride))
            needed = (length - 1) * stride + extent - size
            needed = needed if "same_pads_negatively" in conventions else max(needed, 0)
            begin = math.trunc(Fraction(needed + (conv.padding == "same_lower"), 2))
            end = max(needed - begin, 0)
        else:
            widths = conv.padding if isinstance(conv.padding, str) else conv.padding[entry]
            begin, end = (extent - 1, 0) if widths == "causal" else (0, 0) if isinstance(widths, str) else widths
            steps = Fraction(size + begin + end - extent, stride)
            length = (math.trunc(steps) if "oversized_kernel_pools" in conventions else math.floor(steps)) + 1
            if length < 0 or size + begin + end < 0:
                raise InvalidCase("a length is negative")
        return length, [
            (o, k, walked_back(o * stride + k * dilation - begin, size, begin, end, conv.padding_mode, set()))
            for o in range(length)
            for k in range(kernel)
        ]

    return each_product(conv, problem, meetings)
