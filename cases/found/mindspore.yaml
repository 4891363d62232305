# Found by `conformance sweep -t mindspore`. The notes and tags are model-labelled; `make findings` lists them.
version: 1
cases:
  - id: found-mindspore-crop-varies
    call: "mindspore.nn.ConstantPad1d(padding=(0, -1), value=0)(x)"
    input: {values: [1, 2]}
    tags: [fault]
    note: "mindspore 2.10.0 gives other answers when the same crop is repeated."
  - id: found-mindspore-wide-wrap
    call: "mindspore.ops.pad(x, padding=(0, 2, 0, 0), mode='circular')"
    input: {values: [[[[1]]]]}
    tags: [fault]
    note: "mindspore 2.10.0 returns numbers that are not in the input when the padding is wider than the axis."
  - id: found-mindspore-integer-max-floor
    call: "mindspore.nn.MaxPool1d(kernel_size=1, stride=1, pad_mode='pad')(x)"
    input: {dtype: int64, values: [[[1, 2, -3]]]}
    tags: [contradicts-docs]
    note: "mindspore 2.10.0 gives 0 for a negative integer maximum, although nothing is padded. The docstring defines each output as the largest input of its window."
  - id: found-mindspore-max-of-minus-infinity
    call: "mindspore.ops.adaptive_max_pool1d(x, output_size=1)"
    input: {values: [[[-.inf]]]}
    tags: [contradicts-docs, convention]
    note: "mindspore 2.10.0 gives the lowest finite number for a window of -inf. The docstring promises the maximum of the region."
  - id: found-mindspore-same-average-drops-padding
    call: "mindspore.nn.AvgPool2d(kernel_size=(1, 3), stride=1, pad_mode='same', count_include_pad=True)(x)"
    input: {values: [[[[3]]]]}
    tags: [contradicts-docs]
    note: "mindspore 2.10.0 leaves `same` padding out of the divisor. The docstring says that `same` pads, and that count_include_pad counts the padding."
  - id: found-mindspore-lp-scales-short-window
    call: "mindspore.ops.lp_pool2d(x, norm_type=1, kernel_size=(1, 3), stride=(1, 3), ceil_mode=True)"
    input: {values: [[[[1, 2, 3, 4, 5]]]]}
    tags: [contradicts-docs]
    note: "mindspore 2.10.0 scales a short last window up to the whole kernel. The docstring says that p = 1 gives the sum of the window."
  - id: found-mindspore-lp-nan-is-zero
    call: "mindspore.ops.lp_pool1d(x, norm_type=2, kernel_size=1, stride=1)"
    input: {values: [[[.nan]]]}
    tags: [contradicts-docs]
    note: "mindspore 2.10.0 turns NaN into 0. The formula in the docstring, the root of a sum of powers, gives NaN."
  - id: found-mindspore-lp-infinity-is-one
    call: "mindspore.nn.LPPool1d(norm_type=float('inf'), kernel_size=1, stride=1)(x)"
    input: {values: [[[3]]]}
    tags: [contradicts-docs]
    note: "mindspore 2.10.0 gives 1 for an infinite p. The docstring promises the maximum."
  - id: found-mindspore-lp-keeps-sign
    call: "mindspore.ops.lp_pool1d(x, norm_type=1, kernel_size=1, stride=1)"
    input: {values: [[[-1]]]}
    tags: [convention]
    note: "mindspore 2.10.0 takes no absolute value, as its docstring's formula shows."
  - id: found-mindspore-lp-overflow
    call: "mindspore.ops.lp_pool1d(x, norm_type=2, kernel_size=1, stride=1)"
    input: {values: [[[3.0e+38]]]}
    tags: [convention]
    note: "mindspore 2.10.0 overflows in the square, although the norm fits float32."
  - id: found-mindspore-lp-of-integers
    call: "mindspore.ops.lp_pool1d(x, norm_type=2, kernel_size=1, stride=1)"
    input: {dtype: int8, values: [[[1]]]}
    expect: {error: true}
    tags: [convention]
    note: "mindspore 2.10.0 takes integers and returns float32."
  - id: found-mindspore-nan-in-first-cell-only
    call: "mindspore.nn.AdaptiveMaxPool2d(output_size=1)(x)"
    input: {values: [[[[1], [.nan]]]]}
    tags: [convention]
    note: "mindspore 2.10.0 loses a NaN that is not the first cell of its window."
  - id: found-mindspore-nan-restarts-max
    call: "mindspore.ops.MaxPool(kernel_size=(2, 1), strides=1)(x)"
    input: {values: [[[[.nan], [2]]]]}
    tags: [convention]
    note: "mindspore 2.10.0 lets the cell after a NaN replace it."
  - id: found-mindspore-nan-ignored
    call: "mindspore.ops.MaxPoolWithArgmaxV2(kernel_size=(1, 3), strides=1, pads=(0, 1))(x)"
    input: {values: [[[[1, .nan]]]]}
    tags: [convention]
    note: "mindspore 2.10.0 passes over NaN."
  - id: found-mindspore-edge-of-cropped-axis
    call: "mindspore.nn.ReplicationPad1d(padding=(-1, 1))(x)"
    input: {values: [[[1]]]}
    expect: {error: true}
    tags: [convention]
    note: "mindspore 2.10.0 repeats a cell that it has cropped."
  - id: found-mindspore-last-nan-index
    call: "mindspore.ops.MaxPool3DWithArgmax(ksize=(2, 1, 1), strides=1, pads=0)(x)"
    input: {values: [[[[[.nan]], [[.nan]]]]]}
    tags: [convention]
    note: "mindspore 2.10.0 points at the last NaN."
  - id: found-mindspore-window-of-nan
    call: "mindspore.ops.MaxPoolWithArgmaxV2(kernel_size=1, strides=1)(x)"
    input: {values: [[[[.nan]]]]}
    tags: [convention]
    note: "mindspore 2.10.0 gives the lowest finite number for a window of NaN."
  - id: found-mindspore-int64-average-rounds
    call: "mindspore.ops.AdaptiveAvgPool3D(output_size=1)(x)"
    input: {dtype: int64, values: [[[[[6917529027641081853]]]]]}
    tags: [unexplained]
    note: "mindspore 2.10.0 rounds a large int64 average as a float would."
  - id: found-mindspore-max-of-empty-axis
    call: "mindspore.ops.adaptive_max_pool2d(x, output_size=1)"
    input: {shape: [1, 1, 1, 0]}
    tags: [fault]
    note: "mindspore 2.10.0 returns stray memory for the maximum of an empty axis."
  - id: found-mindspore-same-average-too-short
    call: "mindspore.nn.AvgPool1d(kernel_size=2, stride=1, pad_mode='same', count_include_pad=True)(x)"
    input: {values: [[[1, 2]]]}
    tags: [contradicts-docs]
    note: "mindspore 2.10.0 gives one output. The docstring says that `same` with a stride of 1 keeps the length."
  - id: found-mindspore-argmax-same-pads-no-start
    call: "mindspore.ops.MaxPoolWithArgmax(kernel_size=(1, 3), strides=(1, 2), pad_mode='same')(x)"
    input: {values: [[[[1, 2, 3]]]]}
    tags: [unexplained]
    note: "mindspore 2.10.0 pads nothing before the first cell, where ops.MaxPool pads one. The docstring says only that it is deprecated."
  - id: found-mindspore-float64-average-overflow
    call: "mindspore.nn.AvgPool1d(kernel_size=1, stride=1, count_include_pad=False)(x)"
    input: {dtype: float64, values: [[[1.0e+300]]]}
    tags: [unexplained]
    note: "mindspore 2.10.0 overflows beyond float32's range."
  - id: found-mindspore-negative-output-size
    call: "mindspore.ops.adaptive_max_pool2d(x, output_size=(1, -1))"
    input: {values: [[[[1]]]]}
    expect: {error: true}
    tags: [convention]
    note: "mindspore 2.10.0 takes an output size of -1."
  - id: found-mindspore-numpy-pad-ignores-crop
    call: "mindspore.numpy.pad(x, pad_width=((-1, 0),))"
    input: {values: [1, 2]}
    tags: [unexplained]
    note: "mindspore 2.10.0 neither crops nor refuses a negative width."
  - id: found-mindspore-reflect-gradient
    call: "mindspore.numpy.pad(x, (0, 1), 'reflect')"
    input: {values: [1, 2]}
    dy: true
    tags: [fault]
    note: "mindspore 2.10.0 gives a cell no gradient for its reflection in the padding."
  - id: found-mindspore-divisor-gradient
    call: "mindspore.ops.avg_pool2d(x, kernel_size=3, stride=2, padding=1, count_include_pad=False, divisor_override=5)"
    input: {values: [[[[1, 2], [3, 4]]]]}
    dy: true
    tags: [fault]
    note: "mindspore 2.10.0 uses divisor_override going forward, and another divisor going back."
  - id: found-mindspore-transposed-valid-too-long
    call: "mindspore.nn.Conv1dTranspose(1, 1, 1, 2, pad_mode='valid')(x)"
    input: {values: [[[1, 2]]]}
    tags: [contradicts-docs]
    note: "mindspore 2.10.0 adds zeros after an unpadded transposed convolution. The docstring's formula for `valid` gives a shorter output."
  - id: found-mindspore-output-padding-is-zeros
    call: "mindspore.nn.Conv2dTranspose(1, 1, (1, 3), (1, 2), 'pad', (0, 0, 1, 1), output_padding=(0, 1))(x)"
    input: {values: [[[[1, 2]]]]}
    tags: [convention]
    note: "mindspore 2.10.0 fills output_padding with zeros."
  - id: found-mindspore-unpool-index-outside
    call: "mindspore.ops.max_unpool1d(x, indices, kernel_size=1, stride=1)"
    input: {values: [[[1, 2]]]}
    indices: {values: [[[0, 4]]]}
    expect: {error: true}
    tags: [fault, documented]
    note: "mindspore 2.10.0 returns an answer when an index lies outside the output, and raises the error only later. The docstring forbids such an index."
  - id: found-mindspore-edge-gradient-varies
    call: "mindspore.numpy.pad(x, ((0, 0), (0, 0), (0, 0), (2, 0)), 'edge')"
    input: {values: [[[[1]]]]}
    dy: true
    tags: [fault]
    note: "mindspore 2.10.0 gives other gradients when the same edge pad is repeated."
  - id: found-mindspore-ceil-average-gradient-varies
    call: "mindspore.nn.AvgPool1d(kernel_size=2, stride=2, ceil_mode=True, count_include_pad=False)(x)"
    input: {values: [[[1, 2, 3]]]}
    dy: true
    tags: [fault]
    note: "mindspore 2.10.0 returns a wrong gradient for a ceil average that leaves padding out, and then raises \"Unknown Error!\"."
  - id: found-mindspore-gradient-of-no-window
    call: "mindspore.ops.MaxPoolWithArgmax(kernel_size=(1, 2), strides=1)(x)"
    input: {values: [[[[1]]]]}
    dy: true
    tags: [fault, repeat]
    note: "mindspore 2.10.0 returns a gradient for a max pool that has no output, and raises an error only later."
  - id: found-mindspore-nearest-ignores-centres
    call: "mindspore.ops.ResizeNearestNeighbor((1, 2), half_pixel_centers=True)(x)"
    input: {values: [[[[1, 2, 3]]]]}
    tags: [convention, broken-promise]
    note: "mindspore 2.10.0 ignores half_pixel_centers in a nearest resize. The docstring offers it."
