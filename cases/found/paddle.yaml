# Found by `conformance sweep -t paddle`. The notes and tags are model-labelled; `make findings` lists them.
version: 1
cases:
  - id: found-paddle-over-crop
    call: "paddle.nn.ConstantPad2D(padding=-1, value=0)(x)"
    input: {values: [[[[1]]]]}
    expect: {error: true}
    tags: [fault]
    note: "paddle 3.3.1 kills the process when two axes are cropped below zero."
  - id: found-paddle-negative-output-size
    call: "paddle.nn.functional.adaptive_avg_pool2d(x, output_size=-1)"
    input: {values: [[[[1]]]]}
    expect: {error: true}
    tags: [fault]
    note: "paddle 3.3.1 kills the process on a negative output size, in the adaptive max pool too."
  - id: found-paddle-end-padding-not-counted
    call: "paddle.nn.functional.avg_pool2d(x, kernel_size=[2, 1], stride=[1, 1], padding=[0, 1, 0, 0], exclusive=False)"
    input: {values: [[[[2]]]]}
    tags: [contradicts-docs]
    note: "paddle 3.3.1 counts only as much end padding as there is begin padding. The docstring allows a width for each side, and excludes padding only with exclusive=True."
  - id: found-paddle-divisor-with-padding
    call: "paddle.nn.AvgPool3D(kernel_size=[2, 1, 1], stride=[1, 1, 1], padding=[0, 1, 0, 0, 0, 0], exclusive=True, divisor_override=1)(x)"
    input: {values: [[[[[1]]]]]}
    tags: [contradicts-docs]
    note: "paddle 3.3.1 rescales the ordinary average, which is wrong for a window that holds padding. The docstring says that the given number is the divisor."
  - id: found-paddle-same-ignored-with-mask
    call: "paddle.nn.functional.max_pool1d(x, kernel_size=[5], stride=[1], padding='SAME', return_mask=True, ceil_mode=True)"
    input: {values: [[[1, 2, 3, 4]]]}
    tags: [contradicts-docs]
    note: "paddle 3.3.1 pads nothing when it returns indices. The docstring offers `same` padding with no such exception."
  - id: found-paddle-oversized-kernel
    call: "paddle.nn.functional.max_pool1d(x, kernel_size=[2], stride=[2])"
    input: {values: [[[1]]]}
    tags: [contradicts-docs]
    note: "paddle 3.3.1 rounds the length toward zero, and so pools a window that does not fit. The docstring says that it rounds down."
  - id: found-paddle-window-of-padding
    call: "paddle.nn.functional.max_pool1d(x, kernel_size=[1], stride=[1], padding=[1, 0])"
    input: {values: [[[1]]]}
    tags: [convention]
    note: "paddle 3.3.1 gives the lowest finite number for a window of padding. The docstring says that the padding is zeros."
  - id: found-paddle-float64-max-floor
    call: "paddle.nn.AdaptiveMaxPool1D(output_size=1)(x)"
    input: {dtype: float64, values: [[[-1.0e+300]]]}
    tags: [contradicts-docs]
    note: "paddle 3.3.1 never gives a float64 maximum below float32's lowest number. The docstring offers a maximum of float64."
  - id: found-paddle-float64-lp-overflow
    call: "paddle.nn.functional.lp_pool2d(x, norm_type=1, kernel_size=[1, 1], stride=[1, 1])"
    input: {dtype: float64, values: [[[[1.0e+300]]]]}
    tags: [contradicts-docs]
    note: "paddle 3.3.1 overflows beyond float32's range. The docstring offers float64, and its formula gives back the one cell."
  - id: found-paddle-float64-lp-rounding
    call: "paddle.nn.functional.lp_pool1d(x, norm_type=1, kernel_size=[1], stride=[1])"
    input: {dtype: float64, values: [[[0.1]]]}
    tags: [convention]
    note: "paddle 3.3.1 gives a float64 norm with float32's precision."
  - id: found-paddle-lp-keeps-sign
    call: "paddle.nn.functional.lp_pool1d(x, norm_type=1, kernel_size=[1], stride=[1])"
    input: {values: [[[-7]]]}
    tags: [convention]
    note: "paddle 3.3.1 takes no absolute value, as the layer's formula shows."
  - id: found-paddle-ceil-window-beyond-input
    call: "paddle.nn.functional.avg_pool1d(x, kernel_size=[1], stride=[3], exclusive=True, ceil_mode=True)"
    input: {values: [[[1, 2]]]}
    tags: [convention]
    note: "paddle 3.3.1 keeps a last window that starts beyond the input."
  - id: found-paddle-ceil-windows-of-nothing
    call: "paddle.nn.AvgPool3D(kernel_size=[1, 1, 1], stride=[1, 1, 1], padding=[0, 2, 0, 0, 0, 0], ceil_mode=True, exclusive=True)(x)"
    input: {values: [[[[[1]]]]]}
    tags: [convention]
    note: "paddle 3.3.1 averages a window with no input cell to NaN if it touches the input, and to -0 if it lies further out."
  - id: found-paddle-same-with-ceil
    call: "paddle.nn.LPPool1D(norm_type=2, kernel_size=[1], stride=[2], padding='SAME', ceil_mode=True)(x)"
    input: {values: [[[1, 2]]]}
    tags: [convention]
    note: "paddle 3.3.1 lets ceil_mode add a window to `same`."
  - id: found-paddle-empty-average
    call: "paddle.nn.AvgPool2D(kernel_size=[1, 1], stride=[1, 1], padding=[0, 0, 0, 1], exclusive=True)(x)"
    input: {values: [[[[1]]]]}
    tags: [convention]
    note: "paddle 3.3.1 averages a window of padding to NaN."
  - id: found-paddle-max-of-empty-axis
    call: "paddle.nn.functional.adaptive_max_pool2d(x, output_size=1)"
    input: {shape: [1, 1, 1, 0]}
    tags: [unexplained]
    note: "paddle 3.3.1 gives NaN for the maximum of an empty axis."
  - id: found-paddle-sum-overflow
    call: "paddle.nn.functional.avg_pool1d(x, kernel_size=[2], stride=[1], exclusive=True)"
    input: {values: [[[3.0e+38, 3.0e+38]]]}
    tags: [convention]
    note: "paddle 3.3.1 overflows in the sum, although the average fits float32."
  - id: found-paddle-nan-restarts-max
    call: "paddle.nn.functional.max_pool1d(x, kernel_size=[2], stride=[1])"
    input: {values: [[[.nan, 2]]]}
    tags: [convention]
    note: "paddle 3.3.1 lets the cell after a NaN replace it."
  - id: found-paddle-nan-ignored
    call: "paddle.nn.functional.adaptive_max_pool1d(x, output_size=1)"
    input: {values: [[[.nan, 2]]]}
    tags: [convention]
    note: "paddle 3.3.1 passes over NaN."
  - id: found-paddle-wrap-before-crop
    call: "paddle.nn.CircularPad1D(padding=[-1, 1])(x)"
    input: {values: [[[1, 2]]]}
    tags: [convention]
    note: "paddle 3.3.1 pads before it crops."
  - id: found-paddle-int64-fill
    call: "paddle.compat.nn.functional.pad(x, pad=[0, 1], value=9007199254740995)"
    input: {dtype: int64, values: [1]}
    tags: [convention]
    note: "paddle 3.3.1 rounds the fill to float64. The docstring calls it a float."
  - id: found-paddle-edge-of-cropped-axis
    call: "paddle.nn.Pad1D(padding=[-1, 1], mode='replicate')(x)"
    input: {values: [[[1]]]}
    expect: {error: true}
    tags: [convention]
    note: "paddle 3.3.1 repeats a cell that it has cropped."
  - id: found-paddle-negative-pool-padding
    call: "paddle.nn.functional.avg_pool2d(x, kernel_size=[1, 1], stride=[1, 1], padding=[0, 0, 0, -1], exclusive=True)"
    input: {values: [[[[1]]]]}
    expect: {error: true}
    tags: [convention]
    note: "paddle 3.3.1 takes negative pooling padding, and crops."
  - id: found-paddle-negative-max-output-size
    call: "paddle.nn.functional.adaptive_max_pool2d(x, output_size=-1)"
    input: {values: [[[[1]]]]}
    expect: {error: true}
    tags: [fault, repeat]
    note: "paddle 3.3.1 kills the process on a negative output size."
  - id: found-paddle-ceil-overhang-counted
    call: "paddle.nn.functional.avg_pool1d(x, kernel_size=[2], stride=[2], padding=[1, 0], exclusive=False, ceil_mode=True)"
    input: {values: [[[1, 2]]]}
    tags: [convention]
    note: "paddle 3.3.1 counts a cell beyond the end, where there is padding only at the start."
  - id: found-paddle-zeros-from-empty-axis
    call: "paddle.nn.functional.max_pool2d(x, kernel_size=[1, 1], stride=[1, 2])"
    input: {shape: [1, 1, 1, 0]}
    tags: [unexplained]
    note: "paddle 3.3.1 gives one output of 0 for an empty axis."
  - id: found-paddle-divisor-zero
    call: "paddle.nn.functional.avg_pool2d(x, kernel_size=[1, 1], stride=[1, 1], divisor_override=0)"
    input: {values: [[[[1]]]]}
    expect: {error: true}
    tags: [convention]
    note: "paddle 3.3.1 divides by 0."
  - id: found-paddle-kernel-zero
    call: "paddle.nn.functional.max_pool3d(x, kernel_size=[1, 1, 0], stride=[1, 1, 1])"
    input: {values: [[[[[1]]]]]}
    expect: {error: true}
    tags: [convention]
    note: "paddle 3.3.1 takes a kernel of 0."
  - id: found-paddle-conv3d-of-no-output
    call: "paddle.nn.functional.conv3d(x, w, data_format='NDHWC')"
    input: {values: [[[[[1]]]]]}
    weights: {values: [[[[[1, 2]]]]]}
    tags: [fault]
    note: "paddle 3.3.1 kills the process when a 3-D convolution has no output."
  - id: found-paddle-same-drops-dilation
    call: "paddle.nn.functional.conv1d(x, w, padding='SAME', dilation=2)"
    input: {values: [[[1, 2, 3]]]}
    weights: {values: [[[1, 10]]]}
    tags: [contradicts-docs]
    note: "paddle 3.3.1 ignores the dilation when the padding is `same`. The docstring offers both, with no such exception."
  - id: found-paddle-transposed-same-crops
    call: "paddle.nn.functional.conv1d_transpose(x, w, stride=2, padding='SAME')"
    input: {values: [[[1]]]}
    weights: {values: [[[1, 2]]]}
    tags: [convention]
    note: "paddle 3.3.1 crops a transposed `same` by what a forward one would pad."
  - id: found-paddle-gradient-of-no-winner-crashes
    call: "paddle.nn.functional.adaptive_max_pool2d(x, 1)"
    input: {values: [[[[.nan]]]]}
    dy: true
    tags: [fault]
    note: "paddle 3.3.1 corrupts the heap in the backward pass of a max that no cell wins, and then dies or hangs."
  - id: found-paddle-gradient-leaks-into-channel
    call: "paddle.nn.functional.adaptive_max_pool1d(x, 1)"
    input: {values: [[[1], [.nan]]]}
    dy: true
    tags: [fault, repeat]
    note: "paddle 3.3.1 pays the gradient of a max that no cell wins to the channel before it."
  - id: found-paddle-integer-halves-round-up
    call: "paddle.nn.functional.interpolate(x, size=[1, 1], mode='bicubic', antialias=True)"
    input: {values: [[[[2, 3]]]], dtype: uint8}
    tags: [convention]
    note: "paddle 3.3.1 rounds 2.5 up to 3."
