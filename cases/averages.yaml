# What an average divides by, and what an Lp norm sums.
version: 1
defaults: {tags: [averages], op: avg_pool}
cases:
  - id: average-exclusive
    note: Border windows divide by 2. This is the default in Paddle, ONNX and TensorFlow.
    input: {values: [[[3, 6, 9]]]}
    params: {kernel: 3, stride: 1, padding: 1}
    expect: {values: [[[4.5, 6, 7.5]]]}
  - id: average-inclusive
    note: Border windows divide by 3. This is the default in PyTorch.
    input: {values: [[[3, 6, 9]]]}
    params: {kernel: 3, stride: 1, padding: 1, count_include_pad: true}
    expect: {values: [[[3, 6, 5]]]}
  - id: average-inclusive-ranks
    note: Corners count padding on every axis at once.
    params: {kernel: 3, stride: 2, padding: 1, count_include_pad: true}
    matrix: {input.shape: [[1, 4, 5, 6], [1, 3, 4, 5, 6]], input.layout: [channels_first, channels_last]}
  - id: average-end-padding
    note: Padding at the end only. Code that keeps one width per axis loses it.
    input: {values: [[[2, 4]]]}
    params: {kernel: 2, stride: 1, padding: [[0, 1]], count_include_pad: true}
    expect: {values: [[[3, 2]]]}
  - id: average-start-padding
    note: Padding at the start only.
    input: {values: [[[2, 4]]]}
    params: {kernel: 2, stride: 1, padding: [[1, 0]], count_include_pad: true}
    expect: {values: [[[1, 3]]]}
  - id: average-uneven-padding
    note: A different pair on each axis.
    input: {shape: [1, 2, 5, 6]}
    params: {kernel: 3, stride: 1, padding: [[0, 2], [1, 0]]}
    matrix: {params.count_include_pad: [false, true]}
    expect: {shape: [1, 2, 5, 5]}
  - id: average-of-only-padding
    note: The outer windows hold no input cell, and average to 0 rather than 0 / 0.
    input: {values: [[[2, 4]]]}
    params: {kernel: 2, padding: 2}
    matrix: {params.count_include_pad: [false, true]}
    expect: {values: [[[0, 3, 0]]]}
  - id: divisor-one
    note: A divisor of 1 makes sum pooling.
    input: {values: [[[[1, 2, 3, 4], [5, 6, 7, 8]]]]}
    params: {kernel: 2, divisor: 1}
    expect: {values: [[[[14, 22]]]]}
  - id: divisor-negative
    note: Only 0 is forbidden as a divisor.
    input: {values: [[[[1, 2], [3, 4]]]]}
    params: {kernel: 2, divisor: -2}
    expect: {values: [[[[-5]]]]}
  - id: divisor-wins
    note: A divisor holds for clipped windows too. Rescaling a finished average gets those wrong.
    params: {kernel: 3, stride: 2, padding: 1, ceil_mode: true, divisor: 5}
    matrix: {params.count_include_pad: [false, true], input.shape: [[1, 2, 4, 5], [1, 2, 4, 5, 3]]}
  - id: average-large-window
    note: Sums of small whole numbers are exact, so a divisor that is off by one row shows.
    input: {shape: [1, 2, 40, 40], fill: ties}
    params: {kernel: 31, stride: 5, padding: 3}
    matrix: {params.count_include_pad: [false, true]}
    expect: {shape: [1, 2, 4, 4]}

  - id: lp-euclidean
    note: The default order is 2.
    op: lp_pool
    input: {values: [[[3, -4, 5, 12]]]}
    params: {kernel: 2}
    expect: {values: [[[5, 13]]]}
  - id: lp-absolute-value
    note: An odd order shows whether absolute values are taken.
    op: lp_pool
    input: {values: [[[-3, 4]]]}
    params: {kernel: 2, p: 1}
    expect: {values: [[[7]]]}
  - id: lp-orders
    note: Without absolute values, negative cells give NaN for these orders.
    op: lp_pool
    input: {shape: [1, 2, 4, 6]}
    params: {kernel: 2}
    matrix: {params.p: [0.5, 1.5, 3]}
    expect: {shape: [1, 2, 2, 3]}
  - id: lp-positive-cells
    note: On cells that are not negative, every framework should agree.
    op: lp_pool
    input: {shape: [1, 2, 4, 6], fill: arange}
    params: {kernel: 2}
    matrix: {params.p: [1, 2.5, 4]}
    expect: {shape: [1, 2, 2, 3]}
  - id: lp-clipped-window
    note: A norm built from an average scales the last, clipped window up.
    op: lp_pool
    input: {values: [[[3, 4, 2]]]}
    params: {kernel: 2, ceil_mode: true}
    expect: {values: [[[5, 2]]]}
  - id: lp-padding
    note: Padding adds nothing to a norm.
    op: lp_pool
    input: {values: [[[3, 4]]]}
    params: {kernel: 2, stride: 1, padding: 1}
    expect: {values: [[[3, 5, 4]]]}
  - id: lp-zeros
    note: The root of a sum of 0 is 0, even when it is taken through a logarithm.
    op: lp_pool
    input: {shape: [1, 1, 2, 2], fill: 0}
    params: {kernel: 2, p: 3}
    expect: {values: [[[[0]]]]}
