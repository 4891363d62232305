# Right without the route `onnx+onnxruntime`, and wrong through it. The notes are model-labelled.
version: 1
cases:
  - id: found-torch-export-drops-divisor
    call: "torch.nn.functional.avg_pool2d(x, 2, divisor_override=2)"
    input: {values: [[[[1, 2], [3, 6]]]]}
    tags: [route]
    note: "torch 2.13.0 drops divisor_override without a word."
  - id: found-torch-export-one-entry
    call: "torch.nn.functional.avg_pool2d(x, (2,))"
    input: {values: [[[[1, 2], [3, 6]]]]}
    tags: [route]
    note: "torch 2.13.0 writes an invalid model, and raises no error, when a tuple of one entry stands for both axes."
