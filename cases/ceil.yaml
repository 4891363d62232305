# ceil_mode adds a last, partial window. Frameworks disagree on when it exists and on what it divides by.
version: 1
defaults: {tags: [ceil], params: {ceil_mode: true}}
cases:
  - id: ceil-partial-max
    note: The last window holds one cell. It is negative, so an overhang that counts as 0 shows.
    op: max_pool
    input: {values: [[[-1, -2, -3, -4, -5]]]}
    params: {kernel: 2}
    expect: {values: [[[-1, -3, -5]]]}
  - id: ceil-partial-average
    note: The overhang is not padding, so it never counts.
    op: avg_pool
    input: {values: [[[1, 2, 3]]]}
    params: {kernel: 2}
    matrix: {params.count_include_pad: [false, true]}
    expect: {values: [[[1.5, 3]]]}
  - id: ceil-padding-and-overhang
    note: The last window has one input cell, one of padding and one of overhang, and divides by 2.
    op: avg_pool
    input: {values: [[[3, 6, 9, 12]]]}
    params: {kernel: 3, stride: 2, padding: 1, count_include_pad: true}
    expect: {values: [[[3, 9, 6]]]}
  - id: ceil-window-in-padding
    note: Rounding up gives 4 windows, but the fourth would start in the padding.
    op: max_pool
    input: {values: [[[1, 2, 3, 4, 5]]]}
    params: {kernel: 2, stride: 2, padding: 1}
    expect: {values: [[[1, 3, 5]]]}
  - id: ceil-window-past-end
    note: Without any padding, a stride above the kernel can start a window beyond the input.
    input: {values: [[[1, 2, 3, 4]]]}
    params: {kernel: 1, stride: 2}
    matrix: {op: [max_pool, avg_pool, lp_pool]}
    expect: {values: [[[1, 3]]]}
  - id: ceil-drops-last
    note: The dropped window in 2-D and 3-D, which have their own shape code in most frameworks.
    params: {kernel: 2, stride: 2, padding: 1}
    matrix: {op: [max_pool, avg_pool], input.shape: [[1, 2, 5, 7], [1, 2, 3, 5, 4]]}
  - id: ceil-drops-last-inclusive
    note: A kept empty window would average to 0 here, and so look harmless.
    op: avg_pool
    input: {shape: [1, 5, 7, 2], layout: NHWC}
    params: {kernel: 2, stride: 2, padding: 1, count_include_pad: true}
    expect: {shape: [1, 3, 4, 2]}
  - id: ceil-overhang
    note: An overhang on even axes and none on odd ones.
    params: {kernel: 3, stride: 2}
    matrix:
      op: [max_pool, avg_pool, lp_pool]
      input.shape: [[1, 3, 6], [1, 4, 6, 7], [1, 3, 4, 5, 6]]
  - id: ceil-overhang-channels-last
    note: Channels-last kernels clip their windows in other code.
    input: {shape: [1, 6, 7, 3], layout: NHWC}
    params: {kernel: 3, stride: 2}
    matrix: {op: [max_pool, avg_pool]}
    expect: {shape: [1, 3, 3, 3]}
  - id: ceil-divisor
    note: Corner windows mix input, padding and overhang.
    op: avg_pool
    params: {kernel: 3, stride: 2, padding: 1}
    matrix: {params.count_include_pad: [false, true], input.shape: [[1, 2, 6, 4], [1, 2, 4, 6, 5]]}
  - id: ceil-kernel-beyond-input
    note: Rounding up makes one window that is longer than the input.
    input: {shape: [1, 2, 2, 3]}
    params: {kernel: [3, 4], stride: 2}
    matrix: {op: [max_pool, avg_pool]}
    expect: {shape: [1, 2, 1, 1]}
  - id: ceil-one-sided-padding
    note: The rule for dropping a window looks at the padding before the input, not after it.
    op: max_pool
    input: {shape: [1, 2, 6, 6]}
    params: {kernel: 3, stride: 3}
    matrix: {params.padding: [[[2, 0], [1, 0]], [[0, 2], [0, 1]]]}
  - id: ceil-with-stride-one
    note: With stride 1 there is nothing to round.
    op: avg_pool
    input: {shape: [1, 2, 4, 5]}
    params: {kernel: 3, stride: 1, padding: 1, count_include_pad: true}
    expect: {shape: [1, 2, 4, 5]}
