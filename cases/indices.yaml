# Where each maximum came from. Frameworks count from different origins, and break ties differently.
version: 1
defaults: {tags: [indices], op: max_pool, params: {indices: plane}}
x-two-by-two: &two-by-two {values: [[[1, 2], [4, 3]], [[5, 6], [8, 7]]]}
cases:
  - id: indices-per-plane
    note: PyTorch and Paddle count within one channel.
    input: *two-by-two
    params: {kernel: 2}
    expect: {values: [[[2], [4]], [[6], [8]]], indices: [[[1], [0]], [[1], [0]]]}
  - id: indices-per-image
    note: TensorFlow counts within one batch item.
    input: *two-by-two
    params: {kernel: 2, indices: image}
    expect: {indices: [[[1], [2]], [[1], [2]]]}
  - id: indices-per-tensor
    note: ONNX counts through the whole tensor.
    input: *two-by-two
    params: {kernel: 2, indices: tensor}
    expect: {indices: [[[1], [2]], [[5], [6]]]}
  - id: indices-numberings
    note: Every numbering in both layouts, with several batch items and channels.
    input: {shape: [2, 4, 6, 5]}
    params: {kernel: 2}
    matrix:
      params.indices: [plane, image, tensor]
      input.layout: [channels_first, channels_last]
  - id: indices-column-major
    note: ONNX's storage_order=1, on axes of different lengths.
    params: {kernel: 2, indices: tensor_transposed}
    matrix: {input.shape: [[2, 2, 4, 6], [1, 2, 2, 4, 6]]}
  - id: indices-first-of-equals
    note: The first maximum in row-major order wins.
    input: {values: [[[[0, 7], [7, 7]]]]}
    params: {kernel: 2}
    matrix: {params.indices: [plane, image, tensor]}
    expect: {values: [[[[7]]]], indices: [[[[1]]]]}
  - id: indices-ignore-padding
    note: Positions are those of the input, not of a padded copy.
    input: {values: [[[-1, -2, -3, -4]]]}
    params: {kernel: 2, padding: 1}
    expect: {values: [[[-1, -2, -4]]], indices: [[[0, 1, 3]]]}
  - id: indices-ties
    note: Ties in overlapping, padded windows, in every rank.
    input: {fill: ties}
    params: {kernel: 3, stride: 2, padding: 1}
    matrix: {input.shape: [[2, 2, 7], [2, 2, 5, 6], [1, 2, 3, 4, 5]], params.indices: [plane, tensor]}
  - id: indices-same
    note: Uneven padding, in both layouts.
    input: {shape: [2, 4, 6, 5]}
    params: {kernel: 3, stride: 2, padding: same, indices: image}
    matrix: {input.layout: [channels_first, channels_last]}
  - id: indices-dilated-ceil
    note: A position is the window's start plus the offset times the dilation.
    params: {kernel: 2, stride: 2, dilation: 2, ceil_mode: true}
    matrix: {input.shape: [[1, 2, 6, 7], [1, 1, 4, 5, 6]]}
  - id: indices-adaptive
    note: Ties in overlapping adaptive windows, in every rank.
    op: adaptive_max_pool
    input: {fill: ties}
    params: {output_size: 3}
    matrix: {input.shape: [[2, 2, 7], [2, 2, 5, 7], [1, 2, 4, 5, 7]]}
  - id: indices-adaptive-even
    note: Some frameworks give indices only where the length divides.
    op: adaptive_max_pool
    input: {values: [[[1, 5, 4, 2]]]}
    params: {output_size: 2}
    expect: {values: [[[5, 4]]], indices: [[[1, 2]]]}
