# ONNX's nodes that go wrong on the route `evaluator`. The notes are model-labelled.
version: 1
cases:
  - id: found-onnx-evaluator-counts-overhang
    call: "onnx.AveragePool(x, kernel_shape=[3], strides=[2], pads=[1, 1], ceil_mode=1, count_include_pad=1)"
    input: {values: [[[3, 6, 9, 12]]]}
    tags: [route]
    note: "onnx 1.24.0 counts the ceil overhang in an average, in its reference evaluator."
  - id: found-onnx-evaluator-same-lower
    call: "onnx.MaxPool(x, kernel_shape=[1, 2], strides=[1, 2], auto_pad='SAME_LOWER')"
    input: {values: [[[[1, 2, 3, 4, 5]]]]}
    tags: [route]
    note: "onnx 1.24.0 gets a max pool with SAME_LOWER wrong, in its reference evaluator."
  - id: found-onnx-evaluator-mixes-pads
    call: "onnx.MaxPool(x, kernel_shape=[2, 2], pads=[0, 0, 1, 1])"
    input: {values: [[[[1, 2], [3, 4]]]]}
    tags: [route]
    note: "onnx 1.24.0 puts a max pool's pads on the wrong sides when every stride is 1, in its reference evaluator."
  - id: found-onnx-evaluator-window-of-padding
    call: "onnx.MaxPool(x, kernel_shape=[1, 1], pads=[0, 1, 0, 0], strides=[1, 2])"
    input: {values: [[[[1]]]]}
    tags: [route]
    note: "onnx 1.24.0 gives 0 for a max of only padding, in its reference evaluator."
  - id: found-onnx-evaluator-average-skips-nan
    call: "onnx.AveragePool(x, kernel_shape=[2])"
    input: {values: [[[.nan, 2]]]}
    tags: [route]
    note: "onnx 1.24.0 leaves NaN out of an average, in its reference evaluator."
  - id: found-onnx-evaluator-lp-skips-nan
    call: "onnx.LpPool(x, kernel_shape=[1, 2], p=2)"
    input: {values: [[[[1, .nan]]]]}
    tags: [route, repeat]
    note: "onnx 1.24.0 leaves NaN out of a norm, and scales the rest up, in its reference evaluator."
  - id: found-onnx-evaluator-indices-by-plane
    call: "onnx.MaxPool(x, kernel_shape=[1], outputs=2)"
    input: {values: [[[1], [2]]]}
    tags: [route]
    note: "onnx 1.24.0 numbers indices within a channel and not within the tensor, in its reference evaluator."
  - id: found-onnx-evaluator-transposed-same-shifted
    call: "onnx.ConvTranspose(x, w, auto_pad='SAME_UPPER', strides=[2])"
    input: {values: [[[1, 2]]]}
    weights: {values: [[[1]]]}
    tags: [route]
    note: "onnx 1.24.0 shifts a transposed SAME whose kernel is shorter than its stride, in its reference evaluator."
  - id: found-onnx-evaluator-indices-by-output
    call: "onnx.MaxPool(x, kernel_shape=[2, 2], outputs=2)"
    input: {values: [[[[1, 2, 3, 4], [5, 6, 7, 8]]]]}
    tags: [route]
    note: "onnx 1.24.0 finds a max's place in its window by the output's shape, and not the kernel's, so that indices are wrong, in its reference evaluator."
  - id: found-onnx-evaluator-grouped-transposed
    call: "onnx.ConvTranspose(x, w, group=2)"
    input: {values: [[[1], [2]]]}
    weights: {values: [[[1], [2]], [[3], [4]]]}
    tags: [route]
    note: "onnx 1.24.0 fails in a reshape when a transposed convolution has several outputs in a group, in its reference evaluator."
  - id: found-onnx-evaluator-quantize-overflows
    call: "onnx.Pad(x, pads=[0, 1], constant_value=1e10)"
    input: {values: [1]}
    quantized: {dtype: uint8, scale: 1.0, zero_point: 0}
    tags: [route]
    note: "onnx 1.24.0 casts to int32 before it saturates in QuantizeLinear, so that a huge number becomes the lowest and not the highest, in its reference evaluator."
  - id: found-onnx-evaluator-nearest-gives-zeros
    call: "onnx.Resize(x, sizes=[1, 1, 4], mode='nearest', nearest_mode='floor', exclude_outside=1)"
    input: {values: [[[1, 2]]]}
    tags: [route]
    note: "onnx 1.24.0 gives 0 at the border of a nearest Resize with exclude_outside, in its reference evaluator."
