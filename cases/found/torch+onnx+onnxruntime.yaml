# Right without the route `onnx+onnxruntime`, and wrong through it. The notes are model-labelled.
version: 1
cases:
  - id: found-torch-export-drops-divisor
    call: "torch.nn.functional.avg_pool2d(x, 2, divisor_override=2)"
    input: {values: [[[[1, 2], [3, 6]]]]}
    tags: [route]
    note: "onnxscript 0.7.2 drops divisor_override without a word when PyTorch exports an average."
  - id: found-torch-export-one-entry
    call: "torch.nn.functional.avg_pool2d(x, (2,))"
    input: {values: [[[[1, 2], [3, 6]]]]}
    tags: [route]
    note: "onnxscript 0.7.2 writes an invalid model, and raises no error, when a tuple of one entry stands for both axes."
  - id: found-torch-export-freezes-adaptive-window
    call: "torch.nn.functional.adaptive_avg_pool2d(x, 2)"
    input: {shape: [1, 1, 4, 4], fill: arange}
    tags: [route]
    note: "torch 2.13.0 declares the sizes open, but keeps the windows that an adaptive average had at the size of the export. At twice that size it gives 4 x 4 and not 2 x 2."
