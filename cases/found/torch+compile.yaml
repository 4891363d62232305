# Right without the route `compile`, and wrong through it. The notes are model-labelled.
version: 1
cases:
  - id: found-torch-compile-ceil-gradient
    call: "torch.nn.functional.avg_pool2d(x, (1, 3), (1, 2), (0, 1), True)"
    input: {values: [[[[1, 2, 3, 4, 5, 6]]]]}
    dy: {values: [[[[3, 6, 9, 12]]]]}
    tags: [route]
    note: "torch 2.13.0 divides a last ceil window by one number going forward, and by another going back."
