# Right without the route `tvm`, and wrong through it. The notes are model-labelled.
version: 1
cases:
  - id: found-tvm-frontend-drops-divisor
    call: "torch.nn.functional.avg_pool2d(x, 2, divisor_override=2)"
    input: {values: [[[[1, 2], [3, 6]]]]}
    tags: [route]
    note: "tvm 0.27.0.post1 drops divisor_override without a word."
  - id: found-tvm-frontend-wrong-indices
    call: "torch.nn.functional.max_pool2d(x, (1, 2), (1, 2), return_indices=True)"
    input: {values: [[[[1, 2, 3, 4]]]]}
    tags: [route]
    note: "tvm 0.27.0.post1 gives wrong indices for a max pool from PyTorch."
  - id: found-tvm-frontend-conv-dtype
    call: "torch.nn.functional.conv1d(x, w)"
    input: {dtype: float64, values: [[[0.1]]]}
    weights: {values: [[[1]]]}
    tags: [route]
    note: "tvm 0.27.0.post1 gives float32 for a convolution from PyTorch, whatever its dtype."
