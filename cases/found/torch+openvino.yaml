# Right without the route `openvino`, and wrong through it. The notes are model-labelled.
version: 1
cases:
  - id: found-openvino-frontend-counts-overhang
    call: "torch.nn.functional.avg_pool2d(x, (1, 3), (1, 2), (0, 1), True)"
    input: {values: [[[[3, 6, 9, 12]]]]}
    tags: [route]
    note: "openvino 2026.5.1 counts the ceil overhang in an average, and PyTorch does not."
