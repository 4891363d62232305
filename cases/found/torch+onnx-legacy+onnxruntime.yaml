# Right without the route `onnx-legacy+onnxruntime`, and wrong through it. The notes are model-labelled.
version: 1
cases:
  - id: found-torch-legacy-export-drops-divisor
    call: "torch.nn.functional.avg_pool2d(x, 2, divisor_override=2)"
    input: {values: [[[[1, 2], [3, 6]]]]}
    tags: [route]
    note: "torch 2.13.0 drops divisor_override in its TorchScript exporter too."
