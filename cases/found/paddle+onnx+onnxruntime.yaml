# Right without the route `onnx+onnxruntime`, and wrong through it. The notes are model-labelled.
version: 1
cases:
  - id: found-paddle2onnx-adaptive-average
    call: "paddle.nn.functional.adaptive_avg_pool2d(x, (1, 3))"
    input: {values: [[[[1, 2, 3, 4, 5]]]]}
    tags: [route]
    note: "paddle2onnx 2.1.0 turns an adaptive pool into an ordinary one with other windows."
  - id: found-paddle2onnx-stray-fill
    call: "paddle.nn.functional.pad(x, [1, 0, 0, 0], value=5)"
    input: {values: [[[[1, 2]]]]}
    tags: [route]
    note: "paddle2onnx 2.1.0 writes stray memory as the fill of a pad whose value is an integer."
