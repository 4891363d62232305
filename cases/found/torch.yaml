# Found by `conformance sweep -t torch`. The notes and tags are model-labelled; `make findings` lists them.
version: 1
cases:
  - id: found-torch-lp-scales-short-window
    call: "torch.nn.LPPool2d(norm_type=2, kernel_size=(1, 2), stride=(1, 2), ceil_mode=True)(x)"
    input: {values: [[[[1]]]]}
    tags: [contradicts-docs]
    note: "torch 2.13.0+cpu scales a short window up to the whole kernel. The docstring defines the result as the root of the plain sum of powers."
  - id: found-torch-index-beyond-input
    call: "torch.nn.functional.max_pool1d_with_indices(x, kernel_size=2, stride=1, padding=1, dilation=2)"
    input: {values: [[[1]]]}
    tags: [convention]
    note: "torch 2.13.0+cpu gives an index past the end of the input for a dilated window that holds only padding."
  - id: found-torch-lp-keeps-sign
    call: "torch.nn.functional.lp_pool1d(x, norm_type=0.5, kernel_size=1, stride=1)"
    input: {values: [[[-1]]]}
    tags: [convention]
    note: "torch 2.13.0+cpu takes no absolute value, as the layer's formula shows."
  - id: found-torch-lp-root-of-minus-infinity
    call: "torch.nn.LPPool1d(norm_type=0.5, kernel_size=1, stride=1)(x)"
    input: {values: [[[-.inf]]]}
    tags: [unexplained, repeat]
    note: "torch 2.13.0+cpu gives NaN for the square root of -inf, as it takes no absolute value."
  - id: found-torch-lp-of-integers
    call: "torch.nn.functional.lp_pool1d(x, norm_type=2, kernel_size=1, stride=1)"
    input: {dtype: int64, values: [[[1]]]}
    expect: {error: true}
    tags: [convention]
    note: "torch 2.13.0+cpu takes integers and returns float32."
  - id: found-torch-sum-overflow
    call: "torch.nn.functional.avg_pool1d(x, kernel_size=2, stride=1, count_include_pad=False)"
    input: {values: [[[3.0e+38, 3.0e+38]]]}
    tags: [convention]
    note: "torch 2.13.0+cpu overflows in the sum, although the average fits float32."
  - id: found-torch-last-nan-index
    call: "torch.nn.AdaptiveMaxPool1d(output_size=1, return_indices=True)(x)"
    input: {values: [[[.nan, .nan, 3]]]}
    tags: [convention]
    note: "torch 2.13.0+cpu points at the last NaN."
  - id: found-torch-int64-fill
    call: "torch.nn.ConstantPad2d(padding=(0, 1, 0, 0), value=9007199254740995)(x)"
    input: {dtype: int64, values: [[[1]]]}
    tags: [convention]
    note: "torch 2.13.0+cpu rounds the fill to float64. The signature of pad calls it a float."
  - id: found-torch-reflect-before-crop
    call: "torch.nn.ReflectionPad1d(padding=(-1, 1))(x)"
    input: {values: [[[1, 2]]]}
    tags: [convention]
    note: "torch 2.13.0+cpu pads before it crops."
  - id: found-torch-edge-of-cropped-axis
    call: "torch.nn.ReplicationPad1d(padding=(-1, 1))(x)"
    input: {values: [[[1]]]}
    expect: {error: true}
    tags: [convention]
    note: "torch 2.13.0+cpu repeats a cell that it has cropped."
  - id: found-torch-wide-wrap-after-crop
    call: "torch.nn.CircularPad2d(padding=(2, -1, 0, 0))(x)"
    input: {values: [[[[1, 2], [3, 4]]]]}
    tags: [fault]
    note: "torch 2.13.0+cpu leaves cells unwritten when the padding is wider than what a crop has left of the axis."
  - id: found-torch-empty-average
    call: "torch.nn.functional.adaptive_avg_pool1d(x, output_size=1)"
    input: {shape: [1, 1, 0]}
    tags: [convention]
    note: "torch 2.13.0+cpu averages an empty axis to NaN."
  - id: found-torch-gradient-of-empty-reflection
    call: "torch.nn.ReflectionPad3d((0, 0, 0, 0, 0, -1))(x)"
    input: {values: [[[[[1]]]]]}
    dy: true
    tags: [fault]
    note: "torch 2.13.0+cpu returns stray memory as the gradient of a 3-D reflection that is cropped to nothing."
  - id: found-torch-unpool-pays-overwritten-cell
    call: "torch.nn.functional.max_unpool1d(x, indices, 1)"
    input: {values: [[[1, 2]]]}
    indices: {values: [[[0, 0]]]}
    dy: true
    tags: [fault, documented]
    note: "torch 2.13.0+cpu gives a gradient to both of two cells that have one index, although only one reaches the output. The docstring warns of repeated indices."
  - id: found-torch-nearest-doubles
    call: "torch.nn.functional.interpolate(x, scale_factor=(1, 2.25), mode='nearest')"
    input: {values: [[[[1, 2]]]]}
    tags: [convention]
    note: "torch 2.13.0+cpu uses a scale of 2, and not the given one, where a nearest resize doubles a length."
  - id: found-torch-quantized-average-counts-padding
    call: "torch.nn.functional.avg_pool2d(x, 3, 2, 1, count_include_pad=False)"
    input: {shape: [1, 1, 3, 3], fill: 90}
    quantized: {dtype: uint8, scale: 1.0, zero_point: 5}
    tags: [unexplained, engine=qnnpack]
    note: "torch 2.13.0+cpu counts the padding in a quantised average although count_include_pad is False. Its other engines do not."
