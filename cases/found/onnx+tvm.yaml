# Right without the route `tvm`, and wrong through it. The notes are model-labelled.
version: 1
cases:
  - id: found-tvm-importer-same-lower
    call: "onnx.MaxPool(x, kernel_shape=[2], strides=[2], auto_pad='SAME_LOWER')"
    input: {values: [[[1, 2, 3, 4, 5]]]}
    opset: 19
    tags: [route]
    note: "tvm 0.27.0.post1 imports SAME_LOWER without its padding, although its own operator is right."
  - id: found-tvm-importer-lp-ceil
    call: "onnx.LpPool(x, kernel_shape=[2], strides=[2], p=2, ceil_mode=1)"
    input: {values: [[[3, 4, 5]]]}
    opset: 19
    tags: [route]
    note: "tvm 0.27.0.post1 scales the short last window of an imported LpPool up to the whole kernel."
