# A dilated window spans (kernel - 1) * dilation + 1 cells, and size formulas often forget that.
version: 1
defaults: {tags: [dilation], params: {dilation: 2}}
cases:
  - id: dilated-max
    note: Each window skips the cell in its middle.
    op: max_pool
    input: {values: [[[1, 9, 3, 2, 5]]]}
    params: {kernel: 2, stride: 1}
    expect: {values: [[[3, 9, 5]]]}
  - id: dilated-average-exclusive
    note: A border window has one input cell, though it spans two.
    op: avg_pool
    input: {values: [[[2, 4, 6, 8]]]}
    params: {kernel: 2, stride: 1, padding: 1}
    expect: {values: [[[4, 4, 6, 6]]]}
  - id: dilated-average-inclusive
    note: The divisor is the kernel, not its span.
    op: avg_pool
    input: {values: [[[2, 4, 6, 8]]]}
    params: {kernel: 2, stride: 1, padding: 1, count_include_pad: true}
    expect: {values: [[[2, 4, 6, 3]]]}
  - id: dilated-ranks
    note: Stride 1, the only one that tf.nn.pool allows with dilation.
    params: {kernel: 2, stride: 1}
    matrix: {op: [max_pool, avg_pool], input.shape: [[1, 2, 5, 6], [1, 2, 4, 5, 6]]}
  - id: dilated-per-axis
    note: Dilation on one axis only, with a stride and padding.
    input: {shape: [1, 2, 7, 9]}
    params: {kernel: 3, stride: 2, dilation: [1, 3], padding: 1}
    matrix: {op: [max_pool, avg_pool, lp_pool]}
    expect: {shape: [1, 2, 4, 3]}
  - id: dilated-same
    note: SAME must pad for the span, or the output comes out short.
    input: {shape: [1, 6, 7, 2], layout: NHWC}
    params: {kernel: 3, padding: same}
    matrix: {op: [max_pool, avg_pool], params.stride: [1, 2]}
  - id: dilated-ceil
    note: The overhang cuts a dilated window between its cells.
    input: {shape: [1, 2, 8, 9]}
    params: {kernel: 3, stride: 2, padding: 1, ceil_mode: true}
    matrix: {op: [max_pool, avg_pool]}
    expect: {shape: [1, 2, 4, 4]}
  - id: dilated-ceil-inclusive
    note: Cells of a dilated window that lie in the overhang do not count.
    op: avg_pool
    input: {values: [[[3, 6, 9, 12, 15, 18]]]}
    params: {kernel: 3, stride: 2, ceil_mode: true, count_include_pad: true}
    expect: {values: [[[9, 12]]]}
  - id: dilated-window-straddles-input
    note: Both cells of the window are padding, though the input lies between them.
    op: max_pool
    input: {values: [[[7]]]}
    params: {kernel: 2, stride: 1, padding: 1}
    expect: {values: [[[-.inf]]]}
  - id: dilated-kernel-of-one
    note: A window of one cell has nothing to dilate.
    op: max_pool
    input: {values: [[[1, 2, 3]]]}
    params: {kernel: 1, dilation: 5}
    expect: {values: [[[1, 2, 3]]]}
