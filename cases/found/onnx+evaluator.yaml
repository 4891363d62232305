# Right without the route `evaluator`, and wrong through it. The notes are model-labelled.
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
