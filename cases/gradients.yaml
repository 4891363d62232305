# Where backward passes part: ties, near ties, zeros, NaN, empty windows, and channels that must not mix.
# `--gradients` asks for the gradient of every other case too.
defaults: {dy: true, tags: [gradient]}
cases:
  - id: tie-in-a-window
    note: Any share of the gradient among tied cells is a derivative, so frameworks choose.
    op: max_pool
    params: {kernel: 2}
    input: {fill: 5}
    matrix: {input.shape: [[1, 1, 2], [1, 1, 2, 2], [1, 1, 2, 2, 2]]}
  - id: tie-in-a-global-max
    note: A global max is often a reduction, whose rule for ties is not that of a pool.
    op: adaptive_max_pool
    params: {output_size: 1}
    input: {fill: ties}
    matrix: {input.shape: [[1, 2, 6], [1, 2, 3, 4], [1, 2, 2, 2, 3]]}
  - id: ties-in-adaptive-windows
    note: Adaptive windows overlap, so one cell may tie in two of them.
    op: adaptive_max_pool
    params: {output_size: 2}
    input: {shape: [1, 2, 5, 5], fill: ties}
  - id: ties-in-overlapping-windows
    note: A cell that wins several windows is paid by each.
    op: max_pool
    params: {kernel: 3, stride: 2, padding: same}
    input: {shape: [1, 3, 5, 6], fill: ties}
  - id: tie-with-zero-padding
    note: After a ReLU many cells are 0, as is the padding of a framework that pads a max with zeros.
    op: max_pool
    params: {kernel: 3, stride: 2, padding: 1}
    input: {shape: [1, 1, 4, 4], fill: 0}
  - id: near-tie
    note: The second cell is one unit in the last place above the others.
    op: max_pool
    params: {kernel: 2}
    matrix:
      input.values:
        - [[[[1, 1.0000001], [1, 0]]]]
        - [[[[[1, 1.0000001], [1, 0]], [[0, 0], [0, 0]]]]]
  - id: tie-of-magnitudes
    note: The largest magnitude is negative, and ties with a positive cell.
    op: lp_pool
    params: {kernel: 3, p: inf}
    input: {values: [[[1, -4, 4]]]}
    dy: {values: [[[2]]]}
    expect: {values: [[[0, -2, 0]]]}
  - id: norm-of-zeros
    note: The formula for the gradient divides 0 by 0 here.
    op: lp_pool
    params: {kernel: 2}
    input: {values: [[[0, 0, 0, 3]]]}
    dy: {values: [[[1, 1]]]}
    expect: {values: [[[0, 0, 0, 1]]]}
    matrix: {params.p: [1, 2, 3]}
  - id: nan-in-a-max
    note: A NaN stands first, in the middle, last, twice and nowhere.
    op: max_pool
    params: {kernel: [1, 3]}
    input: {values: [[[[.nan, 1, 2, 5, .nan, 1, 1, 2, .nan, .nan, 3, .nan, 1, 3, 2]]]]}
  - id: max-of-minus-infinity
    note: A kernel that starts from minus infinity may find no winner to pay.
    op: max_pool
    params: {kernel: [1, 2]}
    input: {values: [[[[-.inf, -.inf, -.inf, 1]]]]}
  - id: empty-last-window
    note: A framework that keeps the last window must pay nobody for it, least of all the next channel.
    input: {shape: [1, 3, 3, 3]}
    params: {kernel: 2, padding: 1, ceil_mode: true}
    matrix: {op: [max_pool, avg_pool]}
  - id: window-of-only-padding
    note: A window without a cell has no index, and a kernel that pays it writes out of bounds.
    input: {shape: [2, 3, 2, 2]}
    params: {kernel: 1, padding: 1}
    matrix: {op: [max_pool, avg_pool]}
  - id: divisor-of-a-ceil-average
    note: The last window has one cell, and both passes must divide by 1.
    op: avg_pool
    params: {kernel: [1, 2], ceil_mode: true}
    input: {values: [[[[1, 2, 3, 4, 5]]]]}
    dy: {values: [[[[1, 2, 3]]]]}
    expect: {values: [[[[0.5, 0.5, 1, 1, 3]]]]}
    matrix: {params.count_include_pad: [false, true]}
  - id: channels-stay-apart
    note: 19 channels fill no whole number of vectors.
    input: {shape: [2, 5, 5, 19], layout: channels_last}
    params: {kernel: 3, stride: 2, padding: same}
    matrix: {op: [max_pool, avg_pool]}
  - id: padding-pays-its-source
    note: Each copy of a cell pays the cell that it copies.
    op: pad
    input: {shape: [1, 2, 3, 3]}
    params: {pads: [[0, 0], [0, 0], [1, 2], [2, 0]]}
    matrix: {params.mode: [reflect, symmetric, edge, wrap]}
