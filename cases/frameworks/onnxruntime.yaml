# Every ONNX API with its optional arguments left out, so that its defaults are measured.
version: 1
defaults: {tags: [defaults, onnxruntime]}
cases:
  - id: defaults-onnx-MaxPool
    call: "onnx.MaxPool(x, kernel_shape=[2, 3])"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-onnx-AveragePool
    call: "onnx.AveragePool(x, kernel_shape=[2, 3])"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-onnx-LpPool
    call: "onnx.LpPool(x, kernel_shape=[2, 3])"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-onnx-GlobalMaxPool
    call: "onnx.GlobalMaxPool(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-onnx-GlobalAveragePool
    call: "onnx.GlobalAveragePool(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-onnx-GlobalLpPool
    call: "onnx.GlobalLpPool(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-onnx-Pad
    call: "onnx.Pad(x, pads=[0, 0, 1, 2, 0, 0, 3, 0])"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-onnx-AveragePool-padded
    call: "onnx.AveragePool(x, kernel_shape=[2, 3], pads=[1, 0, 0, 2])"
    input: {shape: [1, 2, 5, 7]}
    note: count_include_pad only shows with padding.
  - id: defaults-onnx-MaxPool-indices
    call: "onnx.MaxPool(x, kernel_shape=[2, 3], outputs=2)"
    input: {shape: [2, 2, 5, 7]}
    note: storage_order only shows in the indices.
