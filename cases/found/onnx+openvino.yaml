# ONNX's nodes that go wrong on the route `openvino`. The notes are model-labelled.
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
  - id: found-openvino-storage-order
    call: "onnx.MaxPool(x, kernel_shape=[1, 1], storage_order=1, outputs=2)"
    input: {values: [[[[1, 2, 3], [4, 5, 6]]]]}
    tags: [route]
    note: "openvino 2026.5.1 transposes the tensor of indices for storage_order=1, and leaves their numbers row-major."
  - id: found-openvino-valid-ceil
    call: "onnx.MaxPool(x, kernel_shape=[2], strides=[2], auto_pad='VALID', ceil_mode=1)"
    input: {values: [[[1, 2, 3]]]}
    tags: [route]
    note: "openvino 2026.5.1 adds a window that does not fit when VALID meets ceil_mode. The schema's formula for that pair gives no such window."
  - id: found-openvino-int64
    call: "onnx.Pad(x, pads=[0, 1])"
    input: {dtype: int64, values: [4294967297]}
    tags: [route, documented]
    note: "openvino 2026.5.1 keeps only the low 32 bits of an int64, and still returns int64. Its manual lists only 32-bit integers for the CPU."
  - id: found-openvino-transposed-same
    call: "onnx.ConvTranspose(x, w, strides=[2], auto_pad='SAME_UPPER')"
    input: {values: [[[1, 2]]]}
    weights: {values: [[[1]]]}
    tags: [route]
    note: "openvino 2026.5.1 gives too few outputs for an imported transposed SAME whose kernel is shorter than its stride."
  - id: found-openvino-quantized-average-pads-raw-zero
    call: "onnx.AveragePool(x, kernel_shape=[1, 2], pads=[0, 1, 0, 0], count_include_pad=1)"
    input: {values: [[[[40, 80]]]]}
    quantized: {dtype: uint8, scale: 1.0, zero_point: 100}
    tags: [route]
    note: "openvino 2026.5.1 pads a quantised average with the integer 0, and not with the zero point, when the padding is counted."
  - id: found-openvino-pad-lost-before-transposed
    calls: ["onnx.Pad(x, pads=[0, 0, 0, 1, 0, 0, 0, 1])", "onnx.ConvTranspose(x, w, pads=[0, 1, 0, 1], strides=[1, 2])"]
    input: {values: [[[[1, 2]]]]}
    weights: {values: [[[[1, 2, 3, 4]]]]}
    tags: [route]
    note: "openvino 2026.5.1 gives too few outputs for a zero Pad before a padded ConvTranspose, although each is right alone."
  - id: found-openvino-cubic-keeps-outside
    call: "onnx.Resize(x, sizes=[1, 1, 1, 4], mode='cubic', exclude_outside=1)"
    input: {values: [[[[0, 64]]]]}
    opset: 19
    tags: [route]
    note: "openvino 2026.5.1 ignores the exclude_outside of an imported cubic Resize."
