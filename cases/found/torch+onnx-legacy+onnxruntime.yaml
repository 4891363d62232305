# Right without the route `onnx-legacy+onnxruntime`, and wrong through it. The notes are model-labelled.
version: 1
cases:
  - id: found-torch-legacy-export-drops-divisor
    call: "torch.nn.functional.avg_pool2d(x, 2, divisor_override=2)"
    input: {values: [[[[1, 2], [3, 6]]]]}
    tags: [route]
    note: "torch 2.13.0 drops divisor_override without a word in its TorchScript exporter."
  - id: found-torch-legacy-export-circular-crop
    call: "torch.nn.functional.pad(x, (-1, 0), 'circular')"
    input: {values: [[[1, 2, 3]]]}
    tags: [route]
    note: "torch 2.13.0 exports a circular pad that crops only the start as a slice of nothing."
  - id: found-torch-legacy-export-unbatched-adaptive
    call: "torch.nn.functional.adaptive_avg_pool2d(x, 1)"
    input: {values: [[[1, 2], [3, 4]]]}
    tags: [route]
    note: "torch 2.13.0 exports an adaptive pool of an unbatched input so that it leaves the first spatial axis alone."
