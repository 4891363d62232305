# Found by `conformance sweep -t onnxruntime`. The notes and tags are model-labelled; `make findings` lists them.
version: 1
cases:
  - id: found-onnxruntime-same-ignores-dilation
    call: "onnx.MaxPool(x, kernel_shape=[1, 2], auto_pad='SAME_LOWER', dilations=[1, 2], strides=[1, 1])"
    input: {values: [[[[1, 2, 3]]]]}
    tags: [contradicts-docs]
    note: "onnxruntime 1.32.0 pads for the undilated kernel, and so gives too few outputs. The schema's formulas include the dilation, and give ceil(size / stride) outputs."
  - id: found-onnxruntime-same-with-ceil-and-dilation
    call: "onnx.MaxPool(x, kernel_shape=[1, 2], auto_pad='SAME_UPPER', ceil_mode=1, dilations=[1, 2], strides=[1, 2])"
    input: {values: [[[[1, 2, 3]]]]}
    tags: [contradicts-docs, repeat]
    note: "onnxruntime 1.32.0 gives the right shape from the wrong windows. The schema pads for the dilated kernel, by one cell on each side here."
  - id: found-onnxruntime-same-average-loses-last-cell
    call: "onnx.AveragePool(x, kernel_shape=[1, 2], auto_pad='SAME_UPPER', count_include_pad=1, dilations=[1, 2], strides=[1, 3])"
    input: {values: [[[[1, 2, 3]]]]}
    tags: [contradicts-docs, repeat]
    note: "onnxruntime 1.32.0 leaves the window's last cell out. By the schema nothing is padded here, and the window holds the first and the last cell."
  - id: found-onnxruntime-same-average-drops-padding
    call: "onnx.AveragePool(x, kernel_shape=[1, 2], auto_pad='SAME_UPPER', count_include_pad=1, dilations=[1, 2], strides=[1, 2])"
    input: {values: [[[[1, 2]]]]}
    tags: [contradicts-docs, repeat]
    note: "onnxruntime 1.32.0 does not count the padding of a dilated window. The schema pads one cell here, and count_include_pad counts it."
  - id: found-onnxruntime-oversized-kernel
    call: "onnx.AveragePool(x, kernel_shape=[1, 2], count_include_pad=0, strides=[1, 2])"
    input: {values: [[[[1]]]]}
    tags: [contradicts-docs]
    note: "onnxruntime 1.32.0 rounds the length toward zero, and so pools a window that does not fit. The schema's formula rounds down, to no output."
  - id: found-onnxruntime-declared-shape
    call: "onnx.MaxPool(x, kernel_shape=[1, 2], ceil_mode=1, dilations=[1, 2], strides=[1, 2])"
    input: {values: [[[[1]]]]}
    tags: [fault]
    note: "onnx 1.24.0 declares one output in its shape inference for a ceil pool whose window is longer than the input. The schema's formula gives none, and so does ONNX Runtime."
  - id: found-onnxruntime-nan-hides-maximum
    call: "onnx.GlobalMaxPool(x)"
    input: {values: [[[1, -2, -3, -4, .nan, .nan, .nan, -8]]]}
    tags: [contradicts-docs]
    note: "onnxruntime 1.32.0 gives neither NaN nor the largest number. The schema promises the maximum over all the values."
  - id: found-onnxruntime-index-of-padding
    call: "onnx.MaxPool(x, kernel_shape=[1, 2, 1], dilations=[1, 2, 1], pads=[0, 1, 0, 0, 1, 0], strides=[1, 1, 1], outputs=2)"
    input: {values: [[[[[1]]]]]}
    tags: [convention]
    note: "onnxruntime 1.32.0 gives a negative index for a window that holds only padding. The schema says that every index lies within the input."
  - id: found-onnxruntime-max-of-minus-infinity
    call: "onnx.MaxPool(x, kernel_shape=[1], strides=[1])"
    input: {values: [[[-.inf]]]}
    tags: [contradicts-docs, convention]
    note: "onnxruntime 1.32.0 gives the lowest finite number for a window of -inf. The schema promises the maximum of the values."
  - id: found-onnxruntime-same-skips-cells
    call: "onnx.AveragePool(x, kernel_shape=[1, 2], auto_pad='SAME_UPPER', count_include_pad=0, dilations=[1, 2], strides=[3, 1])"
    input: {values: [[[[1, 2], [3, 4], [5, 6]]]]}
    tags: [contradicts-docs, repeat]
    note: "onnxruntime 1.32.0 skips the first row, as the schema's formula allows negative padding. The dilated axis is also too short."
  - id: found-onnxruntime-sum-overflow
    call: "onnx.AveragePool(x, kernel_shape=[2], count_include_pad=0, strides=[1])"
    input: {values: [[[3.0e+38, 3.0e+38]]]}
    tags: [convention]
    note: "onnxruntime 1.32.0 overflows in the sum, although the average fits float32."
  - id: found-onnxruntime-nan-ignored
    call: "onnx.GlobalMaxPool(x)"
    input: {values: [[[.nan, 2]]]}
    tags: [convention]
    note: "onnxruntime 1.32.0 passes over NaN."
  - id: found-onnxruntime-nan-restarts-max
    call: "onnx.MaxPool(x, kernel_shape=[1, 2], pads=[0, 0, 0, 0], strides=[1, 1])"
    input: {values: [[[[.nan, 2]]]]}
    tags: [convention]
    note: "onnxruntime 1.32.0 lets the cell after a NaN replace it, along a row."
  - id: found-onnxruntime-nan-in-first-cell-only
    call: "onnx.MaxPool(x, kernel_shape=[2, 1], pads=[0, 0, 0, 0], strides=[1, 1])"
    input: {values: [[[[1], [.nan]]]]}
    tags: [convention]
    note: "onnxruntime 1.32.0 loses a NaN that is not the first cell of a column."
  - id: found-onnxruntime-negative-length
    call: "onnx.MaxPool(x, kernel_shape=[1, 3], dilations=[1, 2], strides=[1, 3])"
    input: {values: [[[[1]]]]}
    expect: {error: true}
    tags: [convention]
    note: "onnxruntime 1.32.0 gives an empty output where the schema's formula gives a length of -1."
  - id: found-onnxruntime-lp-of-order-zero
    call: "onnx.LpPool(x, kernel_shape=[1, 1, 1], p=0, strides=[1, 1, 1])"
    input: {values: [[[[[1]]]]]}
    expect: {error: true}
    tags: [convention]
    note: "onnxruntime 1.32.0 takes p = 0."
  - id: found-onnxruntime-minus-infinity-depends-on-place
    call: "onnx.MaxPool(x, kernel_shape=[1, 2], auto_pad='SAME_LOWER', strides=[1, 1])"
    input: {values: [[[[-.inf, -.inf]]]]}
    tags: [contradicts-docs, repeat]
    note: "onnxruntime 1.32.0 gives -inf for one window of -inf, and the lowest finite number for the other. The schema promises the maximum of the values."
  - id: found-onnxruntime-empty-output-crashes
    call: "onnx.AveragePool(x, kernel_shape=[3, 1], strides=[2, 1])"
    # The channels must fill whole vectors: 8 are enough with AVX2, but not with AVX-512.
    input: {shape: [1, 16, 1, 1]}
    tags: [fault]
    note: "onnxruntime 1.32.0 kills the process when a pool of 16 channels has no output."
  - id: found-onnxruntime-transposed-same-declared-shape
    call: "onnx.ConvTranspose(x, w, strides=[2], auto_pad='SAME_UPPER', output_padding=[1])"
    input: {values: [[[1, 2]]]}
    weights: {values: [[[1, 2, 3]]]}
    tags: [fault]
    note: "onnx 1.24.0 declares one cell too many in its shape inference for a transposed SAME with output_padding. The schema promises input times stride, which ONNX Runtime computes."
  - id: found-onnxruntime-transposed-same-too-short
    call: "onnx.ConvTranspose(x, w, auto_pad='SAME_UPPER', strides=[2])"
    input: {values: [[[1, 2]]]}
    weights: {values: [[[1]]]}
    tags: [contradicts-docs]
    note: "onnxruntime 1.32.0 gives too few outputs for a transposed SAME whose kernel is shorter than its stride. The schema promises input times stride."
  - id: found-onnxruntime-valid-rounds-up
    call: "onnx.MaxPool(x, kernel_shape=[2], auto_pad='VALID', ceil_mode=1, strides=[2])"
    input: {values: [[[1, 2, 3]]]}
    tags: [contradicts-docs]
    note: "onnxruntime 1.32.0 adds a window that does not fit when VALID meets ceil_mode. The schema's formula for that pair gives no such window."
  - id: found-onnxruntime-quantized-average-counts-overhang
    call: "onnx.AveragePool(x, kernel_shape=[1, 2], strides=[1, 2], ceil_mode=1, count_include_pad=1)"
    input: {values: [[[[10, 30, 90]]]]}
    quantized: {dtype: uint8, scale: 1.0, zero_point: 0}
    tags: [convention, broken-promise]
    note: "onnxruntime 1.32.0 counts the ceil overhang in an average once it has fused the nodes into QLinearAveragePool. The schema does not, and nor does the same graph without optimisation."
  - id: found-onnxruntime-resize-keeps-the-length
    call: "onnx.Resize(x, scales=[1, 1, 1, 1.25], mode='linear')"
    input: {values: [[[[0, 10]]]]}
    tags: [convention]
    note: "onnxruntime 1.32.0 copies the input when a scale leaves its lengths as they are."
