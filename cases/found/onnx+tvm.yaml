# ONNX's nodes that go wrong on the route `tvm`. The notes are model-labelled.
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
  - id: found-tvm-importer-output-shape
    call: "onnx.ConvTranspose(x, w, strides=[2], output_shape=[4])"
    input: {values: [[[1, 2]]]}
    weights: {values: [[[1, 10, 100]]]}
    tags: [route]
    note: "tvm 0.27.0.post1 ignores the output_shape of an imported ConvTranspose."
  - id: found-tvm-importer-unpool-pads
    call: "onnx.MaxUnpool(x, indices, kernel_shape=[2, 2], strides=[2, 2], pads=[0, 1, 0, 1])"
    input: {values: [[[[1, 2]]]]}
    indices: {values: [[[[0, 1]]]]}
    tags: [route]
    note: "tvm 0.27.0.post1 reads MaxUnpool's pads as a pair for each axis, and not as all begins and then all ends."
  - id: found-tvm-importer-same-dilation
    call: "onnx.AveragePool(x, kernel_shape=[2], dilations=[2], auto_pad='SAME_UPPER')"
    input: {values: [[[1, 2, 3, 4]]]}
    opset: 19
    tags: [route]
    note: "tvm 0.27.0.post1 pads an imported SAME average for the undilated kernel, and so gives too few outputs."
  - id: found-tvm-importer-valid-ceil
    call: "onnx.MaxPool(x, kernel_shape=[2], strides=[2], auto_pad='VALID', ceil_mode=1)"
    input: {values: [[[1, 2, 3]]]}
    tags: [route]
    note: "tvm 0.27.0.post1 adds a window that does not fit when VALID meets ceil_mode. The schema's formula for that pair gives no such window."
  - id: found-tvm-importer-transposed-same
    call: "onnx.ConvTranspose(x, w, strides=[2], auto_pad='SAME_UPPER')"
    input: {values: [[[1, 2]]]}
    weights: {values: [[[1]]]}
    tags: [route]
    note: "tvm 0.27.0.post1 gives too few outputs for an imported transposed SAME whose kernel is shorter than its stride."
  - id: found-tvm-importer-unpool-output-shape
    call: "onnx.MaxUnpool(x, indices, output_shape=[1, 1, 3], kernel_shape=[2], strides=[2])"
    input: {values: [[[5]]]}
    indices: {values: [[[1]]]}
    tags: [route]
    note: "tvm 0.27.0.post1 runs into an AttributeError when it imports a MaxUnpool that has an output_shape."
