# Right without the route `openvino`, and wrong through it. The notes are model-labelled.
version: 1
cases:
  - id: found-openvino-frontend-counts-overhang
    call: "torch.nn.functional.avg_pool2d(x, (1, 3), (1, 2), (0, 1), True)"
    input: {values: [[[[3, 6, 9, 12]]]]}
    tags: [route]
    note: "openvino 2026.5.1 counts the ceil overhang in an average, which neither PyTorch nor ONNX does. It happens to a model from either."
  - id: found-openvino-frontend-circular-crop
    call: "torch.nn.functional.pad(x, (-1, 1), 'circular')"
    input: {values: [[[1, 2, 3]]]}
    tags: [route]
    note: "openvino 2026.5.1 drops the input itself from a circular pad that crops only the start."
  - id: found-openvino-frontend-int32-fill
    call: "torch.nn.functional.pad(x, (0, 1), value=16777217)"
    input: {dtype: int32, values: [1]}
    tags: [route]
    note: "openvino 2026.5.1 rounds an int32 fill value through float32."
  - id: found-openvino-pad-lost-before-same
    calls: ["torch.nn.functional.pad(x, (2, 0))", "torch.nn.functional.conv2d(x, w, padding='same')"]
    input: {values: [[[[1, 2, 3]]]]}
    weights: {values: [[[[1, 2, 3]]]]}
    tags: [route]
    note: "openvino 2026.5.1 loses a zero pad before a `same` convolution, although each is right alone."
