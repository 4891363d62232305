# Right without the route `openvino`, and wrong through it. The notes are model-labelled.
version: 1
cases:
  - id: found-openvino-lp-ceil
    call: "onnx.LpPool(x, kernel_shape=[2], strides=[2], p=2, ceil_mode=1)"
    input: {values: [[[3, 4, 5]]]}
    opset: 19
    tags: [route]
    note: "openvino 2026.5.1 scales the short last window of an imported LpPool up to the whole kernel."
  - id: found-openvino-ceil-window
    call: "onnx.MaxPool(x, kernel_shape=[2], strides=[2], pads=[1, 1], ceil_mode=1)"
    input: {values: [[[1, 2, 3]]]}
    opset: 22
    tags: [route]
    note: "openvino 2026.5.1 keeps a last ceil window that starts in the padding, which the schema says to ignore."
