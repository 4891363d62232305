# SAME gives ceil(n / stride) outputs. Where the padding is odd, its extra cell goes to one side.
version: 1
defaults: {tags: [same], params: {padding: same}}
cases:
  - id: same-odd-cell-at-end
    note: TensorFlow's SAME and ONNX's SAME_UPPER.
    op: max_pool
    input: {values: [[[1, 2, 3, 4]]]}
    params: {kernel: 3, stride: 2}
    expect: {values: [[[3, 4]]]}
  - id: same-odd-cell-at-start
    note: ONNX's SAME_LOWER.
    op: max_pool
    input: {values: [[[1, 2, 3, 4]]]}
    params: {kernel: 3, stride: 2, padding: same_lower}
    expect: {values: [[[2, 4]]]}
  - id: same-average-exclusive
    note: The last window divides by its one input cell.
    op: avg_pool
    input: {values: [[[2, 4, 6]]]}
    params: {kernel: 2, stride: 1}
    expect: {values: [[[3, 5, 6]]]}
  - id: same-average-inclusive
    note: Padding that SAME adds counts like any other.
    op: avg_pool
    input: {values: [[[2, 4, 6]]]}
    params: {kernel: 2, stride: 1, count_include_pad: true}
    expect: {values: [[[3, 5, 3]]]}
  - id: same-never-negative
    note: The formula gives a padding of -2 here. Unless it is clamped to 0, every window moves.
    input: {values: [[[1, 2, 3, 4, 5, 6]]]}
    params: {kernel: 1, stride: 3}
    matrix: {op: [max_pool, avg_pool], params.padding: [same, same_lower]}
    expect: {values: [[[1, 4]]]}
  - id: same-ranks
    note: Even and odd axes side by side, in every rank and layout.
    params: {kernel: 3, stride: 2}
    matrix:
      op: [max_pool, avg_pool]
      input.shape: [[1, 4, 6], [1, 4, 7, 6], [1, 3, 4, 5, 6]]
      input.layout: [channels_first, channels_last]
  - id: same-even-kernel
    note: An even kernel with stride 1 always pads unevenly.
    input: {shape: [1, 2, 5, 6]}
    params: {kernel: [2, 4], stride: 1}
    matrix: {op: [max_pool, avg_pool, lp_pool], params.padding: [same, same_lower]}
    expect: {shape: [1, 2, 5, 6]}
  - id: same-inclusive-2d
    note: Counting uneven padding in two dimensions.
    op: avg_pool
    input: {shape: [1, 2, 6, 5]}
    params: {kernel: [3, 2], stride: 2, count_include_pad: true}
    matrix: {params.padding: [same, same_lower]}
    expect: {shape: [1, 2, 3, 3]}
  - id: same-kernel-beyond-input
    note: Every window covers the whole input and more.
    input: {shape: [1, 2, 3, 2], layout: NHWC}
    params: {kernel: 7, stride: 1}
    matrix: {op: [max_pool, avg_pool]}
    expect: {shape: [1, 2, 3, 2]}
  - id: same-ignores-ceil
    note: SAME already rounds up, so ceil_mode changes nothing.
    op: max_pool
    input: {shape: [1, 2, 5, 8]}
    params: {kernel: 2, stride: 3, ceil_mode: true}
    expect: {shape: [1, 2, 2, 3]}
