# A layer whose numbers changed after ONNX Runtime 1.17.
cases:
  - id: transition
    call: onnx.AveragePool(x, kernel_shape=[2], strides=[2], ceil_mode=1, count_include_pad=1)
    input: {values: [[[1, 2, 3]]]}
    opset: 19
